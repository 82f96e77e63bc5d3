import { type I32, type Operand, Value } from "../ir/builder.js";
import { NARROW_LANES, WIDE_LANES } from "../ir/code.js";
import { forRange } from "../ir/control.js";
import { i32 } from "../ir/scalar.js";
import { tryWide } from "../ir/width.js";
import type { Count } from "./pointer.js";

/**
 * Covers as many of `length` elements as it can with `body(index, lanes)` on wide vectors, and returns how many. That
 * is none if the back end has no wide vectors, or if `body` crosses lanes.
 */
export function forWideLanes(length: Count, body: (index: I32, lanes: number) => void): Operand<"i32"> {
  let covered: Operand<"i32"> = 0;
  const isWide = tryWide((lanes) => {
    covered = i32.and(length, -lanes);
    forRange(0, covered, lanes, (index) => body(index, lanes));
  });
  return isWide ? covered : 0;
}

/**
 * Covers `length` elements with `body(index, count)`: `lanes` at a time, then the rest. A constant length ends
 * with one short step; any other goes on one element at a time.
 */
export function forLanes(length: Count, lanes: number, body: (index: I32, count: number) => void): void {
  if (length instanceof Value) {
    const whole = i32.and(length, -lanes);
    forRange(0, whole, lanes, (index) => body(index, lanes));
    forRange(whole, length, 1, (index) => body(index, 1));
    return;
  }
  const rest = length % lanes;
  if (length >= lanes) forRange(0, length - rest, lanes, (index) => body(index, lanes));
  if (rest > 0) body(i32.const(length - rest), rest);
}

/** `forLanes`, for a `body` whose lanes are independent: wide vectors come first. */
export function forIndependentLanes(length: Count, body: (index: I32, count: number) => void): void {
  const done = forWideLanes(length, body);
  if (done === 0) forLanes(length, NARROW_LANES, body);
  else {
    const rest = length instanceof Value ? i32.sub(length, done) : length % WIDE_LANES;
    forLanes(rest, NARROW_LANES, (index, count) => body(i32.add(index, done), count));
  }
}
