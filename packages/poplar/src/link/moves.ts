import { ceilDiv, roundUp } from "../base/arithmetic.js";
import { IntList } from "../base/int-list.js";
import { COPY, type CopyRange, ON_HOST } from "../compiled/copies.js";
import type { Addresses, Image } from "./image.js";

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

export const NO_MOVES: Table = { address: 0, count: 0, recordBytes: MOVE.words * 4, work: 0 };

const NANOSECONDS = { move: 5, run: 1, byte: 0.05 };
/** Runs are joined up to this size, and loops are cut at about this size, so that threads can share a table. */
const MOVE_BYTES = 2 ** 16;
/** A transposition is quick only with this many turns of each loop. */
const LEAST_TURNS = 16;

/** Collects the moves of one table. */
export class MoveList {
  /** Whether every move so far is one run. */
  isPlain = true;
  readonly #words = new IntList();
  #work = 0;

  constructor(private readonly image: Image) {}

  /** Adds copies from their pieces to the buffer at `buffer`, or the other way. */
  add(
    copies: Int32Array,
    { first, end }: CopyRange,
    buffer: number,
    direction: "to-buffer" | "from-buffer",
    addresses: Addresses = this.image,
  ): void {
    // Each source column has its destination column just after it.
    const piece = direction === "to-buffer" ? 0 : 1;
    const other = 1 - piece;
    for (let row = first * COPY.words; row < end * COPY.words; row += COPY.words) {
      const at = this.#words.extend(MOVE.words);
      const { data } = this.#words;
      const home = copies[row + COPY.piece];
      const run = copies[row + COPY.run];
      const runs = copies[row + COPY.inner] * copies[row + COPY.outer];
      data[at + MOVE.from + piece] =
        (home === ON_HOST ? 0 : addresses.addressOf(home)) + copies[row + COPY.from];
      data[at + MOVE.from + other] = buffer + copies[row + COPY.to];
      data[at + MOVE.run] = run;
      data[at + MOVE.inner] = copies[row + COPY.inner];
      data[at + MOVE.innerFrom + piece] = copies[row + COPY.innerFrom];
      data[at + MOVE.innerFrom + other] = copies[row + COPY.innerTo];
      data[at + MOVE.outer] = copies[row + COPY.outer];
      data[at + MOVE.outerFrom + piece] = copies[row + COPY.outerFrom];
      data[at + MOVE.outerFrom + other] = copies[row + COPY.outerTo];
      this.#work += NANOSECONDS.move + runs * (NANOSECONDS.run + NANOSECONDS.byte * run);
      if (runs === 1) this.#joinRun(at);
      else {
        this.isPlain = false;
        if (runs * run > 2 * MOVE_BYTES) this.#cutLoop(at, runs * run);
      }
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

  /** Joins the last move, which is at `at`, to the one before, if both its ends go on where that one's stop. */
  #joinRun(at: number): void {
    const { data } = this.#words;
    const last = at - MOVE.words;
    if (last < 0 || data[last + MOVE.inner] !== 1 || data[last + MOVE.run] >= MOVE_BYTES) return;
    const run = data[last + MOVE.run];
    if (
      data[last + MOVE.from] + run !== data[at + MOVE.from] ||
      data[last + MOVE.to] + run !== data[at + MOVE.to]
    )
      return;
    data[last + MOVE.run] += data[at + MOVE.run];
    this.#words.length = at;
    this.#work -= NANOSECONDS.move;
  }

  /** Cuts the outermost loop of the last move, which is at `at` and has `bytes`. */
  #cutLoop(at: number, bytes: number): void {
    const move = this.#words.data.slice(at, at + MOVE.words);
    const loop = move[MOVE.outer] > 1 ? MOVE.outer : MOVE.inner;
    const turns = move[loop];
    const each = roundUp(ceilDiv(turns * MOVE_BYTES, bytes), move[MOVE.run] <= 4 ? LEAST_TURNS : 1);
    this.#words.length = at;
    for (let turn = 0; turn < turns; turn += each) {
      const part = this.#words.extend(MOVE.words);
      const { data } = this.#words;
      data.set(move, part);
      data[part + loop] = Math.min(each, turns - turn);
      data[part + MOVE.from] += turn * move[loop + 1];
      data[part + MOVE.to] += turn * move[loop + 2];
    }
  }
}
