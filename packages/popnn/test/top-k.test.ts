import { FLOAT, HALF, INT, UNSIGNED_INT } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { topK } from "../src/index.js";

test.each([FLOAT, HALF, INT, UNSIGNED_INT])(
  "topK gives each row's largest of $name, and where they were",
  (type) => {
    const h = new Harness(4);
    const rows = range(3).map((row) => range(11).map((i) => (7 * i + 3 * row) % 11));
    const input = h.input(type, [3, 11], rows.flat());
    const results = [true, false].flatMap((sort) => topK(h.graph, input, 4, sort, h.prog));
    for (const t of results) expect(t.shape()).toEqual([3, 1, 4]);
    const [values, indices, unsorted, unsortedIndices] = h.run(results).outputs;
    expect(values).toEqual(rows.flatMap(() => [10, 9, 8, 7]));
    expect(indices).toEqual(rows.flatMap((row) => [10, 9, 8, 7].map((x) => row.indexOf(x))));
    expect(unsorted.toSorted()).toEqual(values.toSorted());
    expect(unsortedIndices.map((index, i) => rows[Math.floor(i / 4)][index])).toEqual(unsorted);
  },
);

test("topK refuses what is no matrix, and too large a k", () => {
  const h = new Harness(4);
  const input = h.input(FLOAT, [2, 3], range(6));
  expect(thrownBy(() => topK(h.graph, input.flatten(), 1, true, h.prog)).code).toBe("invalid-shape");
  expect(thrownBy(() => topK(h.graph, input, 4, true, h.prog)).code).toBe("invalid-argument");
});
