import { halfToNumber, numberToHalf, product, type StorageArray } from "@emu/poplar/internal";
import { type DataType, deviceType, fromDeviceType, type Storage, storageOf } from "./data-type.js";
import { showType } from "./model-tensor.js";
import { isNarrowFloat, narrow, widen } from "./narrow-floats.js";
import { isPacked, wrap } from "./packing.js";

/** An element as arithmetic sees it: a bigint for the 64-bit integers, and otherwise a number. */
export type Scalar = number | bigint;

export function bytesOf({ buffer, byteOffset, byteLength }: Storage): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, i) => byte === b[i]);
}

/** A 64-bit integer as a number. Sentinels such as 2^63 − 1 become the largest that is exact. */
export function saturate(value: Scalar): number {
  if (typeof value === "number") return value;
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Number(value)));
}

/** A tensor whose elements are known on the host. It never changes. */
export class Literal {
  readonly length: number;

  /** @internal */
  constructor(
    readonly type: DataType,
    readonly dims: readonly number[],
    /** @internal In ONNX's encoding, perhaps unaligned inside a file's bytes; or one element that stands for all. */
    readonly bytes: Uint8Array,
  ) {
    this.length = product(dims);
  }

  /** Converts `values` to `type` as C++ would. One value stands for all. */
  static of(type: DataType, dims: readonly number[], values: ArrayLike<Scalar>): Literal {
    const data = new (storageOf(type))(values.length);
    if (isNarrowFloat(type))
      return new Literal(type, dims, bytesOf(narrow(type, Float32Array.from(values, Number))));
    const wide = type === "int64" || type === "uint64";
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (type === "float16") data[i] = numberToHalf(Number(value));
      else if (type === "bool") data[i] = Number(value) === 0 ? 0 : 1;
      else if (typeof value === "bigint")
        data[i] = wide ? value : Number(type.startsWith("float") ? value : BigInt.asIntN(32, value));
      else data[i] = wide ? BigInt(Number.isFinite(value) ? Math.trunc(value) : 0) : value;
    }
    return new Literal(type, dims, isPacked(type) ? wrap(type, bytesOf(data)) : bytesOf(data));
  }

  /** @internal What tile memory held, as `type`. It may share `bytes`. */
  static fromDevice(type: DataType, dims: readonly number[], bytes: Uint8Array): Literal {
    if (type !== "float64" && !isNarrowFloat(type))
      return new Literal(type, dims, isPacked(type) ? wrap(type, bytes.slice()) : bytes);
    const floats = new Literal("float32", dims, bytes).storage() as Float32Array;
    return new Literal(
      type,
      dims,
      bytesOf(type === "float64" ? new Float64Array(floats) : narrow(type, floats)),
    );
  }

  /** Whether one stored element stands for every element. */
  get isUniform(): boolean {
    return this.length > 0 && this.bytes.length === storageOf(this.type).BYTES_PER_ELEMENT;
  }

  /** @internal The same elements in another shape. */
  reshape(dims: readonly number[]): Literal {
    return new Literal(this.type, dims, this.bytes);
  }

  /** @internal Every element, in ONNX's encoding. It is not a copy where it need not be. */
  storage(): Storage {
    const Kind = storageOf(this.type);
    const stored =
      this.bytes.byteOffset % Kind.BYTES_PER_ELEMENT === 0 ? this.bytes : new Uint8Array(this.bytes);
    const data = new Kind(stored.buffer, stored.byteOffset, stored.length / Kind.BYTES_PER_ELEMENT);
    return data.length === this.length ? data : new Kind(this.length).fill(data[0] as never);
  }

  /** Every element's value. Don't change them. */
  values(): ArrayLike<Scalar> {
    const data = this.storage();
    if (isNarrowFloat(this.type)) return widen(this.type, data as Uint8Array);
    return this.type === "float16" ? new Float32Array(data as Uint16Array).map(halfToNumber) : data;
  }

  /** Every element as a number. Integers beyond 2^53 are clamped, so that sentinels stay large. */
  numbers(): number[] {
    return Array.from(this.values(), saturate);
  }

  /** The first element. */
  first(): Scalar {
    return new Literal(
      this.type,
      [],
      this.bytes.subarray(0, storageOf(this.type).BYTES_PER_ELEMENT),
    ).values()[0];
  }

  /** @internal What tile memory holds for it: of one element, if it is uniform. */
  deviceBytes(): Uint8Array {
    if (this.type !== "float64" && !isNarrowFloat(this.type)) return this.bytes;
    return bytesOf(new Float32Array((this.isUniform ? this.reshape([]) : this).values() as Float64Array));
  }

  /** @internal `deviceBytes` as the device type's array. */
  deviceArray(): StorageArray {
    const type = fromDeviceType(deviceType(this.type));
    return new Literal(type, this.isUniform ? [] : this.dims, this.deviceBytes()).storage() as StorageArray;
  }

  /** `float32[2, 3]`. */
  toString(): string {
    return showType(this);
  }
}

/** A literal whose every element is `value`. */
export function uniformLiteral(type: DataType, dims: readonly number[], value: Scalar): Literal {
  return Literal.of(type, dims, dims.includes(0) ? [] : [value]);
}
