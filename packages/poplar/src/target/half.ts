/** What a result that is too large for a half becomes. */
export type HalfOverflow = "infinity" | "saturate" | "nan";

export const HALF_MAX = 65504;
const HALF_MIN_NORMAL = 2 ** -14;

const scratch = new DataView(new ArrayBuffer(8));
const SCALES = Float64Array.from({ length: 32 }, (_, exponent) => 2 ** (Math.max(exponent, 1) - 25));

export function halfToNumber(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const special = fraction === 0 ? Infinity : Number.NaN;
  const magnitude =
    exponent === 31 ? special : (exponent === 0 ? fraction : fraction + 1024) * SCALES[exponent];
  return bits & 0x8000 ? -magnitude : magnitude;
}

/** The bits of the nearest half, ties to even. With `noise` in [0, 1), it rounds stochastically instead. */
export function numberToHalf(value: number, overflow: HalfOverflow = "infinity", noise?: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  scratch.setFloat64(0, value);
  const high = scratch.getUint16(0);
  const magnitude = Math.abs(value);
  let bits = 0x7c00;
  if (magnitude < 65536) {
    const exponent = magnitude < HALF_MIN_NORMAL ? 1 : ((high >> 4) & 0x7ff) - 1008;
    const steps = magnitude / SCALES[exponent];
    // Adding 2^52 leaves no fraction bits, so the sum is rounded to an integer, ties to even.
    const rounded = noise === undefined ? steps + 2 ** 52 - 2 ** 52 : Math.floor(steps + noise);
    bits = ((exponent - 1) << 10) + rounded;
  }
  if (bits >= 0x7c00 && overflow === "nan") return 0x7e00;
  if (bits >= 0x7c00 && overflow === "saturate") bits = 0x7bff;
  return (high & 0x8000) | bits;
}
