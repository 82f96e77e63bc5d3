import { IntList } from "../../base/int-list.js";
import { COPY, type CopyRange, ON_HOST } from "../../compiled/copies.js";
import { type Box, onStack } from "../../tensor/box.js";
import {
  cutAtCuts,
  END,
  FROM,
  moveDim,
  SIZE,
  STEP,
  simplify,
  sortDims,
  TO,
  words,
} from "../../tensor/box-stack.js";
import { follow, followAll, type StackVisitor, type View } from "../../tensor/view.js";
import type { PieceList } from "./piece-list.js";

/** A copy's loop is its count, and its strides at both ends. */
const LOOP_WORDS = COPY.outer - COPY.inner;

/** Makes a visitor of variables from one of pieces, whose boxes count `from` from the start of the piece. */
export function byPiece(
  pieces: Pick<PieceList, "place">,
  visit: (piece: number, box: number) => void,
): StackVisitor {
  return (variable, box) => {
    const { packing, firstPiece } = pieces.place(variable);
    simplify(box);
    cutAtCuts(box, packing.cuts, (part, interval) => {
      words[part + FROM] += packing.shifts[interval];
      visit(firstPiece + packing.pieces[interval], part);
    });
  };
}

/** Takes the dim that is consecutive at both ends out of a box, and returns its size. */
function takeRun(box: number): number {
  const end = words[box + END];
  for (let dim = box + STEP; dim < end; dim += STEP) {
    if (words[dim + FROM] !== 1 || words[dim + TO] !== 1) continue;
    const size = words[dim + SIZE];
    for (let at = dim + STEP; at < end; at++) words[at - STEP] = words[at];
    words[box + END] = end - STEP;
    return size;
  }
  return 1;
}

/** Write in order. In a transposition, the loop that reads in order comes next, so that both use vectors. */
function orderLoops(box: number): void {
  sortDims(box, TO);
  const second = box + 2 * STEP;
  for (let dim = box + STEP; dim < words[box + END]; dim += STEP) {
    if (words[dim + FROM] !== 1) continue;
    if (dim > second) moveDim(dim, second);
    return;
  }
}

/** The copies of a whole graph, in one table. */
export class CopyList {
  readonly #table = new IntList();
  readonly #addFound: StackVisitor;
  /** Of the range that is being added. */
  #first = 0;
  #elementBytes = 0;

  constructor(pieces: Pick<PieceList, "place">) {
    this.#addFound = byPiece(pieces, (piece, box) => this.#addBox(piece, box));
  }

  get data(): Int32Array {
    return this.#table.data;
  }

  get length(): number {
    return (this.#table.length / COPY.words) | 0;
  }

  /** The rows that are in use. */
  get rows(): Int32Array {
    return this.data.subarray(0, this.#table.length);
  }

  /** Adds the copies that move what `box` picks from `view` to its `to` positions. */
  add(view: View, box: Box, elementBytes: number): CopyRange {
    const first = this.length;
    onStack(box, (stacked) => this.addStacked(view, stacked, elementBytes));
    return { first, end: this.length };
  }

  /** `add`, for a box that is on the stack. */
  addStacked(view: View, box: number, elementBytes: number): void {
    this.#begin(elementBytes);
    follow(view, box, this.#addFound);
  }

  /** Adds the copies that put all of `view` in order. */
  addAll(view: View, elementBytes: number): void {
    this.#begin(elementBytes);
    followAll(view, this.#addFound);
  }

  /** Adds the copies of a box whose two ends are both on the host. */
  addOnHost(box: Box, elementBytes: number): void {
    this.#begin(elementBytes);
    onStack(box, (stacked) => this.#addBox(ON_HOST, stacked));
  }

  #begin(elementBytes: number): void {
    this.#first = this.#table.length;
    this.#elementBytes = elementBytes;
  }

  #addBox(piece: number, box: number): void {
    simplify(box);
    const run = takeRun(box);
    if (words[box + END] > box + 2 * STEP) orderLoops(box);
    this.#addLoops(piece, words[box + FROM], words[box + TO], run, box + STEP, words[box + END]);
  }

  /** The loops are the dims from `inner` up to `end`. A copy holds two, and each turn of the others is a copy. */
  #addLoops(piece: number, from: number, to: number, run: number, inner: number, end: number): void {
    if (end > inner + 2 * STEP) {
      const dim = end - STEP;
      for (let i = 0; i < words[dim + SIZE]; i++)
        this.#addLoops(piece, from + i * words[dim + FROM], to + i * words[dim + TO], run, inner, dim);
      return;
    }
    const size = this.#elementBytes;
    if (end === inner && this.#extendLast(piece, from * size, to * size, run * size)) return;
    const at = this.#table.extend(COPY.words);
    const { data } = this.#table;
    data[at + COPY.piece] = piece;
    data[at + COPY.from] = from * size;
    data[at + COPY.to] = to * size;
    data[at + COPY.run] = run * size;
    for (let dim = inner, loop = at + COPY.inner; dim < inner + 2 * STEP; dim += STEP, loop += LOOP_WORDS) {
      data[loop] = dim < end ? words[dim + SIZE] : 1;
      data[loop + 1] = dim < end ? words[dim + FROM] * size : 0;
      data[loop + 2] = dim < end ? words[dim + TO] * size : 0;
    }
  }

  /** Joins a run to the last copy of the range, if it goes on where that one stops. */
  #extendLast(piece: number, from: number, to: number, bytes: number): boolean {
    const { data, length } = this.#table;
    if (length === this.#first) return false;
    const at = length - COPY.words;
    const run = data[at + COPY.run];
    const inPiece = data[at + COPY.from] + run === from;
    const inOrder = data[at + COPY.to] + run === to;
    const isRun = data[at + COPY.inner] === 1;
    const follows = data[at + COPY.piece] === piece && isRun && inPiece && inOrder;
    data[at + COPY.run] = run + (follows ? bytes : 0);
    return follows;
  }
}
