import { f32x4, i32x4, type V128, v128 } from "@emu/poplar/internal/kernel";
import { LN2_HIGH, LN2_LOW } from "./exponential.js";
import { polynomial, series, where } from "./lanes.js";

const { abs, add, div, eq, gt, lt, mul, sub } = f32x4;

/** The logarithm of positive, finite lanes. */
function finiteLog(x: V128): V128 {
  const subnormal = lt(x, 2 ** -126);
  const bits = mul(x, where(subnormal, 2 ** 23, 1));
  // x = 2^n·(1 + f), with 1 + f from √½ to √2.
  const shift = i32x4.shr_s(i32x4.sub(bits, f32x4.const(Math.SQRT1_2)), 23);
  const f = sub(i32x4.sub(bits, i32x4.shl(shift, 23)), 1);
  const n = f32x4.convert_i32x4_s(i32x4.sub(shift, v128.and(subnormal, 23)));
  // ln(1 + f) = 2·atanh s, arranged so that its leading term is f itself, which is exact.
  const s = div(f, add(f, 2));
  const square = mul(s, s);
  const coefficients = series(4, (power) => 2 / (2 * power + 3));
  const loss = mul(s, sub(f, mul(square, polynomial(f32x4, square, coefficients))));
  return add(mul(n, LN2_HIGH), sub(f, sub(loss, mul(n, LN2_LOW))));
}

/** `value`, but for the lanes where the logarithm of `x` is infinite or NaN. */
function withLimits(x: V128, value: V128): V128 {
  const limit = where(eq(x, 0), -Infinity, v128.or(x, lt(x, 0)));
  return where(v128.and(gt(x, 0), lt(x, Infinity)), value, limit);
}

export function log(x: V128): V128 {
  return withLimits(x, finiteLog(x));
}

export function log1p(x: V128): V128 {
  const sum = add(x, 1);
  const lostInSum = sub(x, sub(sum, 1));
  return where(lt(abs(x), 2 ** -25), x, withLimits(sum, add(finiteLog(sum), div(lostInSum, sum))));
}
