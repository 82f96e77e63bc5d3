import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sharedPath } from "@emu/testing";
import type { Tolerance } from "../compare.js";
import { BOUNDED_STEPS, boundedGraph } from "../differential/bounded-graph.js";
import { RANDOM_OPERATORS, randomGraph } from "../differential/random-graph.js";
import { referenceOutputs, type Tensors } from "../reference.js";
import { writeModel } from "../write-model.js";
import { withSeededWeights } from "./seeded-weights.js";
import { readTestFolder, type TestData } from "./test-folder.js";

/** One model to run, and how close its outputs must be. */
export interface Case {
  name: string;
  tolerance: Tolerance;
  /** Words that the run must report. They stand in for the outputs, which no specification defines. */
  warning?: string;
  load(): TestData | Promise<TestData>;
}

/** The rule for whole networks. */
const NETWORK_TOLERANCE: Tolerance = { absolute: 1e-5, ofLargest: 1e-3 };

const BACKEND_TOLERANCE: Tolerance = { absolute: 1e-5, relative: 1e-3 };

const FAULT_WARNINGS: Readonly<Record<string, string>> = {
  "gather-out-of-range-silent": "out of range",
  "fp16-overflow-silent": "overflow",
};

/** Models whose files hold a shortcut of native onnxruntime's. Their expected outputs come from onnxruntime-web. */
const INEXACT_FILES: readonly string[] = [
  // On AVX2, onnxruntime saturates each pair of products of uint8 and int8.
  "lstm-int8-dynamic",
  // onnxruntime's optimiser turns this product into one that rounds its float input to 8 bits.
  "dequantize-int4-weights",
];

/** A folder of ../shared, which must be there. */
export function requireShared(folder: string): string {
  const path = sharedPath(folder);
  if (existsSync(path)) return path;
  throw new Error(`This needs ../shared/${folder} beside the checkout. See tools/conformance/README.md.`);
}

function subfolders(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? [entry.name] : [],
  );
}

/** A case for each test folder in a folder of ../shared. */
function casesIn(folder: string, rule: (name: string) => Pick<Case, "tolerance" | "warning">): Case[] {
  const root = requireShared(folder);
  return subfolders(root).map((name) => {
    const { tolerance, warning } = rule(name);
    const load = (): TestData | Promise<TestData> => {
      const data = readTestFolder(join(root, name), { outputs: !warning });
      if (!INEXACT_FILES.includes(name)) return data;
      return againstReference({
        model: readFileSync(join(root, name, "model.onnx")),
        feeds: data.dataSets[0].feeds,
      });
    };
    return { name, tolerance, warning, load };
  });
}

async function againstReference({ model, feeds }: { model: Uint8Array; feeds: Tensors }): Promise<TestData> {
  return { model, dataSets: [{ feeds, expected: await referenceOutputs(model, feeds) }] };
}

/** ONNX's own backend cases. */
export function backendCases(): Case[] {
  const root = requireShared("onnx/cases");
  const names = subfolders(root).flatMap((kind) =>
    subfolders(join(root, kind)).map((name) => `${kind}/${name}`),
  );
  return names.sort().map((name) => ({
    name,
    tolerance: /test_(dft|stft)/.test(name) ? { ...BACKEND_TOLERANCE, absolute: 1e-3 } : BACKEND_TOLERANCE,
    load: () => readTestFolder(join(root, name)),
  }));
}

/** ONNX's cases for the operators that `backendCases` lacks. */
export function newerCases(): Case[] {
  return casesIn("onnx/newer", () => ({ tolerance: BACKEND_TOLERANCE }));
}

/** Small models that each showed a fault. */
export function faults(): Case[] {
  return casesIn("faults/onnx", (name) => ({ tolerance: BACKEND_TOLERANCE, warning: FAULT_WARNINGS[name] }));
}

/** Models that others trained and exported. */
export function trainedModels(): Case[] {
  return casesIn("models", (name) => ({
    // The expected outputs of a float16 model were computed in float32.
    tolerance: name.endsWith("-fp16") ? { ...NETWORK_TOLERANCE, ofLargest: 3e-2 } : NETWORK_TOLERANCE,
  }));
}

/** Small exports of current architectures, with random weights. */
export function architectures(): Case[] {
  return casesIn("architectures", () => ({ tolerance: { absolute: 0, ofLargest: 5e-3 } }));
}

/** ImageNet networks with seeded weights, against onnxruntime-web. */
export function lightNetworks(): Case[] {
  const root = requireShared("onnx/light");
  const files = readdirSync(root).filter((file) => file.endsWith(".onnx"));
  return files.map((file) => ({
    name: file.replace(/^light_|\.onnx$/g, ""),
    tolerance: NETWORK_TOLERANCE,
    load: () => againstReference(withSeededWeights(readFileSync(join(root, file)))),
  }));
}

/** `rounds` cases for each of `kinds`, named `Conv-0`, `Conv-1`… Each name is a seed. */
function seededCases(
  kinds: readonly string[],
  rounds: number,
  prefix: string,
  load: (seed: number, kind: string) => Promise<TestData>,
): Case[] {
  return kinds.flatMap((kind) =>
    Array.from({ length: rounds }, (_, round) => {
      const name = `${prefix}${kind}-${round}`;
      const seed = [...name].reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0), 0);
      return { name, tolerance: { absolute: 1e-4, relative: 1e-3 }, load: () => load(seed, kind) };
    }),
  );
}

/** Against onnxruntime-web: `rounds` random graphs that start with each operator, and as many in which it reads a bounded tensor. */
export function randomGraphs(rounds: number): Case[] {
  return [
    ...seededCases(RANDOM_OPERATORS, rounds, "", async (seed, op) => {
      const graph = await randomGraph(seed, op);
      return againstReference({ model: writeModel(graph), feeds: graph.feeds });
    }),
    ...seededCases(BOUNDED_STEPS, rounds, "bounded-", boundedGraph),
  ];
}
