import type { ProfileValue } from "./profile-value.js";

const MAJOR = { unsigned: 0, negative: 1, text: 3, array: 4, map: 5 };
const SIMPLE = { false: 0xf4, true: 0xf5, null: 0xf6, float64: 0xfb };

/** A value in CBOR (RFC 8949). */
export function encodeCbor(root: ProfileValue): Uint8Array {
  const bytes: number[] = [];
  const utf8 = new TextEncoder();
  const head = (major: number, count: number): void => {
    const width = count < 24 ? 0 : count < 2 ** 8 ? 1 : count < 2 ** 16 ? 2 : 4;
    bytes.push((major << 5) | (width === 0 ? count : 24 + Math.log2(width)));
    for (let i = width - 1; i >= 0; i--) bytes.push((count >>> (8 * i)) & 0xff);
  };
  const write = (value: ProfileValue): void => {
    if (value === null || typeof value === "boolean") bytes.push(SIMPLE[`${value}`]);
    else if (typeof value === "string") {
      const text = utf8.encode(value);
      head(MAJOR.text, text.length);
      for (const byte of text) bytes.push(byte);
    } else if (typeof value === "object") {
      const list = Array.isArray(value);
      const items = list ? value : Object.entries(value);
      head(list ? MAJOR.array : MAJOR.map, items.length);
      for (const item of list ? items : items.flat()) write(item);
    } else if (Number.isInteger(value) && Math.abs(value) < 2 ** 32) {
      if (value >= 0) head(MAJOR.unsigned, value);
      else head(MAJOR.negative, -1 - value);
    } else bytes.push(SIMPLE.float64, ...new Uint8Array(Float64Array.of(value).buffer).reverse());
  };
  write(root);
  return Uint8Array.from(bytes);
}
