import { indices } from "../base/order.js";
import type { Pieces } from "./plan.js";

/** For each key up to `numKeys`, how many of `keys` are less. */
function startsOf(keys: Int32Array, numKeys: number): Int32Array {
  const starts = new Int32Array(numKeys + 1);
  for (let i = 0; i < keys.length; i++) starts[keys[i] + 1]++;
  for (let key = 0; key < numKeys; key++) starts[key + 1] += starts[key];
  return starts;
}

/** `pieces` from the least key up. Equals keep their order. It uses up `starts`. */
function sorted(pieces: Int32Array, keys: Int32Array, starts: Int32Array): Int32Array {
  const result = new Int32Array(pieces.length);
  for (let i = 0; i < pieces.length; i++) result[starts[keys[pieces[i]]]++] = pieces[i];
  return result;
}

/** Each holder's pieces, in order of tile. */
export class HeldPieces {
  readonly #pieces: Int32Array;
  readonly #starts: Int32Array;

  constructor({ holders, tiles }: Pieces, numHolders: number, numTiles: number) {
    const byTile = sorted(indices(tiles.length), tiles, startsOf(tiles, numTiles));
    this.#starts = startsOf(holders, numHolders);
    this.#pieces = sorted(byTile, holders, this.#starts.slice());
  }

  of(holder: number): Int32Array {
    return this.#pieces.subarray(this.#starts[holder], this.#starts[holder + 1]);
  }
}
