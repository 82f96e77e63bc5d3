import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { NodeSpec, ReferenceOptions, Seeded, Tensors } from "@emu/conformance";
import type { InferenceSession, SessionOptions, TrainingSession } from "@emu/popart";
import type { EngineOptions } from "@emu/poplar";
import type { Benchmark, Runner, Side } from "./benchmark.js";

/** An ONNX model and its inputs. */
export interface Problem {
  model: Uint8Array;
  feeds: Tensors;
}

/** Random operands by name and shape, and the nodes that compute `y` from them. */
export interface Recipe {
  feeds: Record<string, number[]>;
  weights?: Record<string, number[]>;
  /** Fed as int64: the shape of each, and how to choose its element `i`. */
  indices?: Record<string, [number[], (random: Seeded, i: number) => number]>;
  nodes: NodeSpec[];
  type?: "float32" | "float16";
}

/** The rule for the outputs of trained models. */
export const FLOAT_TOLERANCE = { absolute: 1e-5, ofLargest: 1e-3 };

/** A node with one output, `y` unless it is named. */
export function node(
  op: string,
  inputs: string[],
  attributes?: NodeSpec["attributes"],
  output = "y",
): NodeSpec {
  return { op, inputs, outputs: [output], attributes };
}

/** A float matrix product of two fed squares. */
export function squareMatMul(size: number): Recipe {
  return { feeds: { a: [size, size], b: [size, size] }, nodes: [node("MatMul", ["a", "b"])] };
}

/** Writes the model of a recipe. */
export async function generated({
  feeds,
  weights = {},
  indices = {},
  nodes,
  type = "float32",
}: Recipe): Promise<Problem> {
  const { Seeded, writeModel } = await import("@emu/conformance");
  const { numberToHalf, product } = await import("@emu/poplar/internal");
  const random = new Seeded(1);
  const fill = (shapes: Record<string, number[]>): Tensors => {
    const entries = Object.entries(shapes).map(([name, dims]) => {
      const floats = random.floats(product(dims), -1, 1);
      const data = type === "float32" ? floats : Uint16Array.from(floats, (value) => numberToHalf(value));
      return [name, { type, data, dims }];
    });
    return Object.fromEntries(entries);
  };
  const spec = { opset: 17, nodes, feeds: fill(feeds), weights: fill(weights), outputs: ["y"] };
  for (const [name, [dims, choose]] of Object.entries(indices)) {
    const data = BigInt64Array.from({ length: product(dims) }, (_, i) => BigInt(choose(random, i)));
    spec.feeds[name] = { type: "int64", data, dims };
  }
  return { model: writeModel(spec), feeds: spec.feeds };
}

/** A trained model of ../shared/models, with its first inputs. */
export async function trained(name: string): Promise<Problem> {
  const { readTestFolder, requireShared } = await import("@emu/conformance");
  const { model, dataSets } = readTestFolder(join(requireShared("models"), name));
  return { model, feeds: dataSets[0].feeds };
}

/** A network of ../shared/onnx/light, with seeded weights. */
export async function light(name: string): Promise<Problem> {
  const { requireShared, withSeededWeights } = await import("@emu/conformance");
  return withSeededWeights(readFileSync(join(requireShared("onnx/light"), `light_${name}.onnx`)));
}

const TOKENS = 128;

/** BERT-base in float16, at batch 1. Its weights are sparse stand-ins. */
export async function bertBase(): Promise<Problem> {
  const { requireShared } = await import("@emu/conformance");
  const data = Int32Array.from({ length: TOKENS }, (_, i) => 200 * i);
  return {
    model: readFileSync(join(requireShared("networks"), "bert-base.onnx")),
    feeds: { x: { type: "int32", data, dims: [1, TOKENS] } },
  };
}

export function runnerOf(session: InferenceSession | TrainingSession, feeds: Tensors): Runner {
  return {
    run: () => session.run(feeds),
    isTiered: true,
    profile: () => session.getProfile(),
    cycles: () => session.getCycleCount(),
    dispose: () => session.dispose(),
  };
}

/** The emulator, on a whole IPU. */
export function emu(
  label = "emu",
  options: EngineOptions = {},
  userOptions: SessionOptions = {},
): Side<Problem> {
  return {
    label,
    async open({ model, feeds }, threads) {
      const { InferenceSession } = await import("@emu/popart");
      const session = new InferenceSession({
        fnModel: model,
        userOptions,
        engineOptions: { ...options, threads },
      });
      return runnerOf(session, feeds);
    },
  };
}

export function onnxruntime(runtime: NonNullable<ReferenceOptions["runtime"]>): Side<Problem> {
  return {
    label: runtime,
    async open({ model, feeds }, threads) {
      const { openReference } = await import("@emu/conformance/reference");
      const session = await openReference(model, { runtime, threads, optimise: true });
      return { run: () => session.run(feeds), dispose: () => session.dispose() };
    },
  };
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire(import.meta.resolve("@emu/conformance")).resolve(name));
  } catch {
    return false;
  }
}

/** Those that are installed, the native one first. */
export const RUNTIMES = (["onnxruntime-node", "onnxruntime-web"] as const).filter(isInstalled);

/** The emulator beside each of `RUNTIMES`. */
export function againstOnnxruntime(name: string, prepare: () => Promise<Problem>): Benchmark<Problem> {
  return { name, prepare, sides: [emu(), ...RUNTIMES.map(onnxruntime)], tolerance: FLOAT_TOLERANCE };
}
