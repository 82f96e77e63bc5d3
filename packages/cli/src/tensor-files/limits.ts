import { PoplarError } from "@emu/poplar";

/** The most bytes in a tensor file, in one tensor, and in all the members of an archive. */
export const MAX_TENSOR_BYTES = 2 ** 31 - 1;
/** The most bytes in a JSON tensor. */
export const MAX_JSON_BYTES = 2 ** 28;
/** The most dimensions, which is NumPy's limit too. */
export const MAX_RANK = 64;

/** The number of elements of a shape that a file declares, refusing what is past the limits. */
export function countElements(dims: readonly number[], elementBytes: number): number {
  if (dims.length > MAX_RANK)
    throw new PoplarError("limit-exceeded", `It has ${dims.length} dimensions; the limit is ${MAX_RANK}.`);
  const count = dims.includes(0) ? 0 : dims.reduce((product, size) => product * size, 1);
  if (count * elementBytes > MAX_TENSOR_BYTES || dims.some((size) => size > MAX_TENSOR_BYTES))
    throw new PoplarError("limit-exceeded", `Its shape, [${dims.join(", ")}], is past the limit of 2 GiB.`);
  return count;
}

/** The error for bytes that are not what their format says. */
export function invalidFile(reason: string): PoplarError {
  return new PoplarError("invalid-tensor-file", reason);
}
