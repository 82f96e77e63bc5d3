import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, TensorInfo } from "../src/index.js";
import { subgraphsOf } from "../src/ir/walk.js";
import { readModel } from "../src/onnx/read.js";
import { floats, numbers, open, subgraph } from "./run-op.js";

test("names tensors as PopART does, and never twice", () => {
  const b = new Builder();
  const [x, x2] = [0, 1].map(() => b.addInputTensor(new TensorInfo("FLOAT", [2])));
  const relus = [0, 1, 2].map(() => b.aiOnnx.relu([x]));
  const scoped = b.nameScope("block", () => b.aiOnnx.split([x2], { numOutputs: 2 }, "halves"));
  expect([x, x2, ...relus, ...scoped]).toEqual([
    "input",
    "input/1",
    "Relu:0",
    "Relu:0/1",
    "Relu:0/2",
    "block/halves:0",
    "block/halves:1",
  ]);
});

test("infers shapes and types, with −1 for what follows a symbolic dim", () => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT16", ["batch", 6]);
  const y = b.aiOnnx.transpose([b.aiOnnx.reshape([x], { shape: [-1, 2, 3] })]);
  expect([b.getTensorShape(x), b.getTensorShape(y), b.getTensorDataType(y)]).toEqual([
    [-1, 6],
    [3, 2, -1],
    "FLOAT16",
  ]);
  b.addOutputTensor(y);
  expect(readModel(b.getModelProto()).graph.outputs).toEqual([
    { name: y, typeCode: 10, dims: [3, 2, undefined] },
  ]);
});

test.each([
  [11, 1, ["axes"]],
  [13, 2, []],
])("writes Unsqueeze's axes as opset %i takes them", (opset, inputs, attributes) => {
  const b = new Builder({ opsets: { "ai.onnx": opset } });
  b.addOutputTensor(b.aiOnnx.unsqueeze([b.addInputTensor("FLOAT", [2])], { axes: [0] }));
  const [node] = readModel(b.getModelProto()).graph.nodes;
  expect([node.inputs.length, [...node.attributes.keys()]]).toEqual([inputs, attributes]);
});

test("types the ends of a subgraph, and returns an outer tensor through an Identity", () => {
  const b = new Builder();
  const [n, x] = [b.addInputTensor("INT64", []), b.addInputTensor("FLOAT", [2])];
  b.addOutputTensor(
    b.aiOnnx.loop([n, "", x], { body: subgraph(b, 3, (_, [, condition]) => [condition, x]) })[0],
  );
  const [{ inputs, outputs, nodes }] = subgraphsOf(readModel(b.getModelProto()).graph.nodes[0]);
  expect([...inputs, ...outputs].map(({ typeCode }) => typeCode)).toEqual([7, 9, 1, 9, 1]);
  expect(nodes.map(({ type }) => type)).toEqual(["Identity"]);
});

