import {
  BOOL,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  PoplarError,
  SHORT,
  SIGNED_CHAR,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
  UNSIGNED_SHORT,
} from "@emu/poplar";
import { integerRange, type StorageArray } from "@emu/poplar/internal";

/** Elements in ONNX's own encoding, but never packed: the floats of fewer than 32 bits are bits. */
export type Storage = StorageArray | Float64Array;

export interface StorageConstructor {
  new (length: number): Storage;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): Storage;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

interface Traits {
  /** Its number in `TensorProto.DataType`. */
  readonly code: number;
  readonly storage: StorageConstructor;
  /** What holds it on the tiles. The floats that the IPU lacks are held as FLOAT values, not as their bits. */
  readonly device: Type;
  /** The width of a type of which a file packs several elements into a byte. */
  readonly bits?: number;
}

const TRAITS = {
  float32: { code: 1, storage: Float32Array, device: FLOAT },
  uint8: { code: 2, storage: Uint8Array, device: UNSIGNED_CHAR },
  int8: { code: 3, storage: Int8Array, device: SIGNED_CHAR },
  uint16: { code: 4, storage: Uint16Array, device: UNSIGNED_SHORT },
  int16: { code: 5, storage: Int16Array, device: SHORT },
  int32: { code: 6, storage: Int32Array, device: INT },
  int64: { code: 7, storage: BigInt64Array, device: LONGLONG },
  bool: { code: 9, storage: Uint8Array, device: BOOL },
  float16: { code: 10, storage: Uint16Array, device: HALF },
  float64: { code: 11, storage: Float64Array, device: FLOAT },
  uint32: { code: 12, storage: Uint32Array, device: UNSIGNED_INT },
  uint64: { code: 13, storage: BigUint64Array, device: UNSIGNED_LONGLONG },
  bfloat16: { code: 16, storage: Uint16Array, device: FLOAT },
  float8e4m3fn: { code: 17, storage: Uint8Array, device: FLOAT },
  float8e4m3fnuz: { code: 18, storage: Uint8Array, device: FLOAT },
  float8e5m2: { code: 19, storage: Uint8Array, device: FLOAT },
  float8e5m2fnuz: { code: 20, storage: Uint8Array, device: FLOAT },
  uint4: { code: 21, storage: Uint8Array, device: UNSIGNED_CHAR, bits: 4 },
  int4: { code: 22, storage: Int8Array, device: SIGNED_CHAR, bits: 4 },
  float4e2m1: { code: 23, storage: Uint8Array, device: FLOAT, bits: 4 },
  float8e8m0: { code: 24, storage: Uint8Array, device: FLOAT },
  uint2: { code: 25, storage: Uint8Array, device: UNSIGNED_CHAR, bits: 2 },
  int2: { code: 26, storage: Int8Array, device: SIGNED_CHAR, bits: 2 },
} satisfies Record<string, Traits>;

/** The type of a model's tensor, as onnxruntime spells it. */
export type DataType = keyof typeof TRAITS;

export const DATA_TYPES = Object.keys(TRAITS) as readonly DataType[];

const UNSUPPORTED: Readonly<Record<number, string>> = {
  0: "undefined",
  8: "string",
  14: "complex64",
  15: "complex128",
  27: "float6e2m3",
  28: "float6e3m2",
};

export function isDataType(name: unknown): name is DataType {
  return typeof name === "string" && Object.hasOwn(TRAITS, name);
}

/** The Poplar type that holds `type` on the tiles. */
export function deviceType(type: DataType): Type {
  return TRAITS[type].device;
}

export function storageOf(type: DataType): StorageConstructor {
  return TRAITS[type].storage;
}

export function onnxCode(type: DataType): number {
  return TRAITS[type].code;
}

export function isFloat(type: DataType): boolean {
  return deviceType(type).isFloatingPoint();
}

/** The bits of one element in a file. */
export function bitsOf(type: DataType): number {
  const { bits, storage }: Traits = TRAITS[type];
  return bits ?? 8 * storage.BYTES_PER_ELEMENT;
}

/** Whether `type` holds numbers in a byte or less. */
export function isQuantized(type: DataType): boolean {
  return type !== "bool" && bitsOf(type) <= 8;
}

/** The least and the greatest value of an integer type. */
export function rangeOf(type: DataType): readonly [bigint, bigint] {
  const spare = BigInt(8 * deviceType(type).size - bitsOf(type));
  const [least, greatest] = integerRange(deviceType(type));
  return [BigInt(least) >> spare, BigInt(greatest) >> spare];
}

/** The type that a number of `TensorProto.DataType` stands for, such as Cast's `to`. */
export function fromOnnxCode(what: string, code: number): DataType {
  const type = DATA_TYPES.find((name) => TRAITS[name].code === code);
  if (type) return type;
  throw new PoplarError(
    "unsupported-type",
    `${what} has the type ${UNSUPPORTED[code] ?? `number ${code}`}, which the IPU cannot hold. Use numbers or bools.`,
  );
}

/** The plainest type that a Poplar type holds. */
export function fromDeviceType(type: Type): DataType {
  const found = DATA_TYPES.find((name) => TRAITS[name].device === type);
  if (found) return found;
  throw new PoplarError("unsupported-type", `ONNX has no type for ${type}. Cast the tensor first.`);
}

/** The least value that the tiles can hold for `type`, which changes no maximum. */
export function lowest(type: DataType): number | bigint {
  return isFloat(type) ? -Infinity : integerRange(deviceType(type))[0];
}

/** The greatest value that the tiles can hold for `type`, which changes no minimum. */
export function highest(type: DataType): number | bigint {
  return isFloat(type) ? Infinity : integerRange(deviceType(type))[1];
}
