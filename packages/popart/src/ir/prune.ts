import { EMU_DOMAIN, GRAPHCORE_DOMAIN, type ModelGraph, type Node } from "./model.js";
import { allNodes, mapSubgraphs, readsOf } from "./walk.js";

/** Whether a node must run even if nothing reads its outputs. */
export function hasEffect({ domain, type }: Node): boolean {
  return (
    (domain === GRAPHCORE_DOMAIN && type === "PrintTensor") || (domain === EMU_DOMAIN && type === "Print")
  );
}

/** Drops the nodes and initializers that no output needs, and blanks the outputs that nothing reads. */
export function prune(graph: ModelGraph): ModelGraph {
  const needed = new Set(graph.outputs.map((output) => output.name));
  const nodes: Node[] = [];
  for (const node of graph.nodes.toReversed()) {
    if (!node.outputs.some((name) => needed.has(name))) {
      if (!allNodes({ nodes: [node] }).some(hasEffect)) continue;
      // The analysis keeps only a node that has an output.
      for (const name of node.outputs) needed.add(name);
    }
    const outputs = node.outputs.map((name) => (needed.has(name) ? name : ""));
    const kept = mapSubgraphs({ ...node, outputs }, prune);
    for (const name of readsOf(kept)) needed.add(name);
    nodes.push(kept);
  }
  const initializers = new Map([...graph.initializers].filter(([name]) => needed.has(name)));
  return { ...graph, initializers, nodes: nodes.reverse() };
}