test("copies a weight, saves the model, and carries on from the file", () => {
  const folder = mkdtempSync(join(tmpdir(), "emu-"));
  try {
    const first = new Builder();
    const weight = floats([2], [1, 2]);
    const sum = first.aiOnnx.add([
      first.addInputTensor("FLOAT", [2], "x"),
      first.addInitializedInputTensor(weight),
    ]);
    weight.data[0] = 100;
    first.saveModelProto(join(folder, "model.onnx"));
    const second = new Builder(join(folder, "model.onnx"));
    const doubled = second.aiOnnx.add([sum, sum]);
    second.addOutputTensor(doubled);
    expect(numbers(open(second).run({ x: floats([2]) })[doubled])).toEqual([2, 6]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test.each<[string, (b: Builder, x: string) => unknown, RegExp]>([
  ["unknown-tensor", (b) => b.aiOnnx.relu(["y"]), /relu: .*no tensor "y"/],
  ["argument-count", (b, x) => b.aiOnnx.add([x]), /1 inputs, but takes 2/],
  ["invalid-attribute", (b, x) => b.aiOnnx.concat([x], { axes: 0 } as never), /Did you mean "axis"/],
  ["invalid-attribute", (b, x) => b.aiOnnx.concat([x], { axis: 0.5 }), /kind int/],
  ["invalid-attribute", (b, x) => b.aiOnnx.reshape([x]), /"shape" is missing/],
  [
    "invalid-attribute",
    (b, x) => b.aiOnnx.depthtospace([x], { blocksize: 2, mode: "X" as never }),
    /"DCR", "CRD"/,
  ],
  ["invalid-argument", (b, x) => b.aiOnnx.relu([x], "name" as never), /debug context comes after/],
  ["invalid-argument", (b, x) => b.aiOnnx.relu(x as never), /list of tensor ids/],
  ["unsupported-type", (b) => b.addInputTensor("FLOT" as never, []), /Did you mean "FLOAT"/],
  [
    "shape-mismatch",
    (b) => b.addInitializedInputTensor({ type: "int32", data: [1], dims: [2] }),
    /needs 2 elements/,
  ],
  ["invalid-option", () => new Builder({ opset: 11 } as never), /Did you mean "opsets"/],
  ["unsupported-operator", () => new Builder({ opsets: { "ai.onnx": 7 } }).aiOnnx.range([]), /from opset 11/],
])("refuses a wrong call with %s, and adds nothing (%#)", (code, call, message) => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [2], "x");
  const before = b.getModelProto();
  expect(thrownBy(() => call(b, x))).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(b.getModelProto()).toEqual(before);
});

test("writes attributes that became inputs with the types and shapes that ONNX asks for", () => {
  const b = new Builder();
  const x = b.addInputTensor("INT32", [3], "x");
  const padded = b.aiOnnx.pad([b.aiOnnx.clip([x], { max: 1 })], { pads: [1, 0], value: 7 });
  const [top] = b.aiOnnx.topk([padded], { k: 3 });
  b.addOutputTensor(top);
  const { nodes, initializers } = readModel(b.getModelProto()).graph;
  expect(nodes.flatMap(({ attributes }) => [...attributes.keys()])).toEqual([]);
  expect(nodes.map(({ inputs }) => inputs.slice(1).map((id) => initializers.get(id)?.toString()))).toEqual([
    [undefined, "int32[]"],
    ["int64[2]", "int32[]"],
    ["int64[1]"],
  ]);
  expect(numbers(open(b).run({ x: { type: "int32", data: [0, 1, 2], dims: [3] } })[top])).toEqual([7, 1, 1]);
});

test.each([
  [13, []],
  [18, ["num_outputs"]],
])("writes an even Split as opset %i takes it", (opset, attributes) => {
  const b = new Builder({ opsets: { "ai.onnx": opset } });
  b.aiOnnx.split([b.addInputTensor("FLOAT", [4])], { num_outputs: 2 });
  const [node] = readModel(b.getModelProto()).graph.nodes;
  expect([node.outputs.length, [...node.attributes.keys()]]).toEqual([2, attributes]);
});

test("types what it can where feeds decide shapes, or beside a custom operator", () => {
  const b = new Builder();
  const [n, x] = [b.addInputTensor("INT64", []), b.addInputTensor("FLOAT16", [2])];
  const [stack] = b.aiOnnx.loop([n, ""], { body: subgraph(b, 2, (_, [, condition]) => [condition, x]) });
  b.addOutputTensor(b.aiOnnx.isnan([stack]));
  b.addOutputTensor(b.aiOnnx.reshape([x, b.addInputTensor("INT64", [2])]));
  b.addOutputTensor(b.customOp({ domain: "com.acme", type: "Later", version: 1 }, [x])[0]);
  const { outputs, nodes } = readModel(b.getModelProto()).graph;
  expect(outputs.map(({ typeCode, dims }) => [typeCode, dims])).toEqual([
    [9, undefined],
    [10, undefined],
    [0, undefined],
  ]);
  expect(subgraphsOf(nodes[0])[0].inputs.map(({ typeCode }) => typeCode)).toEqual([7, 9]);
});

test("customOp takes the version of its domain second", () => {
  const b = new Builder({ opsets: { "ai.onnx": 13 } });
  const x = b.addInputTensor(new TensorInfo("FLOAT", [2]));
  const outputs = b.customOp({ domain: "com.acme", type: "Pair", version: 1 }, 3, [x], 2, { n: 4 }, "pair");
  const relu = { domain: "ai.onnx", type: "Relu", version: 6 };
  b.addOutputTensor(b.customOp(relu, 13, [outputs[1]])[0]);
  const { opsets, graph } = readModel(b.getModelProto());
  expect(new Map(opsets).get("com.acme")).toBe(3);
  expect(graph.nodes.map(({ type, outputs }) => [type, outputs.length])).toEqual([
    ["Pair", 2],
    ["Relu", 1],
  ]);
  for (const version of [0, 11])
    expect(thrownBy(() => b.customOp(relu, version, [x])).code).toBe("invalid-argument");
});
