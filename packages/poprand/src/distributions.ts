/** Each distribution turns 32 random bits into one value, so a value depends only on its place in the stream. */
import { f32x4, i32x4, i64x2, type V128, v128 } from "@emu/poplar/internal/kernel";
import { erf, exp, log, polynomial } from "@emu/popops/internal";

export interface Distribution {
  readonly name: string;
  /** Worker cycles for each 64 bits of output. They are guesses at what the hardware's random instructions take. */
  readonly cycles: number;
  /** Emits what is the same for all values, and returns the emitter of four. `input` is dropout's. */
  prepare(parameters: readonly V128[], isFloat: boolean): (bits: V128, input: V128) => V128;
}

// The two branches of M. Giles' approximation, "Approximating the erfinv function" (2010).
const CENTRAL = [
  1.50140941, 0.246640727, -0.00417768164, -0.00125372503, 0.00021858087, -4.39150654e-6, -3.5233877e-6,
  3.43273939e-7, 2.81022636e-8,
];
const TAIL = [
  2.83297682, 1.00167406, 0.00943887047, -0.0076224613, 0.00573950773, -0.00367342844, 0.00134934322,
  0.000100950558, -0.000200214257,
];

/** One of 2^24 floats, spaced evenly and symmetrically, strictly between −1 and 1. */
function symmetric(bits: V128): V128 {
  return f32x4.mul(f32x4.add(f32x4.convert_i32x4_s(i32x4.shr_s(bits, 8)), 0.5), 2 ** -23);
}

/** The z for which a standard normal variable lies within ±z with probability |x|, with the sign of `x`. */
function standardNormal(x: V128): V128 {
  const w = f32x4.neg(log(f32x4.mul(f32x4.sub(1, x), f32x4.add(1, x))));
  const central = polynomial(f32x4, f32x4.sub(w, 2.5), CENTRAL);
  const tail = polynomial(f32x4, f32x4.sub(f32x4.sqrt(w), 3), TAIL);
  return f32x4.mul(f32x4.mul(v128.bitselect(central, tail, f32x4.lt(w, 5)), x), Math.SQRT2);
}

function clamp(value: V128, least: V128, most: V128): V128 {
  return f32x4.pmin(f32x4.pmax(value, least), most);
}

/** All ones with the given probability. */
function trial(probability: V128): (bits: V128) => V128 {
  const threshold = f32x4.mul(probability, 2 ** 24);
  return (bits) => f32x4.le(f32x4.convert_i32x4_s(i32x4.add(i32x4.shr_u(bits, 8), 1)), threshold);
}

export const UNIFORM: Distribution = {
  name: "Uniform",
  cycles: 3,
  prepare([least, most]) {
    const [a, b] = [least, most].map((bound) => f32x4.mul(bound, 0.5));
    const [middle, radius] = [f32x4.add(a, b), f32x4.sub(b, a)];
    return (bits) => clamp(f32x4.add(middle, f32x4.mul(symmetric(bits), radius)), least, most);
  },
};

export const UNIFORM_INTEGER: Distribution = {
  name: "Uniform",
  cycles: 10,
  prepare([least, most]) {
    const span = i32x4.sub(most, least);
    // The high word of bits × (span + 1), where that sum may need 33 bits.
    return (bits) => {
      const low = i64x2.add(i64x2.extmul_low_i32x4_u(bits, span), i64x2.extend_low_i32x4_u(bits));
      const high = i64x2.add(i64x2.extmul_high_i32x4_u(bits, span), i64x2.extend_high_i32x4_u(bits));
      return i32x4.add(least, i32x4.shuffle(low, high, [1, 3, 5, 7]));
    };
  },
};

export const LOG_UNIFORM: Distribution = {
  name: "LogUniform",
  cycles: 8,
  prepare([least, most], isFloat) {
    const exponent = UNIFORM.prepare([log(least), log(most)], true);
    return (bits, input) => {
      const value = clamp(exp(exponent(bits, input)), least, most);
      return isFloat ? value : i32x4.trunc_sat_f32x4_s(value);
    };
  },
};

export const NORMAL: Distribution = {
  name: "Normal",
  cycles: 4,
  prepare:
    ([mean, stdDev]) =>
    (bits) =>
      f32x4.add(mean, f32x4.mul(stdDev, standardNormal(symmetric(bits)))),
};

export const TRUNCATED_NORMAL: Distribution = {
  name: "TruncatedNormal",
  cycles: 24,
  prepare([mean, stdDev, alpha]) {
    const mass = erf(f32x4.mul(alpha, Math.SQRT1_2));
    return (bits) => {
      const z = clamp(standardNormal(f32x4.mul(symmetric(bits), mass)), f32x4.neg(alpha), alpha);
      return f32x4.add(mean, f32x4.mul(stdDev, z));
    };
  },
};

export const BERNOULLI: Distribution = {
  name: "Bernoulli",
  cycles: 2,
  prepare([probability], isFloat) {
    const succeeds = trial(probability);
    return (bits) => v128.and(succeeds(bits), (isFloat ? f32x4 : i32x4).const(1));
  },
};

export const DROPOUT: Distribution = {
  name: "Dropout",
  cycles: 3,
  prepare([keepProbability, scale]) {
    const keeps = trial(keepProbability);
    return (bits, input) => v128.and(keeps(bits), f32x4.mul(input, scale));
  },
};
