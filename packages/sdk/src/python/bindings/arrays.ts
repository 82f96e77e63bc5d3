/** NumPy's arrays, which cross as a type, a shape and the bytes of the elements in row-major order. */
import { type DataType, type HostTensor, Literal, TensorInfo } from "@emu/popart";
import { fromOnnxCode, storageOf, toHostTensor } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { product, show } from "@emu/poplar/internal";
import type { Bindings } from "../../bindings/binding.js";
import { bytesOf } from "../../bindings/numbers.js";

const NUMPY_TYPES = /^(bool|u?int(8|16|32|64)|float(16|32|64))$/;

/** What stands for an array that a call is to fill. */
export type Room = readonly [type: string, dims: number[]];

export type Packed = readonly [type: string, dims: readonly number[], bytes: Uint8Array];

function checkType(type: string): DataType {
  if (NUMPY_TYPES.test(type)) return type as DataType;
  throw new PoplarError(
    "unsupported-type",
    `An array has the dtype ${show(type)}, which the IPU cannot hold. Use numbers or bools.`,
  );
}

export function unpack([type, dims, bytes]: Packed): HostTensor {
  return toHostTensor(new Literal(checkType(type), dims, bytes));
}

/** NumPy lacks the narrow types, whose bits Python gets as integers. */
export function pack({ type, dims, data }: HostTensor): Packed {
  const bits = storageOf(type).name.replace("Array", "").toLowerCase();
  return [NUMPY_TYPES.test(type) ? type : bits, dims, bytesOf(data as Uint8Array)];
}

export function allocate([type, dims]: Room): HostTensor {
  return unpack([type, dims, new Uint8Array(product(dims) * storageOf(checkType(type)).BYTES_PER_ELEMENT)]);
}

export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  convert: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value, key)]));
}

/** The fields of Python's `TensorInfo`. */
export function describeInfo(info: TensorInfo): unknown[] {
  const type = fromOnnxCode("A TensorInfo", info.typeCode);
  return [info.dataType(), type, info.shape(), info.nelms(), storageOf(type).BYTES_PER_ELEMENT];
}

const toInfo = (args: ConstructorParameters<typeof TensorInfo>): TensorInfo => new TensorInfo(...args);

export const ARRAYS: Bindings = {
  types: { ndarray: unpack, TensorInfo: toInfo },
  calls: { "TensorInfo.describe": describeInfo },
};
