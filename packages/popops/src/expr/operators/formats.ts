/** Conversions between floats and the formats that tensors hold only as bits. */
import { FLOAT, INT, UNSIGNED_CHAR, UNSIGNED_SHORT } from "@emu/poplar";
import { QUARTER_FORMATS } from "@emu/poplar/internal";
import { f32, f32x4, f64, i32, i32x4, i64, type V128, v128 } from "@emu/poplar/internal/kernel";
import { where } from "../../math/lanes.js";
import type { Operator } from "./operator.js";

interface Float8Layout {
  readonly fractionBits: number;
  readonly bias: number;
  /** The bits of the greatest finite value. */
  readonly greatest: number;
  readonly infinity?: number;
  readonly nan: number;
}

const SIGN_BIT = 0x80;
const FLOAT_BIAS = 127;

/** Where NaN takes the place of −0, as in the IPU's two formats. */
const UNSIGNED_ZERO = { greatest: 0x7f, nan: SIGN_BIT };

const FLOAT8 = {
  e4m3fn: { fractionBits: 3, bias: 7, greatest: 0x7e, nan: 0x7f },
  e4m3fnuz: { ...QUARTER_FORMATS.F143, ...UNSIGNED_ZERO },
  e5m2: { fractionBits: 2, bias: 15, greatest: 0x7b, infinity: 0x7c, nan: 0x7f },
  e5m2fnuz: { ...QUARTER_FORMATS.F152, ...UNSIGNED_ZERO },
} satisfies Record<string, Float8Layout>;

export type Float8Format = keyof typeof FLOAT8;

function decode(bits: V128, { fractionBits, bias, greatest, infinity, nan }: Float8Layout): V128 {
  const code = v128.and(bits, 0x7f);
  const finite = f32x4.mul(i32x4.shl(code, 23 - fractionBits), 2 ** (FLOAT_BIAS - bias));
  const special = nan === SIGN_BIT ? i32x4.eq(bits, nan) : i32x4.gt_s(code, greatest);
  const limit = infinity ? where(i32x4.eq(code, infinity), Infinity, Number.NaN) : Number.NaN;
  return v128.or(where(special, limit, finite), i32x4.shl(v128.and(bits, SIGN_BIT), 24));
}

function encode(x: V128, layout: Float8Layout, saturate: boolean): V128 {
  const { fractionBits, bias, greatest, infinity, nan } = layout;
  const magnitude = f32x4.pmin(f32x4.abs(x), 2 ** 20);
  const exponent = i32x4.max_s(i32x4.shr_u(magnitude, 23), FLOAT_BIAS + 1 - bias);
  // The sum's last bit is worth the format's last bit, so the float adder does the rounding.
  const shifter = i32x4.shl(i32x4.add(exponent, 23 - fractionBits), 23);
  const steps = i32x4.sub(f32x4.add(magnitude, shifter), shifter);
  const code = i32x4.add(i32x4.shl(i32x4.sub(exponent, FLOAT_BIAS + 1 - bias), fractionBits), steps);
  const limited = i32x4.min_s(code, saturate ? greatest : (infinity ?? nan));
  const bits = v128.bitselect(limited, i32x4.const(nan), f32x4.eq(x, x));
  const sign = v128.and(i32x4.shr_u(x, 24), SIGN_BIT);
  return v128.or(bits, nan === SIGN_BIT ? v128.andnot(sign, i32x4.eq(bits, 0)) : sign);
}

const CONVERSION = { arity: 1, cycles: [0.5, 0.25, 0.25], exact: true } as const;

/** The IPU has no double, so this is a guess at the integer steps that would move the fields. */
const DOUBLE_CONVERSION = { ...CONVERSION, cycles: [0, 0, 10] } as const;

/** From bits in an unsigned char. */
export function fromFloat8(format: Float8Format): Operator {
  return {
    ...CONVERSION,
    name: `FROM_${format.toUpperCase()}`,
    result: FLOAT,
    vector: (_, bits) => decode(bits, FLOAT8[format]),
  };
}

/** Rounds to nearest even. What is too large becomes the greatest value if `saturate`, else infinity or NaN. */
export function toFloat8(format: Float8Format, saturate: boolean): Operator {
  return {
    ...CONVERSION,
    name: `${saturate ? "SATURATE_" : ""}TO_${format.toUpperCase()}`,
    result: UNSIGNED_CHAR,
    float: (x) => encode(x, FLOAT8[format], saturate),
  };
}

export const FORMATS = {
  /** The float whose bits a 32-bit integer holds. */
  FloatFromBits: { ...CONVERSION, name: "FLOAT_FROM_BITS", result: FLOAT, vector: (_, bits) => bits },
  BitsOfFloat: { ...CONVERSION, name: "BITS_OF_FLOAT", result: INT, float: (x) => x },
  /** The bits of a double, from those of the same float. Both are in a 64-bit integer. */
  WidenFloatBits: {
    ...DOUBLE_CONVERSION,
    name: "WIDEN_FLOAT_BITS",
    scalar: (_, bits) => i64.reinterpret_f64(f64.promote_f32(f32.reinterpret_i32(i32.wrap_i64(bits)))),
  },
  NarrowDoubleBits: {
    ...DOUBLE_CONVERSION,
    name: "NARROW_DOUBLE_BITS",
    scalar: (_, bits) => i64.extend_i32_u(i32.reinterpret_f32(f32.demote_f64(f64.reinterpret_i64(bits)))),
  },
  FromBfloat16: {
    ...CONVERSION,
    name: "FROM_BFLOAT16",
    result: FLOAT,
    vector: (_, bits) => i32x4.shl(bits, 16),
  },
  ToBfloat16: {
    ...CONVERSION,
    name: "TO_BFLOAT16",
    result: UNSIGNED_SHORT,
    float(x) {
      const rounded = i32x4.add(i32x4.add(x, 0x7fff), v128.and(i32x4.shr_u(x, 16), 1));
      return i32x4.shr_u(where(f32x4.eq(x, x), rounded, i32x4.const(0x7fc00000)), 16);
    },
  },
} as const satisfies Record<string, Operator>;
