import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Tensors } from "@emu/conformance";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group, Side } from "../benchmark.js";
import { emu, type Problem, runnerOf } from "../models.js";
import { node } from "../processes.js";

const BATCH = 2;
/** The digits have this many batches. */
const STEPS_PER_EPOCH = 45;

const trainingStep: Side<Problem> = {
  label: "training step",
  async open({ model, feeds }, threads) {
    const { Builder, SGD, TrainingSession } = await import("@emu/popart");
    const builder = new Builder(model);
    const label = builder.addInputTensor("INT32", [BATCH], "label");
    const [loss] = builder.aiOnnx.softmaxcrossentropyloss([builder.getOutputTensorIds()[0], label], {
      numOutputs: 1,
    });
    const session = new TrainingSession({
      fnModel: builder.getModelProto(),
      loss,
      optimizer: new SGD({ defaultLearningRate: 1e-3 }),
      engineOptions: { threads },
    });
    // The first step's outputs are from before any update, and so are inference's.
    return runnerOf(session, {
      ...feeds,
      [label]: { type: "int32", data: Int32Array.of(1, 2), dims: [BATCH] },
    });
  },
};

const resnet: Benchmark<Problem> = {
  name: "resnet50-training",
  async prepare() {
    const { requireShared, Seeded } = await import("@emu/conformance");
    const { numberToHalf, product } = await import("@emu/poplar/internal");
    const dims = [BATCH, 3, 224, 224];
    const data = Uint16Array.from(new Seeded(1).floats(product(dims), -1, 1), (value) => numberToHalf(value));
    const feeds: Tensors = { x: { type: "float16", data, dims } };
    return { model: readFileSync(join(requireShared("networks"), "resnet50.onnx")), feeds };
  },
  sides: [trainingStep, emu("inference")],
  tolerance: { absolute: 1e-3, ofLargest: 1e-2 },
};

export const training: Group = {
  name: "training",
  title: "ResNet-50 in float16 at batch 2: a step of SGD against inference",
  threads: [1],
  cold: true,
  benchmarks: [resnet],
};

const digitsFor = (epochs: number): Side<undefined> =>
  node(
    `${epochs * STEPS_PER_EPOCH} steps`,
    async (_, folder) => {
      const { requireShared } = await import("@emu/conformance");
      const digits = requireShared("training/digits");
      const command = [
        join(REPOSITORY, "packages", "cli", "bin", "emu.js"),
        "train",
        join(digits, "model.onnx"),
      ];
      const settings = `--loss loss --lr 0.02 --momentum 0.9 --epochs ${epochs}`.split(" ");
      return [
        ...command,
        "--data",
        join(digits, "train.npz"),
        ...settings,
        "--save",
        join(folder, "trained.onnx"),
      ];
    },
    "empty",
  );

export const longTraining: Group = {
  name: "long-training",
  title: "`emu train` on the digits, whole process",
  cold: false,
  benchmarks: [
    {
      name: "digits",
      prepare: async () => undefined,
      sides: [digitsFor(30), digitsFor(7)],
      tolerance: { absolute: 0 },
    },
  ],
};
