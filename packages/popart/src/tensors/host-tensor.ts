import { Float16Array, type HostArray, type HostValue, PoplarError } from "@emu/poplar";
import { checkShape, didYouMean, isHostData, product, show, showShape, toBytes } from "@emu/poplar/internal";
import {
  bitsOf,
  DATA_TYPES,
  type DataType,
  deviceType,
  isDataType,
  type Storage,
  storageOf,
} from "./data-type.js";
import { bytesOf, Literal } from "./literal.js";
import { isNarrowFloat } from "./narrow-floats.js";
import { isPacked, packedSize, unpack, wrap } from "./packing.js";

/** The elements of a host tensor. bfloat16, the float8s and float4 are bits. An element of 4 or 2 bits has a byte. */
export type HostTensorData = HostArray | Float64Array;

/** A tensor on the host, as in onnxruntime. */
export interface HostTensor {
  readonly type: DataType;
  readonly data: HostTensorData;
  readonly dims: readonly number[];
}

/** A host tensor on its way in: onnxruntime's `Tensor` is one. `data` is the type's typed array, or a plain array. */
export interface HostTensorLike {
  readonly type: string;
  readonly data: HostTensorData | ArrayLike<HostValue | string>;
  readonly dims: readonly number[];
}

function encode(what: string, type: DataType, data: ArrayLike<HostValue>): Uint8Array {
  if (type !== "float64" && !isNarrowFloat(type)) return toBytes(what, deviceType(type), data);
  if (Array.isArray(data))
    return type === "float64"
      ? bytesOf(Float64Array.from(data, Number))
      : toBytes(`${what}, as bits,`, deviceType(type === "bfloat16" ? "uint16" : "uint8"), data);
  const { name } = storageOf(type);
  if ((data as Storage)[Symbol.toStringTag] === name) return bytesOf(data as Storage);
  throw new PoplarError(
    "type-mismatch",
    `${what} holds ${type}, so it takes a ${name} or a plain array, not ${show(data)}.`,
  );
}

/** Refuses a byte that is no element of a type of fewer bits. */
function checkWidth(what: string, literal: Literal): Literal {
  const { type, bytes } = literal;
  const index = wrap(type, new Uint8Array(bytes)).findIndex((byte, i) => byte !== bytes[i]);
  if (index < 0) return literal;
  throw new PoplarError(
    "value-out-of-range",
    `${what} has ${literal.storage()[index]} at element ${index}, which does not fit the ${bitsOf(type)} bits of ${type}.`,
  );
}

/** Checks what a user passed as a host tensor. The result may share its memory. */
export function toLiteral(what: string, tensor: unknown): Literal {
  const { type, data, dims } = Object(tensor) as Partial<HostTensorLike>;
  if (type === undefined || !isHostData(data))
    throw new PoplarError(
      "invalid-argument",
      `${what} must be a host tensor, { type, data, dims }, but is ${show(tensor)}.`,
    );
  if (!isDataType(type))
    throw new PoplarError(
      "unsupported-type",
      `${what} has the type ${show(type)}, which is not supported.${didYouMean(type, DATA_TYPES)}`,
    );
  const shape = checkShape(what, dims);
  // onnxruntime's own tensors are packed.
  const mayBePacked = isPacked(type) && data instanceof storageOf(type) && data.length < product(shape);
  if (mayBePacked && data.length === packedSize(type, product(shape)))
    return new Literal(type, shape, unpack(type, bytesOf(data as Storage), product(shape)));
  if (data.length !== product(shape))
    throw new PoplarError(
      "shape-mismatch",
      `${what} has the dims ${showShape(shape)}, so it needs ${product(shape)} elements, but has ${data.length}.`,
    );
  const literal = new Literal(type, shape, encode(what, type, data));
  return isPacked(type) ? checkWidth(what, literal) : literal;
}

/** The result shares the literal's memory. */
export function toHostTensor(literal: Literal): HostTensor {
  const { type, dims } = literal;
  const data = literal.storage();
  return {
    type,
    data:
      type === "float16" ? new Float16Array(data.buffer as ArrayBuffer, data.byteOffset, data.length) : data,
    dims: dims.slice(),
  };
}
