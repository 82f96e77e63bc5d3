import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group } from "../benchmark.js";
import { command, node } from "../processes.js";

const PYTHON = process.env.EMU_PYTHON ?? "python3";
const PROGRAMS = join(REPOSITORY, "tools", "bench", "programs");
const EPOCHS = 15;
/** PyTorch's last epoch has a mean loss of 0.101. */
const MAX_LOSS = 0.13;

const UNPACK = `
import sys, numpy
for name, array in numpy.load(sys.argv[1]).items():
    array.tofile(f"{sys.argv[2]}/{name}")`;

interface Job {
  readonly sdk: string;
  readonly args: string[];
}

const digits: Benchmark<Job> = {
  name: "python-digits",
  async prepare() {
    const [{ writeSdk }, { cacheFolder }, { requireShared }] = await Promise.all([
      import("@emu/sdk"),
      import("@emu/poplar/internal"),
      import("@emu/conformance"),
    ]);
    const [sdk, arrays] = ["sdk", "digits"].map((name) => join(cacheFolder("bench"), name));
    const shared = requireShared("training/digits");
    await writeSdk(sdk);
    mkdirSync(arrays, { recursive: true });
    execFileSync(PYTHON, ["-c", UNPACK, join(shared, "train.npz"), arrays]);
    return { sdk, args: [join(shared, "model.onnx"), arrays, String(EPOCHS), String(MAX_LOSS)] };
  },
  sides: [
    command("Python", async ({ sdk, args }) => [
      "env",
      // Python keeps its bytecode, as Node's side keeps its caches.
      "PYTHONDONTWRITEBYTECODE=",
      `PYTHONPATH=${join(sdk, "python")}`,
      PYTHON,
      join(PROGRAMS, "digits.py"),
      ...args,
    ]),
    node("TypeScript", async ({ args }) => [join(PROGRAMS, "digits.mjs"), ...args]),
  ],
  tolerance: { absolute: 0 },
};

export const python: Group = {
  name: "python",
  title: "675 steps on the digits, whole process: Python against TypeScript. Python's memory is its server's",
  cold: false,
  benchmarks: [digits],
};
