/**
 * Each tile's random number generator hashes a counter with a 64-bit key. A tile's vertices always run in one
 * order, so the values don't depend on the number of threads.
 */

import type { V128 } from "../ir/builder.js";
import { memory } from "../ir/memory.js";
import { i32 } from "../ir/scalar.js";
import { i32x4, v128 } from "../ir/vector.js";
import { TILE_CONTEXT } from "../vertex/codelet.js";
import { currentKernel } from "./context.js";

// The multipliers and shifts of MurmurHash3's finaliser.
const ROUNDS = [
  [16, 0x85ebca6b],
  [13, 0xc2b2ae35],
  [16, 1],
] as const;
const [[SHIFT_1, FACTOR_1], [SHIFT_2, FACTOR_2], [SHIFT_3]] = ROUNDS;

/** A bijection on 32 bits that spreads each bit over all the others. */
export function scramble(value: number): number {
  const first = Math.imul(value ^ (value >>> SHIFT_1), FACTOR_1);
  const second = Math.imul(first ^ (first >>> SHIFT_2), FACTOR_2);
  return (second ^ (second >>> SHIFT_3)) >>> 0;
}

/** `scramble` on four lanes. */
export function scrambleLanes(lanes: V128): V128 {
  return ROUNDS.reduce((x, [shift, factor]) => {
    const folded = v128.xor(x, i32x4.shr_u(x, shift));
    return factor === 1 ? folded : i32x4.mul(folded, factor);
  }, lanes);
}

/** The next 32 bits of the generator whose context is at word `at` of `words`. */
export function nextRandomBits(words: Uint32Array, at: number): number {
  const key = at + TILE_CONTEXT.key / 4;
  return scramble(scramble(words[at + TILE_CONTEXT.counter / 4]++ ^ words[key]) + words[key + 1]);
}

/** Emits the next four values of the tile's generator. */
export function randomLanes(): V128 {
  const { tileContext } = currentKernel();
  const counter = memory.load("i32", tileContext, TILE_CONTEXT.counter);
  memory.store("i32", tileContext, i32.add(counter, 4), TILE_CONTEXT.counter);
  const positions = i32x4.add(i32x4.splat(counter), i32x4.const(0, 1, 2, 3));
  const first = scrambleLanes(v128.xor(positions, memory.load("32_splat", tileContext, TILE_CONTEXT.key)));
  return scrambleLanes(i32x4.add(first, memory.load("32_splat", tileContext, TILE_CONTEXT.key + 4)));
}
