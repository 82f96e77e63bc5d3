import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Benchmark, Group } from "../benchmark.js";
import { emu, FLOAT_TOLERANCE, light, type Problem } from "../models.js";

const TOKENS = 128;

async function bertBase(): Promise<Problem> {
  const { requireShared } = await import("@emu/conformance");
  const data = Int32Array.from({ length: TOKENS }, (_, i) => 200 * i);
  return {
    model: readFileSync(join(requireShared("networks"), "bert-base.onnx")),
    feeds: { x: { type: "int32", data, dims: [1, TOKENS] } },
  };
}

function outlined(name: string, prepare: () => Promise<Problem>): Benchmark<Problem> {
  const sides = [emu("outlined"), emu("not outlined", {}, { enableOutlining: false })];
  return { name, prepare, sides, tolerance: FLOAT_TOLERANCE };
}

export const outlining: Group = {
  name: "outlining",
  title: "With outlining against without",
  threads: [1],
  cold: true,
  benchmarks: [
    outlined("outlined-bert-base", bertBase),
    outlined("outlined-resnet50", () => light("resnet50")),
  ],
};
