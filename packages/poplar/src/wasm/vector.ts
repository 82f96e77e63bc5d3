/** SIMD instructions, under their specified names. Relaxed SIMD is absent: its results vary by host. */
import { type I32, instruction, type Operand, type V128, Value } from "./builder.js";
import { bytesOf, simd, type ValueType } from "./encoding.js";

type Vector = Operand<"v128">;
type Lane = number | bigint;

function mapOpcodes<N extends string, F>(
  opcodes: Record<N, number>,
  make: (opcode: number[]) => F,
): Record<N, F> {
  return Object.fromEntries(
    Object.entries<number>(opcodes).map(([name, code]) => [name, make(simd(code))]),
  ) as Record<N, F>;
}

/** The makers of one lane shape's instructions. `encode` turns lanes into bytes. */
function shape<T extends ValueType>(scalar: T, count: number, encode: (lanes: Lane[]) => ArrayBufferView) {
  /** One number fills every lane. */
  const constant = (...lanes: Lane[]): V128 =>
    new Value("v128", [
      ...simd(0x0c),
      ...bytesOf(encode(Array.from({ length: count }, (_, i) => lanes[i % lanes.length]))),
    ]);
  const vector = (a: Vector): V128 => (a instanceof Value ? a : constant(a));
  return {
    constant,
    splat:
      (code: number) =>
      (a: Operand<T>): V128 =>
        instruction(simd(code), [scalar], [a], "v128"),
    extract:
      (code: number) =>
      (a: V128, lane: number): Value<T> =>
        instruction([...simd(code), lane], ["v128"], [a], scalar),
    replace:
      (code: number) =>
      (a: V128, lane: number, value: Operand<T>): V128 =>
        instruction([...simd(code), lane], ["v128", scalar], [a, value], "v128"),
    unary: <N extends string>(opcodes: Record<N, number>) =>
      mapOpcodes(
        opcodes,
        (opcode) =>
          (a: V128): V128 =>
            instruction(opcode, ["v128"], [a], "v128"),
      ),
    binary: <N extends string>(opcodes: Record<N, number>) =>
      mapOpcodes(
        opcodes,
        (opcode) =>
          (a: Vector, b: Vector): V128 =>
            instruction(opcode, ["v128", "v128"], [vector(a), vector(b)], "v128"),
      ),
    shifts: (first: number) =>
      mapOpcodes(
        { shl: first, shr_s: first + 1, shr_u: first + 2 },
        (opcode) =>
          (a: V128, bits: Operand<"i32">): V128 =>
            instruction(opcode, ["v128", "i32"], [a, bits], "v128"),
      ),
    tests: <N extends string>(opcodes: Record<N, number>) =>
      mapOpcodes(
        opcodes,
        (opcode) =>
          (a: V128): I32 =>
            instruction(opcode, ["v128"], [a], "i32"),
      ),
  };
}

function integerComparisons(at: number) {
  return {
    eq: at,
    ne: at + 1,
    lt_s: at + 2,
    lt_u: at + 3,
    gt_s: at + 4,
    gt_u: at + 5,
    le_s: at + 6,
    le_u: at + 7,
    ge_s: at + 8,
    ge_u: at + 9,
  };
}

function floatBinaries(compare: number, at: number) {
  return {
    ...{ eq: compare, ne: compare + 1, lt: compare + 2, gt: compare + 3, le: compare + 4, ge: compare + 5 },
    ...{
      add: at,
      sub: at + 1,
      mul: at + 2,
      div: at + 3,
      min: at + 4,
      max: at + 5,
      pmin: at + 6,
      pmax: at + 7,
    },
  };
}

const bytes = shape("i32", 16, (lanes) => Uint8Array.from(lanes, Number));
const shorts = shape("i32", 8, (lanes) => Uint16Array.from(lanes, Number));
const ints = shape("i32", 4, (lanes) => Uint32Array.from(lanes, Number));
const longs = shape("i64", 2, (lanes) => BigUint64Array.from(lanes, BigInt));
const floats = shape("f32", 4, (lanes) => Float32Array.from(lanes, Number));
const doubles = shape("f64", 2, (lanes) => Float64Array.from(lanes, Number));

/** Picks lanes of `laneBytes` bytes by index; those of `b` follow those of `a`. */
function shuffle(laneBytes: number): (a: V128, b: V128, lanes: readonly number[]) => V128 {
  return (a, b, lanes) => {
    const indices = Array.from(
      { length: 16 },
      (_, i) => lanes[Math.floor(i / laneBytes)] * laneBytes + (i % laneBytes),
    );
    return instruction([...simd(0x0d), ...indices], ["v128", "v128"], [a, b], "v128");
  };
}

/** Bitwise instructions. A number stands for four 32-bit lanes. */
export const v128 = {
  ...ints.unary({ not: 0x4d }),
  ...ints.binary({ and: 0x4e, andnot: 0x4f, or: 0x50, xor: 0x51 }),
  ...ints.tests({ any_true: 0x53 }),
  /** The bits of `a` where `mask` is set, and of `b` elsewhere. */
  bitselect: (a: V128, b: V128, mask: V128): V128 =>
    instruction(simd(0x52), ["v128", "v128", "v128"], [a, b, mask], "v128"),
};

