import type { Tensors } from "@emu/conformance";
import type { Benchmark, Group, Side } from "../benchmark.js";
import { emu, FLOAT_TOLERANCE, light, type Problem } from "../models.js";

function mapTensors(tensors: Tensors, change: (data: Float32Array) => Float32Array, batch: number): Tensors {
  const entries = Object.entries(tensors).map(([name, { type, data, dims }]) => [
    name,
    { type, data: change(data as Float32Array), dims: dims.with(0, batch) },
  ]);
  return Object.fromEntries(entries);
}

/** Runs `batch` copies of the image, and answers for the last. */
const atBatch = (batch: number): Side<Problem> => ({
  label: `batch ${batch}`,
  async open({ model, feeds }, threads) {
    const { withBatch } = await import("@emu/conformance");
    const copies = (image: Float32Array): Float32Array =>
      new Float32Array(batch * image.length).map((_, i) => image[i % image.length]);
    const problem = { model: withBatch(model, batch), feeds: mapTensors(feeds, copies, batch) };
    const runner = await emu().open(problem, threads);
    const last = (all: Float32Array): Float32Array => all.subarray(-all.length / batch);
    return { ...runner, outputs: () => mapTensors(runner.run() as Tensors, last, 1) };
  },
});

const resnet: Benchmark<Problem> = {
  name: "resnet50-batch",
  prepare: () => light("resnet50"),
  sides: [atBatch(8), atBatch(1)],
  tolerance: FLOAT_TOLERANCE,
};

export const batch: Group = {
  name: "batch",
  title: "Eight images against one",
  threads: [1],
  cold: false,
  benchmarks: [resnet],
};
