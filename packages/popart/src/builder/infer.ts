/** Types and shapes of a model that is being built. They come from growing it, on a graph of one tile. */
import { Graph, PoplarError, Target } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type ModelGraph, undeclared, type ValueInfo } from "../ir/model.js";
import { allNodes, mapSubgraphs, readsOf } from "../ir/walk.js";
import { Lowering } from "../lower/lowering.js";
import type { Feed, Value } from "../lower/value.js";
import { removeDeadNodes } from "../passes/dead-nodes.js";
import { shareAllIpus } from "../passes/shard.js";
import { checkSupported, findDefinition } from "../registry.js";
import { type DataType, fromOnnxCode, onnxCode } from "../tensors/data-type.js";

/** Sizes to try for the dimensions that are not fixed. A result that differs between trials is not fixed either. */
const TRIAL_SIZES = [64, 96, 2];

function trialFeed({ name, typeCode, dims }: ValueInfo, size: number): Feed {
  const needsFeed = (): never => {
    throw new PoplarError(
      "needs-feed",
      `A shape depends on the input ${show(name)}, so it is known only once that is fed.`,
    );
  };
  return {
    name,
    type: fromOnnxCode(`The input ${show(name)}`, typeCode),
    dims: dims?.map((dim) => (typeof dim === "number" ? dim : size)) ?? needsFeed(),
    elements: needsFeed,
  };
}

/** The types and shapes of the tensors `names`, in `graph`. `types` gets the type of every tensor that they need. */
export function inferTensors(
  graph: ModelGraph,
  names: readonly string[],
  types = new Map<string, DataType>(),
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
      inputs.map((input) => trialFeed(input, size)),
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

function typeSubgraphs(graph: ModelGraph, types: ReadonlyMap<string, DataType>): ModelGraph {
  const typed = (info: ValueInfo, dims?: readonly number[]): ValueInfo => {
    const type = types.get(info.name);
    return type && info.typeCode === 0 ? { ...info, typeCode: onnxCode(type), dims } : info;
  };
  const nodes = graph.nodes.map((node) =>
    mapSubgraphs(node, (subgraph) => {
      // Other runtimes must be told that a loop's counter and condition are scalars.
      const inputs = subgraph.inputs.map((input, i) =>
        typed(input, node.type === "Loop" && i < 2 ? [] : undefined),
      );
      return typeSubgraphs(
        { ...subgraph, inputs, outputs: subgraph.outputs.map((output) => typed(output)) },
        types,
      );
    }),
  );
  return { ...graph, nodes };
}

/**
 * The graph with types on its outputs and on its subgraphs' ends, as ONNX wants. If they cannot be inferred it
 * stays as it is: a session says what is wrong.
 */
export function declareTypes(graph: ModelGraph): ModelGraph {
  const names = graph.outputs.filter(({ typeCode }) => typeCode === 0).map(({ name }) => name);
  // Users' operators are grown only for a session, or when a shape is asked for.
  if (names.length === 0 || allNodes(removeDeadNodes(graph)).some((node) => findDefinition(node)?.custom))
    return graph;
  const types = new Map<string, DataType>();
  try {
    const inferred = new Map(inferTensors(graph, names, types).map((info) => [info.name, info]));
    return typeSubgraphs(
      { ...graph, outputs: graph.outputs.map((output) => inferred.get(output.name) ?? output) },
      types,
    );
  } catch {
    return graph;
  }
}
