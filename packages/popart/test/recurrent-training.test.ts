import { Target } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { expectClose, randomFloats } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, ConstSGD, TensorInfo, TrainingSession } from "../src/index.js";
import { numbers, tensor } from "./run-op.js";

const random = (type, ...dims: number[]) => tensor(type, dims, randomFloats(product(dims), product(dims)));

/** How one step of SGD, at a rate of 1 on the sum of one output, changes each weight. */
function changes(type: string, x, weights, attributes, output = 0): number[][] {
  const builder = new Builder();
  const ids = weights.map((weight, i) => (weight ? builder.addInitializedInputTensor(weight, `w${i}`) : ""));
  const input = builder.addInputTensor(new TensorInfo(x.type, x.dims), "x");
  const outputs = builder.customOp(
    { domain: "ai.onnx", type, version: 21 },
    [input, ...ids],
    output + 1,
    attributes,
  );
  const loss = builder.aiOnnx.reducesum([outputs[output]], { keepdims: 0 });
  builder.addOutputTensor(loss);
  using session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new ConstSGD(1),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    engineOptions: { threads: 1, check: true },
  });
  session.run({ x });
  const trained = session.readWeights();
  return weights.flatMap((weight, i) =>
    weight ? [numbers(trained[`w${i}`]).map((value, j) => numbers(weight)[j] - value)] : [],
  );
}

function lstmChanges(type, steps: number): number[][] {
  const state = random(type, 2, 2, 3);
  const weights = [
    random(type, 2, 12, 2),
    random(type, 2, 12, 3),
    random(type, 2, 24),
    undefined,
    state,
    state,
    random(type, 2, 9),
  ];
  return changes("LSTM", random(type, steps, 2, 2), weights, { direction: "bidirectional" }, 2);
}

test("every weight of an LSTM is trained, its initial states too, and in half as in float", () => {
  const [wide, narrow] = ["float32", "float16"].map((type) => lstmChanges(type, 3));
  for (const [i, expected] of wide.entries()) {
    expect(Math.max(...expected.map(Math.abs))).toBeGreaterThan(0.05);
    expectClose(narrow[i], expected, 0, 1e-2);
  }
});

test("with no steps, the last state's gradient is the initial state's", () => {
  for (const [i, got] of lstmChanges("float32", 0).entries())
    expectClose(got, Array(got.length).fill(i === 4 ? 1 : 0), 0, 1e-6);
});

test.each([
  ["Relu", 0],
  ["LeakyRelu", 0.25],
  ["Elu", 0.25],
  ["Softplus", 0.5],
  ["Softsign", 1],
])("at 0, %s has the slope %d", (name, slope) => {
  const [one, zero] = [1, 0].map((value) => tensor("float32", [1, 1, 1], [value]));
  const [[change]] = changes("RNN", one, [zero, zero], { activations: [name], activation_alpha: [0.25] });
  expect(change).toBe(slope);
});
