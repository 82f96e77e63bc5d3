/**
 * A box pairs two strided sets of positions: element (i, j, …) lies at `from + i·dims[0].from + …` in a source,
 * and at `to + i·dims[0].to + …` in whatever asked for it. Every view is resolved by cutting boxes until each
 * one maps through it linearly, so the work follows the number of boxes and not of elements.
 */
import { gcd, lastAtMost } from "../base/arithmetic.js";

/** `size` is at least 2 and `from` is not negative. */
export interface Dim {
  readonly size: number;
  readonly from: number;
  readonly to: number;
}

export interface Box {
  readonly from: number;
  readonly to: number;
  readonly dims: readonly Dim[];
}

/** `length` consecutive elements. */
export function lineBox(from: number, to: number, length: number): Box {
  return { from, to, dims: length > 1 ? [{ size: length, from: 1, to: 1 }] : [] };
}

/** Builds a box from any dims: those of one element are dropped, and those that run backward are turned. */
export function makeBox(from: number, to: number, dims: readonly Dim[]): Box {
  const box = { from, to, dims: [] as Dim[] };
  for (const dim of dims) {
    if (dim.size === 1) continue;
    if (dim.from >= 0) {
      box.dims.push(dim);
      continue;
    }
    box.from += (dim.size - 1) * dim.from;
    box.to += (dim.size - 1) * dim.to;
    box.dims.push({ size: dim.size, from: -dim.from, to: 0 - dim.to });
  }
  return box;
}

/** The same pairs, with source and destination exchanged. */
export function invertBox(box: Box): Box {
  return makeBox(
    box.to,
    box.from,
    box.dims.map(({ size, from, to }) => ({ size, from: to, to: from })),
  );
}

export function boxLength(box: Box): number {
  let length = 1;
  for (const dim of box.dims) length *= dim.size;
  return length;
}

/** An insertion sort: there are few dims, and `Array.sort` would cost more than all else that is done with them. */
export function sortedDims(dims: readonly Dim[], isAfter: (a: Dim, b: Dim) => boolean): Dim[] {
  const sorted = dims.slice();
  for (let i = 1; i < sorted.length; i++) {
    const dim = sorted[i];
    let j = i;
    for (; j > 0 && isAfter(sorted[j - 1], dim); j--) sorted[j] = sorted[j - 1];
    sorted[j] = dim;
  }
  return sorted;
}

/** The same pairs in the fewest dims, ordered by source stride, smallest first. */
export function simplifyBox(box: Box): Box {
  if (box.dims.length < 2) return box;
  const dims = sortedDims(box.dims, comesAfter);
  const merged = [dims[0]];
  for (let i = 1; i < dims.length; i++) {
    const inner = merged[merged.length - 1];
    const outer = dims[i];
    if (outer.from === inner.from * inner.size && outer.to === inner.to * inner.size) {
      merged[merged.length - 1] = { size: inner.size * outer.size, from: inner.from, to: inner.to };
    } else merged.push(outer);
  }
  return { from: box.from, to: box.to, dims: merged };
}

/** Whether `a` takes longer steps in the destination than `b`. */
export function isOuter(a: Dim, b: Dim): boolean {
  return Math.abs(a.to) > Math.abs(b.to);
}

function comesAfter(a: Dim, b: Dim): boolean {
  return a.from === b.from ? isOuter(a, b) : a.from > b.from;
}

/** How far past its first element the box goes, counting positions modulo `period`. */
export function reach(box: Box, period: number): number {
  let total = 0;
  for (const dim of box.dims) total += (dim.size - 1) * (dim.from % period);
  return total;
}

/** The dim that adds most to `reach`. */
function widestAxis(box: Box, period: number): number {
  let axis = 0;
  let widest = -1;
  for (let i = 0; i < box.dims.length; i++) {
    const width = (box.dims[i].size - 1) * (box.dims[i].from % period);
    if (width > widest) {
      widest = width;
      axis = i;
    }
  }
  return axis;
}

/** The part of `box` that starts at `first` along `axis` and takes `turns` groups of `count` there. */
function part(box: Box, axis: number, first: number, count: number, turns = 1): Box {
  const { from, to } = box.dims[axis];
  const dims: Dim[] = [];
  for (let i = 0; i < box.dims.length; i++) if (i !== axis) dims.push(box.dims[i]);
  if (turns > 1) dims.push({ size: turns, from: from * count, to: to * count });
  if (count > 1) dims.push({ size: count, from, to });
  return { from: box.from + first * from, to: box.to + first * to, dims };
}

