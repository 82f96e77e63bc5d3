import { orderOf, pickRows } from "../base/order.js";
import type { Pieces } from "./plan.js";

function startsOf(holders: Int32Array, numHolders: number): Int32Array {
  const starts = new Int32Array(numHolders + 1);
  for (let piece = 0; piece < holders.length; piece++) starts[holders[piece] + 1]++;
  return starts;
}

/** Each holder's pieces, in order of tile. */
export class HeldPieces {
  readonly #pieces: Int32Array;
  readonly #starts: Int32Array;

  constructor({ holders, tiles }: Pieces, numHolders: number) {
    const byTile = orderOf(tiles);
    this.#pieces = pickRows(byTile, 1, orderOf(pickRows(holders, 1, byTile)));
    this.#starts = startsOf(holders, numHolders);
    for (let holder = 0; holder < numHolders; holder++) this.#starts[holder + 1] += this.#starts[holder];
  }

  of(holder: number): Int32Array {
    return this.#pieces.subarray(this.#starts[holder], this.#starts[holder + 1]);
  }
}
