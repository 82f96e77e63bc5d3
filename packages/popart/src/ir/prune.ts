import type { ModelGraph, Node } from "./model.js";
import { mapSubgraphs, readsOf } from "./walk.js";

/** Drops the nodes and initializers that no output needs, and blanks the outputs that nothing reads. */
export function prune(graph: ModelGraph): ModelGraph {
  const needed = new Set(graph.outputs.map((output) => output.name));
  const nodes: Node[] = [];
  for (const node of graph.nodes.toReversed()) {
    if (!node.outputs.some((name) => needed.has(name))) continue;
    const outputs = node.outputs.map((name) => (needed.has(name) ? name : ""));
    const kept = mapSubgraphs({ ...node, outputs }, prune);
    for (const name of readsOf(kept)) needed.add(name);
    nodes.push(kept);
  }
  const initializers = new Map([...graph.initializers].filter(([name]) => needed.has(name)));
  return { ...graph, initializers, nodes: nodes.reverse() };
}
