import { BOOL } from "@emu/poplar";
import { f32x4, i32x4, i64, select, type V128, v128 } from "@emu/poplar/internal/kernel";
import * as math from "../../math/index.js";
import { divide, isNegative, mask, ownBits, power, remainder, withinWidth } from "./integer.js";
import { type Cycles, type Operator, type Sign, signOf, transcendental } from "./operator.js";

const BITWISE = { cycles: [0, 0, 7, 9], cyclesWithScalar: [0, 0, 6, 7] } as const;

function arithmetic(name: string, instruction: "add" | "sub" | "mul", longCycles: number): Operator {
  return {
    name,
    arity: 2,
    cycles: [1.5, 0.75, 7, longCycles],
    cyclesWithScalar: [1, 0.5, 6, longCycles - 2],
    isOneInstruction: true,
    float: f32x4[instruction],
    vector: (_, a, b) => i32x4[instruction](a, b),
    scalar: (_, a, b) => i64[instruction](a, b),
  };
}

function bitwise(name: string, instruction: "and" | "or" | "xor"): Operator {
  return {
    name,
    arity: 2,
    ...BITWISE,
    exact: true,
    vector: (_, a, b) => v128[instruction](a, b),
    scalar: (_, a, b) => i64[instruction](a, b),
  };
}

function comparison(name: string, test: "eq" | "ne" | "lt" | "le" | "gt" | "ge", cycles: Cycles): Operator {
  const integerTest = (sign: Sign): "eq" | "ne" | `${"lt" | "le" | "gt" | "ge"}_${Sign}` =>
    test === "eq" || test === "ne" ? test : `${test}_${sign}`;
  return {
    name,
    arity: 2,
    cycles,
    result: BOOL,
    float: f32x4[test],
    bool: i32x4[integerTest("u")],
    vector: (type, a, b) => i32x4[integerTest(signOf(type))](a, b),
    scalar: (type, a, b) => mask(i64[integerTest(signOf(type))](a, b)),
  };
}

/** The greater or the lesser operand. `float` decides what NaN does. */
export function extremum(name: string, which: "max" | "min", float: (a: V128, b: V128) => V128): Operator {
  return {
    name,
    arity: 2,
    cycles: [1.5, 1, 7, 15],
    cyclesWithScalar: [1.5, 0.75, 7, 15],
    isOneInstruction: true,
    exact: true,
    float,
    bool: which === "max" ? v128.or : v128.and,
    vector: (type, a, b) => i32x4[`${which}_${signOf(type)}`](a, b),
    scalar: (type, a, b) => select(i64[`${which === "max" ? "gt" : "lt"}_${signOf(type)}`](a, b), a, b),
  };
}

/** PopLibs' binary operators, by the names of their classes. */
export const BINARY = {
  Add: arithmetic("ADD", "add", 11),
  Atan2: transcendental("ATAN2", math.atan2, 136, 144.5),
  BitwiseAnd: bitwise("BITWISE_AND", "and"),
  BitwiseOr: bitwise("BITWISE_OR", "or"),
  BitwiseXor: bitwise("BITWISE_XOR", "xor"),
  BitwiseXnor: {
    name: "BITWISE_XNOR",
    arity: 2,
    ...BITWISE,
    vector: (_, a, b) => v128.not(v128.xor(a, b)),
    scalar: (_, a, b) => i64.xor(i64.xor(a, b), -1),
  },
  Divide: {
    name: "DIVIDE",
    arity: 2,
    cycles: [5, 5.25, 277, 130],
    cyclesWithScalar: [3, 4, 277, 130],
    float: f32x4.div,
    scalar: divide,
  },
  Equal: comparison("EQUAL", "eq", [3.5, 2.25, 5.5, 12]),
  Gte: comparison("GREATER_THAN_EQUAL", "ge", [3.5, 2.25, 6.5, 15.5]),
  Gt: comparison("GREATER_THAN", "gt", [3.5, 2.25, 5.5, 14]),
  InvStdDevToVariance: {
    name: "INV_STD_DEV_TO_VARIANCE",
    arity: 2,
    cycles: [5.5, 5, 0],
    float: (inverse, epsilon) => f32x4.sub(f32x4.div(1, f32x4.mul(inverse, inverse)), epsilon),
  },
  Lte: comparison("LESS_THAN_EQUAL", "le", [3.5, 2.25, 6.5, 15.5]),
  And: { name: "LOGICAL_AND", arity: 2, cycles: [0, 0, 1.25], bool: v128.and },
  Or: { name: "LOGICAL_OR", arity: 2, cycles: [0, 0, 1.25], bool: v128.or },
  Lt: comparison("LESS_THAN", "lt", [3.5, 2.25, 5.5, 14]),
  Max: extremum("MAXIMUM", "max", math.fmax),
  Min: extremum("MINIMUM", "min", math.fmin),
  Mul: arithmetic("MULTIPLY", "mul", 30),
  NotEqual: comparison("NOT_EQUAL", "ne", [5, 2.75, 5.5, 12]),
  Pow: {
    ...transcendental("POWER", math.pow, 312, 325),
    cycles: [312, 325, 32],
    scalar: (type, a, b) => select(isNegative(type, b), i64.const(0), power(a, b)),
  },
  Rem: {
    name: "REMAINDER",
    arity: 2,
    cycles: [66.5, 75, 292, 166],
    cyclesWithScalar: [46.5, 56.25, 292, 166],
    exact: true,
    long: true,
    float: math.fmod,
    scalar: remainder,
  },
  Shl: {
    name: "SHIFT_LEFT",
    arity: 2,
    cycles: [0, 0, 7, 18],
    scalar: (type, a, count) => withinWidth(type, count, i64.shl(a, count), 0),
  },
  Shr: {
    name: "SHIFT_RIGHT",
    arity: 2,
    cycles: [0, 0, 7, 6],
    scalar: (type, a, count) => withinWidth(type, count, i64.shr_u(ownBits(type, a), count), 0),
  },
  ShrSE: {
    name: "SHIFT_RIGHT_SIGN_EXTEND",
    arity: 2,
    cycles: [0, 0, 7, 19],
    signedOnly: true,
    exact: true,
    scalar: (type, a, count) => i64.shr_s(a, withinWidth(type, count, count, 63)),
  },
  Sub: arithmetic("SUBTRACT", "sub", 11),
  VarianceToInvStdDev: {
    name: "VARIANCE_TO_INV_STD_DEV",
    arity: 2,
    cycles: [6, 6, 0],
    float: (variance, epsilon) => f32x4.div(1, f32x4.sqrt(f32x4.add(variance, epsilon))),
  },
} as const satisfies Record<string, Operator>;
