/** Whole programs, each run as a user would run it: in a new process, timed from its start to its end. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group, Side } from "../benchmark.js";

/** Makes a process report its peak memory as it ends. */
const REPORT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))`;

function command(label: string, args: () => Promise<string[]>): Side<undefined> {
  return {
    label,
    async open() {
      const argv = ["--import", REPORT_MEMORY, ...(await args())];
      let peakBytes = 0;
      return {
        run() {
          const { status, stderr } = spawnSync(process.execPath, argv, { encoding: "utf8" });
          if (status !== 0) throw new Error(stderr);
          peakBytes = Number(stderr.trim().split("\n").at(-1)) * 1024;
        },
        // Each program's results are checked by its tests.
        outputs: () => ({}),
        peakBytes: () => peakBytes,
      };
    },
  };
}

function compare(name: string, ...sides: Side<undefined>[]): Benchmark<undefined> {
  return { name, prepare: async () => undefined, sides, tolerance: { absolute: 0 } };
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
      command("800,000 vertices", async () => [PLANNED, "100000", "1000", "10"]),
      command("80,000 vertices", async () => [PLANNED]),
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
      command("emu run", runMnist),
      command("node", async () => ["--eval", "0"]),
    ),
  ],
};
