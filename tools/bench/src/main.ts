import { fork } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import type { Benchmark, Group, Sources } from "./benchmark.js";
import type { Job } from "./child.js";
import { GROUPS } from "./groups/index.js";
import type { Cold, Warm } from "./measure.js";
import { RUNTIMES } from "./models.js";
import { formatTables, type Measurement } from "./table.js";
import { formatTargets, type Result, TARGETS } from "./targets.js";

interface Options extends Sources {
  threads?: number;
  seconds: number;
  cold: boolean;
  targets?: boolean;
}

function inChild<Reply>(job: Job, env = process.env): Promise<Reply> {
  return new Promise((done, reject) => {
    let reply: { result?: Reply; error?: string } = { error: "its process ended with no result" };
    fork(new URL("./child.js", import.meta.url), [JSON.stringify(job)], { env })
      .on("message", (message: typeof reply) => {
        reply = message;
      })
      .on("close", () => (reply.error ? reject(new Error(reply.error)) : done(reply.result as Reply)));
  });
}

async function measure({ name, sides }: Benchmark, threads: number, options: Options): Promise<Measurement> {
  const folder = mkdtempSync(join(tmpdir(), "emu-bench-"));
  const job = { benchmark: name, file: join(folder, "data"), threads };
  try {
    await inChild({ ...job, kind: "prepare", sources: { released: options.released } });
    const warm = await inChild<Warm>({ ...job, kind: "warm", seconds: options.seconds });
    const cold: Cold[] = [];
    for (const side of options.cold ? sides.keys() : []) {
      const withEmptyCaches = { ...process.env, EMU_CACHE_DIR: join(folder, `cache-${side}`) };
      cold.push(await inChild({ ...job, kind: "cold", side }, withEmptyCaches));
    }
    return { name, ...warm, cold };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function report(
  group: Group,
  benchmarks: Benchmark[],
  threads: number | undefined,
  options: Options,
): Promise<Result> {
  const count = threads === undefined ? "" : `, ${threads} ${threads === 1 ? "thread" : "threads"}`;
  console.log(`\n## ${group.title}${count}\n`);
  const measurements: Measurement[] = [];
  for (const benchmark of benchmarks) {
    try {
      measurements.push(
        await measure(benchmark, threads ?? 1, { ...options, cold: options.cold && group.cold }),
      );
    } catch (error) {
      console.error(`${benchmark.name} failed: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  const labels = benchmarks[0].sides.map(({ label }) => label);
  if (measurements.length > 0) console.log(formatTables(labels, measurements));
  return { group, threads, labels, measurements };
}

function builtCheckout(text: string): string {
  if (existsSync(join(text, "packages", "cli", "dist"))) return resolve(text);
  throw new InvalidArgumentError("It must be a checkout that has been built.");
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
  .addOption(new Option("--targets", "run only the groups that have a target").implies({ cold: false }))
  .option("--released <dir>", "a built checkout of the released commit (default: build one)", builtCheckout)
  .addHelpText("after", `\nGroups:\n${listing.join("\n")}`)
  .showHelpAfterError()
  .action(async (names: string[], options: Options, command: Command) => {
    const unknown = names.find((name) => !known.includes(name));
    if (unknown) command.error(`error: nothing is named ${JSON.stringify(unknown)}`, { exitCode: 2 });
    const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`;
    console.log(`${machine}.`);
    if (!RUNTIMES.includes("onnxruntime-node"))
      console.log("onnxruntime-node is not installed: tools/bench/README.md says how to get its column.");
    console.log("A run time is the fastest of its runs. In brackets: the first column over that one.");
    const results: Result[] = [];
    for (const group of GROUPS) {
      if (options.targets && !TARGETS.some((target) => target.group === group)) continue;
      const isWhole = names.length === 0 || names.includes(group.name);
      const chosen = group.benchmarks.filter(({ name }) => isWhole || names.includes(name));
      if (chosen.length === 0) continue;
      const counts = group.threads && options.threads ? [options.threads] : group.threads;
      for (const threads of counts ?? [undefined])
        results.push(await report(group, chosen, threads, options));
    }
    const targets = formatTargets(results);
    if (targets) console.log(`\n## Targets, on ${machine}\n\n${targets}`);
  })
  .parseAsync();
