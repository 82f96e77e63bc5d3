import { COPY, type CopyRange, copyBytes } from "../../compiled/copies.js";
import { NO_TRAFFIC, TRAFFIC, type Traffic } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";
import type { CopyList } from "./copy-list.js";
import type { PieceList } from "./piece-list.js";

/** Adds up one exchange at a time. */
export class TrafficCounter {
  readonly #counts: Uint32Array;
  #touched: number[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly pieces: PieceList,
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
