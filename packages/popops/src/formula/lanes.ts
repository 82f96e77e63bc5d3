/** Four elements of any type in registers, and their way to and from memory. */
import { BOOL, type Type } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import {
  type I32,
  type I64,
  i32,
  i32x4,
  i64,
  i64x2,
  type Pointer,
  type V128,
  v128,
} from "@emu/poplar/internal/kernel";
import { signOf } from "../expr/operators/operator.js";

export const LANES = 4;

/**
 * Four scalars for a 64-bit type, and one vector for any other: halves as floats, bools as masks, and narrow
 * integers extended to 32 bits.
 */
export type Lanes = V128 | readonly I64[];

/** Integers or bools, each extended to 64 bits. */
export function toScalars(lanes: Lanes, type: Type): readonly I64[] {
  if (Array.isArray(lanes)) return lanes;
  const extend = i64[`extend_i32_${type === BOOL ? "s" : signOf(type)}`];
  return range(LANES).map((lane) => extend(i32x4.extract_lane(lanes as V128, lane)));
}

/** The low 32 bits of each. */
export function toVector(scalars: readonly I64[]): V128 {
  return scalars.reduce(
    (vector, scalar, lane) => i32x4.replace_lane(vector, lane, i32.wrap_i64(scalar)),
    i32x4.const(0),
  );
}

function fromMemory(vector: V128, type: Type): V128 {
  return type === BOOL ? i32x4.ne(vector, 0) : vector;
}

function toMemory(lanes: Lanes, type: Type): V128 {
  return type === BOOL ? v128.and(lanes as V128, 1) : (lanes as V128);
}

/** From a vector that `loadSplat` gave. */
export function fromSplat(vector: V128, type: Type): Lanes {
  return type.size === 8 ? new Array(LANES).fill(i64x2.extract_lane(vector, 0)) : fromMemory(vector, type);
}

/** How one pass over a formula reaches its elements. */
export interface Access {
  load(row: Pointer): Lanes;
  store(row: Pointer, lanes: Lanes): void;
}

/** One vector's elements from `index` + `at`. Only types of up to 32 bits can be more than four. */
export function wholeVector(index: I32, at: number, count = LANES): Access {
  return {
    load(row) {
      const from = row.plus(index);
      if (row.type.size === 8) return range(LANES).map((lane) => from.load("i64", at + lane));
      return fromMemory(from.loadLanes(count, at), row.type);
    },
    store(row, lanes) {
      const to = row.plus(index);
      if (Array.isArray(lanes)) for (const lane of range(LANES)) to.store("i64", lanes[lane], at + lane);
      else to.storeRoundedLanes(toMemory(lanes, row.type), count, at);
    },
  };
}

/** The one to three elements from `index` up to `end`. The last fills the spare lanes, so there is no branch. */
export function lastElements(index: I32, end: I32): Access {
  const last = i32.sub(end, 1);
  const indices = [index, i32.min_s(i32.add(index, 1), last), last];
  return {
    load(row) {
      const places = indices.map((at) => row.plus(at));
      if (row.type.size === 8) return [...places, places[2]].map((place) => place.load("i64"));
      const [a, b, c] = places.map((place) => place.loadSplat());
      return fromMemory(i64x2.shuffle(i32x4.shuffle(a, b, [0, 4, 1, 5]), c, [0, 2]), row.type);
    },
    store(row, lanes) {
      const vector = Array.isArray(lanes) ? undefined : toMemory(lanes, row.type);
      for (const [lane, at] of indices.entries()) {
        if (vector) row.plus(at).storeRoundedLanes(i32x4.shuffle(vector, vector, [lane, 1, 2, 3]), 1);
        else row.plus(at).store("i64", (lanes as I64[])[lane]);
      }
    },
  };
}
