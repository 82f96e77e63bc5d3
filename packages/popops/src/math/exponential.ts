/** The functions that networks spend their time in. They stay in single precision, and have no branches. */
import { f32x4, i32x4, type V128, v128 } from "@emu/poplar/internal/kernel";
import { flipSign, polynomial, SIGN, where } from "./lanes.js";

const { abs, add, div, gt, lt, mul, pmax, pmin, sub } = f32x4;

/** Adding it rounds to an integer, which is then in the low bits. */
const ROUNDER = 1.5 * 2 ** 23;
const BIAS = 127;
/** ln 2 in two parts, the first so short that its multiples are exact. */
export const LN2_HIGH = 355 / 512;
export const LN2_LOW = Math.LN2 - LN2_HIGH;

// Minimax fits, by Remez's algorithm.
/** (e^r − 1 − r) / r², for |r| ≤ ln 2 / 2. */
const EXP_TAIL = [0.5, 0.16666542, 0.0416662805, 0.00836664345, 0.00139465532];
/** ln(erfc a) / a, for a from 0 to 4, weighted by its effect on erf. */
const LOG_ERFC = [
  -1.12837923, -0.636616468, -0.102814414, 0.0193217192, -0.000205720455, -0.00125174329, 0.00038099938,
  -4.07077459e-5,
];
/** Φ(−a)·e^(a²/2) / t as a polynomial in t = 1 / (1 + a/4), for a from 0 to 14.5. */
const NORMAL_TAIL = [
  0.0997928381, 0.0985932276, 0.103218161, 0.0349406227, 0.197136372, -0.199216112, 0.290471137, -0.150111169,
  0.0251749009,
];

function smallExpm1(r: V128): V128 {
  return add(r, mul(mul(r, r), polynomial(f32x4, r, EXP_TAIL)));
}

/** e^x as 2^n·(1 + `fraction`). The low bits of `exponent` hold n + `bias`. */
function splitExp(x: V128, bias: number): { exponent: V128; fraction: V128 } {
  const exponent = add(mul(x, Math.LOG2E), ROUNDER + bias);
  const n = sub(exponent, ROUNDER + bias);
  return { exponent, fraction: smallExpm1(sub(sub(x, mul(n, LN2_HIGH)), mul(n, LN2_LOW))) };
}

/** 2^n·(1 + `fraction`), given n + 2·BIAS. Two factors reach both the subnormals and infinity. */
function scale(exponent: V128, fraction: V128): V128 {
  const first = i32x4.shr_u(exponent, 1);
  return mul(mul(add(fraction, 1), i32x4.shl(first, 23)), i32x4.shl(i32x4.sub(exponent, first), 23));
}

/** Lanes below `lowest` give 0 without being computed: an underflow costs some hosts a hundred cycles. */
function zeroBelow(lowest: number, x: V128, compute: (x: V128) => V128): V128 {
  const vanishes = lt(x, lowest);
  return v128.andnot(compute(v128.andnot(x, vanishes)), vanishes);
}

/** `exp`, where no lane is above 89. */
function boundedExp(x: V128): V128 {
  return zeroBelow(-104, x, (kept) => {
    const { exponent, fraction } = splitExp(kept, 2 * BIAS);
    return scale(exponent, fraction);
  });
}

/** e^x − 1, for x from −87 to 88. */
function moderateExpm1(x: V128): V128 {
  const { exponent, fraction } = splitExp(x, BIAS);
  const power = i32x4.shl(exponent, 23);
  return add(mul(power, fraction), sub(power, 1));
}

export function exp(x: V128): V128 {
  return boundedExp(pmin(x, 89));
}

export function exp2(x: V128): V128 {
  return zeroBelow(-151, pmin(x, 129), (kept) => {
    const exponent = add(kept, ROUNDER + 2 * BIAS);
    return scale(exponent, smallExpm1(mul(sub(kept, sub(exponent, ROUNDER + 2 * BIAS)), Math.LN2)));
  });
}

export function expm1(x: V128): V128 {
  const moderate = v128.or(moderateExpm1(pmin(pmax(x, -20), 20)), v128.and(x, SIGN));
  return where(gt(x, 20), exp(x), moderate);
}

export function sigmoid(x: V128): V128 {
  const small = boundedExp(v128.or(x, SIGN));
  return div(where(lt(x, 0), small, 1), add(small, 1));
}

export function tanh(x: V128): V128 {
  const less = moderateExpm1(mul(pmin(abs(x), 10), -2));
  return flipSign(abs(div(less, add(less, 2))), x);
}

export function erf(x: V128): V128 {
  const a = pmin(abs(x), 4);
  return flipSign(abs(moderateExpm1(mul(a, polynomial(f32x4, a, LOG_ERFC)))), x);
}

/** x·Φ(x). It does not go through erf, so that the negative tail keeps its relative accuracy. */
export function geluErf(x: V128): V128 {
  const a = pmin(abs(x), 15);
  const t = div(4, add(a, 4));
  const tail = mul(mul(t, polynomial(f32x4, t, NORMAL_TAIL)), boundedExp(mul(mul(a, a), -0.5)));
  return mul(pmax(x, -15), where(lt(x, 0), tail, sub(1, tail)));
}
