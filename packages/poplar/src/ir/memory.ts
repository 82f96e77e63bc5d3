/** Loads and stores at raw addresses. Kernels use `Pointer` instead, which the sanitizer can watch. */
import { instruction, type Operand, statement, type V128, type Value } from "./builder.js";

/** Each load's result, and the bytes that it reads. */
export const LOADS = {
  i32: ["i32", 4],
  i64: ["i64", 8],
  f32: ["f32", 4],
  f64: ["f64", 8],
  i8: ["i32", 1],
  u8: ["i32", 1],
  i16: ["i32", 2],
  u16: ["i32", 2],
  v128: ["v128", 16],
  "16x4_s": ["v128", 8],
  "16x4_u": ["v128", 8],
  "8_splat": ["v128", 1],
  "16_splat": ["v128", 2],
  "32_splat": ["v128", 4],
  "64_splat": ["v128", 8],
  "32_zero": ["v128", 4],
  "64_zero": ["v128", 8],
} as const;

/** Each store's operand, and the bytes that it writes. */
export const STORES = {
  i32: ["i32", 4],
  i64: ["i64", 8],
  f32: ["f32", 4],
  f64: ["f64", 8],
  i8: ["i32", 1],
  i16: ["i32", 2],
  v128: ["v128", 16],
  /** The low 16 bits of each lane. */
  "16x4": ["v128", 8],
} as const;

export type LoadKind = keyof typeof LOADS;
export type StoreKind = keyof typeof STORES;
export type Loaded<K extends LoadKind> = Value<(typeof LOADS)[K][0]>;
export type Stored<K extends StoreKind> = Operand<(typeof STORES)[K][0]>;
export type LaneBytes = 1 | 2 | 4 | 8;

type Address = Operand<"i32">;

function whole(offset: number): number {
  if (Number.isInteger(offset) && offset >= 0) return offset;
  throw new TypeError(`An offset must be a whole number, not ${offset}.`);
}

/** `offset` is a constant number of bytes past `address`. */
export const memory = {
  load<K extends LoadKind>(kind: K, address: Address, offset = 0): Loaded<K> {
    return instruction(`load.${kind}`, ["i32"], [address], LOADS[kind][0], [whole(offset)]);
  },
  store<K extends StoreKind>(kind: K, address: Address, value: Stored<K>, offset = 0): void {
    statement(`store.${kind}`, ["i32", STORES[kind][0]], [address, value], [whole(offset)]);
  },
  /** `vector` with one lane replaced. */
  loadLane(bytes: LaneBytes, address: Address, vector: V128, lane: number, offset = 0): V128 {
    return instruction(`load.${8 * bytes}_lane`, ["i32", "v128"], [address, vector], "v128", [
      whole(offset),
      lane,
    ]);
  },
  storeLane(bytes: LaneBytes, address: Address, vector: V128, lane: number, offset = 0): void {
    statement(`store.${8 * bytes}_lane`, ["i32", "v128"], [address, vector], [whole(offset), lane]);
  },
  /** Like `memmove`. It calls into the host, so a loop beats it below a few hundred bytes. */
  copy(to: Address, from: Address, bytes: Operand<"i32">): void {
    statement("memory.copy", ["i32", "i32", "i32"], [to, from, bytes]);
  },
  fill(to: Address, byte: Operand<"i32">, bytes: Operand<"i32">): void {
    statement("memory.fill", ["i32", "i32", "i32"], [to, byte, bytes]);
  },
  /** A hint that the cache line at `address`, which may be any, is soon to be read. */
  prefetch(address: Address): void {
    statement("memory.prefetch", ["i32"], [address]);
  },
};
