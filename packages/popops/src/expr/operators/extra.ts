import { f32x4, i32, i64, select } from "@emu/poplar/internal/kernel";
import * as math from "../../math/index.js";
import { extremum } from "./binary.js";
import { isNegative, modulo, power } from "./integer.js";
import { type Operator, transcendental } from "./operator.js";
import { UNARY } from "./unary.js";

export const GELU_SLOPE = Math.sqrt(8 / Math.PI);
export const GELU_CUBIC = 0.044715;

/** The activations for which popnn has kernels of its own. */
export const ACTIVATIONS = {
  /** ½x(1 + tanh u), as x·sigmoid 2u, which does not cancel where x is negative. */
  Gelu: {
    name: "GELU",
    arity: 1,
    cycles: [5, 1.25, 0],
    float(x) {
      const slope = f32x4.add(f32x4.mul(f32x4.mul(x, x), GELU_CUBIC * GELU_SLOPE), GELU_SLOPE);
      return f32x4.mul(x, math.sigmoid(f32x4.mul(x, slope)));
    },
  },
  Swish: { name: "SWISH", arity: 1, cycles: [5.5, 1.25, 0], float: (x) => f32x4.mul(x, math.sigmoid(x)) },
} as const satisfies Record<string, Operator>;

/** Operators that ONNX has and PopLibs lacks. They cost what their nearest relatives do. */
export const EXTRA = {
  Acos: transcendental("ACOS", math.acos, 106, 106),
  Acosh: transcendental("ACOSH", math.acosh, 20, 12),
  Asinh: transcendental("ASINH", math.asinh, 20, 12),
  Atan: transcendental("ATAN", math.atan, 136, 144.5),
  Atanh: transcendental("ATANH", math.atanh, 20, 12),
  Cosh: transcendental("COSH", math.cosh, 11, 6),
  Sinh: transcendental("SINH", math.sinh, 11, 6),
  MaxKeepingNaN: extremum("MAXIMUM_KEEPING_NAN", "max", f32x4.max),
  MinKeepingNaN: extremum("MINIMUM_KEEPING_NAN", "min", f32x4.min),
  ReluKeepingNaN: { ...UNARY.Relu, name: "RELU_KEEPING_NAN", float: (x) => f32x4.pmax(x, 0) },
  /** The remainder that has the divisor's sign. */
  Mod: { name: "MODULO", arity: 2, cycles: [0, 0, 299, 177], exact: true, scalar: modulo },
  /** The true power, truncated: 1 and −1 survive a negative exponent. */
  TruncatedPow: {
    name: "TRUNCATED_POWER",
    arity: 2,
    cycles: [0, 0, 32],
    long: true,
    scalar(type, a, b) {
      const vanishes = i32.and(isNegative(type, b), i32.and(i64.ne(a, 1), i64.ne(a, -1)));
      return select(vanishes, i64.const(0), power(a, b));
    },
  },
} as const satisfies Record<string, Operator>;
