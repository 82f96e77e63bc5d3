/** Scalar instructions, under the names that the WebAssembly specification gives them. */
import { instruction, named, type Operand, scalarConstant, type Value } from "./builder.js";
import type { ValueType } from "./code.js";

type Unary<T extends ValueType, R extends ValueType> = (a: Operand<T>) => Value<R>;
type Binary<T extends ValueType, R extends ValueType> = (a: Operand<T>, b: Operand<T>) => Value<R>;

function unary<T extends ValueType, R extends ValueType>(from: T, to: R): (op: string) => Unary<T, R> {
  const types = [from];
  return (op) => (a) => instruction(op, types, [a], to);
}

function binary<T extends ValueType, R extends ValueType>(from: T, to: R): (op: string) => Binary<T, R> {
  const types = [from, from];
  return (op) => (a, b) => instruction(op, types, [a, b], to);
}

export const INTEGER_COMPARISONS = [
  "eq",
  "ne",
  "lt_s",
  "lt_u",
  "gt_s",
  "gt_u",
  "le_s",
  "le_u",
  "ge_s",
  "ge_u",
] as const;
export const FLOAT_COMPARISONS = ["eq", "ne", "lt", "gt", "le", "ge"] as const;
export const FLOAT_UNARIES = ["abs", "neg", "ceil", "floor", "trunc", "nearest", "sqrt"] as const;

function integer<T extends "i32" | "i64">(type: T) {
  return {
    const: (value: number | bigint): Value<T> => scalarConstant(type, value),
    ...named(type, ["eqz"], unary(type, "i32")),
    ...named(type, INTEGER_COMPARISONS, binary(type, "i32")),
    ...named(type, ["clz", "ctz", "popcnt"], unary(type, type)),
    ...named(type, ["add", "sub", "mul", "div_s", "div_u", "rem_s", "rem_u"], binary(type, type)),
    ...named(type, ["and", "or", "xor", "shl", "shr_s", "shr_u", "rotl", "rotr"], binary(type, type)),
    ...named(type, ["trunc_sat_f32_s", "trunc_sat_f32_u"], unary("f32", type)),
    ...named(type, ["trunc_sat_f64_s", "trunc_sat_f64_u"], unary("f64", type)),
  };
}

function float<T extends "f32" | "f64">(type: T) {
  return {
    const: (value: number): Value<T> => scalarConstant(type, value),
    ...named(type, FLOAT_COMPARISONS, binary(type, "i32")),
    ...named(type, FLOAT_UNARIES, unary(type, type)),
    ...named(type, ["add", "sub", "mul", "div", "min", "max", "copysign"], binary(type, type)),
    ...named(type, ["convert_i32_s", "convert_i32_u"], unary("i32", type)),
    ...named(type, ["convert_i64_s", "convert_i64_u"], unary("i64", type)),
  };
}

/** `a` if `condition` is not 0, else `b`. Both are already computed. */
export function select<T extends ValueType>(condition: Value<"i32">, a: Value<T>, b: Operand<T>): Value<T> {
  return instruction("select", [a.type, a.type, "i32"], [a, b, condition], a.type);
}

const i32Base = integer("i32");

/** `min` and `max` are not instructions, but every kernel needs them. */
function pick(compare: Binary<"i32", "i32">): Binary<"i32", "i32"> {
  return (a, b) => instruction("select", ["i32", "i32", "i32"], [a, b, compare(a, b)], "i32");
}

export const i32 = {
  ...i32Base,
  ...named("i32", ["wrap_i64"], unary("i64", "i32")),
  ...named("i32", ["reinterpret_f32"], unary("f32", "i32")),
  ...named("i32", ["extend8_s", "extend16_s"], unary("i32", "i32")),
  min_s: pick(i32Base.lt_s),
  min_u: pick(i32Base.lt_u),
  max_s: pick(i32Base.gt_s),
  max_u: pick(i32Base.gt_u),
};

export const i64 = {
  ...integer("i64"),
  ...named("i64", ["extend_i32_s", "extend_i32_u"], unary("i32", "i64")),
  ...named("i64", ["reinterpret_f64"], unary("f64", "i64")),
};

export const f32 = {
  ...float("f32"),
  ...named("f32", ["demote_f64"], unary("f64", "f32")),
  ...named("f32", ["reinterpret_i32"], unary("i32", "f32")),
};

export const f64 = {
  ...float("f64"),
  ...named("f64", ["promote_f32"], unary("f32", "f64")),
  ...named("f64", ["reinterpret_i64"], unary("i64", "f64")),
};
