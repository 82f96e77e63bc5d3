/** The whole of `emu run`, from the start of its process to its end. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group, Side } from "../benchmark.js";
import { bertBase, light, type Problem, trained } from "../models.js";
import { type Caches, node } from "../processes.js";

/** Release 0.1.0. */
const RELEASED_COMMIT = "a7f37b3";

interface Run {
  model: Uint8Array;
  released: string;
}

const MODELS: Record<string, [() => Promise<Problem>, ...flags: string[]]> = {
  resnet50: [() => light("resnet50")],
  squeezenet: [() => light("squeezenet")],
  vittrack: [() => trained("vittrack")],
  "bert-base": [bertBase, "--dim", "batch=1"],
};

const emuRunIn = (checkout: string): string[] => [join(checkout, "packages", "cli", "bin", "emu.js"), "run"];

function againstReleased(prefix: string, name: string, caches: Caches): Benchmark<Run> {
  const [problem, ...flags] = MODELS[name];
  const side = (label: string, checkout: (run: Run) => string): Side<Run> =>
    node(
      label,
      async (run, folder) => {
        writeFileSync(join(folder, "model.onnx"), run.model);
        return [...emuRunIn(checkout(run)), join(folder, "model.onnx"), ...flags];
      },
      caches,
    );
  return {
    name: `${prefix}-${name}`,
    prepare: async ({ released }) => ({
      model: (await problem()).model,
      released: released ?? (await import("@emu/replay/checkout")).checkOut(RELEASED_COMMIT),
    }),
    sides: [side("emu run", () => REPOSITORY), side("released", ({ released }) => released)],
    tolerance: { absolute: 0 },
  };
}

export const firstRun: Group = {
  name: "first-run",
  title: "`emu run` with empty caches, whole process, against the released commit's",
  cold: false,
  benchmarks: Object.keys(MODELS).map((name) => againstReleased("first", name, "empty")),
};

export const secondRun: Group = {
  name: "second-run",
  title: "A second `emu run`, whole process, against the released commit's",
  cold: false,
  benchmarks: [againstReleased("second", "resnet50", "kept")],
};

async function runMnist(): Promise<string[]> {
  const { requireShared } = await import("@emu/conformance");
  const folder = join(requireShared("models"), "mnist");
  return [...emuRunIn(REPOSITORY), join(folder, "model.onnx"), "--inputs", join(folder, "test_data_set_0")];
}

export const startUp: Group = {
  name: "start-up",
  title: "`emu run` on MNIST, whole process, against a Node that does nothing",
  cold: false,
  benchmarks: [
    {
      name: "emu-run-mnist",
      prepare: async () => undefined,
      sides: [node("emu run", runMnist, "empty"), node("node", async () => ["--eval", "0"])],
      tolerance: { absolute: 0 },
    },
  ],
};
