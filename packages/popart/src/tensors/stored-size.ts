/** The memory that quantised constants take on the tiles, in their own width and once they are widened. */
import { product } from "@emu/poplar/internal";
import { bitsOf, deviceType, isQuantized } from "./data-type.js";
import type { Literal } from "./literal.js";
import type { ModelTensor } from "./model-tensor.js";
import { packedSize } from "./packing.js";

/** With fewer elements, the step that widens a constant takes more memory than it saves. */
export const MIN_NARROW_ELEMENTS = 256;

export function isStoredNarrow({ type, length, isUniform }: Literal): boolean {
  const gains = isQuantized(type) && bitsOf(type) < 8 * deviceType(type).size;
  return gains && length >= MIN_NARROW_ELEMENTS && !isUniform;
}

export function narrowBytes({ type, dims }: ModelTensor): number {
  return packedSize(type, product(dims));
}

export function wideBytes({ type, dims }: ModelTensor): number {
  return product(dims) * deviceType(type).size;
}

/** The memory that a constant always takes. */
export function storedBytes(literal: Literal): number {
  return isStoredNarrow(literal) ? narrowBytes(literal) : wideBytes(literal);
}
