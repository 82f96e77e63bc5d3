/** The operators whose meaning `popartRules` changes. */
import { Target } from "@emu/poplar";
import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, ConstSGD, DataFlow, TensorInfo, TrainingSession } from "../src/index.js";
import { floats, numbers, open, tensor } from "./run-op.js";

function start(popartRules, inputs) {
  const builder = new Builder({ opsets: { "ai.onnx": 11 }, popartRules });
  const ids = inputs.map(({ type, dims }) => builder.addInputTensor(new TensorInfo(type, dims)));
  return { builder, ids, feeds: Object.fromEntries(ids.map((id, i) => [id, inputs[i]])) };
}

function run(popartRules, method, inputs, attributes = {}) {
  const { builder, ids, feeds } = start(popartRules, inputs);
  for (const id of [builder.aiOnnx[method](ids, attributes)].flat()) builder.addOutputTensor(id);
  using session = open(builder, { popartRules });
  return Object.values(session.run(feeds));
}

/** The gradient of the sum of the output's squares, by each input. */
function gradients(method, inputs, attributes = {}) {
  const { builder, ids, feeds } = start(true, inputs);
  const loss = builder.aiOnnx.reducesumsquare([builder.aiOnnx[method](ids, attributes)], { keepdims: 0 });
  using session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new ConstSGD(0.1),
    dataFlow: new DataFlow(
      1,
      ids.map((id) => `Gradient___${id}`),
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
