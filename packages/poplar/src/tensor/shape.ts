import { product } from "../base/arithmetic.js";
import { PoplarError, show } from "../base/errors.js";

export const MAX_ELEMENTS = 2 ** 31 - 1;
export const MAX_RANK = 64;

/** `[2, 3]`. */
export function showShape(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

/** Returns a copy of `shape`, if a tensor can have it. */
export function checkShape(what: string, shape: unknown): number[] {
  // Unlike `some`, `findIndex` sees the holes of `new Array(n)`.
  if (!Array.isArray(shape) || shape.findIndex((size) => !Number.isSafeInteger(size) || size < 0) >= 0) {
    throw new PoplarError(
      "invalid-shape",
      `${what}: a shape must be an array of whole numbers, but is ${show(shape)}.`,
    );
  }
  if (shape.length > MAX_RANK || product(shape) > MAX_ELEMENTS) {
    throw new PoplarError(
      "limit-exceeded",
      `${what}: the shape ${show(shape)} is past the limit of ${MAX_RANK} dimensions and ${MAX_ELEMENTS} elements.`,
    );
  }
  // Not a slice, which would stay an array of doubles if `shape` is one, and slow down all that is derived from it.
  const sizes: number[] = [];
  for (const size of shape) sizes.push(size > MAX_ELEMENTS ? size : size | 0);
  return sizes;
}

export function sameShape(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}
