import { fork } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import type { Benchmark, Group } from "./benchmark.js";
import type { Job } from "./child.js";
import { GROUPS } from "./groups/index.js";
import type { Cold, Warm } from "./measure.js";
import { formatTables, type Measurement } from "./table.js";

interface Options {
  threads?: number;
  seconds: number;
  cold: boolean;
}

function inChild<Result>(job: Job): Promise<Result> {
  return new Promise((resolve, reject) => {
    let reply: { result?: Result; error?: string } = { error: "its process ended with no result" };
    fork(new URL("./child.js", import.meta.url), [JSON.stringify(job)])
      .on("message", (message: typeof reply) => {
        reply = message;
      })
      .on("close", () => (reply.error ? reject(new Error(reply.error)) : resolve(reply.result as Result)));
  });
}

async function measure({ name, sides }: Benchmark, threads: number, options: Options): Promise<Measurement> {
  const folder = mkdtempSync(join(tmpdir(), "emu-bench-"));
  const job = { benchmark: name, file: join(folder, "data"), threads };
  try {
    await inChild({ ...job, kind: "prepare" });
    const warm = await inChild<Warm>({ ...job, kind: "warm", seconds: options.seconds });
    const cold: Cold[] = [];
    for (const side of options.cold ? sides.keys() : [])
      cold.push(await inChild({ ...job, kind: "cold", side }));
    return { name, ...warm, cold };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function report(
  group: Group,
  benchmarks: Benchmark[],
  threads: number,
  options: Options,
): Promise<void> {
  console.log(`\n## ${group.title}, ${threads} ${threads === 1 ? "thread" : "threads"}\n`);
  const measurements: Measurement[] = [];
  for (const benchmark of benchmarks) {
    try {
      measurements.push(await measure(benchmark, threads, { ...options, cold: options.cold && group.cold }));
    } catch (error) {
      console.error(`${benchmark.name} failed: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  const labels = benchmarks[0].sides.map(({ label }) => label);
  if (measurements.length > 0) console.log(formatTables(labels, measurements));
}

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a positive number.");
}

const listing = GROUPS.map(({ name, benchmarks }) => `  ${name}: ${benchmarks.map((b) => b.name).join(" ")}`);
const known = GROUPS.flatMap((group) => [group, ...group.benchmarks]).map(({ name }) => name);

await new Command("bench")
  .description("Times the emulator beside other ways of doing the same work, and checks that they agree.")
  .argument("[names...]", "groups or benchmarks; all of them by default")
  .option("--threads <n>", "measure at this thread count only", positive)
  .option("--seconds <n>", "how long to repeat each benchmark", positive, 3)
  .option("--no-cold", "leave out the time to a first result and the peak memory")
  .addHelpText("after", `\nGroups:\n${listing.join("\n")}`)
  .showHelpAfterError()
  .action(async (names: string[], options: Options, command: Command) => {
    const unknown = names.find((name) => !known.includes(name));
    if (unknown) command.error(`error: nothing is named ${JSON.stringify(unknown)}`, { exitCode: 2 });
    console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}.`);
    console.log("A run time is the fastest of its runs. In brackets: the first column over that one.");
    for (const group of GROUPS) {
      const isWhole = names.length === 0 || names.includes(group.name);
      const chosen = group.benchmarks.filter(({ name }) => isWhole || names.includes(name));
      if (chosen.length === 0) continue;
      for (const threads of options.threads ? [options.threads] : group.threads)
        await report(group, chosen, threads, options);
    }
  })
  .parseAsync();
