/** The operators whose meaning `popartRules` changes. */
import { Target } from "@emu/poplar";
import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, ConstSGD, DataFlow, TensorInfo, TrainingSession } from "../src/index.js";
import { floats, numbers, open, subgraph, tensor } from "./run-op.js";

function start(popartRules, inputs, opset = 11) {
  const builder = new Builder({ opsets: { "ai.onnx": opset }, popartRules });
  const ids = inputs.map(({ type, dims }) => builder.addInputTensor(new TensorInfo(type, dims)));
  return { builder, ids, feeds: Object.fromEntries(ids.map((id, i) => [id, inputs[i]])) };
}

function run(popartRules, method, inputs, attributes = {}, opset = 11) {
  const { builder, ids, feeds } = start(popartRules, inputs, opset);
  for (const id of [
    builder.aiOnnx[method](ids, typeof attributes === "function" ? attributes(builder) : attributes),
  ].flat())
    builder.addOutputTensor(id);
  using session = open(builder, { popartRules });
  return Object.values(session.run(feeds));
}

/** The gradient of the sum of the output's squares, by each input. */
function gradients(method, inputs, attributes = {}) {
  const { builder, ids, feeds } = start(true, inputs);
  const output = (builder.aiOnnx[method] ?? builder.aiGraphcore[method])(ids, attributes);
  const loss = builder.aiOnnx.reducesumsquare([output], { keepdims: 0 });
  using session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new ConstSGD(0.1),
    dataFlow: new DataFlow(
      1,
      ids.filter((_, i) => inputs[i].type.startsWith("float")).map((id) => `Gradient___${id}`),
    ),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 2 }),
    popartRules: true,
  });
  return Object.values(session.run(feeds));
}

test.each([
  [false, "int64"],
  [true, "int32"],
])("with popartRules %s, indices are %s", (rules, type) => {
  const x = floats([3], [2, 7, 1]);
  expect(run(rules, "argmax", [x])).toEqual([tensor(type, [1], [1])]);
  expect(run(rules, "argmin", [x])).toEqual([tensor(type, [1], [2])]);
  expect(run(rules, "topk", [x], { k: 2 })[1]).toEqual(tensor(type, [2], [1, 0]));
});

test("an empty list of axes reduces nothing, and no list reduces all", () => {
  const x = floats([2], [-1, 2]);
  expect(run(true, "reducel1", [x], { axes: [] })).toEqual([floats([2], [1, 2])]);
  expect(run(true, "reducel1", [x])).toEqual([floats([1], [3])]);
  expect(run(false, "reducel1", [x], { axes: [] })).toEqual([floats([1], [3])]);
  expect(gradients("reducesum", [x], { axes: [] })).toEqual([floats([2], [-2, 4])]);
});

test("ConvTranspose crops an odd element from the other end", () => {
  const inputs = [floats([1, 1, 2], [1, 10]), floats([1, 1, 2], [1, 2])];
  const attributes = { output_shape: [2] };
  expect(numbers(run(false, "convtranspose", inputs, attributes)[0])).toEqual([12, 20]);
  expect(numbers(run(true, "convtranspose", inputs, attributes)[0])).toEqual([1, 12]);
  expect(gradients("convtranspose", inputs, attributes)).toEqual(
    gradients("convtranspose", inputs, { pads: [0, 1] }),
  );
});

test("Mul scales halves by one float32, even one that no half holds", () => {
  const inputs = [tensor("float16", [2], [2 ** -10, -(2 ** -9)]), floats([1], [2 ** 17])];
  for (const operands of [inputs, inputs.toReversed()])
    expect(run(true, "mul", operands)).toEqual([tensor("float16", [2], [128, -256])]);
  expect(thrownBy(() => run(false, "mul", inputs)).code).toBe("type-mismatch");
  expect(thrownBy(() => run(true, "mul", [inputs[0], floats([2])])).code).toBe("type-mismatch");
  expect(gradients("mul", [tensor("float16", [2], [1, 2]), floats([], [3])])).toEqual([
    tensor("float16", [2], [18, 36]),
    floats([], [30]),
  ]);
});

test("Scan keeps the scanned axis, and joins its outputs", () => {
  const attributes = (builder) => ({
    body: subgraph(builder, 1, (body, [x]) => [body.aiOnnx.concat([x, body.aiOnnx.neg([x])], { axis: 1 })]),
    num_scan_inputs: 1,
    scan_input_axes: [-1],
    scan_output_axes: [-1],
    scan_output_directions: [1],
  });
  expect(run(true, "scan", [floats([2, 2], [1, 2, 3, 4])], attributes)).toEqual([
    floats([2, 4], [2, -2, 1, -1, 4, -4, 3, -3]),
  ]);
});

test("Scatter passes over the updates that its indices do not reach", () => {
  const inputs = [floats([2, 3], [1]), tensor("int32", [1, 2], [1, 0]), floats([2, 3], [2, 3, 4, 5, 6, 7])];
  expect(run(true, "scatter", inputs)).toEqual([floats([2, 3], [1, 3, 1, 2, 1, 1])]);
  expect(gradients("scatter", inputs)).toEqual([
    floats([2, 3], [2, 0, 2, 0, 2, 2]),
    floats([2, 3], [4, 6, 0, 0, 0, 0]),
  ]);
  expect(thrownBy(() => run(false, "scatter", inputs)).code).toBe("shape-mismatch");
});

test("Clip takes float32 bounds for halves", () => {
  const inputs = [tensor("float16", [3], [-2, 1, 3]), floats([], [-1]), floats([], [1e9])];
  expect(run(true, "clip", inputs)).toEqual([tensor("float16", [3], [-1, 1, 3])]);
  expect(numbers(gradients("clip", inputs)[0])).toEqual([0, 2, 6]);
  expect(thrownBy(() => run(false, "clip", inputs)).code).toBe("type-mismatch");
});

test("Mean does not broadcast before opset 8", () => {
  const inputs = [floats([2]), floats([1])];
  expect(thrownBy(() => run(true, "mean", inputs, {}, 7)).code).toBe("shape-mismatch");
  expect(run(true, "mean", inputs, {}, 8)).toEqual(run(false, "mean", inputs, {}, 7));
});

test("Resize in opset 10 rounds down, and interpolates between half pixels", () => {
  const resized = (rules, scale, mode) =>
    numbers(run(rules, "resize", [floats([4]), floats([1], [scale])], { mode }, 10)[0]);
  expect([true, false].map((rules) => resized(rules, 0.75, "nearest"))).toEqual([
    [0, 1, 2],
    [0, 2, 3],
  ]);
  expect([true, false].map((rules) => resized(rules, 0.5, "linear"))).toEqual([
    [0.5, 2.5],
    [0, 2],
  ]);
});

test("pytorch_half_pixel keeps its half pixels for a length between 1 and 2", () => {
  const inputs = [floats([3]), floats([0], []), floats([1], [0.5])];
  const attributes = { mode: "linear", coordinate_transformation_mode: "pytorch_half_pixel" };
  expect([true, false].flatMap((rules) => numbers(run(rules, "resize", inputs, attributes)[0]))).toEqual([
    0.5, 0,
  ]);
});

test("Atan2 has no gradient at the origin", () => {
  expect(gradients("atan2", [floats([1]), floats([1])]).flatMap(numbers)).toEqual([NaN, NaN]);
});
