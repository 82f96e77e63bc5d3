/** The associative operations that reductions, scans and pooling fold with, on SIMD lanes. */
import { FLOAT, INT, type Type, UNSIGNED_INT } from "@emu/poplar";
import { integerRange } from "@emu/poplar/internal";
import { f32x4, i32x4, i64x2, type V128, v128 } from "@emu/poplar/internal/kernel";
import * as math from "../math/index.js";

/** `min` and `max` pass over a NaN, as the IPU's instructions do. `nanMin` and `nanMax` return it. */
export type MonoidName = "add" | "mul" | "min" | "max" | "nanMin" | "nanMax" | "logAdd";

export interface Monoid {
  readonly identity: V128;
  combine(total: V128, next: V128): V128;
}

/** Whether the result is one of the operands, and so needs no wider type and no rounding. */
export function selects(name: MonoidName): boolean {
  return name !== "add" && name !== "mul" && name !== "logAdd";
}

/** The type whose lanes hold elements of `type` in a register. */
export function laneType(type: Type): Type {
  if (type.isFloatingPoint()) return FLOAT;
  return type.size === 8 ? type : type.kind === "signed" ? INT : UNSIGNED_INT;
}

function logAdd(a: V128, b: V128): V128 {
  const larger = f32x4.max(a, b);
  // Equal infinities differ by NaN, which pmax drops.
  const gap = f32x4.pmax(-Infinity, f32x4.sub(f32x4.pmin(a, b), larger));
  return f32x4.add(larger, math.log1p(math.exp(gap)));
}

const FLOAT_MONOIDS: Record<MonoidName, [number, Monoid["combine"]]> = {
  add: [0, f32x4.add],
  mul: [1, f32x4.mul],
  min: [Infinity, f32x4.pmin],
  max: [-Infinity, f32x4.pmax],
  nanMin: [Infinity, f32x4.min],
  nanMax: [-Infinity, f32x4.max],
  logAdd: [-Infinity, logAdd],
};

function integerMonoid(name: MonoidName, type: Type): Monoid {
  const lanes = type.size === 8 ? i64x2 : i32x4;
  if (name === "add" || name === "mul")
    return { identity: lanes.const(name === "add" ? 0 : 1), combine: lanes[name] };
  const isMin = name === "min" || name === "nanMin";
  const identity = lanes.const(integerRange(type)[isMin ? 1 : 0]);
  const signed = type.kind === "signed";
  if (type.size < 8) return { identity, combine: i32x4[`${isMin ? "min" : "max"}_${signed ? "s" : "u"}`] };
  const key = (value: V128): V128 => (signed ? value : v128.xor(value, i64x2.const(1n << 63n)));
  return {
    identity,
    combine: (a, b) => v128.bitselect(a, b, i64x2[isMin ? "lt_s" : "gt_s"](key(a), key(b))),
  };
}

/** The operation on elements of `type`, as `Pointer.loadLanes` gives them. */
export function monoid(name: MonoidName, type: Type): Monoid {
  if (!type.isFloatingPoint()) return integerMonoid(name, type);
  const [identity, combine] = FLOAT_MONOIDS[name];
  return { identity: f32x4.const(identity), combine };
}
