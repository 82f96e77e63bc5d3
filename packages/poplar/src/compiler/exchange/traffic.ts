import { COPY, type CopyRange, copyBytes } from "../../compiled/copies.js";
import { NO_TRAFFIC, TRAFFIC, type Traffic, totalIn } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";
import { numTilesOf } from "../../target/architectures.js";
import type { CopyList } from "./copy-list.js";
import type { PieceList } from "./piece-list.js";

/** Moves some tiles' rows out of `counts`. */
function takeRows(counts: Uint32Array, tiles: Int32Array): Uint32Array {
  const rows = new Uint32Array(tiles.length * TRAFFIC.words);
  for (let i = 0, at = 0; i < tiles.length; i++) {
    const row = tiles[i] * TRAFFIC.words;
    counts[row + TRAFFIC.tile] = tiles[i];
    for (let from = row; from < row + TRAFFIC.words; from++) {
      rows[at++] = counts[from];
      counts[from] = 0;
    }
  }
  return rows;
}

/** For bytes that cross replicas, or stay: the columns that count the bytes, and the one that counts their messages. */
const SHARE_COLUMNS = {
  sent: [[TRAFFIC.sent, TRAFFIC.driven, TRAFFIC.linkSent], TRAFFIC.sends],
  received: [[TRAFFIC.received, TRAFFIC.linkReceived], TRAFFIC.receives],
  local: [[TRAFFIC.local], TRAFFIC.localCopies],
} as const;

/** Adds up one exchange at a time. */
export class TrafficCounter {
  readonly #counts: Uint32Array;
  /** The tiles whose rows are in use. */
  readonly #touched: Int32Array;
  #numTouched = 0;

  constructor(
    private readonly machine: Machine,
    private readonly pieces: PieceList,
    private readonly copies: CopyList,
  ) {
    this.#counts = new Uint32Array(numTilesOf(machine) * TRAFFIC.words);
    this.#touched = new Int32Array(numTilesOf(machine));
  }

  /** Counts copies that go from their pieces to `tile`, or the other way. `repeated` ones were already driven. */
  count(
    first: number,
    end: number,
    tile: number,
    direction: "to-tile" | "from-tile",
    repeated: boolean,
  ): void {
    const homes = this.pieces.tiles;
    const isInward = direction === "to-tile";
    const { data } = this.copies;
    const counts = this.#counts;
    const { tilesPerIPU, numIPUs } = this.machine;
    const here = this.#row(tile);
    for (let copy = first; copy < end; copy++) {
      const home = homes[data[copy * COPY.words + COPY.piece]];
      const bytes = copyBytes(data, copy);
      if (home === tile) {
        counts[here + TRAFFIC.local] += bytes;
        counts[here + TRAFFIC.localCopies]++;
        continue;
      }
      const there = this.#row(home);
      const sender = isInward ? there : here;
      const receiver = isInward ? here : there;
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
  countPaired(first: number, end: number, a: number, b: number): void {
    const { data } = this.copies;
    const homes = this.pieces.tiles;
    let bytes = 0;
    for (let copy = first; copy < end; copy++) {
      const home = homes[data[copy * COPY.words + COPY.piece]];
      if (home !== a && home !== b) bytes += copyBytes(data, copy);
    }
    this.#counts[this.#row(a) + TRAFFIC.paired] += bytes;
    this.#counts[this.#row(b) + TRAFFIC.paired] += bytes;
  }

  /** Counts `share` of the bytes that some copies take from each tile, or bring there, in an exchange between replicas. */
  countShare({ first, end }: CopyRange, way: keyof typeof SHARE_COLUMNS, share: number): void {
    if (share === 0) return;
    const { data } = this.copies;
    const bytesByTile = new Map<number, number>();
    for (let copy = first; copy < end; copy++) {
      const tile = this.pieces.tiles[data[copy * COPY.words + COPY.piece]];
      bytesByTile.set(tile, (bytesByTile.get(tile) ?? 0) + copyBytes(data, copy));
    }
    const [byteColumns, messages] = SHARE_COLUMNS[way];
    for (const [tile, bytes] of bytesByTile) {
      const row = this.#row(tile);
      for (const column of byteColumns) this.#counts[row + column] += Math.max(1, Math.round(bytes * share));
      this.#counts[row + messages]++;
    }
  }

  /** Returns what was counted, and starts afresh. */
  finish(): Traffic {
    if (this.#numTouched === 0) return NO_TRAFFIC;
    const rows = takeRows(this.#counts, this.#touched.subarray(0, this.#numTouched).sort());
    this.#numTouched = 0;
    return { rows, bytes: totalIn(rows, TRAFFIC.received), linkBytes: totalIn(rows, TRAFFIC.linkReceived) };
  }

  /** While counting, the `tile` column only marks the rows in use. */
  #row(tile: number): number {
    const row = tile * TRAFFIC.words;
    if (this.#counts[row + TRAFFIC.tile] === 0) {
      this.#counts[row + TRAFFIC.tile] = 1;
      this.#touched[this.#numTouched++] = tile;
    }
    return row;
  }
}
