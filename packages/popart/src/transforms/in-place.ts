import { outputsOf } from "../ir/typed.js";
import type { Patch } from "./patch.js";

/**
 * Marks the stored tensors that the tiles read just once, so that the reader may overwrite them. Whether such a tensor
 * is a view of one that others read is known only from its memory: see `Value.isExclusive`.
 */
export function markInPlace(patch: Patch): void {
  const { inputs, nodes } = patch.graph;
  // A body's parameters belong to the node that holds the body.
  for (const tensor of [...(patch.isBody ? [] : inputs), ...nodes.flatMap(outputsOf)]) {
    const readers = patch.readersOf(tensor);
    if (!tensor.storage && !tensor.variable && readers.length === 1 && readers[0].node)
      patch.setStorage(tensor, "readOnce");
  }
}
