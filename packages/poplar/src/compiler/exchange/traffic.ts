import type { Machine } from "../../target/architectures.js";
import { COPY, type CopyList, type CopyRange, copyBytes } from "./copy-list.js";
import type { Pieces } from "./pieces.js";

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

/** Adds up one exchange at a time. */
export class TrafficCounter {
  readonly #counts: Uint32Array;
  #touched: number[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly pieces: Pieces,
    private readonly copies: CopyList,
  ) {
    this.#counts = new Uint32Array(machine.numIPUs * machine.tilesPerIPU * TRAFFIC.words);
  }

  /** Counts copies that go from their pieces to `tile`, or the other way. `repeated` ones were already driven. */
  count({ first, end }: CopyRange, tile: number, direction: "to-tile" | "from-tile", repeated = false): void {
    const { data } = this.copies;
    const counts = this.#counts;
    const { tilesPerIPU, numIPUs } = this.machine;
    const here = this.#row(tile);
    for (let copy = first; copy < end; copy++) {
      const home = this.pieces.tiles[data[copy * COPY.words + COPY.piece]];
      const bytes = copyBytes(data, copy);
      if (home === tile) {
        counts[here + TRAFFIC.local] += bytes;
        counts[here + TRAFFIC.localCopies]++;
        continue;
      }
      const there = this.#row(home);
      const sender = direction === "to-tile" ? there : here;
      const receiver = direction === "to-tile" ? here : there;
      counts[sender + TRAFFIC.sent] += bytes;
      counts[receiver + TRAFFIC.received] += bytes;
      counts[receiver + TRAFFIC.receives]++;
      if (!repeated) {
        counts[sender + TRAFFIC.driven] += bytes;
        counts[sender + TRAFFIC.sends]++;
      }
      if (numIPUs > 1 && Math.floor(home / tilesPerIPU) !== Math.floor(tile / tilesPerIPU)) {
        counts[sender + TRAFFIC.linkSent] += bytes;
        counts[receiver + TRAFFIC.linkReceived] += bytes;
      }
    }
  }

  /** Notes that two tiles of one bus both receive what some copies, already counted, bring from elsewhere. */
  countPaired({ first, end }: CopyRange, a: number, b: number): void {
    const { data } = this.copies;
    let bytes = 0;
    for (let copy = first; copy < end; copy++) {
      const home = this.pieces.tiles[data[copy * COPY.words + COPY.piece]];
      if (home !== a && home !== b) bytes += copyBytes(data, copy);
    }
    for (const tile of [a, b]) this.#counts[this.#row(tile) + TRAFFIC.paired] += bytes;
  }

  /** Returns what was counted, and starts afresh. */
  finish(): Traffic {
    if (this.#touched.length === 0) return NO_TRAFFIC;
    const traffic = { rows: new Uint32Array(this.#touched.length * TRAFFIC.words), bytes: 0, linkBytes: 0 };
    let at = 0;
    for (const tile of Int32Array.from(this.#touched).sort()) {
      const row = tile * TRAFFIC.words;
      traffic.bytes += this.#counts[row + TRAFFIC.received];
      traffic.linkBytes += this.#counts[row + TRAFFIC.linkReceived];
      this.#counts[row + TRAFFIC.tile] = tile;
      for (let column = 0; column < TRAFFIC.words; column++) {
        traffic.rows[at++] = this.#counts[row + column];
        this.#counts[row + column] = 0;
      }
    }
    this.#touched = [];
    return traffic;
  }

  /** While counting, the `tile` column only marks the rows in use. */
  #row(tile: number): number {
    const row = tile * TRAFFIC.words;
    if (this.#counts[row + TRAFFIC.tile] === 0) {
      this.#counts[row + TRAFFIC.tile] = 1;
      this.#touched.push(tile);
    }
    return row;
  }
}
