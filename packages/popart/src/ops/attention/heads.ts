/** Attention's two layouts: [batch, sequence, heads × size], and [batch, heads, sequence, size]. */
import { invalidAttribute } from "../../opx/attributes.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { reshaped, transposed } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

const SWAP = [0, 2, 1, 3];

/** The size of each of the heads that the attribute `name` cuts `width` into. */
export function headSize(width: number, name: string, heads: number | undefined): number {
  if (heads !== undefined && heads > 0 && width % heads === 0) return width / heads;
  throw invalidAttribute(name, `must divide the hidden size of ${width}, but is ${heads ?? "missing"}.`);
}

export function splitHeads(
  nodes: NodeWriter,
  t: ModelTensor,
  name: string,
  heads: number | undefined,
): ModelTensor {
  const [batch, length, width] = t.dims;
  const size = headSize(width, name, heads);
  return transposed(nodes, reshaped(nodes, t, [batch, length, heads as number, size]), SWAP);
}

export function mergeHeads(nodes: NodeWriter, t: ModelTensor): ModelTensor {
  const [batch, heads, length, size] = t.dims;
  return reshaped(nodes, transposed(nodes, t, SWAP), [batch, length, heads * size]);
}
