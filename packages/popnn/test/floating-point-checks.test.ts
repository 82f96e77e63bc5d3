import { FLOAT, HALF } from "@emu/poplar";
import { add, cast, fill, log, Operation, pad, reduce } from "@emu/popops";
import { Harness } from "@emu/testing";
import { expect, test } from "vitest";
import { NonLinearityType, nonLinearity } from "../src/index.js";

const options = { floatingPointChecks: true };

test.each([FLOAT, HALF])("masks and padding of %s infinities are not findings", (type) => {
  const h = new Harness();
  const { graph, prog } = h;
  const mask = h.input(type, [2, 3], [0, 0, 0, 0, 0, 0]);
  fill(graph, mask.slice(2, 3, 1), prog, -Infinity);
  const masked = add(graph, h.input(type, [2, 3], [1, 1, 5, 2, 2, 7]), mask, prog);
  const largest = reduce(graph, pad(graph, masked, [0, 1], [0, 1], -Infinity), [1], Operation.MAX, prog);
  const weights = nonLinearity(graph, NonLinearityType.SOFTMAX_STABLE, masked, prog);
  expect(h.run([largest, weights], options).outputs).toEqual([
    [1, 2],
    [0.5, 0.5, 0, 0.5, 0.5, 0],
  ]);
});

test.each([
  ["a NaN", -1, "logarithm"],
  ["a half overflow", 70000, "narrow"],
])("%s is put down to the call that made it", (_, value, name) => {
  const h = new Harness();
  const { graph, prog } = h;
  const narrow = cast(graph, h.input(FLOAT, [2], [1, value]), HALF, prog, "narrow");
  const result = add(graph, log(graph, narrow, prog, "logarithm"), narrow, prog, "sum");
  const finding = { code: "floating-point", computeSet: expect.stringContaining(name), element: 1 };
  expect(() => h.read(result, { ...options, halfOverflow: "saturate" })).toThrow(
    expect.objectContaining({ findings: [expect.objectContaining(finding)] }),
  );
});
