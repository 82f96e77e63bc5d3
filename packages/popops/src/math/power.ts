/** Powers and hyperbolic functions. They work in doubles, where short series are accurate enough to round once. */
import { f32x4, f64x2, i32x4, i64x2, type V128, v128 } from "@emu/poplar/internal/kernel";
import { factorial, flipSign, inDoubles, polynomial, series, where } from "./lanes.js";

const { add, div, mul, sqrt, sub } = f64x2;

const ROUNDER = 1.5 * 2 ** 52;
const FRACTION_BITS = 52;
const BIAS = 1023;
/** Its exponential is beyond any float's, either way. */
const EXP_LIMIT = 200;

function exp(x: V128): V128 {
  const bounded = f64x2.pmin(f64x2.pmax(x, -EXP_LIMIT), EXP_LIMIT);
  const exponent = add(mul(bounded, Math.LOG2E), ROUNDER + BIAS);
  const r = sub(bounded, mul(sub(exponent, ROUNDER + BIAS), Math.LN2));
  const coefficients = series(10, (power) => 1 / factorial(power));
  return mul(i64x2.shl(exponent, FRACTION_BITS), polynomial(f64x2, r, coefficients));
}

/** For lanes that are not subnormal, as no widened float is. */
function log(x: V128): V128 {
  const shift = i64x2.shr_s(i64x2.sub(x, f64x2.const(Math.SQRT1_2)), FRACTION_BITS);
  const near1 = i64x2.sub(x, i64x2.shl(shift, FRACTION_BITS));
  const n = f64x2.convert_low_i32x4_s(i32x4.shuffle(shift, shift, [0, 2, 0, 2]));
  const s = div(sub(near1, 1), add(near1, 1));
  const coefficients = series(7, (power) => 2 / (2 * power + 1));
  const value = add(mul(n, Math.LN2), mul(s, polynomial(f64x2, mul(s, s), coefficients)));
  const limit = v128.bitselect(f64x2.const(-Infinity), v128.or(x, f64x2.lt(x, 0)), f64x2.eq(x, 0));
  return v128.bitselect(value, limit, v128.and(f64x2.gt(x, 0), f64x2.lt(x, Infinity)));
}

/** An odd function that is x to a float's precision near 0, from its values for positive doubles. */
function oddNearIdentity(x: V128, compute: (magnitude: V128) => V128): V128 {
  const magnitude = f32x4.abs(x);
  return where(f32x4.lt(magnitude, 2 ** -13), x, flipSign(inDoubles([magnitude], compute), x));
}

/** With the special cases of C's `pow`. */
export function pow(x: V128, y: V128): V128 {
  const base = f32x4.abs(x);
  const general = inDoubles([base, y], (a, b) => exp(mul(b, log(a))));
  const isInteger = (value: V128): V128 => f32x4.eq(f32x4.trunc(value), value);
  const whole = isInteger(y);
  const odd = v128.andnot(whole, isInteger(f32x4.mul(y, 0.5)));
  const isOne = v128.or(v128.or(f32x4.eq(y, 0), f32x4.eq(x, 1)), v128.and(f32x4.eq(base, 1), whole));
  const complex = v128.andnot(v128.and(f32x4.lt(x, 0), f32x4.gt(x, -Infinity)), whole);
  return v128.or(flipSign(where(isOne, 1, general), v128.and(x, odd)), complex);
}

export function cbrt(x: V128): V128 {
  const root = inDoubles([f32x4.abs(x)], (a) => exp(mul(log(a), 1 / 3)));
  return flipSign(root, x);
}

export function sinh(x: V128): V128 {
  return oddNearIdentity(x, (a) => {
    const grown = exp(a);
    return mul(sub(grown, div(1, grown)), 0.5);
  });
}

export function cosh(x: V128): V128 {
  return inDoubles([x], (a) => {
    const grown = exp(a);
    return mul(add(grown, div(1, grown)), 0.5);
  });
}

export function asinh(x: V128): V128 {
  return oddNearIdentity(x, (a) => log(add(a, sqrt(add(mul(a, a), 1)))));
}

export function acosh(x: V128): V128 {
  return inDoubles([x], (a) => log(add(a, mul(sqrt(sub(a, 1)), sqrt(add(a, 1))))));
}

export function atanh(x: V128): V128 {
  return oddNearIdentity(x, (a) => mul(log(div(add(1, a), sub(1, a))), 0.5));
}
