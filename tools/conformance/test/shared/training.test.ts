// Each export gets a loss, and its weights' gradients are held to a central difference along a seeded direction.
import { Adam, Builder, ConstSGD, DataFlow, InferenceSession, Literal, TrainingSession } from "@emu/popart";
import { isFloat, SWITCHES, toHostTensor, toLiteral } from "@emu/popart/internal";
import { Target } from "@emu/poplar";
import { hasShared, seededRandom } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { architectures } from "../../src/suites/suites.js";

const target = Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 });
const numbers = (tensor) => toLiteral("A tensor", tensor).numbers();
const tensorLike = ({ type, dims }, values) => toHostTensor(Literal.of(type, dims, values));
const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

/**
 * YOLO pools what it has already pooled, so its maxima tie, and each tie gets the whole gradient. Only the weights after
 * the pools have the loss's own slope.
 */
const AFTER_POOLS = /^[ph]\.|^onnx::Conv_(21[01]|23[12])$/;

/** The model with a loss that weighs each element of its float outputs differently. */
async function withLoss(testCase, next) {
  const {
    model,
    dataSets: [{ feeds }],
  } = await testCase.load();
  using inference = new InferenceSession({ fnModel: model, target });
  const outputs = Object.entries(inference.run(feeds)).filter(
    ([, { type, data }]) => isFloat(type) && data.length > 0,
  );
  const builder = new Builder(model);
  const { aiOnnx } = builder;
  const factors = outputs.map(([, output]) => numbers(output).map(() => Math.fround(2 * next() - 1)));
  const terms = outputs.map(([id, { dims }], i) => {
    const value = tensorLike({ type: "float32", dims }, factors[i]);
    const weighed = aiOnnx.mul([aiOnnx.cast([id], { to: "FLOAT" }), aiOnnx.constant([], { value })]);
    return aiOnnx.reducesum([weighed], { keepdims: 0 });
  });
  const loss = aiOnnx.sum(terms);
  const open = (anchors, optimizer = new ConstSGD(0.1)) =>
    new TrainingSession({
      fnModel: builder.getModelProto(),
      loss,
      optimizer,
      dataFlow: new DataFlow(1, anchors),
      target,
      engineOptions: { threads: 1, check: true },
      [SWITCHES]: { verifies: true },
    });
  // Summed here, since a sum in float32 would round small differences away.
  const lossOf = (results) =>
    outputs.reduce((total, [id], i) => total + dot(numbers(results[id]), factors[i]), 0);
  return { open, feeds, lossOf, outputIds: outputs.map(([id]) => id) };
}

describe.skipIf(!hasShared)("training the exports", () => {
  const cases = hasShared ? architectures() : [];
  const isQuantised = ({ name }) => /-int[48]-/.test(name);

  for (const testCase of cases.filter(isQuantised))
    test(`${testCase.name} is refused`, async () => {
      const { open, feeds, outputIds } = await withLoss(testCase, seededRandom(1));
      expect(() => {
        using session = open(outputIds);
        session.run(feeds);
      }).toThrow(expect.objectContaining({ code: "integer-weight" }));
    });

  for (const testCase of cases.filter(({ name }) => name === "llama_kv-dynamo"))
    test(`${testCase.name} learns, and keeps its exponents and epsilons`, async () => {
      const { open, feeds, lossOf, outputIds } = await withLoss(testCase, seededRandom(1));
      using session = open(outputIds, new Adam({ defaultLearningRate: 1e-3, defaultWeightDecay: 0.1 }));
      const scalars = () => Object.values(session.readWeights()).filter(({ dims }) => dims.length === 0);
      const before = scalars();
      const losses = [0, 1, 2].map(() => lossOf(session.run(feeds)));
      expect(losses[2]).toBeLessThan(losses[0]);
      expect(before).toHaveLength(5);
      expect(scalars()).toEqual(before);
    });

  for (const testCase of cases.filter((each) => !isQuantised(each)))
    test(`${testCase.name} has the gradients of its loss`, async () => {
      const next = seededRandom(1);
      const { open, feeds, lossOf, outputIds } = await withLoss(testCase, next);
      using first = open(outputIds);
      const weights = first.readWeights();
      // The dynamo exporter makes initializers of its scalars too, such as exponents and −infinity, which have no slope.
      const ids = Object.keys(weights).filter(
        (id) => weights[id].dims.length > 0 && (!testCase.name.startsWith("yolo") || AFTER_POOLS.test(id)),
      );
      using session = open([...outputIds, ...ids.map((id) => `Gradient___${id}`)]);
      const results = session.run(feeds);
      const gradients = ids.map((id) => numbers(results[`Gradient___${id}`]));
      // Uphill in every element, so that the slope stands far above the rounding of the outputs.
      const directions = gradients.map((gradient) => gradient.map((value) => next() * (value < 0 ? -1 : 1)));
      const step = weights[ids[0]].type === "float16" ? 3e-4 : 1e-5;
      const [ahead, behind] = [step, -step].map((by) => {
        const moved = ids.map((id, i) =>
          tensorLike(
            weights[id],
            numbers(weights[id]).map((value, j) => value + by * directions[i][j]),
          ),
        );
        session.writeWeights({ ...weights, ...Object.fromEntries(ids.map((id, i) => [id, moved[i]])) });
        const foreseen = moved.reduce((total, weight, i) => total + dot(gradients[i], numbers(weight)), 0);
        return { loss: lossOf(session.run(feeds)), foreseen };
      });
      const ratio = (ahead.loss - behind.loss) / (ahead.foreseen - behind.foreseen);
      expect(Math.abs(ratio - 1)).toBeLessThan(0.01);
    });
});
