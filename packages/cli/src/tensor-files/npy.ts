/** NumPy's format: a magic string, a version, a Python dict that describes the array, then its elements. */
import { type DataType, Literal } from "@emu/popart";
import { bytesOf, storageOf } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { show, showShape } from "@emu/poplar/internal";
import { type Converted, convert, convertForeign, type ForeignType } from "./convert.js";
import { countElements, invalidFile } from "./limits.js";

const MAGIC = "\x93NUMPY";
const MAX_HEADER_BYTES = 65536;
const ALIGNMENT = 64;

const DTYPES = new Map<string, DataType>([
  ["b1", "bool"],
  ["i1", "int8"],
  ["i2", "int16"],
  ["i4", "int32"],
  ["i8", "int64"],
  ["u1", "uint8"],
  ["u2", "uint16"],
  ["u4", "uint32"],
  ["u8", "uint64"],
  ["f2", "float16"],
  ["f4", "float32"],
  ["f8", "float64"],
]);

/** How NumPy saves the types of ml_dtypes, each with the type of its bits. */
const FOREIGN_DTYPES = new Map<string, readonly [DataType, ForeignType]>([
  ["V1", ["uint8", "unnamed"]],
  ["f1", ["uint8", "float8e5m2"]],
  ["V2", ["uint16", "bfloat16"]],
]);

interface Header {
  type: DataType;
  foreign: ForeignType | undefined;
  bigEndian: boolean;
  fortranOrder: boolean;
  dims: number[];
}

function parseHeader(text: string): Header {
  const field = (key: string, value: string): string => {
    const found = new RegExp(`['"]${key}['"]\\s*:\\s*${value}`).exec(text);
    if (!found) throw invalidFile(`Its header has no valid ${key}. Save it again with numpy.save.`);
    return found[1];
  };
  const descr = field("descr", `['"]?([^'",]*)`);
  const code = descr.replace(/^[<>|=]/, "");
  const [type, foreign] = FOREIGN_DTYPES.get(code) ?? [DTYPES.get(code)];
  if (!type) {
    const dtype = descr.startsWith("[") ? "a structured dtype" : `the dtype ${show(descr)}`;
    throw new PoplarError("unsupported-type", `It has ${dtype}. Save real numbers, integers or bools.`);
  }
  // Python 2 wrote an L after long integers.
  const shape = field("shape", String.raw`\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?\s*)?)\)`);
  return {
    type,
    foreign,
    bigEndian: descr.startsWith(">"),
    fortranOrder: field("fortran_order", "(True|False)") === "True",
    dims: (shape.match(/\d+/g) ?? []).map(Number),
  };
}

/** Reverses the order of the dimensions, so that the last varies fastest. */
function toRowMajor({ type, dims, length, bytes }: Literal): Literal {
  const source = new Literal(type, dims, bytes).storage();
  const target = new (storageOf(type))(length);
  let stride = 1;
  const strides = dims.map((_, axis) => (stride *= dims[axis - 1] ?? 1));
  const index = dims.map(() => 0);
  for (let to = 0, from = 0; to < length; to++) {
    target[to] = source[from];
    for (let axis = dims.length - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++index[axis] < dims[axis]) break;
      from -= strides[axis] * dims[axis];
      index[axis] = 0;
    }
  }
  return new Literal(type, dims, bytesOf(target));
}

function swapBytes(bytes: Uint8Array, size: number): Uint8Array {
  return size === 1 ? bytes : Buffer.from(bytes)[`swap${(size * 8) as 16 | 32 | 64}`]();
}

/** Whether `bytes` start as a .npy file does. */
export function isNpy(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, MAGIC.length)) === MAGIC;
}

/** Reads any version, in either byte order and either element order. A type that NumPy lacks is read as its bits. */
export function decodeNpy(bytes: Uint8Array): { tensor: Literal; foreign: ForeignType | undefined } {
  if (!isNpy(bytes)) throw invalidFile("It is not in NumPy's .npy format. Save it with numpy.save.");
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const truncated = (): PoplarError => invalidFile("It is truncated inside its header. Save it again.");
  if (file.length < 12) throw truncated();
  const version = file[6];
  if (version < 1 || version > 3) throw invalidFile(`It has .npy version ${version}; 1, 2 and 3 are known.`);
  const [start, length] = version === 1 ? [10, file.readUInt16LE(8)] : [12, file.readUInt32LE(8)];
  if (length > MAX_HEADER_BYTES)
    throw new PoplarError("limit-exceeded", `Its header is past the limit of ${MAX_HEADER_BYTES} bytes.`);
  if (start + length > file.length) throw truncated();

  const { type, foreign, bigEndian, fortranOrder, dims } = parseHeader(
    file.toString("utf8", start, start + length),
  );
  const size = storageOf(type).BYTES_PER_ELEMENT;
  const needed = countElements(dims, size) * size;
  const data = bytes.subarray(start + length);
  if (data.length !== needed) {
    const fault = data.length < needed ? "is truncated" : "holds more than one array, or is damaged";
    throw invalidFile(
      `It ${fault}: ${type}${showShape(dims)} is ${needed} bytes, but ${data.length} follow the header.`,
    );
  }
  const stored = new Literal(type, dims, bigEndian ? swapBytes(data, size) : data);
  return { tensor: fortranOrder ? toRowMajor(stored) : stored, foreign };
}

/** A file's array as an input of `type`. */
export function readNpy(bytes: Uint8Array, type: DataType): Converted {
  const { tensor, foreign } = decodeNpy(bytes);
  return foreign ? convertForeign(tensor, foreign, type) : convert(tensor, type);
}

/** Writes version 1. A float type that NumPy lacks is written as its bits. */
export function encodeNpy(tensor: Literal): Uint8Array {
  const data = tensor.storage();
  const size = data.BYTES_PER_ELEMENT;
  const dtype =
    [...DTYPES].find(([, type]) => type === tensor.type)?.[0] ??
    `${data instanceof Int8Array ? "i" : "u"}${size}`;
  const shape = tensor.dims.length === 1 ? `${tensor.dims[0]},` : tensor.dims.join(", ");
  const dict = `{'descr': '${size === 1 ? "|" : "<"}${dtype}', 'fortran_order': False, 'shape': (${shape}), }`;
  const header = Buffer.alloc(Math.ceil((dict.length + 11) / ALIGNMENT) * ALIGNMENT, " ");
  header.write(`${MAGIC}\x01\x00`, "latin1");
  header.writeUInt16LE(header.length - 10, 8);
  header.write(dict, 10);
  header.write("\n", header.length - 1);
  return Buffer.concat([header, bytesOf(data)]);
}
