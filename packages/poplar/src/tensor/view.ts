/**
 * A view is a flat sequence of elements of variables, as a lazy tree. It has no shape: that is the tensor's,
 * which makes every reshape free. All other tensor operations are a `Strided` or a `Concat`.
 *
 * Every position fits 31 bits, and enters a view through `| 0`. One whole number that V8 happens to hold as a double
 * would make it box that field in every view and box from then on.
 */
import { largest, lastAtMost, product } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import {
  alignToRows,
  type Box,
  type Dim,
  forEachCorner,
  invertBox,
  isOuter,
  lineBox,
  makeBox,
  reach,
  simplifyBox,
  sortedDims,
  splitAtCuts,
  splitAtRows,
} from "./box.js";
import type { Variable } from "./variable.js";

/** Consecutive elements of one variable. */
export interface Run {
  readonly kind: "run";
  readonly length: number;
  readonly variable: Variable;
  readonly offset: number;
}

/** Read row-major over `sizes`, element (i, j, …) is `source`'s element `offset + i·strides[0] + …`. */
export interface Strided {
  readonly kind: "strided";
  readonly length: number;
  readonly depth: number;
  readonly source: View;
  readonly offset: number;
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
}

/** Rows, each made of one row of every part in turn. Part i fills columns `cuts[i]` up to `cuts[i + 1]`. */
export interface Concat {
  readonly kind: "concat";
  readonly length: number;
  readonly depth: number;
  readonly parts: readonly View[];
  readonly cuts: readonly number[];
}

export type View = Run | Strided | Concat;

export const EMPTY_VIEW: View = { kind: "concat", length: 0, depth: 0, parts: [], cuts: [0] };

/** Resolving recurses once a level. Views that simplify, which nearly all do, add none. */
export const MAX_VIEW_DEPTH = 500;
/** A view that would be deeper is rebuilt from its runs, if it has at most this many. */
const MAX_REBUILT_RUNS = 2 ** 20;
/** A longer `Concat` is nested in the next, not copied into it, until the nest is this deep: appending stays cheap. */
const MAX_SPLICED_PARTS = 64;
const MAX_UNSPLICED_DEPTH = 32;
/** Deeper trees can reach one node by exponentially many paths. */
const MAX_DEPTH_WITHOUT_MEMO = 8;

function depthOf(view: View): number {
  return view.kind === "run" ? 0 : view.depth;
}

/** `view` itself, or the same elements as one `Concat` of runs if it is too deep. */
function withinDepth(view: Strided | Concat): View {
  if (view.depth <= MAX_VIEW_DEPTH) return view;
  const runs: { position: number; run: View }[] = [];
  resolve(view, (variable, found) => {
    const box = simplifyBox(invertBox(found));
    const length = box.dims[0]?.from === 1 && box.dims[0].to === 1 ? box.dims[0].size : 1;
    forEachCorner(box, length > 1 ? 1 : 0, (position, offset) => {
      if (runs.push({ position, run: runView(variable, offset, length) }) <= MAX_REBUILT_RUNS) return;
      throw new PoplarError(
        "limit-exceeded",
        `A view nests more than ${MAX_VIEW_DEPTH} others, and has more than ${MAX_REBUILT_RUNS} separate runs. Copy it to a new variable, and go on from that.`,
      );
    });
  });
  return concatView(
    runs.sort((a, b) => a.position - b.position).map(({ run }) => run),
    1,
  );
}

export function runView(variable: Variable, offset = 0, length = variable.numElements): View {
  return length === 0 ? EMPTY_VIEW : { kind: "run", length: length | 0, variable, offset: offset | 0 };
}

/** Where `view` finds its element `index`, apart from its offset. Linear over a box that is split at its rows. */
function stridedIndex({ sizes, strides }: Strided, index: number): number {
  let rest = index;
  let result = 0;
  for (let axis = sizes.length - 1; axis > 0; axis--) {
    const digit = rest % sizes[axis];
    result += digit * strides[axis];
    rest = (rest - digit) / sizes[axis];
  }
  return (result + rest * strides[0]) | 0;
}

function intoSource(view: Strided, box: Box): Box {
  const dims = box.dims.map(({ size, from, to }) => ({ size, from: stridedIndex(view, from), to }));
  return makeBox(view.offset + stridedIndex(view, box.from), box.to, dims);
}

