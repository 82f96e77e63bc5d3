import { BOOL } from "@emu/poplar";
import { f32x4, i32x4, i64, select, type V128, v128 } from "@emu/poplar/internal/kernel";
import * as math from "../../math/index.js";
import { isNegative, mask, ownBits, squareRoot } from "./integer.js";
import { type Cycles, type Operator, signOf, transcendental } from "./operator.js";

function rounding(name: string, float: (x: V128) => V128): Operator {
  return { name, arity: 1, cycles: [3, 1.5, 0], exact: true, float };
}

function classifying(name: string, cycles: Cycles, float: (x: V128) => V128): Operator {
  return { name, arity: 1, cycles, result: BOOL, float };
}

/** PopLibs' unary operators, by the names of their classes. */
export const UNARY = {
  Abs: {
    name: "ABSOLUTE",
    arity: 1,
    cycles: [5, 5, 6, 14],
    cyclesInPlace: [2.5, 1.25, 6, 14],
    isOneInstruction: true,
    float: f32x4.abs,
    vector: (type, a) => (type.kind === "signed" ? i32x4.abs(a) : a),
    scalar: (type, a) => select(isNegative(type, a), i64.sub(0, a), a),
  },
  Asin: transcendental("ASIN", math.asin, 106, 106),
  BitwiseNot: {
    name: "BITWISE_NOT",
    arity: 1,
    cycles: [0, 0, 2.5, 7],
    vector: (_, a) => v128.not(a),
    scalar: (_, a) => i64.xor(a, -1),
  },
  Cbrt: transcendental("CBRT", math.cbrt, 15.5, 5.25),
  Ceil: rounding("CEIL", f32x4.ceil),
  Cos: transcendental("COS", math.cos, 2304, 25),
  CountLeadingZeros: {
    name: "COUNT_LEADING_ZEROS",
    arity: 1,
    cycles: [0, 0, 5],
    exact: true,
    scalar: (type, a) => i64.sub(i64.clz(ownBits(type, a)), 64 - 8 * type.size),
  },
  Erf: { name: "ERF", arity: 1, cycles: [41, 13, 0], float: math.erf },
  Exp: { name: "EXPONENT", arity: 1, cycles: [3, 1, 0], float: math.exp },
  Expm1: { name: "EXPONENT_MINUS_ONE", arity: 1, cycles: [8, 2.25, 0], float: math.expm1 },
  Exp2: { name: "EXPONENT2", arity: 1, cycles: [3, 1, 0], float: math.exp2 },
  Floor: rounding("FLOOR", f32x4.floor),
  GeluErf: { name: "GELU_ERF", arity: 1, cycles: [22, 16, 0], float: math.geluErf },
  Inv: { name: "INVERSE", arity: 1, cycles: [3, 3.75, 0], float: (x) => f32x4.div(1, x) },
  IsFinite: classifying("IS_FINITE", [4.5, 2.25, 0], (x) => f32x4.lt(f32x4.abs(x), Infinity)),
  IsInf: classifying("IS_INF", [3.5, 2.25, 0], (x) => f32x4.eq(f32x4.abs(x), Infinity)),
  IsNaN: classifying("IS_NAN", [3.5, 1.75, 0], (x) => f32x4.ne(x, x)),
  Log: { name: "LOGARITHM", arity: 1, cycles: [6, 1, 0], cyclesInPlace: [7, 1.5, 0], float: math.log },
  Log1p: { name: "LOGARITHM_ONE_PLUS", arity: 1, cycles: [11, 5.5, 0], float: math.log1p },
  Not: { name: "LOGICAL_NOT", arity: 1, cycles: [0, 0, 21], cyclesInPlace: [0, 0, 2.625], bool: v128.not },
  Neg: {
    name: "NEGATE",
    arity: 1,
    cycles: [1, 0.5, 6, 9],
    cyclesInPlace: [1.5, 0.75, 6, 9],
    isOneInstruction: true,
    float: f32x4.neg,
    vector: (_, a) => i32x4.neg(a),
    scalar: (_, a) => i64.sub(0, a),
  },
  NearbyInt: rounding("NEARBY_INT", f32x4.nearest),
  Popcount: {
    name: "POPCOUNT",
    arity: 1,
    cycles: [0, 0, 5],
    exact: true,
    scalar: (type, a) => i64.popcnt(ownBits(type, a)),
  },
  Relu: {
    name: "RELU",
    arity: 1,
    cycles: [1.5, 0.75, 7],
    cyclesInPlace: [1, 0.5, 7],
    isOneInstruction: true,
    exact: true,
    float: (x) => f32x4.pmax(0, x),
    vector: (type, a) => i32x4[`max_${signOf(type)}`](a, 0),
    scalar: (type, a) => select(isNegative(type, a), i64.const(0), a),
  },
  Signum: {
    name: "SIGNUM",
    arity: 1,
    cycles: [4.5, 2.25, 9],
    exact: true,
    float: (x) => f32x4.convert_i32x4_s(i32x4.sub(f32x4.lt(x, 0), f32x4.gt(x, 0))),
    scalar: (type, a) => i64.or(mask(isNegative(type, a)), i64.extend_i32_u(i64.ne(a, 0))),
  },
  Sin: transcendental("SIN", math.sin, 2304, 25),
  Tan: transcendental("TAN", math.tan, 5100, 5700),
  Tanh: { name: "TANH", arity: 1, cycles: [6, 1, 0], cyclesInPlace: [5, 0.5, 0], float: math.tanh },
  Round: rounding("ROUND", math.round),
  Sqrt: { name: "SQRT", arity: 1, cycles: [5, 5.75, 114], float: f32x4.sqrt, scalar: squareRoot },
  Square: {
    name: "SQUARE",
    arity: 1,
    cycles: [1, 0.5, 2.5],
    isOneInstruction: true,
    float: (x) => f32x4.mul(x, x),
    vector: (_, a) => i32x4.mul(a, a),
    scalar: (_, a) => i64.mul(a, a),
  },
  Sigmoid: { name: "SIGMOID", arity: 1, cycles: [6, 1.5, 0], cyclesInPlace: [5, 1, 0], float: math.sigmoid },
  Rsqrt: { name: "RSQRT", arity: 1, cycles: [4, 4.75, 0], float: (x) => f32x4.div(1, f32x4.sqrt(x)) },
  Trunc: { ...rounding("TRUNC", f32x4.trunc), cycles: [1.5, 2.75, 0] },
} as const satisfies Record<string, Operator>;
