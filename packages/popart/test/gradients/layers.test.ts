/** What finite differences in float32 cannot show: running statistics, ties, options and halves. */
import { Target } from "@emu/poplar";
import { expectClose } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, ConstSGD, DataFlow, TrainingSession } from "../../src/index.js";
import { floats, numbers, tensor } from "../run-op.js";
import normalization from "./cases/normalization.js";
import windows from "./cases/windows.js";
import { draws, operatorOf } from "./finite-differences.js";

/** Trains one node, whose inputs are all weights, on the sum of its first output times `factorAt` each index. */
function train(key, { inputs, attributes = {}, opset = 21, outputs = 1 }, factorAt, userOptions = {}) {
  const { domain, type } = operatorOf(key);
  const version = domain === "ai.onnx" ? opset : 1;
  const builder = new Builder({ opsets: { [domain]: version } });
  const ids = inputs.map((input, i) => builder.addInitializedInputTensor(input, `w${i}`));
  const [y] = builder.customOp({ domain, type, version }, ids, outputs, attributes);
  const dims = builder.getTensorShape(y);
  const factors = Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => factorAt(i));
  const weighed = builder.aiOnnx.mul([
    y,
    builder.aiOnnx.constant([], { value: tensor(inputs[0].type, dims, factors) }),
  ]);
  const anchors = ids.slice(0, 3).map((id) => `Gradient___${id}`);
  const loss = builder.aiOnnx.reducesum([weighed], { keepdims: 0 });
  using session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new ConstSGD(0.125),
    dataFlow: new DataFlow(1, anchors),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    engineOptions: { threads: 1, backend: "wasm" },
    userOptions,
  });
  const results = session.run({});
  const weights = session.readWeights();
  return {
    gradients: anchors.map((anchor) => numbers(results[anchor])),
    weights: ids.map((id) => numbers(weights[id])),
  };
}

test.each([
  ["BatchNormalization", { outputs: 3, attributes: { training_mode: 1, momentum: 0.75 } }, 1.75, 7.25],
  ["BatchNormalization", { outputs: 5, opset: 9, attributes: { momentum: 0.75 } }, 1.75, 7.25],
  ["ai.graphcore:BatchNormalization", { outputs: 5, attributes: { momentum: 0.75 } }, 1.75, 6 + 5 / 3],
  ["BatchNormalization", {}, 1, 8],
])("%s with %j leaves its running statistics at %d and %d", (key, settings, mean, variance) => {
  const inputs = [floats([2, 1, 2], [1, 3, 5, 7]), ...[2, 0, 1, 8].map((value) => floats([1], [value]))];
  expectClose(
    train(key, { inputs, ...settings }, (i) => i)
      .weights.slice(3)
      .flat(),
    [mean, variance],
    1e-6,
  );
});

test("each tie in a maximum gets the whole gradient", () => {
  const inputs = [floats([1, 1, 4], [2, 2, 2, 1])];
  const pooled = train("MaxPool", { inputs, attributes: { kernel_shape: [2] } }, (i) => 10 ** i);
  expect(pooled.gradients).toEqual([[1, 11, 110, 0]]);
  expect(train("GlobalMaxPool", { inputs }, () => 3).gradients).toEqual([[3, 3, 3, 0]]);
});

test.each(["GlobalLpPool", "LpNormalization"])("%s of zeros has a gradient of zeros", (key) => {
  expect(train(key, { inputs: [floats([1, 1, 2], [0, 0])] }, () => 1).gradients).toEqual([[0, 0]]);
});

test("strided groups have the gradients of neighbouring ones, with the channels shuffled", () => {
  const order = [0, 3, 1, 4, 2, 5];
  const shuffle = (values) => order.map((channel) => values[channel]);
  const values = [0, 1, 2].map((seed) => numbers(draws(seed).floats([6])));
  const gradientsOf = (arrange, groupNormStridedChannelGrouping) => {
    const inputs = values.map((each, i) => floats(i === 0 ? [1, 6, 1] : [6], arrange(each)));
    const node = { inputs, outputs: 3, attributes: { num_groups: 2 } };
    const factors = arrange([1, -2, 3, 5, 0, 1]);
    return train("ai.graphcore:GroupNormalization", node, (i) => factors[i], {
      groupNormStridedChannelGrouping,
    }).gradients;
  };
  expectClose(
    gradientsOf(shuffle, true).flat(),
    gradientsOf((each) => each, false).flatMap(shuffle),
    1e-5,
    1e-6,
  );
});

test.each(Object.entries({ ...windows, ...normalization }))(
  "%s has nearly the same gradients in float16",
  (key, generate) => {
    const node = generate(draws(1));
    const [exact, rounded] = ["float32", "float16"].map((type) => {
      const inputs = node.inputs.map((input) =>
        tensor(
          type,
          input.dims,
          numbers(input).map((value) => Math.round(value * 64) / 64),
        ),
      );
      return train(key, { ...node, inputs }, (i) => ((i * 7) % 5) / 4 - 0.5).gradients;
    });
    for (const [i, want] of exact.entries())
      expectClose(rounded[i], want, 0, 5e-3 * Math.max(0.1, ...want.map(Math.abs)));
  },
);
