import { PoplarError } from "@emu/poplar";
import { didYouMean, MAX_RANK, product, show } from "@emu/poplar/internal";
import { DATA_TYPES, type DataType, isDataType, onnxCode } from "./data-type.js";

/** PopART's names for types, with their numbers in ONNX. Graphcore's 8-bit floats are ONNX's two "fnuz" types. */
const CODES = {
  UINT8: 2,
  INT8: 3,
  FLOAT8_143: 18,
  FLOAT8_152: 20,
  UINT16: 4,
  INT16: 5,
  INT32: 6,
  INT64: 7,
  UINT32: 12,
  UINT64: 13,
  BOOL: 9,
  FLOAT: 1,
  FLOAT16: 10,
  BFLOAT16: 16,
  DOUBLE: 11,
  COMPLEX64: 14,
  COMPLEX128: 15,
  STRING: 8,
  UNDEFINED: 0,
  FLOAT8E4M3FN: 17,
  FLOAT8E5M2: 19,
  UINT4: 21,
  INT4: 22,
  FLOAT4E2M1: 23,
  FLOAT8E8M0: 24,
  UINT2: 25,
  INT2: 26,
} as const;

/** A type as PopART spells it. */
export type DataTypeName = keyof typeof CODES;

const NAMES = Object.keys(CODES) as DataTypeName[];

/** PopART's own types, each at its number in PopART's `DataType`. */
export const POPART_TYPES: readonly DataTypeName[] = NAMES.slice(0, NAMES.indexOf("UNDEFINED") + 1);

export function isDataTypeName(name: unknown): name is DataTypeName {
  return typeof name === "string" && Object.hasOwn(CODES, name);
}

/** The number in `TensorProto.DataType` of a type in either spelling. */
export function codeOfName(what: string, type: unknown): number {
  if (isDataTypeName(type)) return CODES[type];
  const lower = typeof type === "string" ? type.toLowerCase() : type;
  if (isDataType(lower)) return onnxCode(lower);
  throw new PoplarError(
    "unsupported-type",
    `${what}: there is no type ${show(type)}.${didYouMean(String(type), [...NAMES, ...DATA_TYPES])}`,
  );
}

export function nameOfCode(code: number): DataTypeName {
  return NAMES.find((name) => CODES[name] === code) ?? "UNDEFINED";
}

/** A size; −1 for any size; or the name of a symbolic dimension. */
export type InfoDim = number | bigint | string;

/** A tensor's type and shape. */
export class TensorInfo {
  /** @internal */
  readonly typeCode: number;
  readonly #shape: readonly InfoDim[];

  /** `type` is PopART's name, such as `"FLOAT"`, or a host tensor's, such as `"float32"`. */
  constructor(type: DataTypeName | DataType, shape: readonly InfoDim[]) {
    this.typeCode = codeOfName("TensorInfo", type);
    const isDim = (dim: unknown): boolean =>
      typeof dim === "string"
        ? dim !== ""
        : (typeof dim === "bigint" || Number.isSafeInteger(dim)) &&
          Number(dim) >= -1 &&
          Number(dim) < 2 ** 63;
    if (!Array.isArray(shape) || shape.length > MAX_RANK || !shape.every(isDim))
      throw new PoplarError(
        "invalid-shape",
        `TensorInfo: a shape is an array of up to ${MAX_RANK} sizes, names or −1s, not ${show(shape)}.`,
      );
    this.#shape = shape.slice();
  }

  dataType(): DataTypeName {
    return nameOfCode(this.typeCode);
  }

  shape(): InfoDim[] {
    return this.#shape.slice();
  }

  rank(): number {
    return this.#shape.length;
  }

  /** The number of elements, or −1 if a dimension is not fixed. */
  nelms(): number {
    return this.#shape.some((dim) => typeof dim === "string" || dim < 0)
      ? -1
      : product(this.#shape.map(Number));
  }
}