function intoPart({ cuts, length }: Concat, box: Box, part: number): Box {
  const row = cuts[cuts.length - 1];
  if (row === length) return { from: box.from - cuts[part], to: box.to, dims: box.dims };
  const width = cuts[part + 1] - cuts[part];
  const index = (at: number): number => Math.floor(at / row) * width + (at % row);
  return {
    from: index(box.from) - cuts[part],
    to: box.to,
    dims: box.dims.map(({ size, from, to }) => ({ size, from: index(from), to })),
  };
}

export type BoxVisitor = (variable: Variable, box: Box) => void;

function resolveStrided(view: Strided, box: Box, axis: number, period: number, visit: BoxVisitor): void {
  if (axis === 0) {
    resolveBox(view.source, intoSource(view, box), visit);
    return;
  }
  const row = period * view.sizes[axis];
  splitAtRows(box, row, (part) => resolveStrided(view, part, axis - 1, row, visit));
}

/** Finds the elements that `box` picks from `view`. Each box visited keeps its `to`; its `from` is in a variable. */
export function resolveBox(view: View, box: Box, visit: BoxVisitor): void {
  if (view.kind === "run") visit(view.variable, { from: box.from + view.offset, to: box.to, dims: box.dims });
  else if (view.kind === "strided") resolveStrided(view, box, view.sizes.length - 1, 1, visit);
  else {
    const descend = (part: Box, index: number): void =>
      resolveBox(view.parts[index], intoPart(view, part, index), visit);
    splitAtRows(box, view.cuts[view.cuts.length - 1], (part) => splitAtCuts(part, view.cuts, descend));
  }
}

/** Finds all of `view`. Each box's `to` is the position in the view. */
export function resolve(view: View, visit: BoxVisitor): void {
  if (view.length > 0) resolveBox(view, lineBox(0, 0, view.length), visit);
}

/** Takes `box` one level down, if the box stays whole. */
function descendWhole(view: Strided | Concat, box: Box): [View, Box] | undefined {
  let aligned: Box | undefined = box;
  if (view.kind === "strided") {
    for (let axis = view.sizes.length - 1, row = 1; aligned && axis > 0; axis--) {
      row *= view.sizes[axis];
      aligned = alignToRows(aligned, row);
    }
    return aligned && [view.source, intoSource(view, aligned)];
  }
  const row = view.cuts[view.cuts.length - 1];
  aligned = alignToRows(box, row);
  if (!aligned) return undefined;
  const column = aligned.from % row;
  const part = lastAtMost(view.cuts, column);
  return column + reach(aligned, row) < view.cuts[part + 1]
    ? [view.parts[part], intoPart(view, aligned, part)]
    : undefined;
}

const isInner = (a: Dim, b: Dim): boolean => isOuter(b, a);

/** The view that `box` picks from `source`, given that its `to` positions are each of 0 … length − 1 once. */
function viewOfBox(source: View, box: Box, length: number): View {
  const sizes: number[] = [];
  const strides: number[] = [];
  let offset = box.from;
  for (const { size, from, to } of sortedDims(box.dims, isInner)) {
    const stride = to < 0 ? 0 - from : from;
    if (to < 0) offset += (size - 1) * from;
    const last = sizes.length - 1;
    if (last >= 0 && strides[last] === stride * size) {
      sizes[last] *= size;
      strides[last] = stride;
    } else {
      sizes.push(size);
      strides.push(stride);
    }
  }
  const consecutive = length === 1 || (sizes.length === 1 && strides[0] === 1);
  if (consecutive && length === source.length) return source;
  if (consecutive && source.kind === "run") return runView(source.variable, source.offset + offset, length);
  return withinDepth({ kind: "strided", length, depth: depthOf(source) + 1, source, offset, sizes, strides });
}

/** A `Strided` of `source`, pushed as far down the tree as it goes without being split. */
export function stridedView(
  source: View,
  offset: number,
  sizes: readonly number[],
  strides: readonly number[],
): View {
  const length = product(sizes) | 0;
  if (length === 0) return EMPTY_VIEW;
  const dims: Dim[] = [];
  for (let axis = 0, to = length; axis < sizes.length; axis++) {
    const size = sizes[axis] | 0;
    to = (to / size) | 0;
    if (size > 1) dims.push({ size, from: strides[axis] | 0, to });
  }
  let box = makeBox(offset | 0, 0, dims);
  let view = source;
  while (view.kind !== "run") {
    const below = descendWhole(view, box);
    if (!below) break;
    [view, box] = below;
  }
  return viewOfBox(view, box, length);
}

/** `length` consecutive elements of `source`. */
export function subView(source: View, offset: number, length: number): View {
  return source.kind === "run"
    ? runView(source.variable, source.offset + offset, length)
    : stridedView(source, offset, [length], [1]);
}

