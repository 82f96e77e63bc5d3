/** NumPy's arrays, which cross as a type, a shape and the bytes of the elements in row-major order. */
import { type DataType, type HostTensor, Literal, TensorInfo } from "@emu/popart";
import { bytesOf, fromOnnxCode, storageOf, toHostTensor } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { product, show } from "@emu/poplar/internal";
import type { Bindings } from "../../common/bindings.js";

const NUMPY_TYPES = /^(bool|u?int(8|16|32|64)|float(16|32|64))$/;

/** An array's description. Alone, it stands for an array that a call is to fill. */
export type Room = readonly [type: string, dims: number[]];

function checkType(type: string): DataType {
  if (NUMPY_TYPES.test(type)) return type as DataType;
  throw new PoplarError(
    "unsupported-type",
    `An array has the dtype ${show(type)}, which the IPU cannot hold. Use numbers or bools.`,
  );
}

function toTensor([[type, dims], bytes]: [Room, Uint8Array]): HostTensor {
  return toHostTensor(new Literal(checkType(type), dims, bytes));
}

export function allocate(room: Room): HostTensor {
  const [type, dims] = room;
  return toTensor([room, new Uint8Array(product(dims) * storageOf(checkType(type)).BYTES_PER_ELEMENT)]);
}

/** NumPy lacks the narrow types, whose bits Python gets as integers. */
export function dtypeOf({ type }: HostTensor): string {
  return NUMPY_TYPES.test(type) ? type : storageOf(type).name.replace("Array", "").toLowerCase();
}

export function elementsOf({ data }: HostTensor): Uint8Array {
  return bytesOf(data as Uint8Array);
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
  types: { ndarray: toTensor, TensorInfo: toInfo },
  calls: { "TensorInfo.describe": describeInfo },
};
