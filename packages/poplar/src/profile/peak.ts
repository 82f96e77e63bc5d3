/** Which tiles have the most of something, so that no one tile is blamed for what many share. */
import { withCommas } from "./text.js";

/** A tile nearly ties when it falls short of the most by no more than this share. */
const NEAR = 0.01;

export interface Peak {
  readonly value: number;
  /** The first tile that has `value`. */
  readonly tile: number;
  /** How many tiles have `value`, that one included. */
  readonly ties: number;
  /** How many have `value` or nearly. The tile stands out if this is 1. */
  readonly near: number;
}

/** `byTile` starts at tile `first`. */
export function peakOf(byTile: ArrayLike<number>, first = 0): Peak {
  let at = 0;
  for (let i = 1; i < byTile.length; i++) if (byTile[i] > byTile[at]) at = i;
  const value = byTile[at];
  let [ties, near] = [0, 0];
  for (let i = 0; i < byTile.length; i++) {
    if (byTile[i] === value) ties++;
    if (byTile[i] >= (1 - NEAR) * value) near++;
  }
  return { value, tile: first + at, ties, near };
}

/** `tile 7`, `392 tiles that tie`, or `12 tiles that nearly tie`. */
export function describePeak({ tile, ties, near }: Omit<Peak, "value">): string {
  if (near === 1) return `tile ${tile}`;
  return ties === near ? `${withCommas(ties)} tiles that tie` : `${withCommas(near)} tiles that nearly tie`;
}
