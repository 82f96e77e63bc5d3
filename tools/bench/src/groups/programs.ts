/** Whole programs, each run as a user would run it: in a new process, timed from its start to its end. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group, Side } from "../benchmark.js";

/** Makes a Node process, be it the program or a C++ program's server, report its peak memory as it ends. */
const REPORT_MEMORY = encodeURIComponent(
  'import { writeFileSync } from "node:fs";' +
    'process.on("exit", () => writeFileSync(process.env.EMU_BENCH_PEAK, String(process.resourceUsage().maxRSS)));',
);

/** `words` gives the program and its arguments. */
function command<Data>(label: string, words: (data: Data) => Promise<string[]>): Side<Data> {
  return {
    label,
    async open(data) {
      const [program, ...args] = await words(data);
      const folder = mkdtempSync(join(tmpdir(), "emu-bench-"));
      const peak = join(folder, "peak");
      const env = {
        ...process.env,
        NODE_OPTIONS: `--import=data:text/javascript,${REPORT_MEMORY}`,
        EMU_BENCH_PEAK: peak,
      };
      return {
        run() {
          const { status, stderr } = spawnSync(program, args, { encoding: "utf8", env });
          if (status !== 0) throw new Error(stderr);
        },
        // Each program's results are checked by its tests, or by the program.
        outputs: () => ({}),
        peakBytes: () => Number(readFileSync(peak, "utf8")) * 1024,
        dispose: () => rmSync(folder, { recursive: true }),
      };
    },
  };
}

const node = <Data>(label: string, args: () => Promise<string[]>): Side<Data> =>
  command(label, async () => [process.execPath, ...(await args())]);

function compare(name: string, ...sides: Side<undefined>[]): Benchmark<undefined> {
  return { name, prepare: async () => undefined, sides, tolerance: { absolute: 0 } };
}

/** A benchmark whose sides are given the path of the C++ program `file`, built against a new SDK. */
function compareCpp(name: string, file: string, ...sides: Side<string>[]): Benchmark<string> {
  async function prepare(): Promise<string> {
    const [{ writeSdk }, { cacheFolder }] = await Promise.all([
      import("@emu/sdk"),
      import("@emu/poplar/internal"),
    ]);
    const [sdk, program] = [join(cacheFolder("bench"), "sdk"), join(cacheFolder("bench"), name)];
    await writeSdk(sdk);
    const source = join(REPOSITORY, "tools", "bench", "programs", file);
    const paths = [`-I${sdk}/include`, `-L${sdk}/lib`, `-Wl,-rpath,${sdk}/lib`];
    execFileSync("c++", ["-O2", source, ...paths, "-lpoplar", "-o", program]);
    return program;
  }
  return { name, prepare, sides, tolerance: { absolute: 0 } };
}

const PLANNED = join(REPOSITORY, "docs", "dist", "planned-matrix-vector.js");

export const scale: Group = {
  name: "scale",
  title:
    "The planned matrix-vector example, whole process: ten times the rows, on ten IPUs, against the original",
  threads: [1],
  cold: true,
  benchmarks: [
    compare(
      "planned-matrix-vector",
      node("800,000 vertices", async () => [PLANNED, "100000", "1000", "10"]),
      node("80,000 vertices", async () => [PLANNED]),
    ),
  ],
};

export const cppHost: Group = {
  name: "cpp-host",
  title:
    "The planned matrix-vector example, whole process: C++ against TypeScript. C++'s memory is its server's",
  threads: [1],
  cold: true,
  benchmarks: [
    compareCpp(
      "cpp-matrix-vector",
      "planned-matrix-vector.cpp",
      command("C++", async (program) => [program]),
      node("TypeScript", async () => [PLANNED]),
    ),
  ],
};

export const cppCalls: Group = {
  name: "cpp-calls",
  title: "A C++ program's calls, whole process. The memory is the server's",
  threads: [1],
  cold: true,
  benchmarks: [
    compareCpp(
      "cpp-many-calls",
      "many-calls.cpp",
      ...[1_000_000, 100_000, 3_000_000].map((calls) =>
        command(`${calls.toLocaleString("en")} calls`, async (program: string) => [program, String(calls)]),
      ),
    ),
  ],
};

async function runMnist(): Promise<string[]> {
  const { requireShared } = await import("@emu/conformance");
  const folder = join(requireShared("models"), "mnist");
  const emu = join(REPOSITORY, "packages", "cli", "bin", "emu.js");
  return [emu, "run", join(folder, "model.onnx"), "--inputs", join(folder, "test_data_set_0")];
}

export const startUp: Group = {
  name: "start-up",
  title: "`emu run` on MNIST, whole process, against a Node that does nothing",
  threads: [1],
  cold: false,
  benchmarks: [
    compare(
      "emu-run-mnist",
      node("emu run", runMnist),
      node("node", async () => ["--eval", "0"]),
    ),
  ],
};
