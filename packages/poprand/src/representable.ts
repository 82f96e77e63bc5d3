import { HALF, type Type } from "@emu/poplar";
import { halfToNumber, numberToHalf } from "@emu/poplar/internal";

const floatToBits = (x: number): number => new Uint32Array(Float32Array.of(x).buffer)[0];
const bitsToFloat = (bits: number): number => new Float32Array(Uint32Array.of(bits).buffer)[0];

/** The least and the greatest half, or for any other type float, between two positive numbers. */
export function representableRange(type: Type, min: number, max: number): [least: number, most: number] {
  const [encode, decode] = type === HALF ? [numberToHalf, halfToNumber] : [floatToBits, bitsToFloat];
  // Positive numbers have the order of their bits.
  const [low, high] = [encode(min), encode(max)];
  return [decode(decode(low) < min ? low + 1 : low), decode(decode(high) > max ? high - 1 : high)];
}
