/** Types and shapes of a model that is being built. They come from growing it, on a graph of one tile. */
import { Graph, PoplarError, Target } from "@emu/poplar";
import { product, range, show } from "@emu/poplar/internal";
import { type ModelGraph, type Node, undeclared, type ValueInfo } from "../ir/model.js";
import { allNodes, mapSubgraphs, readsOf, subgraphsOf } from "../ir/walk.js";
import { Lowering } from "../lower/lowering.js";
import type { Feed, Value } from "../lower/value.js";
import { removeDeadNodes } from "../passes/dead-nodes.js";
import { shareAllIpus } from "../passes/shard.js";
import { checkSupported, findDefinition } from "../registry.js";
import { type DataType, fromOnnxCode, onnxCode } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";

/** Sizes to try for the dimensions that are not fixed. A result that differs between trials is not fixed either. */
const TRIAL_SIZES = [64, 96, 2];

/** Element `index` of a feed that decides a shape, where only types are wanted. */
type StandIn = (index: number) => number;

/** Ones suit most counts and sizes, and −1 before them suits every Reshape. */
const STAND_INS: readonly StandIn[] = [() => 1, (index) => (index === 0 ? -1 : 1)];
const MAX_STAND_IN = 2 ** 16;

function trialFeed({ name, typeCode, dims }: ValueInfo, size: number, standIn?: StandIn): Feed {
  const needsFeed = (): never => {
    throw new PoplarError(
      "needs-feed",
      `A shape depends on the input ${show(name)}, so it is known only once that is fed.`,
    );
  };
  const type = fromOnnxCode(`The input ${show(name)}`, typeCode);
  const shape = dims?.map((dim) => (typeof dim === "number" ? dim : size)) ?? needsFeed();
  const elements = (): Literal =>
    standIn && product(shape) <= MAX_STAND_IN
      ? Literal.of(type, shape, range(product(shape)).map(standIn))
      : needsFeed();
  return { name, type, dims: shape, elements };
}

/** The types and shapes of the tensors `names`, in `graph`. `types` gets the type of every tensor that they need. */
export function inferTensors(
  graph: ModelGraph,
  names: readonly string[],
  types = new Map<string, DataType>(),
  standIn?: StandIn,
): ValueInfo[] {
  const needed = shareAllIpus(removeDeadNodes({ ...graph, outputs: names.map(undeclared) }));
  checkSupported(needed);
  const read = new Set([...names, ...needed.nodes.flatMap(readsOf)]);
  const inputs = needed.inputs.filter(({ name }) => read.has(name) && !needed.initializers.has(name));
  const isFixed = inputs.every(({ dims }) => dims?.every((dim) => typeof dim === "number"));
  const grow = (size: number): Value[] =>
    new Lowering(new Graph(Target.createCPUTarget()), {
      onTensor: (name, { type }) => types.set(name, type),
    }).lowerModel(
      { ...needed, inputs },
      inputs.map((input) => trialFeed(input, size, standIn)),
    );
  const trials: Value[][] = [];
  let failure: unknown;
  for (const size of TRIAL_SIZES.slice(0, isFixed ? 1 : undefined)) {
    try {
      trials.push(grow(size));
    } catch (error) {
      // A model need not take every size: an image may have to be larger than a kernel.
      failure ??= error;
    }
  }
  if (trials.length === 0) throw failure;
  const isSure = isFixed || trials.length > 1;
  return trials[0].map(({ type, dims }, i) => ({
    name: names[i],
    typeCode: onnxCode(type),
    dims: dims.map((size, axis) =>
      isSure && trials.every((trial) => trial[i].dims[axis] === size) ? size : undefined,
    ),
  }));
}

/** The graph with a type on each of its untyped ends, and on its subgraphs', that `types` has. */
function typeEnds(graph: ModelGraph, types: ReadonlyMap<string, DataType>, isLoopBody = false): ModelGraph {
  const typed = (info: ValueInfo, dims?: readonly number[]): ValueInfo => {
    const type = types.get(info.name);
    return type && info.typeCode === 0 ? { ...info, typeCode: onnxCode(type), dims } : info;
  };
  return {
    ...graph,
    // Other runtimes must be told that a loop's counter and condition are scalars.
    inputs: graph.inputs.map((input, i) => typed(input, isLoopBody && i < 2 ? [] : undefined)),
    outputs: graph.outputs.map((output) => typed(output)),
    nodes: graph.nodes.map((node) =>
      mapSubgraphs(node, (subgraph) => typeEnds(subgraph, types, node.type === "Loop")),
    ),
  };
}

/** The tensors that follow from a user's operator, which is grown only for a session or when a shape is asked for. */
function afterCustomOps(graph: ModelGraph): Set<string> {
  const isUsers = (node: Node): boolean => findDefinition(node)?.custom ?? !findDefinition(node);
  const names = new Set<string>();
  for (const node of graph.nodes) {
    const nested = [node, ...subgraphsOf(node).flatMap(allNodes)];
    if (nested.some(isUsers) || readsOf(node).some((name) => names.has(name)))
      for (const name of node.outputs) names.add(name);
  }
  return names;
}

/**
 * The graph with types on its outputs and on its subgraphs' ends, as ONNX wants, as far as they can be inferred:
 * a session says what is wrong. `types` gets the type of each tensor that was reached.
 */
export function declareTypes(graph: ModelGraph, types: Map<string, DataType>): ModelGraph {
  const unknown = afterCustomOps(graph);
  const names = graph.outputs.flatMap(({ name, typeCode }) =>
    typeCode === 0 && !unknown.has(name) ? [name] : [],
  );
  if (names.length === 0) return graph;
  let inferred = new Map<string, ValueInfo>();
  for (const standIn of [undefined, ...STAND_INS]) {
    try {
      const infos = inferTensors(graph, names, types, standIn);
      // Shapes that follow from made-up values are not the model's.
      if (!standIn) inferred = new Map(infos.map((info) => [info.name, info]));
      break;
    } catch (error) {
      if (!standIn && (error as PoplarError).code !== "needs-feed") break;
    }
  }
  const outputs = graph.outputs.map((output) => inferred.get(output.name) ?? output);
  return typeEnds({ ...graph, outputs }, types);
}
