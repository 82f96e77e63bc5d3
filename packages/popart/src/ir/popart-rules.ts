/** The mark of a node that means what it does in PopART, where that differs from ONNX. */
import type { ModelGraph, Node } from "./model.js";
import { mapSubgraphs } from "./walk.js";

/** An attribute, so that whatever compares or caches nodes sees the mark. No file holds it. */
export const POPART_RULES = "__popart_rules";

export function hasPopartRules(node: Node): boolean {
  return node.attributes.has(POPART_RULES);
}

/** Marks a node, and those of its subgraphs. The nodes that an expansion or a gradient rule writes stay ONNX's. */
export function markPopartRules(node: Node): Node {
  const marked = mapSubgraphs(node, withPopartRules);
  return { ...marked, attributes: new Map(marked.attributes).set(POPART_RULES, { kind: "int", value: 1n }) };
}

export function withPopartRules(graph: ModelGraph): ModelGraph {
  return { ...graph, nodes: graph.nodes.map(markPopartRules) };
}
