/** The bytes of each instruction, apart from its immediates. */
import { unsignedLeb } from "./encoding.js";

const opcodes = new Map<string, readonly number[]>();

export const OPCODES: ReadonlyMap<string, readonly number[]> = opcodes;

/** Enters runs of instructions whose numbers follow one another, by each run's first. A dash skips a number. */
function enter(prefix: readonly number[], shape: string, runs: Readonly<Record<number, string>>): void {
  for (const [first, names] of Object.entries(runs)) {
    for (const [i, name] of names.split(" ").entries()) {
      const code = Number(first) + i;
      if (name !== "-")
        opcodes.set(shape + name, [...prefix, ...(prefix.length > 0 ? unsignedLeb(code) : [code])]);
    }
  }
}

const [PLAIN, MISCELLANEOUS, SIMD] = [[], [0xfc], [0xfd]];
const INTEGER_TESTS = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const INTEGER_ARITHMETIC =
  "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr";
const SATURATING = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u";
const FLOAT_TESTS = "eq ne lt gt le ge";
const FLOAT_ARITHMETIC = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign";
const FROM_INTEGERS = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const LANE_ARITHMETIC = "abs neg - sqrt add sub mul div min max pmin pmax";
const SHIFTS = "shl shr_s shr_u";
const LANE_ACCESS = "extract_lane replace_lane";
const MEMORY_LANES = "8_lane 16_lane 32_lane 64_lane";

// biome-ignore-start lint/complexity/useSimpleNumberKeys: the specification gives opcodes in hexadecimal
enter(PLAIN, "", { 0x02: "block loop if else", 0x0b: "end br br_if - return call", 0x1b: "select" });
enter(PLAIN, "load.", { 0x28: "i32 i64 f32 f64 i8 u8 i16 u16" });
enter(PLAIN, "store.", { 0x36: "i32 i64 f32 f64 i8 i16" });
enter(PLAIN, "i32.", { 0x45: `eqz ${INTEGER_TESTS}`, 0x67: INTEGER_ARITHMETIC, 0xa7: "wrap_i64" });
enter(PLAIN, "i32.", { 0xbc: "reinterpret_f32", 0xc0: "extend8_s extend16_s" });
enter(PLAIN, "i64.", { 0x50: `eqz ${INTEGER_TESTS}`, 0x79: INTEGER_ARITHMETIC });
enter(PLAIN, "i64.", { 0xac: "extend_i32_s extend_i32_u", 0xbd: "reinterpret_f64" });
enter(PLAIN, "f32.", { 0x5b: FLOAT_TESTS, 0x8b: FLOAT_ARITHMETIC, 0xbe: "reinterpret_i32" });
enter(PLAIN, "f32.", { 0xb2: `${FROM_INTEGERS} demote_f64` });
enter(PLAIN, "f64.", { 0x61: FLOAT_TESTS, 0x99: FLOAT_ARITHMETIC, 0xbf: "reinterpret_i64" });
enter(PLAIN, "f64.", { 0xb7: `${FROM_INTEGERS} promote_f32` });
enter(MISCELLANEOUS, "i32.", { 0: SATURATING });
enter(MISCELLANEOUS, "i64.", { 4: SATURATING });
enter(MISCELLANEOUS, "memory.", { 10: "copy fill" });
enter(SIMD, "load.", { 0: "v128 - - 16x4_s 16x4_u - - 8_splat 16_splat 32_splat 64_splat" });
enter(SIMD, "load.", { 0x54: MEMORY_LANES, 0x5c: "32_zero 64_zero" });
enter(SIMD, "store.", { 0x0b: "v128", 0x58: MEMORY_LANES });
enter(SIMD, "v128.", { 0x0c: "const", 0x4d: "not and andnot or xor bitselect any_true" });
enter(SIMD, "i8x16.", { 0x0d: "shuffle", 0x6b: SHIFTS });
enter(SIMD, "i16x8.", { 0x87: "extend_low_i8x16_s - extend_low_i8x16_u" });
enter(SIMD, "i32x4.", { 0x11: "splat", 0x1b: LANE_ACCESS, 0x37: INTEGER_TESTS, 0xa0: "abs neg" });
enter(SIMD, "i32x4.", { 0xa7: `extend_low_i16x8_s - extend_low_i16x8_u - ${SHIFTS} add - - sub` });
enter(SIMD, "i32x4.", { 0xb5: "mul min_s min_u max_s max_u", 0xf8: "trunc_sat_f32x4_s trunc_sat_f32x4_u" });
enter(SIMD, "i64x2.", { 0x12: "splat", 0x1d: LANE_ACCESS, 0xc1: "neg" });
enter(SIMD, "i64x2.", { 0xc9: `extend_low_i32x4_u extend_high_i32x4_u ${SHIFTS} add - - sub` });
enter(SIMD, "i64x2.", { 0xd5: "mul eq ne lt_s gt_s", 0xde: "extmul_low_i32x4_u extmul_high_i32x4_u" });
enter(SIMD, "f32x4.", { 0x13: "splat", 0x1f: LANE_ACCESS, 0x41: FLOAT_TESTS, 0x5e: "demote_f64x2_zero" });
enter(SIMD, "f32x4.", { 0x67: "ceil floor trunc nearest", 0xe0: LANE_ARITHMETIC });
enter(SIMD, "f32x4.", { 0xfa: "convert_i32x4_s convert_i32x4_u" });
enter(SIMD, "f64x2.", { 0x14: "splat", 0x21: LANE_ACCESS, 0x47: FLOAT_TESTS, 0x5f: "promote_low_f32x4" });
enter(SIMD, "f64x2.", { 0x74: "ceil floor", 0x7a: "trunc", 0x94: "nearest", 0xec: LANE_ARITHMETIC });
enter(SIMD, "f64x2.", { 0xfe: "convert_low_i32x4_s" });
// biome-ignore-end lint/complexity/useSimpleNumberKeys: the specification gives opcodes in hexadecimal
