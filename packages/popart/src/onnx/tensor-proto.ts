import { create } from "@bufbuild/protobuf";
import { PoplarError } from "@emu/poplar";
import { checkShape, product, rowMajorStrides, show, showShape } from "@emu/poplar/internal";
import {
  type SparseTensorProto,
  type TensorProto,
  TensorProto_DataLocation,
  TensorProtoSchema,
} from "onnx-buf";
import { type DataType, fromOnnxCode, onnxCode, storageOf } from "../tensors/data-type.js";
import { type HostTensor, toHostTensor } from "../tensors/host-tensor.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import { isPacked, pack, packedSize, unpack } from "../tensors/packing.js";
import { decode, type ExternalReader } from "./source.js";

/** A sparse tensor is made dense when it is read, so the file's size does not bound it. */
const MAX_SPARSE_ELEMENTS = 2 ** 26;

function typedField(proto: TensorProto, type: DataType): readonly (number | bigint)[] {
  if (type === "float32") return proto.floatData;
  if (type === "float64") return proto.doubleData;
  if (type === "int64") return proto.int64Data;
  if (type === "uint64") return proto.uint64Data;
  return type === "uint32" ? proto.uint64Data.map(Number) : proto.int32Data;
}

function readExternal(
  what: string,
  proto: TensorProto,
  size: number,
  external: ExternalReader | undefined,
): Uint8Array {
  const entries = new Map(proto.externalData.map(({ key, value }) => [key, value]));
  const location = entries.get("location") ?? "";
  const offset = Number(entries.get("offset") ?? 0);
  if (!external)
    throw new PoplarError(
      "external-data",
      `${what} is stored in the external file ${show(location)}. Give the model's path, not its bytes, so that the file can be found.`,
    );
  if (!Number.isSafeInteger(offset) || offset < 0 || Number(entries.get("length") ?? size) !== size)
    throw new PoplarError(
      "external-data",
      `${what} needs ${size} bytes of ${show(location)}, but declares the offset ${show(entries.get("offset"))} and the length ${show(entries.get("length"))}.`,
    );
  return external(what, location, offset, size);
}

/** The result shares the memory of `proto`. */
export function readTensor(what: string, proto: TensorProto, external?: ExternalReader): Literal {
  const type = fromOnnxCode(what, proto.dataType);
  const dims = checkShape(what, proto.dims.map(Number));
  const Kind = storageOf(type);
  const size = packedSize(type, product(dims));
  let bytes: Uint8Array = proto.rawData;
  if (proto.dataLocation === TensorProto_DataLocation.EXTERNAL)
    bytes = readExternal(what, proto, size, external);
  else if (bytes.length === 0) {
    const values = typedField(proto, type);
    const data = new Kind(values.length);
    data.set(values as never);
    bytes = bytesOf(data);
  }
  if (bytes.length !== size)
    throw new PoplarError(
      "invalid-tensor",
      `${what} is ${type}${showShape(dims)}, which needs ${size} bytes, but holds ${bytes.length}.`,
    );
  if (isPacked(type)) return new Literal(type, dims, unpack(type, bytes, product(dims)));
  return new Literal(type, dims, type === "bool" ? Uint8Array.from(bytes, (byte) => (byte ? 1 : 0)) : bytes);
}

export function readSparseTensor(what: string, proto: SparseTensorProto, external?: ExternalReader): Literal {
  const dims = checkShape(what, proto.dims.map(Number));
  if (product(dims) > MAX_SPARSE_ELEMENTS)
    throw new PoplarError(
      "limit-exceeded",
      `${what} is past the limit of ${MAX_SPARSE_ELEMENTS} elements for a sparse tensor.`,
    );
  const values = readTensor(what, proto.values ?? create(TensorProtoSchema), external);
  // A tensor that stores no values may leave its indices out, or empty.
  const indices = proto.indices?.dataType
    ? readTensor(what, proto.indices, external)
    : Literal.of("int64", [0], []);
  const strides = indices.dims.length === 2 ? rowMajorStrides(dims) : [1];
  const coordinates = indices.numbers();
  const dense = new (storageOf(values.type))(product(dims));
  const stored = values.storage();
  for (let i = 0; i < stored.length; i++) {
    const at = strides.reduce(
      (sum, stride, axis) => sum + stride * coordinates[i * strides.length + axis],
      0,
    );
    if (!(at >= 0 && at < dense.length))
      throw new PoplarError(
        "invalid-tensor",
        `${what}: index ${i} is missing, or outside ${showShape(dims)}.`,
      );
    dense[at] = stored[i];
  }
  return new Literal(values.type, dims, bytesOf(dense));
}

export function writeTensor(name: string, literal: Literal): TensorProto {
  const bytes = bytesOf(literal.storage());
  return create(TensorProtoSchema, {
    name,
    dataType: onnxCode(literal.type),
    dims: literal.dims.map(BigInt),
    rawData: (isPacked(literal.type) ? pack(literal.type, bytes) : bytes) as Uint8Array<ArrayBuffer>,
  });
}

/** Reads a serialised `TensorProto`, such as a `.pb` file of ONNX's tests. `what` names it in errors. */
export function decodeTensorProto(
  bytes: Uint8Array,
  what = "The tensor",
): HostTensor & { readonly name: string } {
  const proto = decode(what, TensorProtoSchema, bytes, "invalid-tensor");
  const { type, dims, bytes: shared } = readTensor(what, proto);
  return { ...toHostTensor(new Literal(type, dims, new Uint8Array(shared))), name: proto.name };
}
