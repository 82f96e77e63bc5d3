import type { ModelGraph } from "../ir/model.js";
import { OUTSIDE, readersOf } from "../ir/walk.js";
import { findDefinition } from "../registry.js";

/**
 * The tensors whose elements are read just once, so that their reader may take its in-place form. Whether one
 * is a view of something that others read is known only once it is grown: see `Value.isExclusive`.
 */
export function findSoleReads(graph: ModelGraph): Set<string> {
  const names = new Set<string>();
  for (const [name, all] of readersOf(graph)) {
    const readers = all.filter((reader) => reader === OUTSIDE || !findDefinition(reader)?.shapeOnly);
    if (readers.length === 1 && readers[0] !== OUTSIDE && !graph.initializers.has(name)) names.add(name);
  }
  return names;
}
