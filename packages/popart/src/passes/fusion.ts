import type { ModelGraph, Node } from "../ir/model.js";
import { OUTSIDE, readersOf } from "../ir/walk.js";
import { findDefinition } from "../registry.js";

/**
 * The tensors that need not be stored if an expression makes them: all that reads them ends up in one `map`,
 * which can compute them on the way.
 */
export function findFusable(graph: ModelGraph): Set<string> {
  const readers = readersOf(graph);
  const fusable = new Set<string>();
  /** For a node that is absorbed, the last node of its `map`. */
  const roots = new Map<Node, Node>();
  for (const node of graph.nodes.toReversed()) {
    for (const name of node.outputs) {
      const nodes = [...new Set(readers.get(name))] as Node[];
      if (nodes.length === 0 || readers.get(name)?.includes(OUTSIDE)) continue;
      const ends = new Set(nodes.map((reader) => roots.get(reader) ?? reader));
      const allElementwise = nodes.every((reader) => findDefinition(reader)?.elementwise);
      // A lone reader that takes no expression simply stores the tensor after all.
      if (nodes.length === 1 || (allElementwise && ends.size === 1)) fusable.add(name);
      if (allElementwise && ends.size === 1 && node.outputs.length === 1) roots.set(node, [...ends][0]);
    }
  }
  return fusable;
}
