import { Target } from "@emu/poplar";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Adam, ClipNormSettings, DataFlow, InferenceSession, SGD } from "../src/index.js";
import { SWITCHES } from "../src/internal.js";
import { numbers } from "./run-op.js";
import { expectSameBothWays, staged, stagings } from "./staged-model.js";
import { bitsOfAll, trainer } from "./train.js";

/** NaNs would be equal whatever the pipeline did. */
function finiteBits(tensors) {
  expect(Object.values(tensors).flatMap(numbers).every(Number.isFinite)).toBe(true);
  return bitsOfAll(tensors);
}

test("a pipeline infers the bits that its stages do in turn", () => {
  const same = (staging) => {
    const { fnModel, target, stages, anchors, feeds } = staged(staging);
    const depth = stages + staging.spare;
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        new InferenceSession({
          fnModel,
          target,
          dataFlow: new DataFlow(depth, anchors),
          engineOptions: { threads: 1, check: staging.check },
          userOptions: { enablePipelining },
          onWarning,
          [SWITCHES]: { verifies: true },
        }),
      (session) => [0, 1].map((step) => finiteBits(session.run(feeds(step, [depth])))),
    );
  };
  fc.assert(fc.property(stagings, same), { seed: 1, numRuns: 10 });
});

const OPTIMIZERS = {
  sgd: () => new SGD({ defaultLearningRate: 0.01, defaultMomentum: 0.9, lossScaling: 4 }),
  adam: () =>
    new Adam(
      { defaultLearningRate: 0.01, defaultEps: 0.01 },
      { clipNormSettings: [ClipNormSettings.clipAllWeights(0.5)] },
    ),
  lamb: () =>
    new Adam({ defaultLearningRate: 0.01, defaultEps: 0.01 }, { mode: "Lamb", accumType: "float32" }),
};
const trainings = fc.record({
  optimizer: fc.constantFrom(...Object.keys(OPTIMIZERS)),
  batches: fc.constantFrom(1, 1, 2),
  autoRecomputation: fc.constantFrom("None", "None", "Pipeline", "Standard"),
  accumulationAndReplicationReductionType: fc.constantFrom("Sum", "Mean"),
  meanAccumulationAndReplicationReductionStrategy: fc.constantFrom("Post", "Running"),
});

test("a pipeline learns the bits that its stages do in turn", () => {
  const same = (staging, { optimizer, batches, ...options }) => {
    const { fnModel, loss, target, stages, anchors, feeds } = staged(staging);
    const accumulationFactor = 2 * stages - 1 + staging.spare;
    const lead = [...(batches > 1 ? [batches] : []), accumulationFactor];
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        trainer({
          fnModel,
          loss,
          target,
          optimizer: OPTIMIZERS[optimizer](),
          dataFlow: new DataFlow(batches, { ...anchors, Gradient___x: "ALL" }),
          engineOptions: { check: staging.check },
          userOptions: { ...options, enablePipelining, enableGradientAccumulation: true, accumulationFactor },
          onWarning,
        }),
      (session) =>
        [...[0, 1].map((step) => session.run(feeds(step, lead))), session.readWeights()].map(finiteBits),
    );
  };
  fc.assert(fc.property(stagings, trainings, same), { seed: 1, numRuns: 8 });
});

test("replicas of a pipeline learn the bits that replicas of its stages do", () => {
  const same = (staging, { optimizer, batches: _, ...options }) => {
    const { fnModel, loss, stages, anchors, feeds } = staged(staging);
    const accumulationFactor = 2 * stages - 1 + staging.spare;
    const replicated = { enableReplicatedGraphs: true, replicatedGraphCount: 2 };
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        trainer({
          fnModel,
          loss,
          target: Target.createIPUTarget(2 * 3, "ipu2", { tilesPerIPU: staging.tiles }),
          optimizer: OPTIMIZERS[optimizer](),
          dataFlow: new DataFlow(1, anchors),
          engineOptions: { check: staging.check },
          userOptions: {
            ...options,
            ...replicated,
            enablePipelining,
            enableGradientAccumulation: true,
            accumulationFactor,
          },
          onWarning,
        }),
      (session) =>
        [
          ...[0, 1].map((step) => session.run(feeds(step, [accumulationFactor, 2]))),
          session.readWeights(),
        ].map(finiteBits),
    );
  };
  fc.assert(fc.property(stagings, trainings, same), { seed: 2, numRuns: 5 });
});
