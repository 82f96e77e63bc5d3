import { scramble } from "@emu/poplar/internal/kernel";

/** A repeatable stream of numbers in [0, 1). */
export function seededRandom(seed: number): () => number {
  const key = scramble(seed + 1);
  let counter = 0;
  return () => scramble(scramble(counter++) ^ key) / 2 ** 32;
}

/** `length` repeatable floats from `low` up to `high`. */
export function randomFloats(seed: number, length: number, low = -1, high = 1): Float32Array {
  const next = seededRandom(seed);
  return new Float32Array(length).map(() => low + (high - low) * next());
}
