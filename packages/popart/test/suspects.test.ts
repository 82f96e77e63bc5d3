import { range } from "@emu/poplar/internal";
import { describe, expect, test } from "vitest";
import { Builder, type HostTensor, TensorInfo } from "../src/index.js";
import { floats, ints, open, tensor } from "./run-op.js";

const halves = (dims: number[], ...values: number[]): HostTensor => tensor("float16", dims, values);

/** The warnings of two runs of one node, which is called "suspect". */
function warningsOf(type: string, inputs: HostTensor[], attributes = {}, engineOptions = {}): string[] {
  const builder = new Builder();
  const ids = inputs.map(({ type, dims }) => builder.addInputTensor(new TensorInfo(type, dims)));
  const [output] = builder.customOp({ domain: "ai.onnx", type, version: 21 }, ids, 1, attributes, "suspect");
  builder.addOutputTensor(output);
  const warnings: string[] = [];
  const session = open(builder, { engineOptions, onWarning: (message) => warnings.push(message) });
  for (const _ of range(2)) session.run(Object.fromEntries(ids.map((id, i) => [id, inputs[i]])));
  session.dispose();
  return warnings;
}

type Case = [type: string, inputs: HostTensor[], attributes?: object];

const big = halves([1, 1, 2], 60000, 60000);

describe.each([{}, { check: true }, { halfOverflow: "saturate" }])("with %j", (options) => {
  test.each<Case>([
    ["Add", [big, big]],
    ["Cast", [floats([1], [-65520])], { to: "FLOAT16" }],
    ["Cast", [ints(2n ** 40n)], { to: "FLOAT16" }],
    ["Exp", [halves([1], 12)]],
    ["Exp", [halves([1], 100)]],
    ["Pow", [halves([1], 300), halves([1], 2.5)]],
    ["MatMul", [big, halves([2, 1], 1, 1)]],
    ["Conv", [big, halves([1, 1, 2], 1, 1)]],
    ["ReduceSum", [big]],
    ["LpPool", [big], { kernel_shape: [2], p: 1 }],
    ["LayerNormalization", [halves([2], -1, 1), halves([2], 60000, 60000), halves([2], 0, 60000)]],
    ["ScatterElements", [big, tensor("int32", [1, 1, 2], [0, 0]), big], { reduction: "add" }],
  ])("a half overflow in %s is one warning", (type, inputs, attributes) => {
    const words = new RegExp(
      `half overflows in the node ${type} "suspect" \\(.*suspects\\.test\\.ts:\\d+\\)`,
    );
    expect(warningsOf(type, inputs, attributes, options)).toEqual([expect.stringMatching(words)]);
  });

  test.each<Case>([
    ["Add", [halves([2], -Infinity, Number.NaN), halves([2], -60000, 1)]],
    ["Cast", [floats([2], [65519, -Infinity])], { to: "FLOAT16" }],
    ["Exp", [halves([2], Infinity, -60000)]],
    ["Div", [halves([1], 1), halves([1], 0)]],
    ["Pow", [halves([1], 0), halves([1], -1)]],
    ["Softmax", [halves([3], -Infinity, -60000, 60000)]],
    ["ReduceMean", [big]],
    ["AveragePool", [big], { kernel_shape: [2] }],
    ["LayerNormalization", [halves([2], -60000, 60000), halves([2], 1, 1)]],
    ...["Elu", "Selu", "Celu", "Sigmoid", "Softplus", "Mish", "Tanh", "Gelu", "HardSwish", "Erf"].map(
      (type): Case => [type, [halves([4], -30000, -20, 20, 30000)]],
    ),
  ])("%s of values that only look suspect is silent", (type, inputs, attributes) => {
    expect(warningsOf(type, inputs, attributes, options)).toEqual([]);
  });
});

test("an overflow inside a fused expression names its nodes, though the result is finite", () => {
  const builder = new Builder();
  const x = builder.addInputTensor("FLOAT16", [1], "x");
  builder.addOutputTensor(builder.aiOnnx.tanh([builder.aiOnnx.mul([x, x], {}, "square")], {}, "squash"));
  const warnings: string[] = [];
  open(builder, { onWarning: (message) => warnings.push(message) }).run({ x: halves([1], 300) });
  expect(warnings).toEqual([expect.stringMatching(/half overflows in .*Mul "square", Tanh "squash"/)]);
});

test.each(["Mul", "Pow"])("an overflow in a %s of constants is told to the session", (type) => {
  const builder = new Builder();
  const constants = [40000, 2].map((value) => builder.addInitializedInputTensor(halves([1, 1], value)));
  const opId = { domain: "ai.onnx", type, version: 21 };
  const [weight] = builder.customOp(opId, constants, 1, {}, "folded");
  builder.addOutputTensor(builder.aiOnnx.matmul([builder.addInputTensor("FLOAT16", [1, 1], "x"), weight]));
  const warnings: string[] = [];
  open(builder, { onWarning: (message) => warnings.push(message) }).run({ x: halves([1, 1], 1) });
  expect(warnings).toEqual([expect.stringContaining(`half overflows in the node ${type} "folded"`)]);
});

describe("an index", () => {
  const cases = (index: bigint): Case[] => [
    ["Gather", [floats([5, 2]), ints(0, index)]],
    ["GatherElements", [floats([5]), ints(index)]],
    ["GatherND", [floats([3, 5]), ints(0, index)]],
    ["ScatterElements", [floats([5]), ints(index), floats([1])]],
    ["ScatterND", [floats([3, 5]), ints(0, index), floats([])]],
  ];

  test.each([5n, -6n, 2n ** 32n + 1n, -(2n ** 32n)])("of %d into 5 entries is one warning", (index) => {
    for (const [type, inputs] of cases(index)) {
      const words = `index is out of range in the node ${type} "suspect"`;
      expect(warningsOf(type, inputs)).toEqual([expect.stringContaining(words)]);
      expect(() => warningsOf(type, inputs, {}, { check: true })).toThrow("index is out of range");
    }
  });

  test.each([4n, -5n])("of %d is none", (index) => {
    for (const [type, inputs] of cases(index)) expect(warningsOf(type, inputs)).toEqual([]);
  });

  test("that the operator gives a meaning is none", () => {
    expect(warningsOf("OneHot", [ints(9, -9), ints(3), floats([2])])).toEqual([]);
    expect(warningsOf("GridSample", [floats([1, 1, 2, 2]), floats([1, 1, 1, 2], [9, -9])])).toEqual([]);
  });
});
