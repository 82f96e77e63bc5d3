/**
 * Sorting moves entries: an element's index, then its key in a form that compares as unsigned. No two entries of
 * a line are equal, so any method of sorting them is stable.
 */
import type { Type } from "@emu/poplar";
import { f32, f32x4, type I32, type I64, i32, i64, type Pointer, select } from "@emu/poplar/internal/kernel";

const SIGN = 0x80000000;

/** Up to 32 bits of key share `major` with the index. A 64-bit key fills it, and the index is `minor`. */
export interface Entry {
  readonly major: I64;
  readonly minor?: I32;
}

/** The 32-bit words of an entry. The first is the index. */
export function entryWords(keyType: Type): number {
  return keyType.size === 8 ? 3 : 2;
}

/** Every NaN comes last, and the two zeros are equal. */
function orderedFloat(key: Pointer): I32 {
  const value = f32.add(f32x4.extract_lane(key.loadLanes(1), 0), 0);
  const bits = i32.reinterpret_f32(value);
  return select(f32.eq(value, value), i32.xor(bits, i32.or(i32.shr_s(bits, 31), SIGN)), -1);
}

export function makeEntry(key: Pointer, index: I32, descending: boolean): Entry {
  const { type } = key;
  const signed = type.kind === "signed";
  if (type.size === 8)
    return {
      major: i64.xor(key.load("i64"), (signed ? 1n << 63n : 0n) ^ (descending ? -1n : 0n)),
      minor: index,
    };
  const ordered = type.isFloatingPoint() ? orderedFloat(key) : i32.xor(key.loadInt(), signed ? SIGN : 0);
  const high = i64.extend_i32_u(descending ? i32.xor(ordered, -1) : ordered);
  return { major: i64.or(i64.shl(high, 32), i64.extend_i32_u(index)) };
}

export function precedes(a: Entry, b: Entry): I32 {
  const less = i64.lt_u(a.major, b.major);
  return a.minor && b.minor
    ? i32.or(less, i32.and(i64.eq(a.major, b.major), i32.lt_u(a.minor, b.minor)))
    : less;
}

/** `a` if `condition` is not 0, else `b`. */
export function selectEntry(condition: I32, a: Entry, b: Entry): Entry {
  return {
    major: select(condition, a.major, b.major),
    minor: a.minor && b.minor && select(condition, a.minor, b.minor),
  };
}

/** Entries in an edge of unsigned ints. */
export class Entries {
  constructor(
    readonly start: Pointer,
    readonly words: number,
  ) {}

  /** How many the whole edge holds. */
  get length(): I32 {
    return i32.div_u(this.start.length, this.words);
  }

  get(index: I32): Entry {
    const at = this.start.plus(i32.mul(index, this.words));
    return { major: at.load("i64", this.words - 2), minor: this.words > 2 ? at.loadInt() : undefined };
  }

  set(index: I32, { major, minor }: Entry): void {
    const at = this.start.plus(i32.mul(index, this.words));
    at.store("i64", major, this.words - 2);
    if (minor) at.store("i32", minor);
  }
}
