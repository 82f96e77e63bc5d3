/** How much a vertex's fields can hold. */

import { checkInteger, PoplarError } from "../base/errors.js";
import { HALF_MAX } from "../target/half.js";
import { FLOAT, FLOAT_MAX, HALF, integerRange } from "../target/type.js";
import { MAX_ELEMENTS } from "../tensor/shape.js";
import type { FieldInfo } from "../vertex/vertex-type.js";

/** The most that `setFieldSize` gives a list or a vector of state. */
export const MAX_FIELD_SIZE = 2 ** 24;

/** Every layout keeps a whole word for a size here, so the limits are those of tensors and of `setFieldSize`. */
export function maxFieldDim({ form, access, label }: FieldInfo, dimension: number): number {
  if (form === "scalar")
    throw new PoplarError("invalid-index", `${label} is a scalar, so it has no dimensions. Name a vector.`);
  const limits =
    form === "list" ? [MAX_FIELD_SIZE, MAX_ELEMENTS] : [access === "state" ? MAX_FIELD_SIZE : MAX_ELEMENTS];
  return limits[checkInteger(`${label}: the dimension`, dimension, 0, limits.length - 1, "invalid-index")];
}

export function maxFieldValue({ type, label }: FieldInfo): number {
  if (type === FLOAT) return FLOAT_MAX;
  if (type === HALF) return HALF_MAX;
  if (type.requiresMetadata())
    throw new PoplarError("unsupported-type", `${label} holds quarter, whose range depends on its metadata.`);
  // A larger one would be rounded up, to a value that does not fit.
  return Math.min(Number(integerRange(type)[1]), Number.MAX_SAFE_INTEGER);
}