function crossesRows(box: Box, period: number): boolean {
  return (box.from % period) + reach(box, period) >= period;
}

/** Like `splitAtRows`, where one box is enough; otherwise `undefined`. */
export function alignToRows(box: Box, period: number): Box | undefined {
  let aligned = box;
  while (crossesRows(aligned, period)) {
    const axis = widestAxis(aligned, period);
    const { size, from } = aligned.dims[axis];
    const cycle = period / gcd(period, from % period);
    if (size <= cycle || size % cycle !== 0) return undefined;
    aligned = part(aligned, axis, 0, cycle, size / cycle);
  }
  return aligned;
}

/** Seeing the source as rows of `period` elements, cuts `box` until row and column are linear in each part. */
export function splitAtRows(box: Box, period: number, visit: (box: Box) => void): void {
  if (!crossesRows(box, period)) {
    visit(box);
    return;
  }
  const axis = widestAxis(box, period);
  const { size, from } = box.dims[axis];
  const step = from % period;
  const others = reach(box, period) - (size - 1) * step;
  const cycle = period / gcd(period, step);
  for (let i = 0; i < size; ) {
    const column = (box.from + i * from) % period;
    // From the start of a row the columns repeat, so all the whole cycles become one more dim.
    const repeats = column < step && size - i > cycle;
    const fitting = Math.floor((period - 1 - column - others) / step) + 1;
    const count = repeats ? cycle : Math.min(size - i, Math.max(1, fitting));
    const turns = repeats ? Math.floor((size - i) / cycle) : 1;
    splitAtRows(part(box, axis, i, count, turns), period, visit);
    i += count * turns;
  }
}

/**
 * Cuts `box` until each part's columns lie between two neighbouring `cuts`. These start at 0 and end at the
 * length of a row, and `box` must already be split at such rows.
 */
export function splitAtCuts(
  box: Box,
  cuts: ArrayLike<number>,
  visit: (box: Box, interval: number) => void,
): void {
  const period = cuts[cuts.length - 1];
  const start = box.from % period;
  const total = reach(box, period);
  let interval = lastAtMost(cuts, start);
  if (start + total < cuts[interval + 1]) {
    visit(box, interval);
    return;
  }
  const axis = widestAxis(box, period);
  const { size, from } = box.dims[axis];
  const step = from % period;
  const others = total - (size - 1) * step;
  for (let i = 0, jump = 1; i < size; ) {
    const column = start + i * step;
    if (column >= cuts[interval + 1]) {
      // Mappings are mostly regular, so the last jump between intervals is a good guess at the next.
      const guess = interval + jump;
      if (!(cuts[guess] <= column && column < cuts[guess + 1])) jump = lastAtMost(cuts, column) - interval;
      interval += jump;
    }
    const count = Math.min(size - i, Math.floor((cuts[interval + 1] - 1 - column - others) / step) + 1);
    if (count > 0) visit(part(box, axis, i, count), interval);
    else splitAtCuts(part(box, axis, i, 1), cuts, visit);
    i += Math.max(1, count);
  }
}

/** Calls `visit` with both positions of each combination of `dims` from `first` on. */
export function forEachCorner(box: Box, first: number, visit: (from: number, to: number) => void): void {
  const walk = (axis: number, from: number, to: number): void => {
    if (axis < first) {
      visit(from, to);
      return;
    }
    const dim = box.dims[axis];
    for (let i = 0; i < dim.size; i++) walk(axis - 1, from + i * dim.from, to + i * dim.to);
  };
  walk(box.dims.length - 1, box.from, box.to);
}

/** The source positions of `box` as runs, in no order. A dim that repeats its elements is visited once. */
export function forEachRun(box: Box, visit: (begin: number, end: number) => void): void {
  const moving = box.dims.filter((dim) => dim.from > 0).map(({ size, from }) => ({ size, from, to: 0 }));
  const source = simplifyBox({ from: box.from, to: 0, dims: moving });
  const length = source.dims[0]?.from === 1 ? source.dims[0].size : 1;
  forEachCorner(source, length > 1 ? 1 : 0, (from) => visit(from, from + length));
}
