import { IntList } from "../../base/int-list.js";
import { COPY, type CopyRange, ON_HOST } from "../../compiled/copies.js";
import {
  type Box,
  type Dim,
  forEachCorner,
  isOuter,
  simplifyBox,
  sortedDims,
  splitAtCuts,
} from "../../tensor/box.js";
import { resolveBox, type View } from "../../tensor/view.js";
import type { PieceList } from "./piece-list.js";

const ONCE: Dim = { size: 1, from: 0, to: 0 };

/** Like `resolveBox`, with each box in one piece, and its `from` counted from the start of that piece. */
export function resolvePieces(
  pieces: PieceList,
  view: View,
  box: Box,
  visit: (piece: number, box: Box) => void,
): void {
  resolveBox(view, box, (variable, found) => {
    const { packing, firstPiece } = pieces.place(variable);
    splitAtCuts(simplifyBox(found), packing.cuts, ({ from, to, dims }, interval) =>
      visit(firstPiece + packing.pieces[interval], { from: from + packing.shifts[interval], to, dims }),
    );
  });
}

/** The copies of a whole graph, in one table. */
export class CopyList {
  readonly #words = new IntList();

  constructor(private readonly pieces: PieceList) {}

  get data(): Int32Array {
    return this.#words.data;
  }

  get length(): number {
    return this.#words.length / COPY.words;
  }

  /** Adds the copies that move what `box` picks from `view` to its `to` positions. */
  add(view: View, box: Box, elementBytes: number): CopyRange {
    const first = this.length;
    resolvePieces(this.pieces, view, box, (piece, part) =>
      this.#addBox(first, piece, simplifyBox(part), elementBytes),
    );
    return { first, end: this.length };
  }

  /** Adds the copies of a box whose two ends are both on the host. */
  addOnHost(box: Box, elementBytes: number): void {
    this.#addBox(this.length, ON_HOST, simplifyBox(box), elementBytes);
  }

  #addBox(first: number, piece: number, box: Box, size: number): void {
    let run = 1;
    let loops: Dim[] = [];
    for (const dim of box.dims) {
      if (run === 1 && dim.from === 1 && dim.to === 1) run = dim.size;
      else loops.push(dim);
    }
    if (loops.length > 1) {
      // Write in order. In a transposition, the loop that reads in order comes next, so that both use vectors.
      loops = sortedDims(loops, isOuter);
      const reading = loops.findIndex((dim) => dim.from === 1);
      if (reading > 1) loops.splice(1, 0, ...loops.splice(reading, 1));
    }
    const inner = loops.length > 0 ? loops[0] : ONCE;
    const outer = loops.length > 1 ? loops[1] : ONCE;
    if (loops.length <= 2) this.#push(first, piece, box.from, box.to, run, inner, outer, size);
    else
      forEachCorner({ from: box.from, to: box.to, dims: loops }, 2, (from, to) =>
        this.#push(first, piece, from, to, run, inner, outer, size),
      );
  }

  #push(
    first: number,
    piece: number,
    from: number,
    to: number,
    run: number,
    inner: Dim,
    outer: Dim,
    size: number,
  ): void {
    if (inner === ONCE && this.length > first && this.#extendLast(piece, from * size, to * size, run * size))
      return;
    const at = this.#words.extend(COPY.words);
    const { data } = this.#words;
    data[at + COPY.piece] = piece;
    data[at + COPY.from] = from * size;
    data[at + COPY.to] = to * size;
    data[at + COPY.run] = run * size;
    data[at + COPY.inner] = inner.size;
    data[at + COPY.innerFrom] = inner.from * size;
    data[at + COPY.innerTo] = inner.to * size;
    data[at + COPY.outer] = outer.size;
    data[at + COPY.outerFrom] = outer.from * size;
    data[at + COPY.outerTo] = outer.to * size;
  }

  /** Joins a run to the last copy, if it goes on where that one stops. */
  #extendLast(piece: number, from: number, to: number, bytes: number): boolean {
    const { data, length } = this.#words;
    const at = length - COPY.words;
    const run = data[at + COPY.run];
    const follows =
      data[at + COPY.piece] === piece &&
      data[at + COPY.inner] === 1 &&
      data[at + COPY.from] + run === from &&
      data[at + COPY.to] + run === to;
    if (follows) data[at + COPY.run] += bytes;
    return follows;
  }
}
