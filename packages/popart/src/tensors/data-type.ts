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
import type { StorageArray } from "@emu/poplar/internal";

/** Elements in ONNX's own encoding: the floats of fewer than 32 bits are bits. */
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
} satisfies Record<string, Traits>;

/** The type of a model's tensor, as onnxruntime spells it. */
export type DataType = keyof typeof TRAITS;

export const DATA_TYPES = Object.keys(TRAITS) as readonly DataType[];

const UNSUPPORTED: Readonly<Record<number, string>> = {
  0: "undefined",
  8: "string",
  14: "complex64",
  15: "complex128",
  21: "uint4",
  22: "int4",
  23: "float4e2m1",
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
