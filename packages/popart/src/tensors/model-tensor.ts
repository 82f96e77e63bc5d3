import { sameShape, showShape } from "@emu/poplar/internal";
import type { DataType } from "./data-type.js";

/** A tensor of the model, wherever its elements are so far. */
export interface ModelTensor {
  readonly type: DataType;
  readonly dims: readonly number[];
}

export function sameType(a: ModelTensor, b: ModelTensor): boolean {
  return a.type === b.type && sameShape(a.dims, b.dims);
}

/** `float32[2, 3]`. */
export function showType({ type, dims }: ModelTensor): string {
  return `${type}${showShape(dims)}`;
}
