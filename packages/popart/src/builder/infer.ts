/** Types and shapes of a model that is being built. They come from growing it, on a graph of one tile. */
import { Graph, PoplarError, Target } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type ModelGraph, undeclared, type ValueInfo } from "../ir/model.js";
import { allNodes, readsOf } from "../ir/walk.js";
import { Lowering } from "../lower/lowering.js";
import type { Feed, Value } from "../lower/value.js";
import { removeDeadNodes } from "../passes/dead-nodes.js";
import { shareAllIpus } from "../passes/shard.js";
import { checkSupported, findDefinition } from "../registry.js";
import { fromOnnxCode, onnxCode } from "../tensors/data-type.js";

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

/** The types and shapes of the tensors `names`, in `graph`. */
export function inferTensors(graph: ModelGraph, names: readonly string[]): ValueInfo[] {
  const needed = shareAllIpus(removeDeadNodes({ ...graph, outputs: names.map(undeclared) }));
  checkSupported(needed);
  const read = new Set([...names, ...needed.nodes.flatMap(readsOf)]);
  const inputs = needed.inputs.filter(({ name }) => read.has(name) && !needed.initializers.has(name));
  const isFixed = inputs.every(({ dims }) => dims?.every((dim) => typeof dim === "number"));
  const grow = (size: number): Value[] =>
    new Lowering(new Graph(Target.createCPUTarget())).lowerModel(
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

/** ONNX wants outputs typed. Those that cannot be inferred stay as they are: a session says what is wrong. */
export function declareOutputs(graph: ModelGraph): readonly ValueInfo[] {
  const names = graph.outputs.filter(({ typeCode }) => typeCode === 0).map(({ name }) => name);
  // Users' operators are grown only for a session, or when a shape is asked for.
  if (names.length === 0 || allNodes(removeDeadNodes(graph)).some((node) => findDefinition(node)?.custom))
    return graph.outputs;
  try {
    const inferred = new Map(inferTensors(graph, names).map((info) => [info.name, info]));
    return graph.outputs.map((output) => inferred.get(output.name) ?? output);
  } catch {
    return graph.outputs;
  }
}
