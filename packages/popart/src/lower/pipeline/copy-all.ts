import {
  Copy,
  concat,
  type DebugContextLike,
  type Program,
  Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";

export type CopyEnds = readonly [from: Tensor, to: Tensor];

/** The elements of `tensors` end to end, as one tensor for each type. */
export function byType(tensors: readonly Tensor[]): Tensor[] {
  const groups = new Map<Type, Tensor[]>();
  for (const tensor of tensors)
    getOrCreate(groups, tensor.elementType(), (): Tensor[] => []).push(tensor.flatten());
  return Array.from(groups.values(), (group) => concat(group));
}

/** One step for each type, as Poplar merges such copies. */
export function copyAll(copies: readonly CopyEnds[], debug: DebugContextLike): Program {
  const [from, to] = [0, 1].map((end) => byType(copies.map((ends) => ends[end])));
  return new Sequence(from.map((tensor, i) => new Copy(tensor, to[i], debug)));
}
