/** bfloat16, the float8s and float4, to and from the bits of the floats that hold them on the tiles. */
import { getOrCreate } from "@emu/poplar/internal";

/** An 8-bit float's layout. `nan` is the pattern that encoding gives; 0x80 also means that there is no −0. */
export interface Float8Format {
  readonly fractionBits: number;
  readonly bias: number;
  readonly max: number;
  readonly nan: number;
  readonly infinity?: number;
}

const FLOAT8_FORMATS = {
  float8e4m3fn: { fractionBits: 3, bias: 7, max: 448, nan: 0x7f },
  float8e4m3fnuz: { fractionBits: 3, bias: 8, max: 240, nan: 0x80 },
  float8e5m2: { fractionBits: 2, bias: 15, max: 57344, nan: 0x7f, infinity: 0x7c },
  float8e5m2fnuz: { fractionBits: 2, bias: 16, max: 57344, nan: 0x80 },
} satisfies Record<string, Float8Format>;

export type NarrowFloat = "bfloat16" | "float8e8m0" | "float4e2m1" | keyof typeof FLOAT8_FORMATS;

const SIGN = 0x80;
const FLOAT_INFINITY = 0x7f800000;
const FLOAT_NAN = 0x7fc00000;

/** The values of float4e2m1's first eight patterns. The other eight are their negatives. */
const FLOAT4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6];
const E8M0_BIAS = 127;
const E8M0_NAN = 0xff;

export function isNarrowFloat(type: string): type is NarrowFloat {
  return ["bfloat16", "float8e8m0", "float4e2m1"].includes(type) || Object.hasOwn(FLOAT8_FORMATS, type);
}

function bitsOf(floats: Float32Array): Uint32Array {
  return new Uint32Array(floats.buffer, floats.byteOffset, floats.length);
}

const tables = new Map<NarrowFloat, Uint32Array>();

/** The float bits of each of the 256 patterns. A NaN keeps its sign. */
function decodingTable(type: Exclude<NarrowFloat, "bfloat16">): Uint32Array {
  const floats = new Float32Array(256);
  if (type === "float4e2m1") return bitsOf(floats.map((_, i) => (i & 8 ? -1 : 1) * FLOAT4[i & 7]));
  if (type === "float8e8m0")
    return bitsOf(floats.map((_, i) => (i === E8M0_NAN ? Number.NaN : 2 ** (i - E8M0_BIAS))));
  const { fractionBits, bias, max, nan, infinity }: Float8Format = FLOAT8_FORMATS[type];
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
  const table = getOrCreate(tables, type, () => decodingTable(type));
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

function toFloat4(value: number, bits: number): number {
  if (Number.isNaN(value)) return 8;
  const doubled = 2 * Math.abs(value);
  const isPast = (below: number): boolean => {
    const middle = FLOAT4[below] + FLOAT4[below + 1];
    return below % 2 === 1 ? doubled >= middle : doubled > middle;
  };
  return ((bits >>> 28) & 8) | FLOAT4.findIndex((_, pattern) => !isPast(pattern));
}

/** The type has no sign and no zero, and its ties go up. */
function toE8m0(value: number, bits: number): number {
  if (Math.abs(value) < 1.5 * 2 ** -E8M0_BIAS) return 0;
  return Math.min(E8M0_NAN, ((bits & 0x7fffffff) + 0x400000) >>> 23);
}

/**
 * The nearest patterns, ties to even. What is too large becomes infinity, or NaN where the type has none. Float4 has
 * neither: it saturates, and NaN becomes −0.
 */
export function narrow(type: NarrowFloat, floats: Float32Array): Uint8Array | Uint16Array {
  const bits = bitsOf(floats);
  if (type === "float4e2m1" || type === "float8e8m0")
    return new Uint8Array(bits.length).map((_, i) =>
      (type === "float4e2m1" ? toFloat4 : toE8m0)(floats[i], bits[i]),
    );
  return type === "bfloat16"
    ? new Uint16Array(bits.length).map((_, i) => toBfloat16(bits[i]))
    : new Uint8Array(bits.length).map((_, i) => toFloat8(FLOAT8_FORMATS[type], floats[i], bits[i]));
}
