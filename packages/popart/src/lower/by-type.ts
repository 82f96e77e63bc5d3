import { concat, type Tensor, type Type } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";

/** The elements of `tensors` end to end, as one tensor for each type. */
export function byType(tensors: readonly Tensor[]): Tensor[] {
  const groups = new Map<Type, Tensor[]>();
  for (const tensor of tensors)
    getOrCreate(groups, tensor.elementType(), (): Tensor[] => []).push(tensor.flatten());
  return Array.from(groups.values(), (group) => concat(group));
}
