/**
 * A box pairs two strided sets of positions: element (i, j, …) lies at `from + i·dims[0].from + …` in a source,
 * and at `to + i·dims[0].to + …` in whatever asked for it. Every view is resolved by cutting boxes until each
 * one maps through it linearly, so the work follows the number of boxes and not of elements. That work is done in
 * `box-stack.ts`; the boxes here are values, for keeping.
 */
import {
  cutAtRows,
  END,
  FROM,
  invert,
  popBox,
  pushBox,
  pushDim,
  ShapeCache,
  SIZE,
  STEP,
  simplify,
  TO,
  visitCorners,
  words,
} from "./box-stack.js";

/** `size` is at least 2 and `from` is not negative. */
export interface Dim {
  readonly size: number;
  readonly from: number;
  readonly to: number;
}

export interface Box {
  readonly from: number;
  readonly to: number;
  /** Boxes of one shape mostly share this array, so what follows from it need not be worked out for each. */
  readonly dims: readonly Dim[];
}

const sharedDims = new ShapeCache((box): readonly Dim[] => {
  const dims: Dim[] = [];
  for (let dim = box + STEP; dim < words[box + END]; dim += STEP)
    dims.push({ size: words[dim + SIZE], from: words[dim + FROM], to: words[dim + TO] });
  return dims;
});

/** The value of a box on the stack. */
export function boxAt(box: number): Box {
  return { from: words[box + FROM], to: words[box + TO], dims: sharedDims.get(box) };
}

function push(from: number, to: number, dims: readonly Dim[]): number {
  const box = pushBox(from, to);
  for (let i = 0; i < dims.length; i++) pushDim(box, dims[i].size, dims[i].from, dims[i].to);
  return box;
}

function pop(box: number): Box {
  popBox(box);
  return boxAt(box);
}

/** Puts `box` on the stack while `use` runs. */
export function onStack({ from, to, dims }: Box, use: (box: number) => void): void {
  const box = push(from, to, dims);
  try {
    use(box);
  } finally {
    popBox(box);
  }
}

/** `length` consecutive elements. */
export function lineBox(from: number, to: number, length: number): Box {
  const box = pushBox(from, to);
  pushDim(box, length, 1, 1);
  return pop(box);
}

/** Builds a box from any dims: those of one element are dropped, and those that run backward are turned. */
export function makeBox(from: number, to: number, dims: readonly Dim[]): Box {
  return pop(push(from, to, dims));
}

/** The same pairs, with source and destination exchanged. */
export function invertBox({ from, to, dims }: Box): Box {
  const box = push(from, to, dims);
  invert(box);
  return pop(box);
}

export function boxLength({ dims }: Box): number {
  let length = 1;
  for (let i = 0; i < dims.length; i++) length *= dims[i].size;
  return length;
}

/** The same pairs in the fewest dims, ordered by source stride, smallest first. */
export function simplifyBox(given: Box): Box {
  if (given.dims.length < 2) return given;
  const box = push(given.from, given.to, given.dims);
  simplify(box);
  return pop(box);
}

/** Seeing the source as rows of `period` elements, cuts `box` until row and column are linear in each part. */
export function splitAtRows(box: Box, period: number, visit: (box: Box) => void): void {
  onStack(box, (whole) => cutAtRows(whole, period, (part) => visit(boxAt(part))));
}

/** Calls `visit` with both positions of each combination of `dims` from `first` on. */
export function forEachCorner(box: Box, first: number, visit: (from: number, to: number) => void): void {
  onStack(box, (at) => visitCorners(at + (first + 1) * STEP, words[at + END], box.from, box.to, visit));
}

/** The source positions of a box on the stack as runs, in no order. A dim that repeats its elements is visited once. */
export function visitRuns(box: number, visit: (begin: number, end: number) => void): void {
  const source = pushBox(words[box + FROM], 0);
  for (let dim = box + STEP; dim < words[box + END]; dim += STEP)
    if (words[dim + FROM] > 0) pushDim(source, words[dim + SIZE], words[dim + FROM], 0);
  simplify(source);
  const first = source + STEP;
  const end = words[source + END];
  const length = first < end && words[first + FROM] === 1 ? words[first + SIZE] : 1;
  visitCorners(length > 1 ? first + STEP : first, end, words[source + FROM], 0, (from) =>
    visit(from, from + length),
  );
  popBox(source);
}

/** `visitRuns`, for a box that is a value. */
export function forEachRun(box: Box, visit: (begin: number, end: number) => void): void {
  onStack(box, (at) => visitRuns(at, visit));
}
