import { randomFloats } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, DataFlow } from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { floats, numbers, open, runOp } from "./run-op.js";
import { optimised, typesOf } from "./stages.js";

const DIMS = [1, 3, 3, 3];
const random = (dims: number[]) =>
  floats(
    dims,
    randomFloats(
      dims.length,
      dims.reduce((a, b) => a * b, 1),
    ),
  );

interface Parts {
  ops: Builder["aiOnnx"];
  x: string;
  conv(withBias?: boolean): string;
  weight(dims: number[], values?: number[]): string;
}

test.each<[string, (parts: Parts) => string, string[]]>([
  ["a Relu", ({ ops, conv }) => ops.relu([conv(true)]), ["FusedConv"]],
  [
    "a Clip",
    ({ ops, conv, weight }) => ops.clip([conv(), weight([], [-0.5]), weight([], [0.25])]),
    ["FusedConv"],
  ],
  ["a residual", ({ ops, conv, x }) => ops.relu([ops.add([x, conv(true)])]), ["FusedConv"]],
  ["another Conv", ({ ops, conv }) => ops.relu([ops.sum([conv(true), conv()])]), ["Conv", "FusedConv"]],
  ["a bias", ({ ops, conv, weight }) => ops.relu([ops.add([conv(), weight([3, 1, 1])])]), ["FusedConv"]],
  ["a second bias", ({ ops, conv, weight }) => ops.add([conv(true), weight([1, 3, 1, 1])]), ["Conv", "Add"]],
  ["a row", ({ ops, conv, weight }) => ops.relu([ops.add([conv(), weight([3])])]), ["Conv", "Add", "Relu"]],
  ["a larger tensor", ({ ops, conv, weight }) => ops.add([conv(), weight([1, 1, 3, 1, 1])]), ["Conv", "Add"]],
  [
    "an addition after the Relu",
    ({ ops, conv, x }) => ops.add([ops.relu([conv()]), x]),
    ["FusedConv", "Add"],
  ],
  ["a Clip with one limit", ({ ops, conv, weight }) => ops.clip([conv(), weight([], [0])]), ["Conv", "Clip"]],
  [
    "two readers",
    ({ ops, conv }) => [conv()].map((y) => ops.add([y, ops.relu([y])]))[0],
    ["Conv", "Relu", "Add"],
  ],
])("a Conv with %s gives the same bits as the nodes apart", (_, build, types) => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", DIMS, "x");
  const weight = (dims: number[], values?: number[]) =>
    b.addInitializedInputTensor(values ? floats(dims, values) : random(dims));
  const conv = (withBias = false) =>
    b.aiOnnx.conv([x, weight([3, 3, 1, 1]), ...(withBias ? [weight([3])] : [])]);
  const y = build({ ops: b.aiOnnx, x, conv, weight });
  b.addOutputTensor(y);
  const { graph } = readModel(b.getModelProto());
  expect(typesOf(optimised(b))).toEqual(types);
  // A tensor that is anchored must be stored, so nothing is merged.
  const [fused, apart] = [[], graph.nodes.flatMap(({ outputs }) => outputs)].map(
    (anchors) => open(b, { dataFlow: new DataFlow(1, anchors) }).run({ x: random(DIMS) })[y],
  );
  expect([fused.dims, numbers(fused)]).toEqual([apart.dims, numbers(apart)]);
});

test("a model may name FusedConv itself, with any addend that broadcasts", () => {
  const inputs = [floats([1, 1, 3]), floats([1, 1, 1], [2]), undefined, floats([2, 1, 1], [-1, 10])];
  const [y] = runOp("FusedConv", inputs, { clamp: [0, 13] }, { domain: "ai.emu" });
  expect(numbers(y)).toEqual([0, 1, 3, 10, 12, 13]);
});
