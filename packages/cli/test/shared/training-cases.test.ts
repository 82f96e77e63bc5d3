// PyTorch's losses, gradients and weights, for five steps of each of the reference cases.
import { readdirSync, readFileSync } from "node:fs";
import { Adam, ClipNormSettings, DataFlow, SGD, TrainingSession } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { Target } from "@emu/poplar";
import { hasShared, sharedPath } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { decodeNpy } from "../../src/tensor-files/npy.js";
import { listZip } from "../../src/tensor-files/zip.js";

const folders = hasShared ? readdirSync(sharedPath("training/cases"), { withFileTypes: true }) : [];
const names = folders.filter((entry) => entry.isDirectory()).map(({ name }) => name);

function readArchive(path: string) {
  return Object.fromEntries(
    listZip(readFileSync(path)).map(({ name, read }) => [
      name.replace(/\.npy$/, ""),
      toHostTensor(decodeNpy(read()).tensor),
    ]),
  );
}

function optimizerOf({ kind, mode, weightDecayMode, clipNormSettings: groups = [], ...values }) {
  const clipNormSettings = groups.map(({ weightIds, maxNorm }) =>
    weightIds ? ClipNormSettings.clipWeights(weightIds, maxNorm) : ClipNormSettings.clipAllWeights(maxNorm),
  );
  return kind === "SGD"
    ? new SGD(values, { clipNormSettings })
    : new Adam(values, { mode, weightDecayMode, clipNormSettings });
}

function open(name: string) {
  const path = (file) => sharedPath("training/cases", name, file);
  const { optimizer, steps, tolerance } = JSON.parse(readFileSync(path("case.json"), "utf8"));
  const [inputs, expected] = ["inputs.npz", "expected.npz"].map((file) => readArchive(path(file)));
  const anchors = Object.keys(expected).filter((key) => key.startsWith("Gradient___"));
  const feedsAt = (step) =>
    Object.fromEntries(
      Object.entries(inputs).map(([id, { type, dims, data }]) => {
        const length = data.length / steps;
        return [id, { type, dims: dims.slice(1), data: data.subarray(step * length, (step + 1) * length) }];
      }),
    );
  /** What `expected` holds. After `resumeAt` steps, a new session goes on from a checkpoint. */
  function train(tilesPerIPU, { check = false, resumeAt = -1, userOptions = {} } = {}) {
    const start = (fnModel) =>
      new TrainingSession({
        fnModel,
        loss: "loss",
        optimizer: optimizerOf(optimizer),
        dataFlow: new DataFlow(1, anchors),
        target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU }),
        engineOptions: { check, threads: 1 },
        userOptions,
        onWarning: (message) => expect.fail(message),
      });
    let session = start(path("model.onnx"));
    const outputs = Array.from({ length: steps }, (_, step) => {
      if (step === resumeAt) {
        using old = session;
        session = start(old.getModelProto());
      }
      return session.run(feedsAt(step));
    });
    const tensors = {
      ...outputs[0],
      ...session.readWeights(),
      loss: { data: outputs.map(({ loss }) => loss.data[0]) },
    };
    session.dispose();
    return Object.fromEntries(Object.keys(expected).map((key) => [key, Array.from(tensors[key].data)]));
  }
  function expectClose(results, wanted = expected) {
    for (const [key, { data }] of Object.entries(wanted)) {
      const error = Math.max(...data.map((value, i) => Math.abs(results[key][i] - value)));
      expect(results[key]).toHaveLength(data.length);
      expect(error, key).toBeLessThanOrEqual(tolerance * Math.max(...data.map(Math.abs)));
    }
  }
  /** The trained weights after two updates, each from four of the case's batches. */
  function trainByFours(replicas) {
    using session = new TrainingSession({
      fnModel: path("model.onnx"),
      loss: "loss",
      optimizer: optimizerOf(optimizer),
      target: Target.createIPUTarget(replicas, "ipu2", { tilesPerIPU: 4 }),
      engineOptions: { threads: 1 },
      userOptions: {
        enableReplicatedGraphs: true,
        replicatedGraphCount: replicas,
        enableGradientAccumulation: true,
        accumulationFactor: 4 / replicas,
      },
    });
    for (const first of [0, 1]) {
      const feeds = Object.entries(inputs).map(([id, { type, dims, data }]) => {
        const length = data.length / steps;
        return [
          id,
          { type, dims: dims.with(0, 4), data: data.subarray(first * length, (first + 4) * length) },
        ];
      });
      session.run(Object.fromEntries(feeds));
    }
    const trained = Object.entries(session.readWeights()).filter(([id]) =>
      anchors.includes(`Gradient___${id}`),
    );
    return Object.fromEntries(trained);
  }
  /** Two steps over three IPUs, each of all the batches. */
  function accumulate(enablePipelining, autoRecomputation) {
    const warnings = [];
    using session = new TrainingSession({
      fnModel: path("model.onnx"),
      loss: "loss",
      optimizer: optimizerOf(optimizer),
      dataFlow: new DataFlow(1, anchors),
      target: Target.createIPUTarget(3, "ipu2", { tilesPerIPU: 4 }),
      engineOptions: { check: enablePipelining, threads: 1 },
      userOptions: {
        enablePipelining,
        autoRecomputation,
        enableGradientAccumulation: true,
        accumulationFactor: steps,
      },
      onWarning: (message) => warnings.push(message),
    });
    return { results: [session.run(inputs), session.run(inputs), session.readWeights()], warnings };
  }
  return { accumulate, train, trainByFours, expectClose };
}

test.skipIf(!hasShared)("there are cases", () => expect(names).toHaveLength(24));

describe.each(names)("%s", (name) => {
  test.each([4, 1472])("on %i tiles, checked and unchecked", (tiles) => {
    const { train, expectClose } = open(name);
    const unchecked = train(tiles);
    expectClose(unchecked);
    expect(train(tiles, { check: true })).toEqual(unchecked);
  });

  test("on four replicas, as by accumulating four batches", () => {
    const { trainByFours, expectClose } = open(name);
    const replicated = Object.entries(trainByFours(4)).map(([id, { data }]) => [id, data]);
    expect(replicated.length).toBeGreaterThan(0);
    expectClose(Object.fromEntries(replicated), trainByFours(1));
  });

  test("pipelined, and recomputed too", () => {
    const { accumulate } = open(name);
    const { results } = accumulate(false, "None");
    const isTied = ["embedding-tied", "mlp-momentum"].includes(name);
    const warnings = isTied ? [expect.stringMatching(/the weight .* is used on IPUs/)] : [];
    for (const recomputation of ["None", "Pipeline"])
      expect(accumulate(true, recomputation)).toEqual({ results, warnings });
  });

  test("resumed from a checkpoint, and recomputed", () => {
    const { train } = open(name);
    const straight = train(4);
    expect(train(4, { resumeAt: 2 })).toEqual(straight);
    expect(train(4, { userOptions: { autoRecomputation: "Standard" } })).toEqual(straight);
  });
});
