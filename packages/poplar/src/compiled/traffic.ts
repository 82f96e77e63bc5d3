/**
 * One row for each tile that takes part in an exchange. `sent` counts a byte once for each tile that gets it,
 * and `driven` once only, since one send can have many listeners. The `link` columns are the part of `sent` and
 * `received` that crosses between IPUs. `local` is copied within the tile. `paired` is the part of `received` that
 * the other tile on the same bus receives too.
 */
export const TRAFFIC = {
  tile: 0,
  sent: 1,
  driven: 2,
  received: 3,
  linkSent: 4,
  linkReceived: 5,
  local: 6,
  sends: 7,
  receives: 8,
  localCopies: 9,
  paired: 10,
  words: 11,
} as const;

export interface Traffic {
  readonly rows: Uint32Array;
  /** Received from other tiles, in all. */
  readonly bytes: number;
  /** The part of that which came from other IPUs. */
  readonly linkBytes: number;
}

export const NO_TRAFFIC: Traffic = { rows: new Uint32Array(0), bytes: 0, linkBytes: 0 };

/** One figure of each row. */
export function columnIn(rows: Uint32Array, word: number): Float64Array {
  const column = new Float64Array(rows.length / TRAFFIC.words);
  for (let row = 0; row < column.length; row++) column[row] = rows[row * TRAFFIC.words + word];
  return column;
}

export function totalIn(rows: Uint32Array, word: number): number {
  let total = 0;
  for (let at = word; at < rows.length; at += TRAFFIC.words) total += rows[at];
  return total;
}
