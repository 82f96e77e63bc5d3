import type { ValueType } from "../ir/code.js";

export const TYPE_CODES: Readonly<Record<ValueType, number>> = {
  i32: 0x7f,
  i64: 0x7e,
  f32: 0x7d,
  f64: 0x7c,
  v128: 0x7b,
};

export function unsignedLeb(value: number): number[] {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
  return bytes;
}

export function signedLeb(value: bigint): number[] {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 64n || rest < -64n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest & 0x7fn));
  return bytes;
}

export function encodeName(name: string): number[] {
  return withLength(Array.from(new TextEncoder().encode(name)));
}

export function withLength(bytes: number[]): number[] {
  return unsignedLeb(bytes.length).concat(bytes);
}

export function encodeList(items: number[][]): number[] {
  return unsignedLeb(items.length).concat(...items);
}

export const MAX_PAGES = 65536;

/** The limits of an imported memory such as an engine has. */
export function memoryLimits(isShared: boolean): number[] {
  return [isShared ? 3 : 1, 0, ...unsignedLeb(MAX_PAGES)];
}
