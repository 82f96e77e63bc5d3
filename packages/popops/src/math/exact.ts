/** Functions whose results need no rounding. */
import { f32x4, f64x2, i64x2, mutable, type V128, v128, whileLoop } from "@emu/poplar/internal/kernel";
import { flipSign, inDoubles, where } from "./lanes.js";

/** To the nearest integer, halves away from zero. */
export function round(x: V128): V128 {
  return f32x4.trunc(f32x4.add(x, flipSign(f32x4.const(0.5 - 2 ** -25), x)));
}

/** The greater operand, or the one that is not NaN. */
export function fmax(a: V128, b: V128): V128 {
  return where(f32x4.eq(a, a), f32x4.pmax(a, b), b);
}

/** The lesser operand, or the one that is not NaN. */
export function fmin(a: V128, b: V128): V128 {
  return where(f32x4.eq(a, a), f32x4.pmin(a, b), b);
}

/** Long division in doubles, 28 bits of the quotient at a time, which keeps every product exact. */
function positiveRemainder(dividend: V128, divisor: V128): V128 {
  const rest = mutable(dividend);
  whileLoop(
    () => v128.any_true(f64x2.ge(rest, divisor)),
    () => {
      const leadingBit = v128.and(f64x2.div(rest, divisor), i64x2.const(0x7ffn << 52n));
      const step = f64x2.mul(divisor, f64x2.pmax(f64x2.mul(leadingBit, 2 ** -27), 1));
      const taken = f64x2.mul(f64x2.floor(f64x2.div(rest, step)), step);
      rest.set(f64x2.sub(rest, v128.and(taken, f64x2.ge(rest, divisor))));
    },
  );
  return rest;
}

/** The remainder of a division that truncates. It has the sign of `x`. */
export function fmod(x: V128, y: V128): V128 {
  const [dividend, divisor] = [f32x4.abs(x), f32x4.abs(y)];
  const defined = v128.and(f32x4.lt(dividend, Infinity), f32x4.gt(divisor, 0));
  return flipSign(inDoubles([where(defined, dividend, Number.NaN), divisor], positiveRemainder), x);
}
