/** Scalar instructions, under the names that the WebAssembly specification gives them. */
import { instruction, type Operand, scalarConstant, type Value } from "./builder.js";
import type { ValueType } from "./encoding.js";

type Unary<T extends ValueType, R extends ValueType> = (a: Operand<T>) => Value<R>;
type Binary<T extends ValueType, R extends ValueType> = (a: Operand<T>, b: Operand<T>) => Value<R>;

function convert<T extends ValueType, R extends ValueType>(from: T, to: R, ...opcode: number[]): Unary<T, R> {
  return (a) => instruction(opcode, [from], [a], to);
}

/** Instructions whose opcodes follow one another from `first`. */
function consecutive<const N extends string, F>(
  first: number,
  names: readonly N[],
  make: (opcode: number) => F,
): Record<N, F> {
  return Object.fromEntries(names.map((name, i) => [name, make(first + i)])) as Record<N, F>;
}

function unary<T extends ValueType>(type: T): (opcode: number) => Unary<T, T> {
  return (opcode) => convert(type, type, opcode);
}

function binary<T extends ValueType, R extends ValueType>(
  type: T,
  result: R,
): (opcode: number) => Binary<T, R> {
  return (opcode) => (a, b) => instruction([opcode], [type, type], [a, b], result);
}

function integer<T extends "i32" | "i64">(type: T, compare: number, arithmetic: number) {
  return {
    const: (value: number | bigint): Value<T> => scalarConstant(type, value),
    eqz: convert(type, "i32", compare),
    ...consecutive(
      compare + 1,
      ["eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u"],
      binary(type, "i32"),
    ),
    ...consecutive(arithmetic, ["clz", "ctz", "popcnt"], unary(type)),
    ...consecutive(
      arithmetic + 3,
      [
        "add",
        "sub",
        "mul",
        "div_s",
        "div_u",
        "rem_s",
        "rem_u",
        "and",
        "or",
        "xor",
        "shl",
        "shr_s",
        "shr_u",
        "rotl",
        "rotr",
      ],
      binary(type, type),
    ),
  };
}

function float<T extends "f32" | "f64">(type: T, compare: number, arithmetic: number, conversions: number) {
  return {
    const: (value: number): Value<T> => scalarConstant(type, value),
    ...consecutive(compare, ["eq", "ne", "lt", "gt", "le", "ge"], binary(type, "i32")),
    ...consecutive(arithmetic, ["abs", "neg", "ceil", "floor", "trunc", "nearest", "sqrt"], unary(type)),
    ...consecutive(
      arithmetic + 7,
      ["add", "sub", "mul", "div", "min", "max", "copysign"],
      binary(type, type),
    ),
    ...consecutive(conversions, ["convert_i32_s", "convert_i32_u"], (opcode) => convert("i32", type, opcode)),
    ...consecutive(conversions + 2, ["convert_i64_s", "convert_i64_u"], (opcode) =>
      convert("i64", type, opcode),
    ),
  };
}

function saturating<T extends "i32" | "i64">(type: T, first: number) {
  return {
    ...consecutive(first, ["trunc_sat_f32_s", "trunc_sat_f32_u"], (code) => convert("f32", type, 0xfc, code)),
    ...consecutive(first + 2, ["trunc_sat_f64_s", "trunc_sat_f64_u"], (code) =>
      convert("f64", type, 0xfc, code),
    ),
  };
}

/** `a` if `condition` is not 0, else `b`. Both are already computed. */
export function select<T extends ValueType>(condition: Value<"i32">, a: Value<T>, b: Operand<T>): Value<T> {
  return instruction([0x1b], [a.type, a.type, "i32"], [a, b, condition], a.type);
}

const i32Base = integer("i32", 0x45, 0x67);

/** `min` and `max` are not instructions, but every kernel needs them. */
function pick(compare: Binary<"i32", "i32">): Binary<"i32", "i32"> {
  return (a, b) => instruction([0x1b], ["i32", "i32", "i32"], [a, b, compare(a, b)], "i32");
}

export const i32 = {
  ...i32Base,
  ...saturating("i32", 0),
  wrap_i64: convert("i64", "i32", 0xa7),
  reinterpret_f32: convert("f32", "i32", 0xbc),
  extend8_s: convert("i32", "i32", 0xc0),
  extend16_s: convert("i32", "i32", 0xc1),
  min_s: pick(i32Base.lt_s),
  min_u: pick(i32Base.lt_u),
  max_s: pick(i32Base.gt_s),
  max_u: pick(i32Base.gt_u),
};

export const i64 = {
  ...integer("i64", 0x50, 0x79),
  ...saturating("i64", 4),
  extend_i32_s: convert("i32", "i64", 0xac),
  extend_i32_u: convert("i32", "i64", 0xad),
  reinterpret_f64: convert("f64", "i64", 0xbd),
};

export const f32 = {
  ...float("f32", 0x5b, 0x8b, 0xb2),
  demote_f64: convert("f64", "f32", 0xb6),
  reinterpret_i32: convert("i32", "f32", 0xbe),
};

export const f64 = {
  ...float("f64", 0x61, 0x99, 0xb7),
  promote_f32: convert("f32", "f64", 0xbb),
  reinterpret_i64: convert("i64", "f64", 0xbf),
};
