import { expectClose } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder } from "../src/index.js";
import { floats, ints, numbers, open } from "./run-op.js";

const REPEATS = 2 ** 22;

test.each([
  ["ReduceSum", 2 * REPEATS],
  ["ReduceMean", 1],
  ["ReduceMax", 3],
  ["ReduceL1", 4 * REPEATS],
  ["ReduceL2", Math.sqrt(10 * REPEATS)],
  ["ReduceLogSumExp", Math.log(REPEATS * (Math.exp(3) + Math.exp(-1)))],
])("%s of an Expand that no tile could hold", (type, total) => {
  const builder = new Builder();
  const x = builder.addInputTensor("FLOAT", [2], "x");
  const [shape, axes] = [ints(3, REPEATS, 2), ints(1, 2)].map((t) => builder.addInitializedInputTensor(t));
  const operands = [builder.aiOnnx.expand([x, shape]), axes];
  const [y] = builder.customOp({ domain: "ai.onnx", type, version: 21 }, operands, 1, {});
  builder.addOutputTensor(y);
  const result = open(builder).run({ x: floats([2], [3, -1]) })[y];
  expect(result.dims).toEqual([3, 1, 1]);
  expectClose(numbers(result), [total, total, total], 1e-6);
});
