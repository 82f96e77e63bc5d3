/** SIMD instructions, under their specified names. Relaxed SIMD is absent: its results vary by host. */
import { constantOf, type I32, instruction, named, type Operand, type V128, Value } from "./builder.js";
import type { ValueType } from "./code.js";
import { FLOAT_COMPARISONS, FLOAT_UNARIES, INTEGER_COMPARISONS } from "./scalar.js";

type Vector = Operand<"v128">;
type Lane = number | bigint;

const VECTOR_BYTES = 16;
const THREE_VECTORS = ["v128", "v128", "v128"] as const;

/** The makers of one lane shape's instructions. `encode` turns lanes into bytes. */
function shape<T extends ValueType>(
  name: string,
  scalar: T,
  count: number,
  encode: (lanes: Lane[]) => ArrayBufferView,
) {
  /** One number fills every lane. */
  const constant = (...lanes: Lane[]): V128 =>
    constantOf("v128", encode(Array.from({ length: count }, (_, i) => lanes[i % lanes.length])));
  const vector = (a: Vector): V128 => (a instanceof Value ? a : constant(a));
  const laneBytes = VECTOR_BYTES / count;
  return {
    constant,
    lanes: {
      splat: (a: Operand<T>): V128 => instruction(`${name}.splat`, [scalar], [a], "v128"),
      extract_lane: (a: V128, lane: number): Value<T> =>
        instruction(`${name}.extract_lane`, ["v128"], [a], scalar, [lane]),
      replace_lane: (a: V128, lane: number, value: Operand<T>): V128 =>
        instruction(`${name}.replace_lane`, ["v128", scalar], [a, value], "v128", [lane]),
    },
    /** Picks lanes by index; those of `b` follow those of `a`. */
    shuffle(a: V128, b: V128, lanes: readonly number[]): V128 {
      const bytes = Array.from(
        { length: VECTOR_BYTES },
        (_, i) => lanes[Math.floor(i / laneBytes)] * laneBytes + (i % laneBytes),
      );
      return instruction("i8x16.shuffle", ["v128", "v128"], [a, b], "v128", bytes);
    },
    unary: <const N extends string>(...names: N[]) =>
      named(
        name,
        names,
        (op) =>
          (a: V128): V128 =>
            instruction(op, ["v128"], [a], "v128"),
      ),
    binary: <const N extends string>(...names: N[]) =>
      named(
        name,
        names,
        (op) =>
          (a: Vector, b: Vector): V128 =>
            instruction(op, ["v128", "v128"], [vector(a), vector(b)], "v128"),
      ),
    shifts: named(
      name,
      ["shl", "shr_s", "shr_u"],
      (op) =>
        (a: V128, bits: Operand<"i32">): V128 =>
          instruction(op, ["v128", "i32"], [a, bits], "v128"),
    ),
  };
}

const words = (lanes: Lane[]): Uint32Array => Uint32Array.from(lanes, Number);
const bits = shape("v128", "i32", 4, words);
const bytes = shape("i8x16", "i32", 16, (lanes) => Uint8Array.from(lanes, Number));
const shorts = shape("i16x8", "i32", 8, (lanes) => Uint16Array.from(lanes, Number));
const ints = shape("i32x4", "i32", 4, words);
const longs = shape("i64x2", "i64", 2, (lanes) => BigUint64Array.from(lanes, BigInt));
const floats = shape("f32x4", "f32", 4, (lanes) => Float32Array.from(lanes, Number));
const doubles = shape("f64x2", "f64", 2, (lanes) => Float64Array.from(lanes, Number));

const FLOAT_BINARIES = [
  ...FLOAT_COMPARISONS,
  "add",
  "sub",
  "mul",
  "div",
  "min",
  "max",
  "pmin",
  "pmax",
] as const;

/** Bitwise instructions. A number stands for four 32-bit lanes. */
export const v128 = {
  ...bits.unary("not"),
  ...bits.binary("and", "andnot", "or", "xor"),
  any_true: (a: V128): I32 => instruction("v128.any_true", ["v128"], [a], "i32"),
  /** The bits of `a` where `mask` is set, and of `b` elsewhere. */
  bitselect: (a: V128, b: V128, mask: V128): V128 =>
    instruction("v128.bitselect", THREE_VECTORS, [a, b, mask], "v128"),
};

export const i8x16 = { const: bytes.constant, shuffle: bytes.shuffle, ...bytes.shifts };

export const i16x8 = shorts.unary("extend_low_i8x16_s", "extend_low_i8x16_u");

export const i32x4 = {
  const: ints.constant,
  shuffle: ints.shuffle,
  ...ints.lanes,
  ...ints.shifts,
  ...ints.unary("abs", "neg", "extend_low_i16x8_s", "extend_low_i16x8_u"),
  ...ints.unary("trunc_sat_f32x4_s", "trunc_sat_f32x4_u"),
  ...ints.binary(...INTEGER_COMPARISONS, "add", "sub", "mul", "min_s", "min_u", "max_s", "max_u"),
};

export const i64x2 = {
  const: longs.constant,
  shuffle: longs.shuffle,
  ...longs.lanes,
  ...longs.shifts,
  ...longs.unary("neg", "extend_low_i32x4_u", "extend_high_i32x4_u"),
  ...longs.binary(
    "add",
    "sub",
    "mul",
    "eq",
    "ne",
    "lt_s",
    "gt_s",
    "extmul_low_i32x4_u",
    "extmul_high_i32x4_u",
  ),
};

export const f32x4 = {
  const: floats.constant,
  ...floats.lanes,
  ...floats.unary(...FLOAT_UNARIES, "convert_i32x4_s", "convert_i32x4_u", "demote_f64x2_zero"),
  ...floats.binary(...FLOAT_BINARIES),
  /** `a · b + sum`, where the product is exact, as one of two halves is. So a back end may fuse the two. */
  add_exact_product: (a: V128, b: V128, sum: V128): V128 =>
    instruction("f32x4.add_exact_product", THREE_VECTORS, [sum, a, b], "v128"),
};

export const f64x2 = {
  const: doubles.constant,
  ...doubles.lanes,
  ...doubles.unary(...FLOAT_UNARIES, "convert_low_i32x4_s", "promote_low_f32x4"),
  ...doubles.binary(...FLOAT_BINARIES),
};