/** Joins views that each have `rows` rows, side by side. */
export function concatView(views: readonly View[], rows: number): View {
  const parts: View[] = [];
  const longest = views.some((view) => depthOf(view) >= MAX_UNSPLICED_DEPTH) ? Infinity : MAX_SPLICED_PARTS;
  const add = (view: View): void => {
    if (
      view.kind === "concat" &&
      view.parts.length <= longest &&
      view.length === rows * view.cuts[view.parts.length]
    ) {
      view.parts.forEach(add);
      return;
    }
    const last = parts[parts.length - 1];
    const continues =
      rows === 1 &&
      view.kind === "run" &&
      last?.kind === "run" &&
      last.variable === view.variable &&
      last.offset + last.length === view.offset;
    if (continues) parts[parts.length - 1] = runView(last.variable, last.offset, last.length + view.length);
    else parts.push(view);
  };
  for (const view of views) if (view.length > 0) add(view);
  if (parts.length < 2) return parts[0] ?? EMPTY_VIEW;
  const cuts = [0];
  for (const part of parts) cuts.push((cuts[cuts.length - 1] + part.length / rows) | 0);
  const depth = (largest(parts.map(depthOf)) + 1) | 0;
  return withinDepth({ kind: "concat", length: (rows * cuts[parts.length]) | 0, depth, parts, cuts });
}

/** The same tree over other variables, which must be as long as those that they replace. */
export function substituteView(view: View, replace: (variable: Variable) => Variable): View {
  const done = new Map<View, View>();
  const substitute = (node: View): View => {
    if (node.kind === "run") return runView(replace(node.variable), node.offset, node.length);
    const result =
      done.get(node) ??
      (node.kind === "strided"
        ? { ...node, source: substitute(node.source) }
        : { ...node, parts: node.parts.map(substitute) });
    done.set(node, result);
    return result;
  };
  return substitute(view);
}

function sameNumbers(a: readonly number[], b: readonly number[]): boolean {
  return a === b || (a.length === b.length && a.every((value, i) => value === b[i]));
}

/** Whether two trees are built alike, over variables that `matches`. Views that differ here may still be equal. */
export function sameView(
  a: View,
  b: View,
  matches: (a: Variable, b: Variable) => boolean = Object.is,
): boolean {
  return sameTree(a, b, matches, depthOf(a) > MAX_DEPTH_WITHOUT_MEMO ? new Map() : undefined);
}

/** Any difference ends the comparison, so a pair that is met again has been found alike. */
function sameTree(
  a: View,
  b: View,
  matches: (a: Variable, b: Variable) => boolean,
  met: Map<View, View> | undefined,
): boolean {
  if ((a === b && matches === Object.is) || met?.get(a) === b) return true;
  met?.set(a, b);
  if (a.length !== b.length) return false;
  if (a.kind === "run") return b.kind === "run" && a.offset === b.offset && matches(a.variable, b.variable);
  if (a.kind === "concat")
    return (
      b.kind === "concat" &&
      sameNumbers(a.cuts, b.cuts) &&
      a.parts.every((part, i) => sameTree(part, b.parts[i], matches, met))
    );
  return (
    b.kind === "strided" &&
    a.offset === b.offset &&
    sameNumbers(a.sizes, b.sizes) &&
    sameNumbers(a.strides, b.strides) &&
    sameTree(a.source, b.source, matches, met)
  );
}

/** A number on which views that are `sameView` agree. It looks at a few leaves only, to stay cheap. */
export function hashView(view: View, levels = 3): number {
  const mix = (hash: number, value: number): number => (Math.imul(hash, 0x01000193) ^ value) & 0x3fffffff;
  if (view.kind === "run") return mix(mix(view.length, view.variable.id), view.offset);
  if (levels === 0 || view.length === 0) return view.length;
  if (view.kind === "strided") return mix(mix(view.length, view.offset), hashView(view.source, levels - 1));
  return mix(
    mix(view.length, hashView(view.parts[0], levels - 1)),
    hashView(view.parts[view.parts.length - 1], levels - 1),
  );
}

/** Whether two views name the same elements in the same order, however they were built. */
export function equalViews(a: View, b: View): boolean {
  let equal = a.length === b.length;
  resolve(a, (inA, box) => {
    if (!equal) return;
    resolveBox(b, invertBox(box), (inB, pair) => {
      equal &&= inA === inB && pair.from === pair.to && pair.dims.every((dim) => dim.from === dim.to);
    });
  });
  return equal;
}