export const i8x16 = {
  const: bytes.constant,
  splat: bytes.splat(0x0f),
  extract_lane_s: bytes.extract(0x15),
  extract_lane_u: bytes.extract(0x16),
  replace_lane: bytes.replace(0x17),
  shuffle: shuffle(1),
  ...bytes.unary({ abs: 0x60, neg: 0x61, popcnt: 0x62 }),
  ...bytes.tests({ all_true: 0x63, bitmask: 0x64 }),
  ...bytes.shifts(0x6b),
  ...bytes.binary({ ...integerComparisons(0x23), swizzle: 0x0e, narrow_i16x8_s: 0x65, narrow_i16x8_u: 0x66 }),
  ...bytes.binary({ add: 0x6e, sub: 0x71, min_s: 0x76, min_u: 0x77, max_s: 0x78, max_u: 0x79 }),
};

export const i16x8 = {
  const: shorts.constant,
  splat: shorts.splat(0x10),
  extract_lane_s: shorts.extract(0x18),
  extract_lane_u: shorts.extract(0x19),
  replace_lane: shorts.replace(0x1a),
  shuffle: shuffle(2),
  ...shorts.unary({ abs: 0x80, neg: 0x81, extadd_pairwise_i8x16_s: 0x7c, extadd_pairwise_i8x16_u: 0x7d }),
  ...shorts.unary({
    extend_low_i8x16_s: 0x87,
    extend_high_i8x16_s: 0x88,
    extend_low_i8x16_u: 0x89,
    extend_high_i8x16_u: 0x8a,
  }),
  ...shorts.tests({ all_true: 0x83, bitmask: 0x84 }),
  ...shorts.shifts(0x8b),
  ...shorts.binary({ ...integerComparisons(0x2d), narrow_i32x4_s: 0x85, narrow_i32x4_u: 0x86 }),
  ...shorts.binary({ add: 0x8e, sub: 0x91, mul: 0x95, min_s: 0x96, min_u: 0x97, max_s: 0x98, max_u: 0x99 }),
};

export const i32x4 = {
  const: ints.constant,
  splat: ints.splat(0x11),
  extract_lane: ints.extract(0x1b),
  replace_lane: ints.replace(0x1c),
  shuffle: shuffle(4),
  ...ints.unary({ abs: 0xa0, neg: 0xa1, extadd_pairwise_i16x8_s: 0x7e, extadd_pairwise_i16x8_u: 0x7f }),
  ...ints.unary({
    extend_low_i16x8_s: 0xa7,
    extend_high_i16x8_s: 0xa8,
    extend_low_i16x8_u: 0xa9,
    extend_high_i16x8_u: 0xaa,
  }),
  ...ints.unary({
    trunc_sat_f32x4_s: 0xf8,
    trunc_sat_f32x4_u: 0xf9,
    trunc_sat_f64x2_s_zero: 0xfc,
    trunc_sat_f64x2_u_zero: 0xfd,
  }),
  ...ints.tests({ all_true: 0xa3, bitmask: 0xa4 }),
  ...ints.shifts(0xab),
  ...ints.binary({ ...integerComparisons(0x37), dot_i16x8_s: 0xba }),
  ...ints.binary({ add: 0xae, sub: 0xb1, mul: 0xb5, min_s: 0xb6, min_u: 0xb7, max_s: 0xb8, max_u: 0xb9 }),
};

export const i64x2 = {
  const: longs.constant,
  splat: longs.splat(0x12),
  extract_lane: longs.extract(0x1d),
  replace_lane: longs.replace(0x1e),
  shuffle: shuffle(8),
  ...longs.unary({ abs: 0xc0, neg: 0xc1 }),
  ...longs.unary({
    extend_low_i32x4_s: 0xc7,
    extend_high_i32x4_s: 0xc8,
    extend_low_i32x4_u: 0xc9,
    extend_high_i32x4_u: 0xca,
  }),
  ...longs.tests({ all_true: 0xc3, bitmask: 0xc4 }),
  ...longs.shifts(0xcb),
  ...longs.binary({
    add: 0xce,
    sub: 0xd1,
    mul: 0xd5,
    eq: 0xd6,
    ne: 0xd7,
    lt_s: 0xd8,
    gt_s: 0xd9,
    le_s: 0xda,
    ge_s: 0xdb,
  }),
  ...longs.binary({
    extmul_low_i32x4_s: 0xdc,
    extmul_high_i32x4_s: 0xdd,
    extmul_low_i32x4_u: 0xde,
    extmul_high_i32x4_u: 0xdf,
  }),
};

export const f32x4 = {
  const: floats.constant,
  splat: floats.splat(0x13),
  extract_lane: floats.extract(0x1f),
  replace_lane: floats.replace(0x20),
  ...floats.unary({ ceil: 0x67, floor: 0x68, trunc: 0x69, nearest: 0x6a, abs: 0xe0, neg: 0xe1, sqrt: 0xe3 }),
  ...floats.unary({ convert_i32x4_s: 0xfa, convert_i32x4_u: 0xfb, demote_f64x2_zero: 0x5e }),
  ...floats.binary(floatBinaries(0x41, 0xe4)),
};

export const f64x2 = {
  const: doubles.constant,
  splat: doubles.splat(0x14),
  extract_lane: doubles.extract(0x21),
  replace_lane: doubles.replace(0x22),
  ...doubles.unary({ ceil: 0x74, floor: 0x75, trunc: 0x7a, nearest: 0x94, abs: 0xec, neg: 0xed, sqrt: 0xef }),
  ...doubles.unary({ convert_low_i32x4_s: 0xfe, convert_low_i32x4_u: 0xff, promote_low_f32x4: 0x5f }),
  ...doubles.binary(floatBinaries(0x47, 0xf0)),
};
