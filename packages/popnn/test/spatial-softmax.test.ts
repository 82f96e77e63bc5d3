import { FLOAT } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { spatialSoftMax2D } from "../src/index.js";

test.each([false, true])("each field gives its weighed coordinates; disableSoftmax %s", (disabled) => {
  const h = new Harness(4);
  const values = range(24).map((i) => Math.sin(i * i));
  const results = spatialSoftMax2D(h.graph, h.prog, h.input(FLOAT, [2, 3, 4], values), 0.5, disabled);
  expect(results.map((t) => t.shape())).toEqual([[2, 2], []]);
  const total = values.reduce((sum, x) => sum + Math.exp(2 * x), 0);
  const sums = [0, 0, 0, 0];
  for (const [i, x] of values.entries()) {
    const [field, weight] = [Math.floor(i / 12), disabled ? 2 * x : Math.exp(2 * x) / total];
    sums[2 * field] += weight * ((Math.floor(i / 4) % 3) - 1);
    sums[2 * field + 1] += weight * (((i % 4) * 2) / 3 - 1);
  }
  expect(h.run(results).outputs).toEqual([sums.map((sum) => expect.closeTo(sum, 5)), [0.5]]);
});

test("fields must have three dimensions", () => {
  const h = new Harness(1);
  const flat = h.input(FLOAT, [2, 2], range(4));
  expect(thrownBy(() => spatialSoftMax2D(h.graph, h.prog, flat, 1)).code).toBe("invalid-shape");
});
