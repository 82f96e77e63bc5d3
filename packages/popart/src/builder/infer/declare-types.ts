/** Gives a model that is saved the types and shapes that ONNX asks for. */
import type { PoplarError } from "@emu/poplar";
import type { ModelGraph, Node, ValueInfo } from "../../ir/model.js";
import { allNodes, mapSubgraphs, readsOf, subgraphsOf } from "../../ir/walk.js";
import { findDefinition } from "../../registry.js";
import { type DataType, onnxCode } from "../../tensors/data-type.js";
import { type Definition, Inference, type StandIn } from "./inference.js";

/** Ones suit most counts and sizes, and −1 before them suits every Reshape. */
const STAND_INS: readonly StandIn[] = [() => 1, (index) => (index === 0 ? -1 : 1)];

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
export function declareTypes(
  graph: ModelGraph,
  definitionOf: (name: string) => Definition,
  types: Map<string, DataType>,
  popartRules: boolean,
): ModelGraph {
  const unknown = afterCustomOps(graph);
  let names = graph.outputs.flatMap(({ name, typeCode }) =>
    typeCode === 0 && !unknown.has(name) ? [name] : [],
  );
  const inferred = new Map<string, ValueInfo>();
  for (const standIn of [undefined, ...STAND_INS]) {
    const inference = new Inference(popartRules, standIn);
    inference.prepare(names, definitionOf);
    names = names.filter((name) => {
      try {
        const { type, dims, isRankFree } = inference.resultOf(name);
        // Shapes that follow from made-up values are not the model's.
        inferred.set(name, {
          name,
          typeCode: onnxCode(type),
          dims: standIn || isRankFree ? undefined : dims,
        });
        return false;
      } catch (error) {
        return standIn !== undefined || (error as PoplarError).code === "needs-feed";
      }
    });
    for (const [name, type] of inference.types) types.set(name, type);
  }
  const outputs = graph.outputs.map((output) => inferred.get(output.name) ?? output);
  return typeEnds({ ...graph, outputs }, types);
}
