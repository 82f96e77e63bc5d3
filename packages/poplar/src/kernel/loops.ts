import { type I32, Value } from "../wasm/builder.js";
import { forRange } from "../wasm/control.js";
import { i32 } from "../wasm/scalar.js";
import type { Count } from "./pointer.js";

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
