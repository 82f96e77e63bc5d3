/** Loads and stores at raw addresses. Kernels use `Pointer` instead, which the sanitizer can watch. */
import { instruction, type Operand, statement, type V128, type Value } from "./builder.js";
import { simd, unsignedLeb } from "./encoding.js";

/** Each load's result, the bytes that it reads, and its opcode. */
export const LOADS = {
  i32: ["i32", 4, [0x28]],
  i64: ["i64", 8, [0x29]],
  f32: ["f32", 4, [0x2a]],
  f64: ["f64", 8, [0x2b]],
  i8: ["i32", 1, [0x2c]],
  u8: ["i32", 1, [0x2d]],
  i16: ["i32", 2, [0x2e]],
  u16: ["i32", 2, [0x2f]],
  v128: ["v128", 16, simd(0x00)],
  "8x8_s": ["v128", 8, simd(0x01)],
  "8x8_u": ["v128", 8, simd(0x02)],
  "16x4_s": ["v128", 8, simd(0x03)],
  "16x4_u": ["v128", 8, simd(0x04)],
  "32x2_s": ["v128", 8, simd(0x05)],
  "32x2_u": ["v128", 8, simd(0x06)],
  "8_splat": ["v128", 1, simd(0x07)],
  "16_splat": ["v128", 2, simd(0x08)],
  "32_splat": ["v128", 4, simd(0x09)],
  "64_splat": ["v128", 8, simd(0x0a)],
  "32_zero": ["v128", 4, simd(0x5c)],
  "64_zero": ["v128", 8, simd(0x5d)],
} as const;

/** Each store's operand, the bytes that it writes, and its opcode. */
export const STORES = {
  i32: ["i32", 4, [0x36]],
  i64: ["i64", 8, [0x37]],
  f32: ["f32", 4, [0x38]],
  f64: ["f64", 8, [0x39]],
  i8: ["i32", 1, [0x3a]],
  i16: ["i32", 2, [0x3b]],
  v128: ["v128", 16, simd(0x0b)],
} as const;

export type LoadKind = keyof typeof LOADS;
export type StoreKind = keyof typeof STORES;
export type Loaded<K extends LoadKind> = Value<(typeof LOADS)[K][0]>;
export type Stored<K extends StoreKind> = Operand<(typeof STORES)[K][0]>;
export type LaneBytes = 1 | 2 | 4 | 8;

type Address = Operand<"i32">;

function immediate(offset: number): number[] {
  if (!Number.isInteger(offset) || offset < 0)
    throw new TypeError(`An offset must be a whole number, not ${offset}.`);
  return [0, ...unsignedLeb(offset)];
}

/** `offset` is a constant number of bytes past `address`. */
export const memory = {
  load<K extends LoadKind>(kind: K, address: Address, offset = 0): Loaded<K> {
    const [type, , opcode] = LOADS[kind];
    return instruction([...opcode, ...immediate(offset)], ["i32"], [address], type);
  },
  store<K extends StoreKind>(kind: K, address: Address, value: Stored<K>, offset = 0): void {
    const [type, , opcode] = STORES[kind];
    statement([...opcode, ...immediate(offset)], ["i32", type], [address, value]);
  },
  /** `vector` with one lane replaced. */
  loadLane(bytes: LaneBytes, address: Address, vector: V128, lane: number, offset = 0): V128 {
    return instruction(
      [...simd(0x54 + Math.log2(bytes)), ...immediate(offset), lane],
      ["i32", "v128"],
      [address, vector],
      "v128",
    );
  },
  storeLane(bytes: LaneBytes, address: Address, vector: V128, lane: number, offset = 0): void {
    statement(
      [...simd(0x58 + Math.log2(bytes)), ...immediate(offset), lane],
      ["i32", "v128"],
      [address, vector],
    );
  },
  /** Like `memmove`. It calls into the host, so a loop beats it below a few hundred bytes. */
  copy(to: Address, from: Address, bytes: Operand<"i32">): void {
    statement([0xfc, 10, 0, 0], ["i32", "i32", "i32"], [to, from, bytes]);
  },
  fill(to: Address, byte: Operand<"i32">, bytes: Operand<"i32">): void {
    statement([0xfc, 11, 0], ["i32", "i32", "i32"], [to, byte, bytes]);
  },
};
