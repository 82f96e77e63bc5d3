import { ceilDiv, roundUp } from "../base/arithmetic.js";
import { IntList } from "../base/int-list.js";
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

/** Records in an image, which one call runs. */
export interface Table {
  /** The image's index. */
  readonly image: number;
  readonly address: number;
  readonly count: number;
  readonly recordBytes: number;
  /** A guess at the host's time for it, in nanoseconds, which decides whether threads would help. */
  readonly work: number;
}

const NANOSECONDS = { move: 5, run: 1, byte: 0.05 };
/** Runs are joined up to this size, and loops are cut at about this size, so that threads can share a table. */
const MOVE_BYTES = 2 ** 16;
/** A transposition is quick only with this many turns of each loop. */
const LEAST_TURNS = 16;

/** Collects the rows of one table of moves. */
export class MoveTable {
  /** Whether every move so far is one run. */
  isPlain = true;
  readonly words = new IntList();
  #work = 0;

  get count(): number {
    return this.words.length / MOVE.words;
  }

  /** Adds a move, and returns where its words are. Fill those in, and then `settle` the move. */
  begin(): number {
    return this.words.extend(MOVE.words);
  }

  /** Joins the last move to the one before, or cuts it in several, where that helps. */
  settle(at: number): void {
    const { data } = this.words;
    const run = data[at + MOVE.run];
    const runs = data[at + MOVE.inner] * data[at + MOVE.outer];
    this.#work += NANOSECONDS.move + runs * (NANOSECONDS.run + NANOSECONDS.byte * run);
    if (runs === 1) this.#joinRun(at);
    else {
      this.isPlain = false;
      if (runs * run > 2 * MOVE_BYTES) this.#cutLoop(at, runs * run);
    }
  }

  finish(image: Image): Table {
    const { data, length } = this.words;
    return {
      image: image.index,
      address: image.add(data.subarray(0, length)),
      count: this.count,
      recordBytes: MOVE.words * 4,
      work: this.#work,
    };
  }

  /** Joins the last move, which is at `at`, to the one before, if both its ends go on where that one's stop. */
  #joinRun(at: number): void {
    const { data } = this.words;
    const last = at - MOVE.words;
    if (last < 0 || data[last + MOVE.inner] !== 1 || data[last + MOVE.run] >= MOVE_BYTES) return;
    const run = data[last + MOVE.run];
    if (
      data[last + MOVE.from] + run !== data[at + MOVE.from] ||
      data[last + MOVE.to] + run !== data[at + MOVE.to]
    )
      return;
    data[last + MOVE.run] += data[at + MOVE.run];
    this.words.length = at;
    this.#work -= NANOSECONDS.move;
  }

  /** Cuts the outermost loop of the last move, which is at `at` and has `bytes`. */
  #cutLoop(at: number, bytes: number): void {
    const move = this.words.data.slice(at, at + MOVE.words);
    const loop = move[MOVE.outer] > 1 ? MOVE.outer : MOVE.inner;
    const turns = move[loop];
    const each = roundUp(ceilDiv(turns * MOVE_BYTES, bytes), move[MOVE.run] <= 4 ? LEAST_TURNS : 1);
    this.words.length = at;
    for (let turn = 0; turn < turns; turn += each) {
      const part = this.words.extend(MOVE.words);
      const { data } = this.words;
      data.set(move, part);
      data[part + loop] = Math.min(each, turns - turn);
      data[part + MOVE.from] += turn * move[loop + 1];
      data[part + MOVE.to] += turn * move[loop + 2];
    }
  }
}
