/** bfloat16 and the float8s, to and from the bits of the floats that hold them on the tiles. */
import { getOrCreate } from "@emu/poplar/internal";

/** An 8-bit float's layout. `nan` is the pattern that encoding gives; 0x80 also means that there is no −0. */
export interface Float8Format {
  readonly fractionBits: number;
  readonly bias: number;
  readonly max: number;
  readonly nan: number;
  readonly infinity?: number;
}

export const FLOAT8_FORMATS = {
  float8e4m3fn: { fractionBits: 3, bias: 7, max: 448, nan: 0x7f },
  float8e4m3fnuz: { fractionBits: 3, bias: 8, max: 240, nan: 0x80 },
  float8e5m2: { fractionBits: 2, bias: 15, max: 57344, nan: 0x7f, infinity: 0x7c },
  float8e5m2fnuz: { fractionBits: 2, bias: 16, max: 57344, nan: 0x80 },
} satisfies Record<string, Float8Format>;

export type NarrowFloat = "bfloat16" | keyof typeof FLOAT8_FORMATS;

const SIGN = 0x80;
const FLOAT_INFINITY = 0x7f800000;
const FLOAT_NAN = 0x7fc00000;

export function isNarrowFloat(type: string): type is NarrowFloat {
  return type === "bfloat16" || Object.hasOwn(FLOAT8_FORMATS, type);
}

function bitsOf(floats: Float32Array): Uint32Array {
  return new Uint32Array(floats.buffer, floats.byteOffset, floats.length);
}

const tables = new Map<Float8Format, Uint32Array>();

/** The float bits of each of the 256 patterns. A NaN keeps its sign. */
function decodingTable(format: Float8Format): Uint32Array {
  const { fractionBits, bias, max, nan, infinity } = format;
  const floats = new Float32Array(256);
  const table = bitsOf(floats);
  for (let pattern = 0; pattern < SIGN; pattern++) {
    const exponent = pattern >> fractionBits;
    const steps = (pattern % 2 ** fractionBits) + (exponent > 0 ? 2 ** fractionBits : 0);
    floats[pattern] = steps * 2 ** (Math.max(exponent, 1) - bias - fractionBits);
    if (floats[pattern] > max) table[pattern] = pattern === infinity ? FLOAT_INFINITY : FLOAT_NAN;
    table[pattern | SIGN] = table[pattern] | 0x80000000;
  }
  if (nan === SIGN) table[SIGN] = FLOAT_NAN;
  return table;
}

export function widen(type: NarrowFloat, patterns: ArrayLike<number>): Float32Array {
  const floats = new Float32Array(patterns.length);
  const bits = bitsOf(floats);
  if (type === "bfloat16") {
    for (let i = 0; i < bits.length; i++) bits[i] = patterns[i] << 16;
    return floats;
  }
  const table = getOrCreate(tables, FLOAT8_FORMATS[type], () => decodingTable(FLOAT8_FORMATS[type]));
  for (let i = 0; i < bits.length; i++) bits[i] = table[patterns[i]];
  return floats;
}

function toBfloat16(bits: number): number {
  if ((bits & 0x7fffffff) > FLOAT_INFINITY) return (bits >>> 16) | 0x40;
  return (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16;
}

function toFloat8(
  { fractionBits, bias, max, nan, infinity }: Float8Format,
  value: number,
  bits: number,
): number {
  const sign = (bits >>> 24) & SIGN;
  if (Number.isNaN(value)) return sign | nan;
  const exponent = Math.max(1, ((bits >>> 23) & 0xff) - 127 + bias);
  const step = 2 ** (exponent - bias - fractionBits);
  // Adding 2^52 leaves no fraction bits, so the sum is rounded to an integer, ties to even.
  const steps = Math.abs(value) / step + 2 ** 52 - 2 ** 52;
  if (steps * step > max) return sign | (infinity ?? nan);
  const pattern = ((exponent - 1) << fractionBits) + steps;
  return pattern === 0 && nan === SIGN ? 0 : sign | pattern;
}

/** The nearest patterns, ties to even. What is too large becomes infinity, or NaN where the type has none. */
export function narrow(type: NarrowFloat, floats: Float32Array): Uint8Array | Uint16Array {
  const bits = bitsOf(floats);
  return type === "bfloat16"
    ? new Uint16Array(bits.length).map((_, i) => toBfloat16(bits[i]))
    : new Uint8Array(bits.length).map((_, i) => toFloat8(FLOAT8_FORMATS[type], floats[i], bits[i]));
}
