import type { Benchmark, Group } from "../benchmark.js";
import { bertBase, emu, FLOAT_TOLERANCE, light, type Problem } from "../models.js";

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
