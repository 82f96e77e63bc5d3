import { range } from "../base/arithmetic.js";
import { type I32, type Mutable, mutable, type Operand, type V128, Value } from "../ir/builder.js";
import { copyBytes } from "../ir/copy-bytes.js";
import {
  type LaneBytes,
  LOADS,
  type Loaded,
  type LoadKind,
  memory,
  STORES,
  type Stored,
  type StoreKind,
} from "../ir/memory.js";
import { i32 } from "../ir/scalar.js";
import { i8x16, i16x8, i32x4, v128 } from "../ir/vector.js";
import { currentLanes, requireNarrow } from "../ir/width.js";
import { FLOAT, HALF, type Type } from "../target/type.js";
import { currentKernel } from "./context.js";
import { half } from "./half.js";
import type { MemoryAccess, Origin } from "./observer.js";

export type Count = number | I32;

/** Elements of `type` in one register: two of 64 bits, or four of any other type, each widened to 32. */
export function laneCount(type: Type): number {
  return type.size === 8 ? 2 : 4;
}

/**
 * An address in a kernel. It remembers the edge that it came from, which is how the checked form of a kernel
 * follows from the same definition. An `at` argument is a constant number of elements, and costs nothing.
 */
export class Pointer {
  constructor(
    readonly type: Type,
    readonly address: I32,
    /** Absent for scratch, which is not tile memory. */
    readonly origin: Origin | undefined,
    /** What its accesses assume, beyond the element's own alignment. */
    readonly align = 1,
  ) {}

  /** The elements in the whole edge. */
  get length(): I32 {
    if (!this.origin) throw new TypeError("Scratch has no length.");
    return this.origin.length;
  }

  /** The size of `count` elements. */
  bytes(count: Count): Count {
    return count instanceof Value ? i32.shl(count, Math.log2(this.type.size)) : count * this.type.size;
  }

  plus(count: Count): Pointer {
    return count === 0 ? this : this.withAddress(i32.add(this.address, this.bytes(count)));
  }

  plusBytes(bytes: I32): Pointer {
    return this.withAddress(i32.add(this.address, bytes));
  }

  /** Another address within the same edge. */
  withAddress(address: I32): Pointer {
    return new Pointer(this.type, address, this.origin, this.align);
  }

  /** The same bytes as another type. */
  as(type: Type): Pointer {
    return new Pointer(type, this.address, this.origin, this.align);
  }

  /** Promises that every access is aligned to `bytes`, as a vector access on the hardware must be. */
  aligned(bytes: number): Pointer {
    return new Pointer(this.type, this.address, this.origin, bytes);
  }

  /** A pointer that starts here and can be moved. */
  cursor(): Cursor {
    return new Cursor(this.type, mutable(this.address), this.origin, this.align);
  }

  load<K extends LoadKind>(kind: K, at = 0): Loaded<K> {
    const [address, offset] = this.#locate("read", at, LOADS[kind][1]);
    return memory.load(kind, address, offset);
  }

  store<K extends StoreKind>(kind: K, value: Stored<K>, at = 0): void {
    const [address, offset] = this.#locate("write", at, STORES[kind][1]);
    memory.store(kind, address, value, offset);
  }

  loadLane(bytes: LaneBytes, vector: V128, lane: number, at = 0): V128 {
    const [address, offset] = this.#locate("read", at, bytes);
    return memory.loadLane(bytes, address, vector, lane, offset);
  }

  storeLane(bytes: LaneBytes, vector: V128, lane: number, at = 0): void {
    const [address, offset] = this.#locate("write", at, bytes);
    memory.storeLane(bytes, address, vector, lane, offset);
  }

  /** The bits of `count` elements, at the start of a vector. The rest of the vector is 0. */
  loadBits(count: number, at = 0): V128 {
    const bytes = count * this.type.size;
    if (bytes === 4 * currentLanes()) return this.load("v128", at);
    let vector = i32x4.const(0);
    for (const [width, start] of chunks(bytes)) {
      const whole = start === 0 && width >= 4;
      vector = whole
        ? this.load(width === 8 ? "64_zero" : "32_zero", at)
        : this.loadLane(width, vector, start / width, at + start / this.type.size);
    }
    return vector;
  }

  /** Stores the first `count` elements' bits of a vector. */
  storeBits(vector: V128, count: number, at = 0): void {
    const bytes = count * this.type.size;
    if (bytes === 4 * currentLanes()) this.store("v128", vector, at);
    else
      for (const [width, start] of chunks(bytes))
        this.storeLane(width, vector, start / width, at + start / this.type.size);
  }

