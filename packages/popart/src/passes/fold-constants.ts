import { largest } from "@emu/poplar/internal";
import type { ModelGraph, Node } from "../ir/model.js";
import { definedNames, mapSubgraphs, readersOf } from "../ir/walk.js";
import { findDefinition, isOnnxOp } from "../registry.js";
import type { Literal } from "../tensors/literal.js";
import { foldViews } from "./fold-views.js";
import { foldArithmetic, isHostArithmetic } from "./host-arithmetic.js";

/** Folding may store this many elements, or as many as its largest input did. Past that, the tiles do the work. */
const FREE_ELEMENTS = 2 ** 16;

/** Whether the host can compute the node, given its inputs. */
export function foldsOnHost(node: Node): boolean {
  return findDefinition(node)?.view === true || (isOnnxOp(node) && isHostArithmetic(node.type));
}

/** The outputs of a node whose inputs are all known, if the host can compute them. */
export function foldNode(
  node: Node,
  inputs: readonly (Literal | undefined)[],
): (Literal | undefined)[] | undefined {
  if (!foldsOnHost(node) || node.inputs.some((name, i) => name !== "" && !inputs[i])) return undefined;
  const maxLength = Math.max(
    FREE_ELEMENTS,
    largest(inputs.map((input) => (!input || input.isUniform ? 0 : input.length))),
  );
  const result =
    isHostArithmetic(node.type) &&
    node.outputs.length === 1 &&
    foldArithmetic(node, inputs as Literal[], maxLength);
  if (result) return [result];
  const definition = findDefinition(node);
  return definition?.view ? foldViews(node, definition, inputs, maxLength) : undefined;
}

export function isLargeTranspose({ type }: Node, [input]: readonly (Literal | undefined)[]): boolean {
  return type === "Transpose" && input !== undefined && input.length > FREE_ELEMENTS;
}

/** Turns the nodes that the host can compute from constants alone into initializers. */
export function foldConstants(
  graph: ModelGraph,
  outer: (name: string) => Literal | undefined = () => undefined,
): ModelGraph {
  const initializers = new Map(graph.initializers);
  const own = definedNames(graph);
  const constant = (name: string): Literal | undefined =>
    own.has(name) ? initializers.get(name) : outer(name);
  const readers = readersOf(graph);
  const nodes = graph.nodes.flatMap((node) => {
    const inputs = node.inputs.map(constant);
    // That of a tied embedding is a second copy of it. The lowering makes one only if there is room.
    const isTied = isLargeTranspose(node, inputs) && readers.get(node.inputs[0])?.length !== 1;
    const outputs = isTied ? undefined : foldNode(node, inputs);
    if (!outputs) return [mapSubgraphs(node, (subgraph) => foldConstants(subgraph, constant))];
    for (const [i, name] of node.outputs.entries())
      if (name !== "") initializers.set(name, outputs[i] as Literal);
    return [];
  });
  return { ...graph, initializers, nodes };
}
