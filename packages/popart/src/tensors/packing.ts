/** The types of 4 and 2 bits. A file packs their elements into bytes, lowest bits first; the host gives each a byte. */
import { bitsOf, type DataType, storageOf } from "./data-type.js";

export function isPacked(type: DataType): boolean {
  return bitsOf(type) < 8;
}

/** The bytes that `length` elements take in a file. */
export function packedSize(type: DataType, length: number): number {
  return Math.ceil((length * bitsOf(type)) / 8);
}

/** Keeps the type's own bits of each byte, in place, and extends their sign. */
export function wrap(type: DataType, bytes: Uint8Array): Uint8Array {
  const spare = 32 - bitsOf(type);
  const mask = storageOf(type) === Int8Array ? -1 : -1 >>> spare;
  for (let i = 0; i < bytes.length; i++) bytes[i] = ((bytes[i] << spare) >> spare) & mask;
  return bytes;
}

export function unpack(type: DataType, packed: Uint8Array, length: number): Uint8Array {
  const bits = bitsOf(type);
  const perByte = 8 / bits;
  const bytes = new Uint8Array(length);
  for (let field = 0; field < perByte; field++)
    for (let from = 0, to = field; to < length; from++, to += perByte)
      bytes[to] = packed[from] >> (field * bits);
  return wrap(type, bytes);
}

export function pack(type: DataType, bytes: Uint8Array): Uint8Array {
  const bits = bitsOf(type);
  const [perByte, mask] = [8 / bits, (1 << bits) - 1];
  const packed = new Uint8Array(packedSize(type, bytes.length));
  for (let field = 0; field < perByte; field++)
    for (let from = field, to = 0; from < bytes.length; from += perByte, to++)
      packed[to] |= (bytes[from] & mask) << (field * bits);
  return packed;
}
