import { Builder, Literal } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import type { PoplarError } from "@emu/poplar";
import { openReference, type Tensors } from "../reference.js";
import { Seeded } from "../seeded.js";
import { type ModelSpec, writeModel } from "../write-model.js";
import { type AddNode, IDIOMS, SELECTING_RECIPES } from "./bounded-recipes.js";
import { randomValues, type Value } from "./draft.js";
import { RANDOM_OPERATORS, RECIPES, tryNode } from "./random-graph.js";

/** What must take a bounded tensor: the operators with rules of their own, a few element-wise ones, and the idioms. */
export const BOUNDED_STEPS = [
  ...Object.keys(SELECTING_RECIPES),
  ...Object.keys(IDIOMS),
  ...`Add Div Where Cast Clip Transpose Flatten Reshape Squeeze Unsqueeze Expand Tile Concat Split Slice Pad Gather
  GatherElements GatherND ScatterElements ScatterND Trilu Shape Size ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd
  ReduceL2 ReduceLogSumExp ArgMax ArgMin Softmax LogSoftmax Hardmax CumSum TopK MatMul Gemm Einsum Conv MaxPool
  LayerNormalization BatchNormalization Resize`.split(/\s+/),
];

const MAX_ATTEMPTS = 2000;
/** Each graph is fed this many times. */
const DATA_SETS = 6;

class Unsuitable extends Error {}

/** The shape that the Builder gives a tensor of the graph; or `undefined` if an operator has no rule for its input. */
function inferredShape(graph: ModelSpec, name: string): number[] | undefined {
  try {
    return new Builder(writeModel({ ...graph, outputs: [name] })).getTensorShape(name);
  } catch (error) {
    // Any other error is for the run to report.
    return (error as PoplarError).code === "data-dependent-shape" ? undefined : [-1];
  }
}

/** Adds an operator or an idiom that reads `x`, or else adds nothing. */
async function tryStep(graph: ModelSpec, values: Value[], step: string, x: Value, random: Seeded) {
  const before = [graph.nodes.length, values.length];
  const add: AddNode = async (op, recipe) => {
    const count = values.length;
    const isAdded = await tryNode(graph, values, op, x, random, recipe);
    if (isAdded && inferredShape(graph, values[count].name)) return values.slice(count);
    throw new Unsuitable();
  };
  try {
    await (IDIOMS[step]?.(add, x) ?? add(step, SELECTING_RECIPES[step] ?? RECIPES[step]));
    return true;
  } catch (error) {
    if (!(error instanceof Unsuitable)) throw error;
    [graph.nodes.length, values.length] = before;
    return false;
  }
}

/**
 * The tensors for which onnxruntime is no oracle when they are empty: it then ignores a reduction's negative axes, makes
 * a mean 0, joins any shapes, and takes a computed size of 0 to copy a dimension.
 */
function laxlyRead({ nodes }: ModelSpec): string[] {
  const made = new Set(nodes.flatMap(({ outputs }) => outputs));
  return nodes
    .filter(({ op, inputs }) => /^(Reduce|Arg|Concat)/.test(op) || (op === "Reshape" && made.has(inputs[1])))
    .flatMap(({ inputs }) => inputs.filter((name) => made.has(name)));
}

/** A graph of an operator that selects, then `step`, then a few more. */
async function tryGraph(step: string, random: Seeded): Promise<ModelSpec | undefined> {
  const dims = Array.from({ length: random.int(1, 4) }, () => random.int(1, 5));
  const type = random.pick(["float32", "float32", "float32", "int64"] as const);
  const x = { name: "x", ...toHostTensor(Literal.of(type, dims, randomValues(random, type, dims, -2, 2))) };
  const graph: ModelSpec = { opset: random.int(11, 22), nodes: [], feeds: { x }, weights: {}, outputs: [] };
  const values: Value[] = [x];
  const latest = (): Value => values[values.length - 1];
  for (let count = random.pick([1, 1, 1, 2]); count > 0; count--) {
    const op = random.chance(0.6) ? "Compress" : random.pick(Object.keys(SELECTING_RECIPES));
    if (!(await tryStep(graph, values, op, latest(), random))) return undefined;
  }
  const isBounded = inferredShape(graph, latest().name)?.includes(-1);
  if (!isBounded || !(await tryStep(graph, values, step, latest(), random))) return undefined;
  for (let tries = random.int(0, 4); tries > 0; tries--) {
    const source = random.chance(0.7) ? latest() : random.pick(values);
    const next = random.pick(random.chance() ? BOUNDED_STEPS : RANDOM_OPERATORS);
    if (source.dims.length > 0) await tryStep(graph, values, next, source, random);
  }
  const read = new Set(graph.nodes.flatMap((node) => node.inputs));
  graph.outputs = values
    .slice(1)
    .flatMap(({ name }) => (!read.has(name) || random.chance(0.3) ? [name] : []));
  graph.outputs = [...new Set([...graph.outputs, ...laxlyRead(graph)])];
  return graph;
}

/** The feeds with each tensor's elements drawn again from its own, so that other entries are selected. */
function redrawn(feeds: Tensors, random: Seeded): Tensors {
  const entries = Object.entries(feeds).map(([name, feed]) => {
    const pool = random
      .shuffle(Array.from<number | bigint>(feed.data))
      .slice(0, random.pick([1, 3, Infinity]));
    // Indices and sizes stay as they are.
    if (name !== "x" && feed.type !== "bool") return [name, feed];
    const values = Array.from(feed.data as Uint8Array, () => random.pick(pool));
    return [name, toHostTensor(Literal.of(feed.type, feed.dims, values))];
  });
  return Object.fromEntries(entries);
}

/** A random graph in which `step` reads a bounded tensor, and those of its feeds that onnxruntime accepts. */
export async function boundedGraph(seed: number, step: string) {
  const random = new Seeded(seed);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const graph = await tryGraph(step, random);
    const model = graph && writeModel(graph);
    const session = model && (await openReference(model).catch(() => undefined));
    if (!graph || !model || !session) continue;
    const dataSets: { feeds: Tensors; expected: Tensors }[] = [];
    for (let i = 0; i < DATA_SETS; i++) {
      const feeds = i === 0 ? graph.feeds : redrawn(graph.feeds, random);
      const expected = await session.run(feeds).catch(() => undefined);
      if (expected && laxlyRead(graph).every((name) => expected[name]?.data.length !== 0))
        dataSets.push({ feeds, expected });
    }
    await session.dispose();
    if (dataSets.length > 0) return { model, dataSets, graph };
  }
  throw new Error(`No ${step} of a bounded tensor is accepted, of ${MAX_ATTEMPTS} that seed ${seed} gives.`);
}
