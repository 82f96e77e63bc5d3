import { Float16Array, isFloat16Array } from "@petamoriken/float16";
import { PoplarError, show } from "../base/errors.js";
import { halfToNumber, numberToHalf } from "./half.js";
import { BOOL, FLOAT, HALF, integerRange, type Type } from "./type.js";

/** One element, on its way in from the host. */
export type HostValue = number | bigint | boolean;

/** Elements as tile memory holds them: halves and quarters are bits. */
export type StorageArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array;

/** Elements as the host gets them. */
export type HostArray = StorageArray | Float16Array;

/** Elements as the host gives them: the type's own typed array, or a plain array. */
export type HostData = HostArray | ArrayLike<HostValue>;

interface StorageConstructor {
  new (length: number): StorageArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): StorageArray;
  readonly name: string;
}

const SIGNED: Record<number, StorageConstructor> = {
  1: Int8Array,
  2: Int16Array,
  4: Int32Array,
  8: BigInt64Array,
};
const UNSIGNED: Record<number, StorageConstructor> = {
  1: Uint8Array,
  2: Uint16Array,
  4: Uint32Array,
  8: BigUint64Array,
};

export function storageOf(type: Type): StorageConstructor {
  return type === FLOAT ? Float32Array : (type.kind === "signed" ? SIGNED : UNSIGNED)[type.size];
}

/** The name of a typed array's class. Unlike `instanceof`, it holds for Buffers and across realms. */
function arrayClass(data: unknown): string | undefined {
  if (isFloat16Array(data)) return "Float16Array";
  // A DataView has no elements.
  return ArrayBuffer.isView(data) && "length" in data ? (data as Uint8Array)[Symbol.toStringTag] : undefined;
}

export function isHostValue(value: unknown): value is HostValue {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
}

/** Whether `data` is a plain array or a typed one. */
export function isHostData(data: unknown): data is HostData {
  return Array.isArray(data) || arrayClass(data) !== undefined;
}

/** The bytes of `data`, not a copy, if it is a typed array of `type`; `undefined` if it is a plain array. */
export function sharedBytes(what: string, type: Type, data: HostData): Uint8Array | undefined {
  if (Array.isArray(data)) return undefined;
  const name = arrayClass(data);
  if (name !== storageOf(type).name && !(type === HALF && name === "Float16Array")) {
    const expected = type === HALF ? "Float16Array, a Uint16Array of bits" : storageOf(type).name;
    throw new PoplarError(
      "type-mismatch",
      `${what} holds ${type}, so it takes a ${expected} or a plain array, not ${show(data)}.`,
    );
  }
  const { buffer, byteOffset, byteLength } = data as StorageArray;
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** How many values an integer of each size has. */
const SPANS = Array.from({ length: 9 }, (_, size) => 2 ** (size * 8));

/** One value as its storage array holds it. An integer that the type cannot hold is an error. */
export function toStorage(what: string, type: Type, value: unknown): number | bigint {
  if (!isHostValue(value)) {
    throw new PoplarError("type-mismatch", `${what} holds ${type}, so it takes numbers, not ${show(value)}.`);
  }
  if (type === FLOAT) return Number(value);
  if (type === HALF) return numberToHalf(Number(value));
  if (type === BOOL) return value ? 1 : 0;
  const number = Number(value);
  const span = SPANS[type.size];
  const lowest = type.kind === "signed" ? -span / 2 : 0;
  if (type.size < 8 && Number.isInteger(number) && number >= lowest && number < lowest + span) return number;
  const [min, max] = integerRange(type);
  if (Number.isInteger(number) && BigInt(value) >= min && BigInt(value) <= max) return BigInt(value);
  throw new PoplarError(
    "value-out-of-range",
    `${what} holds ${type}, which takes integers from ${min} to ${max}, not ${value}.`,
  );
}

/** The bytes that tile memory would hold for `data`. They may be `data`'s own. */
export function toBytes(what: string, type: Type, data: HostData): Uint8Array {
  const shared = sharedBytes(what, type, data);
  if (shared)
    return type === BOOL && shared.some((byte) => byte > 1) ? shared.map((byte) => (byte ? 1 : 0)) : shared;
  const storage = new (storageOf(type))(data.length);
  for (let i = 0; i < data.length; i++) storage[i] = toStorage(what, type, data[i]);
  return new Uint8Array(storage.buffer);
}

/** A view of `bytes` as the host sees `type`. */
export function toHostArray(type: Type, bytes: Uint8Array): HostArray {
  const length = bytes.length / type.size;
  if (type === HALF) return new Float16Array(bytes.buffer as ArrayBuffer, bytes.byteOffset, length);
  return new (storageOf(type))(bytes.buffer, bytes.byteOffset, length);
}

/** The elements in `bytes`, as a plain array. */
export function toValues(type: Type, bytes: Uint8Array): (number | bigint)[] {
  const storage = new (storageOf(type))(bytes.buffer, bytes.byteOffset, bytes.length / type.size);
  return Array.from<number | bigint, number | bigint>(storage, (value) =>
    type === HALF ? halfToNumber(value as number) : value,
  );
}

/** `bytes` over and over, to fill `length`. */
export function repeated(bytes: Uint8Array, length: number): Uint8Array {
  if (bytes.length >= length) return bytes;
  const result = new Uint8Array(length);
  result.set(bytes);
  for (let filled = bytes.length; filled < length; filled *= 2) result.copyWithin(filled, 0, filled);
  return result;
}
