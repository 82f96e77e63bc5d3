import { IntList } from "../base/int-list.js";
import { COPY, type CopyRange, copyBytes, ON_HOST } from "../compiled/copies.js";
import type { Image } from "./image.js";

/** A copy with addresses, as the copy kernel reads it. */
export const MOVE = {
  from: 0,
  to: 1,
  run: 2,
  inner: 3,
  innerFrom: 4,
  innerTo: 5,
  outer: 6,
  outerFrom: 7,
  outerTo: 8,
  words: 9,
} as const;

/** Records in the image, which one call runs. */
export interface Table {
  readonly address: number;
  readonly count: number;
  readonly recordBytes: number;
  /** A guess at the host's time for it, in nanoseconds, which decides whether threads would help. */
  readonly work: number;
}

const NANOSECONDS = { move: 5, run: 1, byte: 0.05 };

/** Collects the moves of one table. */
export class MoveList {
  readonly #words = new IntList();
  #work = 0;

  constructor(
    private readonly image: Image,
    private readonly copies: Int32Array,
  ) {}

  /** Adds copies from their pieces to the buffer at `buffer`, or the other way. `elsewhere` gives other addresses for some pieces. */
  add(
    { first, end }: CopyRange,
    buffer: number,
    direction: "to-buffer" | "from-buffer",
    elsewhere?: ReadonlyMap<number, number>,
  ): void {
    const { copies } = this;
    const { addresses } = this.image;
    let at = this.#words.extend((end - first) * MOVE.words);
    const { data } = this.#words;
    // Each source column has its destination column just after it.
    const piece = direction === "to-buffer" ? 0 : 1;
    const other = 1 - piece;
    for (let copy = first; copy < end; copy++, at += MOVE.words) {
      const row = copy * COPY.words;
      const home = copies[row + COPY.piece];
      data[at + MOVE.from + piece] =
        (home === ON_HOST ? 0 : (elsewhere?.get(home) ?? addresses[home])) + copies[row + COPY.from];
      data[at + MOVE.from + other] = buffer + copies[row + COPY.to];
      data[at + MOVE.run] = copies[row + COPY.run];
      data[at + MOVE.inner] = copies[row + COPY.inner];
      data[at + MOVE.innerFrom + piece] = copies[row + COPY.innerFrom];
      data[at + MOVE.innerFrom + other] = copies[row + COPY.innerTo];
      data[at + MOVE.outer] = copies[row + COPY.outer];
      data[at + MOVE.outerFrom + piece] = copies[row + COPY.outerFrom];
      data[at + MOVE.outerFrom + other] = copies[row + COPY.outerTo];
      this.#work +=
        NANOSECONDS.move +
        NANOSECONDS.run * copies[row + COPY.inner] * copies[row + COPY.outer] +
        NANOSECONDS.byte * copyBytes(copies, copy);
    }
  }

  /** Adds a move that sets each of some words of the image. */
  addWords(words: readonly number[], values: readonly number[]): void {
    const source = this.image.add(Int32Array.from(values));
    let at = this.#words.extend(words.length * MOVE.words);
    const { data } = this.#words;
    for (let i = 0; i < words.length; i++, at += MOVE.words) {
      data[at + MOVE.from] = source + 4 * i;
      data[at + MOVE.to] = words[i];
      data[at + MOVE.run] = 4;
      data[at + MOVE.inner] = data[at + MOVE.outer] = 1;
    }
    this.#work += words.length * NANOSECONDS.move;
  }

  finish(): Table {
    const { data, length } = this.#words;
    return {
      address: this.image.add(data.subarray(0, length)),
      count: length / MOVE.words,
      recordBytes: MOVE.words * 4,
      work: this.#work,
    };
  }
}
