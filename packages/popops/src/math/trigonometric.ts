import { f32x4, f64x2, i32x4, i64x2, type V128, v128 } from "@emu/poplar/internal/kernel";
import { factorial, flipSign, inDoubles, polynomial, series } from "./lanes.js";

const { add, div, mul, nearest, sqrt, sub } = f64x2;

/** The fraction of 2/π, 28 bits at a time: a float times one of them fits a double exactly. */
const TWO_OVER_PI = [0xa2f9836, 0xe4e4415, 0x29fc275, 0x7d1f534, 0xddc0db6, 0x295993c, 0x439041f];
const ROUNDER = 1.5 * 2 ** 52;

/** An angle, as whole quarter turns and the sine and cosine of what is left. */
interface Angle {
  /** In the low bits of each lane. */
  readonly quarters: V128;
  readonly sine: V128;
  readonly cosine: V128;
}

/** Payne and Hanek's reduction, with no table to index: whole turns drop out of each exact partial product. */
function reduce(x: V128): Angle {
  let quarters = f64x2.const(ROUNDER);
  let rest = f64x2.const(0);
  for (const [i, digits] of TWO_OVER_PI.entries()) {
    const turns = mul(x, digits * 2 ** (-28 * (i + 1) - 2));
    rest = add(rest, mul(sub(turns, nearest(turns)), 4));
    const whole = nearest(rest);
    quarters = add(quarters, whole);
    rest = sub(rest, whole);
  }
  const r = mul(rest, Math.PI / 2);
  const square = mul(r, r);
  const alternating = (first: number): number[] =>
    series(6, (power) => (-1) ** power / factorial(2 * power + first));
  return {
    quarters,
    sine: mul(r, polynomial(f64x2, square, alternating(1))),
    cosine: polynomial(f64x2, square, alternating(0)),
  };
}

/** The sine of `angle` plus `extra` quarter turns. */
function sineOf({ quarters, sine, cosine }: Angle, extra: number): V128 {
  const total = i64x2.add(quarters, extra);
  const swapped = i64x2.neg(v128.and(total, i64x2.const(1)));
  return v128.xor(v128.bitselect(cosine, sine, swapped), i64x2.shl(i64x2.shr_u(total, 1), 63));
}

/** The angle of the point (x, y), where y is not negative. */
function angleOf(y: V128, x: V128): V128 {
  const across = f64x2.abs(x);
  const [low, high] = [f64x2.min(y, across), f64x2.max(y, across)];
  // Two zeros make a slope of 0, and two infinities one of 1.
  const level = v128.bitselect(f64x2.const(1), div(low, high), f64x2.eq(low, high));
  const slope = v128.andnot(level, f64x2.eq(high, 0));
  const upper = f64x2.gt(slope, Math.SQRT2 - 1);
  const t = v128.bitselect(div(sub(slope, 1), add(slope, 1)), slope, upper);
  const coefficients = series(12, (power) => (-1) ** power / (2 * power + 1));
  const octant = add(
    mul(t, polynomial(f64x2, mul(t, t), coefficients)),
    v128.and(upper, f64x2.const(Math.PI / 4)),
  );
  const quadrant = v128.bitselect(sub(Math.PI / 2, octant), octant, f64x2.gt(y, across));
  const leftward = i32x4.shr_s(i32x4.shuffle(x, x, [1, 1, 3, 3]), 31);
  return v128.bitselect(sub(Math.PI, quadrant), quadrant, leftward);
}

/** √(1 − a²), without cancellation. */
function otherSide(a: V128): V128 {
  return sqrt(mul(sub(1, a), add(1, a)));
}

function odd(x: V128, compute: (magnitude: V128) => V128): V128 {
  return flipSign(inDoubles([f32x4.abs(x)], compute), x);
}

export function sin(x: V128): V128 {
  return odd(x, (a) => sineOf(reduce(a), 0));
}

export function cos(x: V128): V128 {
  return inDoubles([x], (a) => sineOf(reduce(a), 1));
}

export function tan(x: V128): V128 {
  return odd(x, (a) => {
    const angle = reduce(a);
    return div(sineOf(angle, 0), sineOf(angle, 1));
  });
}

export function asin(x: V128): V128 {
  return odd(x, (a) => angleOf(a, otherSide(a)));
}

export function acos(x: V128): V128 {
  return inDoubles([x], (a) => angleOf(otherSide(a), a));
}

export function atan(x: V128): V128 {
  return odd(x, (a) => angleOf(a, f64x2.const(1)));
}

export function atan2(y: V128, x: V128): V128 {
  return flipSign(inDoubles([f32x4.abs(y), x], angleOf), y);
}
