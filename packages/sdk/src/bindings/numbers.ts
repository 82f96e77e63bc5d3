/** C++'s numbers, which may be of any type, as a tensor's elements. */
import { BOOL, type HostArray, type HostValue, QUARTER, type Type } from "@emu/poplar";
import { halfToNumber, storageOf, toHostArray, wrapInteger } from "@emu/poplar/internal";
import type { Address } from "../bridge/peer.js";

const FLOATS = { 4: Float32Array, 8: Float64Array } as const;

/** By `emu::NumberKind`, and then by the size of one. */
const ARRAYS = [
  { 1: Uint8Array },
  { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: BigInt64Array },
  { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array },
  FLOATS,
] as const satisfies Record<number, unknown>[];

type ArrayClass = NonNullable<(typeof ARRAYS)[1 | 2][1 | 2 | 4 | 8] | (typeof ARRAYS)[3][4 | 8]>;

/** C++'s `emu::Numbers`. */
export type Numbers = InstanceType<ArrayClass>;

export function toNumbers([kind, size, bytes]: [number, number, Uint8Array<ArrayBuffer>]): Numbers {
  if (ARRAYS[kind] === FLOATS && size === 2)
    return Float32Array.from(new Uint16Array(bytes.buffer), halfToNumber);
  return new (ARRAYS[kind] as Record<number, ArrayClass>)[size](bytes.buffer);
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function readElements(
  { type, numElements }: { type: Type; numElements: number },
  from: Address,
): HostArray {
  const bytes = new Uint8Array(numElements * type.size);
  from.read(0, bytes);
  return toHostArray(type, bytes);
}

/** As C++ converts: an integer type drops the fraction, and wraps. */
function convertOne(type: Type, value: HostValue): HostValue {
  if (type === BOOL || (type.isFloatingPoint() && type !== QUARTER) || !Number.isFinite(Number(value)))
    return value;
  return wrapInteger(type, value);
}

/** One number or many, in a form that a tensor of `type` takes. */
export function convert(type: Type, values: HostValue | Numbers): HostValue | ArrayLike<HostValue> {
  if (typeof values !== "object") return convertOne(type, values);
  // The library would read the 16-bit integers that hold halves as bits, and not as numbers.
  if (values instanceof storageOf(type) && type.name !== "half") return values;
  return Array.from<HostValue, HostValue>(values, (value) => convertOne(type, value));
}