  /** `count` elements in the first lanes, and 0 in the rest. Halves become floats, and quarters stay bits. */
  loadLanes(count = laneCount(this.type), at = 0): V128 {
    const { type } = this;
    if (type.size === 2 && count === currentLanes())
      return this.#fromBits(this.load(this.#isSigned() ? "16x4_s" : "16x4_u", at));
    return this.#widen(this.loadBits(count, at));
  }

  /** One element in every lane. */
  loadSplat(at = 0): V128 {
    return this.#widen(this.load(`${(this.type.size * 8) as 8 | 16 | 32 | 64}_splat`, at));
  }

  /** Stores the first `count` lanes. Floats are rounded to halves, and integers lose their high bits. */
  storeLanes(lanes: V128, count = laneCount(this.type), at = 0): void {
    this.storeRoundedLanes(this.type === HALF ? half.round(firstLanes(lanes, count)) : lanes, count, at);
  }

  /** `storeLanes`, for lanes that are already values of the type. */
  storeRoundedLanes(lanes: V128, count = laneCount(this.type), at = 0): void {
    const { type } = this;
    const bits = type === HALF ? half.pack(lanes) : lanes;
    if (type.size === 2 && count === currentLanes()) {
      this.store("16x4", bits, at);
      return;
    }
    const lowBytes = Array.from(
      { length: 16 },
      (_, i) => (Math.floor(i / type.size) % 4) * 4 + (i % type.size),
    );
    this.storeBits(type.size < 4 ? i8x16.shuffle(bits, bits, lowBytes) : bits, count, at);
  }

  /** One integer or bool of at most 32 bits. */
  loadInt(at = 0): I32 {
    if (this.type.size > 4 || this.type === FLOAT || this.type === HALF)
      throw new TypeError(`loadInt cannot read ${this.type}.`);
    return this.load(
      this.type.size === 4 ? "i32" : `${this.#isSigned() ? "i" : "u"}${this.type.size === 1 ? 8 : 16}`,
      at,
    );
  }

  /** Asks the host to bring this address, which may lie past the edge, into its cache. */
  prefetch(): void {
    memory.prefetch(this.address);
  }

  /** Copies `count` elements from `source`. Uninitialised bytes are carried along, as in a `Copy`. */
  copyFrom(source: Pointer, count: Count): void {
    const bytes = this.bytes(count);
    const emitCopy = (): void => copyBytes(this.address, source.address, bytes);
    const { observer } = currentKernel();
    if (!observer) emitCopy();
    else if (this.origin && source.origin)
      observer.copy(this.#describe(0, bytes), source.#describe(0, bytes), emitCopy);
    else throw new TypeError("copyFrom copies between edges, not scratch.");
  }

  #isSigned(): boolean {
    return this.type.kind === "signed" || this.type === HALF;
  }

  #widen(packed: V128): V128 {
    if (this.type.size >= 4) return packed;
    const sign = this.#isSigned() ? "s" : "u";
    const shorts = this.type.size === 1 ? i16x8[`extend_low_i8x16_${sign}`](packed) : packed;
    return this.#fromBits(i32x4[`extend_low_i16x8_${sign}`](shorts));
  }

  #fromBits(lanes: V128): V128 {
    return this.type === HALF ? half.widen(lanes) : lanes;
  }

  #describe(offset: number, bytes: Count): MemoryAccess {
    const address = offset === 0 ? this.address : i32.add(this.address, offset);
    return { origin: this.origin as Origin, address, bytes, align: this.align };
  }

  #locate(direction: "read" | "write", at: number, bytes: number): [Operand<"i32">, number] {
    const offset = at * this.type.size;
    const { observer } = currentKernel();
    if (observer && this.origin) return [observer.access(direction, this.#describe(offset, bytes)), 0];
    return offset < 0 ? [i32.add(this.address, offset), 0] : [this.address, offset];
  }
}

/** A pointer in a local that can be assigned. */
export class Cursor extends Pointer {
  declare readonly address: Mutable<"i32">;

  advance(count: Count): void {
    this.advanceBytes(this.bytes(count));
  }

  advanceBytes(bytes: Count): void {
    this.address.set(i32.add(this.address, bytes));
  }
}

/** Clears the spare lanes: what a kernel left in them must not be reported as an overflow. */
function firstLanes(lanes: V128, count: number): V128 {
  return count < 4 ? v128.and(lanes, i32x4.const(...range(4).map((lane) => (lane < count ? -1 : 0)))) : lanes;
}

/** Fewer than 16 bytes as the fewest accesses: (width, start) pairs. */
function chunks(bytes: number): [LaneBytes, number][] {
  requireNarrow();
  return ([8, 4, 2, 1] as const)
    .filter((width) => bytes & width)
    .map((width) => [width, bytes & -(2 * width)]);
}
