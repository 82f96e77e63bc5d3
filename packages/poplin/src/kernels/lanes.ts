import { FLOAT, INT, LONGLONG, type Type } from "@emu/poplar";
import { spansOf } from "@emu/poplar/internal";
import { f32x4, i32x4, i64x2, laneCount, type V128 } from "@emu/poplar/internal/kernel";

/** The arithmetic that sums are made in. */
export interface Lanes {
  /** The type of one lane. */
  readonly type: Type;
  readonly count: number;
  add(a: V128, b: V128): V128;
  mul(a: V128, b: V128): V128;
}

/** Floating point is summed in float. Integers wrap, so their sign does not matter once they are widened. */
export function lanesOf(element: Type): Lanes {
  const count = laneCount(element);
  if (element.isFloatingPoint()) return { type: FLOAT, count, add: f32x4.add, mul: f32x4.mul };
  const [type, { add, mul }] = element.size === 8 ? [LONGLONG, i64x2] : [INT, i32x4];
  return { type, count, add, mul };
}

/** `width` elements as vectors: where each starts, and the lanes that it fills. */
export function vectorsOf(lanes: Lanes, width: number): { at: number; count: number }[] {
  return spansOf(width, lanes.count).map(([at, end]) => ({ at, count: end - at }));
}
