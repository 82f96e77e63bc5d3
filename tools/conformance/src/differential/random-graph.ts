import { Literal } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { referenceOutputs } from "../reference.js";
import { Seeded } from "../seeded.js";
import { type ModelSpec, type NodeSpec, writeModel } from "../write-model.js";
import { Draft, type Recipe, randomValues, type Value } from "./draft.js";
import { FUSED_RECIPES } from "./fused-recipes.js";
import { INDEXING_RECIPES } from "./indexing-recipes.js";
import { LAYER_RECIPES } from "./layer-recipes.js";
import { MATH_RECIPES } from "./math-recipes.js";
import { QUANTIZED_RECIPES } from "./quantized-recipes.js";
import { SHAPE_RECIPES } from "./shape-recipes.js";
import { TRANSFORMER_RECIPES } from "./transformer-recipes.js";

export const RECIPES: Record<string, Recipe> = {
  ...MATH_RECIPES,
  ...SHAPE_RECIPES,
  ...LAYER_RECIPES,
  ...INDEXING_RECIPES,
  ...TRANSFORMER_RECIPES,
  ...FUSED_RECIPES,
  ...QUANTIZED_RECIPES,
};

/** The operators that random graphs are made of. */
export const RANDOM_OPERATORS = Object.keys(RECIPES);

const setOf = (names: string): Set<string> => new Set(names.split(/\s+/));

/** These jump, so they would turn a difference in the last bit into a large one. They get exact inputs only. */
const DISCONTINUOUS =
  setOf(`Sign Floor Ceil Round Equal Less Greater LessOrEqual GreaterOrEqual Cast Mod ArgMax ArgMin
  NonZero Unique NonMaxSuppression Hardmax TopK MaxRoiPool ThresholdedRelu Shrink com.microsoft.DynamicQuantizeLSTM com.microsoft.DynamicQuantizeMatMul`);
/** These give the same bits in any right implementation. */
const EXACT =
  setOf(`Abs Neg Relu Identity Dropout Add Sub Mul Max Min Clip Where ReduceMax ReduceMin MaxPool Transpose
  Compress Flatten Reshape Squeeze Unsqueeze Expand Tile Concat Split Slice Pad Gather GatherElements GatherND Trilu`);

/** An operator of three old opsets and one rank, such as Upsample, suits one attempt in forty. */
const MAX_ATTEMPTS = 2000;

/** Small, and far enough from overflow and from cancellation for two right answers to agree. */
function isTame({ data, dims }: Value): boolean {
  if (data.length === 0 || data.length > 2000 || dims.length > 5) return false;
  return Array.from<number | bigint>(data).every((value) => Math.abs(Number(value)) < 500);
}

/** Adds one node to `graph`, unless onnxruntime rejects it at this opset, type or shape. */
export async function tryNode(
  graph: ModelSpec,
  values: Value[],
  op: string,
  x: Value,
  random: Seeded,
  recipe = RECIPES[op],
): Promise<boolean> {
  const prefix = `${op}${graph.nodes.length}`;
  const draft = new Draft(random, graph.opset, x, values, prefix);
  const proposal = recipe(draft);
  if (!proposal) return false;
  const [operands, attributes, count = 1] = proposal;
  const readsApproximate = operands.some((value) => value?.approximate);
  if (readsApproximate && DISCONTINUOUS.has(op)) return false;
  const approximate = readsApproximate || !(EXACT.has(op) || DISCONTINUOUS.has(op));
  const inputs = operands.slice(0, operands.findLastIndex(Boolean) + 1).map((value) => value?.name ?? "");
  const outputs = Array.from({ length: count }, (_, i) => `${prefix}_out${i}`);
  const node: NodeSpec = { op, inputs, outputs, attributes };
  const feeds = Object.fromEntries(operands.flatMap((value) => (value ? [[value.name, value]] : [])));
  const alone = writeModel({ opset: graph.opset, nodes: [node], feeds, weights: {}, outputs });
  const results = await referenceOutputs(alone, feeds).catch(() => undefined);
  if (!results) return false;
  const made = outputs.map((name): Value => {
    const { type, data, dims } = results[name];
    return { name, type, data, dims, approximate: approximate && type === "float32" };
  });
  if (!made.every(isTame)) return false;
  graph.nodes.push(node);
  Object.assign(graph.feeds, draft.feeds);
  Object.assign(graph.weights, draft.weights);
  values.push(...made);
  return true;
}

/**
 * A graph of a few random nodes, the first of which is `first`. It grows one node at a time, and onnxruntime
 * runs each as it is added: that gives the next node its shapes, with no shape inference here to get wrong.
 */
export async function randomGraph(seed: number, first: string): Promise<ModelSpec> {
  const random = new Seeded(seed);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const opset = random.int(7, 26);
    const dims = Array.from({ length: random.int(1, 4) }, () => random.int(1, 7));
    const type = random.pick(["float32", "float32", "float32", "float32", "int32", "int64", "bool"] as const);
    const x = { name: "x", ...toHostTensor(Literal.of(type, dims, randomValues(random, type, dims, -2, 2))) };
    const graph: ModelSpec = { opset, nodes: [], feeds: { x }, weights: {}, outputs: [] };
    const values = [x];
    if (!(await tryNode(graph, values, first, x, random))) continue;
    for (let tries = random.int(1, 8); tries > 0; tries--) {
      const source = random.chance(0.7) ? values[values.length - 1] : random.pick(values);
      if (source.dims.length > 0) await tryNode(graph, values, random.pick(RANDOM_OPERATORS), source, random);
    }
    const read = new Set(graph.nodes.flatMap((node) => node.inputs));
    graph.outputs = values
      .slice(1)
      .flatMap(({ name }) => (!read.has(name) || random.chance(0.3) ? [name] : []));
    // It infers shapes across nodes only in the whole graph, and refuses a few for what it infers.
    if (await referenceOutputs(writeModel(graph), graph.feeds).catch(() => undefined)) return graph;
  }
  throw new Error(`onnxruntime rejects every ${first} node of ${MAX_ATTEMPTS} that seed ${seed} gives.`);
}
