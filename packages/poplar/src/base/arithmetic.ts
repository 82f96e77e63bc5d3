export function product(values: readonly number[]): number {
  let result = 1;
  for (const value of values) result *= value;
  return result;
}

export function sum(values: ArrayLike<number>): number {
  let result = 0;
  for (let i = 0; i < values.length; i++) result += values[i];
  return result;
}

/** The largest value, or 0 if none is larger. Unlike `Math.max(...values)`, it takes any number of them. */
export function largest(values: ArrayLike<number>): number {
  let result = 0;
  for (let i = 0; i < values.length; i++) if (values[i] > result) result = values[i];
  return result;
}

export function ceilDiv(a: number, b: number): number {
  return Math.ceil(a / b);
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

/** 0, 1, … `length` − 1. */
export function range(length: number): number[] {
  return Array.from({ length }, (_, i) => i);
}

/** From a first index up to an end. */
export type Span = readonly [begin: number, end: number];

/** `length` in spans of `size`; the last may be shorter. */
export function spansOf(length: number, size: number): Span[] {
  return range(ceilDiv(length, size)).map((i) => [i * size, Math.min(length, (i + 1) * size)]);
}

/** The distance between neighbours along each axis of a row-major array. */
export function rowMajorStrides(shape: readonly number[]): number[] {
  const strides = shape.slice();
  for (let axis = shape.length - 1, stride = 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

/** The index of the last entry of `sorted` that is at most `value`, or 0. */
export function lastAtMost(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = sorted.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** One step of a quick hash of integers. */
export function mix(hash: number, value: number): number {
  return (Math.imul(hash, 0x01000193) ^ value) & 0x3fffffff;
}
