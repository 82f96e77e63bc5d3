/** What a training step does for its replicas: one update from all their gradients. */
import { getOrCreate } from "@emu/poplar/internal";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { wideBytes } from "../tensors/stored-size.js";

/** The replicas that share one update. */
export interface Replicas {
  /** In all the processes. */
  readonly count: number;
  /** Gradients share a collective up to this size, since each collective needs a temporary as large. */
  readonly mergedBytes: number;
}

/** Divides gradients among few collectives. Each has those of one IPU and type. */
export function inBuckets<T extends { readonly gradient: ModelTensor; readonly ipu: number | undefined }>(
  weights: readonly T[],
  { mergedBytes }: Replicas,
): T[][] {
  const buckets: T[][] = [];
  const open = new Map<string, { readonly members: T[]; bytes: number }>();
  for (const each of weights) {
    const [kind, bytes] = [`${each.ipu} ${each.gradient.type}`, wideBytes(each.gradient)];
    if ((open.get(kind)?.bytes ?? 0) + bytes > mergedBytes) open.delete(kind);
    const bucket = getOrCreate(open, kind, () => ({ members: [], bytes: 0 }));
    if (bucket.members.push(each) === 1) buckets.push(bucket.members);
    bucket.bytes += bytes;
  }
  return buckets;
}
