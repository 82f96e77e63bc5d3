/**
 * Does one job and exits. Each job has a process of its own: onnxruntime-web fixes its thread count once, and
 * peak memory is a property of a process.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import type { Benchmark, Sources } from "./benchmark.js";
import { GROUPS } from "./groups/index.js";
import { measureCold, measureWarm } from "./measure.js";

/** `file` holds the benchmark's data. */
export type Job = { benchmark: string; file: string } & (
  | { kind: "prepare"; sources: Sources }
  | { kind: "warm"; threads: number; seconds: number }
  | { kind: "cold"; threads: number; side: number }
);

async function work(job: Job): Promise<unknown> {
  const all = GROUPS.flatMap((group) => group.benchmarks);
  const benchmark = all.find(({ name }) => name === job.benchmark) as Benchmark;
  const read = (): unknown => deserialize(readFileSync(job.file));
  if (job.kind === "warm") return measureWarm(benchmark, read(), job.threads, job.seconds);
  if (job.kind === "cold") return measureCold(benchmark.sides[job.side], read, job.threads);
  return writeFileSync(job.file, serialize(await benchmark.prepare(job.sources)));
}

const reply = await work(JSON.parse(process.argv[2])).then(
  (result) => ({ result }),
  (error: Error) => ({ error: error.message }),
);
// onnxruntime-web's threads would keep the process alive.
process.send?.(reply, () => process.exit());
