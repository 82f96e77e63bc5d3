/** Small models to train, and sessions for them. */
import { Target } from "@emu/poplar";
import { randomFloats } from "@emu/testing";
import { Builder, SGD, TrainingSession, type TrainingSessionOptions } from "../src/index.js";
import { SWITCHES } from "../src/internal.js";
import { bitsOf, tensor } from "./run-op.js";

export const random = (seed, dims, type = "float32", size = 1) =>
  tensor(
    type,
    dims,
    randomFloats(
      seed,
      dims.reduce((a, b) => a * b, 1),
      -size,
      size,
    ),
  );

/** Layers of `width` with tanh, and a mean squared error. `between` may add to each layer. */
export function network({ layers = 2, width = 4, batch = 2, type = "float32", between = (_, x) => x } = {}) {
  const builder = new Builder();
  const { aiOnnx } = builder;
  let x = builder.addInputTensor(type, [batch, width], "x");
  for (let i = 0; i < layers; i++) {
    const w = builder.addInitializedInputTensor(random(i, [width, width], type, width ** -0.5), `w${i}`);
    const b = builder.addInitializedInputTensor(random(100 + i, [width], type), `b${i}`);
    x = between(builder, aiOnnx.tanh([aiOnnx.add([aiOnnx.matmul([x, w]), b])]), i);
  }
  const loss = aiOnnx.reducemean([aiOnnx.mul([x, x])], { keepdims: 0 });
  builder.addOutputTensor(loss);
  return { builder, fnModel: builder.getModelProto(), loss };
}

/** On four tiles and under the sanitizer, with the graph checked after each transform. */
export function trainer({ builder: _, ...options }: Partial<TrainingSessionOptions>): TrainingSession {
  return new TrainingSession({
    optimizer: new SGD({ defaultLearningRate: 0.1, defaultMomentum: 0.9 }),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    onWarning: () => {},
    [SWITCHES]: { verifies: true },
    ...options,
    engineOptions: { threads: 1, check: true, ...options.engineOptions },
  });
}

export const bitsOfAll = (tensors) =>
  Object.fromEntries(Object.entries(tensors).map(([name, each]) => [name, bitsOf(each)]));
