import { sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { COPY, type CopyRange, ON_HOST } from "../compiled/copies.js";
import { type Crossing, linkCrossing } from "./crossing.js";
import type { Image } from "./image.js";
import type { Addresses, Layout } from "./layout.js";
import { MOVE, MoveTable, type Table } from "./move-table.js";

/** Copies that may be made in any order: those within each image, and those from one image to another. */
export interface Moves {
  readonly tables: readonly Table[];
  readonly crossings: readonly Crossing[];
}

export const NO_MOVES: Moves = { tables: [], crossings: [] };

/** More than a layout has images, so that a pair of their indices makes one key. */
const PAIR = 2 ** 20;

/** Collects the moves of one exchange. */
export class MoveList {
  readonly #tables = new Map<number, MoveTable>();

  constructor(private readonly layout: Layout) {}

  get count(): number {
    return sum(Array.from(this.#tables.values(), ({ count }) => count));
  }

  /** Whether every move so far is one run. */
  get isPlain(): boolean {
    return [...this.#tables.values()].every(({ isPlain }) => isPlain);
  }

  /** The images that the moves read. */
  get sources(): Image[] {
    return Array.from(this.#tables.keys(), (key) => this.layout.images[Math.floor(key / PAIR)]);
  }

  /**
   * Adds copies from their pieces to the buffer at `buffer` in `image`, or the other way. With no `image`, each copy
   * stays in its piece's.
   */
  add(
    copies: Int32Array,
    { first, end }: CopyRange,
    image: Image | undefined,
    buffer: number,
    direction: "to-buffer" | "from-buffer",
    addresses: Addresses = this.layout,
  ): void {
    const { layout } = this;
    const { isSplit } = layout.partition;
    // Each source column has its destination column just after it.
    const piece = direction === "to-buffer" ? 0 : 1;
    const other = 1 - piece;
    let last: Image | undefined;
    let table!: MoveTable;
    for (let row = first * COPY.words; row < end * COPY.words; row += COPY.words) {
      const home = copies[row + COPY.piece];
      const own = isSplit && home !== ON_HOST ? layout.imageOf(home) : (image ?? layout.images[0]);
      if (own !== last) table = piece === 0 ? this.#table(own, image ?? own) : this.#table(image ?? own, own);
      last = own;
      const at = table.begin();
      const { data } = table.words;
      data[at + MOVE.from + piece] =
        (home === ON_HOST ? 0 : addresses.addressOf(home)) + copies[row + COPY.from];
      data[at + MOVE.from + other] = buffer + copies[row + COPY.to];
      data[at + MOVE.run] = copies[row + COPY.run];
      data[at + MOVE.inner] = copies[row + COPY.inner];
      data[at + MOVE.innerFrom + piece] = copies[row + COPY.innerFrom];
      data[at + MOVE.innerFrom + other] = copies[row + COPY.innerTo];
      data[at + MOVE.outer] = copies[row + COPY.outer];
      data[at + MOVE.outerFrom + piece] = copies[row + COPY.outerFrom];
      data[at + MOVE.outerFrom + other] = copies[row + COPY.outerTo];
      table.settle(at);
    }
  }

  /** Adds a move that sets each of some words of an image. */
  addWords(image: Image, words: readonly number[], values: readonly number[]): void {
    const source = image.add(Int32Array.from(values));
    const table = this.#table(image, image);
    for (let i = 0; i < words.length; i++) {
      const at = table.begin();
      const { data } = table.words;
      data[at + MOVE.from] = source + 4 * i;
      data[at + MOVE.to] = words[i];
      data[at + MOVE.run] = 4;
      data[at + MOVE.inner] = data[at + MOVE.outer] = 1;
      table.settle(at);
    }
  }

  finish(): Moves {
    const { layout } = this;
    const moves = { tables: [] as Table[], crossings: [] as Crossing[] };
    for (const [key, table] of this.#tables) {
      const [from, to] = [layout.images[Math.floor(key / PAIR)], layout.images[key % PAIR]];
      if (from !== to) moves.crossings.push(linkCrossing(layout, from, to, table));
      else if (table.count > 0) moves.tables.push(table.finish(from));
    }
    return moves;
  }

  #table(from: Image, to: Image): MoveTable {
    return getOrCreate(this.#tables, from.index * PAIR + to.index, newTable);
  }
}

const newTable = (): MoveTable => new MoveTable();
