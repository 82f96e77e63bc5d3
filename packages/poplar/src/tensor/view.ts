/**
 * A view is a flat sequence of elements of variables, as a lazy tree. It has no shape: that is the tensor's,
 * which makes every reshape free. All other tensor operations are a `Strided` or a `Concat`. A tree that grows deep is
 * replaced by a `Table`.
 *
 * Every position fits 31 bits, and enters a view through `| 0`. One whole number that V8 happens to hold as a double
 * would make it box that field in every view and box from then on.
 */
import { PoplarError } from "../base/errors.js";
import { type Box, boxAt, onStack } from "./box.js";
import {
  alignToRows,
  cutAtCuts,
  cutAtRows,
  END,
  FROM,
  intervalAt,
  lastColumn,
  mergeDims,
  NO_BOX,
  popBox,
  pushBox,
  pushDim,
  ShapeCache,
  SIZE,
  STEP,
  sortDims,
  TO,
  turn,
  words,
} from "./box-stack.js";
import { tabulate } from "./tabulate.js";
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
  readonly cuts: Int32Array;
}

/** What a deep tree came to. Clones share its `entries`, which may be many. */
export interface Table {
  readonly kind: "table";
  readonly length: number;
  readonly depth: number;
  readonly entries: View;
  /** The variable that each one in `entries` stands for, in order of first appearance. */
  readonly variables: ReadonlyMap<Variable, Variable>;
}

type Axes = Pick<Strided, "sizes" | "strides">;

export type View = Run | Strided | Concat | Table;

/** Each kind is made in one place, so that V8 sees four shapes of object and no more. */
function makeStrided(length: number, source: View, offset: number, { sizes, strides }: Axes): Strided {
  return { kind: "strided", length, depth: depthOf(source) + 1, source, offset, sizes, strides };
}

function makeConcat(length: number, depth: number, parts: readonly View[], cuts: Int32Array): Concat {
  return { kind: "concat", length, depth, parts, cuts };
}

function makeTable(entries: View, variables: Table["variables"]): Table {
  return { kind: "table", length: entries.length, depth: TABLE_DEPTH, entries, variables };
}

const EMPTY_VIEW: View = makeConcat(0, 0, [], new Int32Array(1));

/** Resolving recurses once a level. Views that simplify, which nearly all do, add none. */
const MAX_VIEW_DEPTH = 500;
/** Each level costs every later reader, so a tree is tabulated this often, if that takes few parts for each box. */
const TABULATED = { depth: 40, partsPerBox: 8 };
/** The table itself, and the shuffle of a concat of strided parts that is in it. */
const TABLE_DEPTH = 4;
/** No table has more. */
const MAX_TABLE_PARTS = 2 ** 20;
/** A longer `Concat` is nested in the next, not copied into it, until the nest is this deep: appending stays cheap. */
const MAX_SPLICED_PARTS = 64;
const MAX_UNSPLICED_DEPTH = 32;

export function depthOf(view: View): number {
  return view.kind === "run" ? 0 : view.depth;
}

/** `view` itself, or the same elements as a `Table` if it is too deep. */
function withinDepth(view: View): View {
  const depth = depthOf(view);
  if (depth <= MAX_VIEW_DEPTH)
    return (depth > 0 && depth % TABULATED.depth === 0 && tableOf(view, TABULATED.partsPerBox)) || view;
  const table = tableOf(view, Infinity);
  if (table) return table;
  throw new PoplarError(
    "limit-exceeded",
    `A view nests more than ${MAX_VIEW_DEPTH} others, and has more than ${MAX_TABLE_PARTS} separate runs. Copy it to a new variable, and go on from that.`,
  );
}

/** Thrown to stop resolving. */
const TOO_MANY_BOXES = Symbol();

function tableOf(view: View, partsPerBox: number): Table | undefined {
  const found: { variable: Variable; box: Box }[] = [];
  try {
    resolve(view, (variable, box) => {
      if (found.push({ variable, box }) > MAX_TABLE_PARTS) throw TOO_MANY_BOXES;
    });
  } catch (error) {
    if (error === TOO_MANY_BOXES) return undefined;
    throw error;
  }
  const table = tabulate(found, view.length, Math.min(MAX_TABLE_PARTS, partsPerBox * found.length));
  if (!table) return undefined;
  const parts = table.parts.map(({ variable, offset, sizes, strides }) =>
    stridedView(runView(variable), offset, sizes, strides),
  );
  const entries = stridedView(concatView(parts, 1), 0, table.order.sizes, table.order.strides);
  const variables = new Map<Variable, Variable>();
  for (const { variable } of table.parts) variables.set(variable, variable);
  return makeTable(entries, variables);
}

export function runView(variable: Variable, offset = 0, length = variable.numElements): View {
  return length === 0 ? EMPTY_VIEW : { kind: "run", length: length | 0, variable, offset: offset | 0 };
}

/** Takes a box that is cut at `view`'s rows, over which `view` is linear, to the source. */
function intoSource({ sizes, strides, offset }: Strided, box: number): void {
  for (let at = box, end = words[box + END]; at < end; at += STEP) {
    let rest = words[at + FROM];
    let index = 0;
    for (let axis = sizes.length - 1; axis > 0 && rest > 0; axis--) {
      const rows = (rest / sizes[axis]) | 0;
      index += (rest - rows * sizes[axis]) * strides[axis];
      rest = rows;
    }
    words[at + FROM] = index + Math.imul(rest, strides[0]);
    if (at > box && words[at + FROM] < 0) turn(box, at);
  }
  words[box + FROM] += offset;
}

function intoPart({ cuts, length }: Concat, box: number, part: number): void {
  const row = cuts[cuts.length - 1];
  const skipped = row - (cuts[part + 1] - cuts[part]);
  if (row < length)
    for (let at = box, end = words[box + END]; at < end; at += STEP)
      words[at + FROM] -= ((words[at + FROM] / row) | 0) * skipped;
  words[box + FROM] -= cuts[part];
}

export type BoxVisitor = (variable: Variable, box: Box) => void;
/** Takes a box that is on the stack. */
export type StackVisitor = (variable: Variable, box: number) => void;

/** `box` is already cut at the rows of the axes inside `first`, which hold `inner` elements. */
function followStrided(view: Strided, box: number, first: number, inner: number, visit: StackVisitor): void {
  for (let axis = first, row = inner; axis > 0; axis--) {
    row *= view.sizes[axis];
    if (lastColumn(box, row) < row) continue;
    followRows(view, box, axis - 1, row, visit);
    return;
  }
  intoSource(view, box);
  follow(view.source, box, visit);
}

/** Apart from its caller, which would otherwise make room for this closure on every call. */
function followRows(view: Strided, box: number, axis: number, row: number, visit: StackVisitor): void {
  cutAtRows(box, row, (part) => followStrided(view, part, axis, row, visit));
}

function followConcat(view: Concat, box: number, visit: StackVisitor): void {
  const descend = (part: number, index: number): void => {
    intoPart(view, part, index);
    follow(view.parts[index], part, visit);
  };
  cutAtRows(box, view.cuts[view.parts.length], (part) => cutAtCuts(part, view.cuts, descend));
}

function followTable({ entries, variables }: Table, box: number, visit: StackVisitor): void {
  follow(entries, box, (variable, found) => visit(variables.get(variable) as Variable, found));
}

/** Finds the elements that a box on the stack picks from `view`. Each box visited keeps its `to`; its `from` is in a variable. */
export function follow(view: View, box: number, visit: StackVisitor): void {
  if (view.kind === "run") {
    words[box + FROM] += view.offset;
    visit(view.variable, box);
  } else if (view.kind === "strided") followStrided(view, box, view.sizes.length - 1, 1, visit);
  else if (view.kind === "concat") followConcat(view, box, visit);
  else followTable(view, box, visit);
}

/** Finds all of `view`. Each box's `to` is the position in the view. */
export function followAll(view: View, visit: StackVisitor): void {
  if (view.length === 0) return;
  const box = pushBox(0, 0);
  pushDim(box, view.length, 1, 1);
  try {
    follow(view, box, visit);
  } finally {
    popBox(box);
  }
}

/** `follow`, for boxes that are values. */
export function resolveBox(view: View, box: Box, visit: BoxVisitor): void {
  onStack(box, (whole) => follow(view, whole, (variable, found) => visit(variable, boxAt(found))));
}

/** `followAll`, for boxes that are values. */
export function resolve(view: View, visit: BoxVisitor): void {
  followAll(view, (variable, found) => visit(variable, boxAt(found)));
}

/** `box`, or a newer one for the same pairs, over which `view` is linear; or `NO_BOX`. */
function alignToAxes({ sizes }: Strided, box: number): number {
  let aligned = box;
  for (let axis = sizes.length - 1, row = 1; aligned !== NO_BOX && axis > 0; axis--) {
    row *= sizes[axis];
    aligned = alignToRows(aligned, row);
  }
  return aligned;
}

/** Outermost first, from a box whose innermost dim is first. */
const sharedAxes = new ShapeCache((box): Axes => {
  const sizes: number[] = [];
  const strides: number[] = [];
  for (let dim = words[box + END] - STEP; dim > box; dim -= STEP) {
    sizes.push(words[dim + SIZE]);
    strides.push(words[dim + FROM]);
  }
  return { sizes, strides };
});

/** The view that `box` picks from `source`, given that its `to` positions are each of 0 … length − 1 once. */
function viewOfBox(source: View, box: number, length: number): View {
  const first = box + STEP;
  for (let dim = first; dim < words[box + END]; dim += STEP) if (words[dim + TO] < 0) turn(box, dim);
  sortDims(box, TO);
  mergeDims(box);
  const offset = words[box + FROM];
  const consecutive = length === 1 || (words[first + SIZE] === length && words[first + FROM] === 1);
  if (consecutive && length === source.length) return source;
  if (consecutive && source.kind === "run") return runView(source.variable, source.offset + offset, length);
  return makeStrided(length, source, offset, sharedAxes.get(box));
}

/** Takes `whole` as far down the tree as it goes without being cut. */
function descend(source: View, whole: number, length: number): View {
  let view = source;
  let box = whole;
  while (view.kind !== "run" && view.kind !== "table") {
    if (view.kind === "strided") {
      const aligned = alignToAxes(view, box);
      if (aligned === NO_BOX) break;
      intoSource(view, aligned);
      box = aligned;
      view = view.source;
    } else {
      const row = view.cuts[view.parts.length];
      const aligned = alignToRows(box, row);
      if (aligned === NO_BOX) break;
      const part = intervalAt(view.cuts, words[aligned + FROM] % row);
      if (lastColumn(aligned, row) >= view.cuts[part + 1]) break;
      intoPart(view, aligned, part);
      box = aligned;
      view = view.parts[part];
    }
  }
  return viewOfBox(view, box, length);
}

/** A `Strided` of `source`, pushed as far down the tree as it goes without being split. */
export function stridedView(
  source: View,
  offset: number,
  sizes: readonly number[],
  strides: readonly number[],
): View {
  let length = 1;
  for (let axis = 0; axis < sizes.length; axis++) length = Math.imul(length, sizes[axis]);
  if (length === 0) return EMPTY_VIEW;
  const box = pushBox(offset | 0, 0);
  for (let axis = 0, to = length; axis < sizes.length; axis++) {
    const size = sizes[axis] | 0;
    to = (to / size) | 0;
    pushDim(box, size, strides[axis] | 0, to);
  }
  const view = descend(source, box, length);
  popBox(box);
  return withinDepth(view);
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
  const cuts = new Int32Array(parts.length + 1);
  let depth = 0;
  for (let i = 0; i < parts.length; i++) {
    cuts[i + 1] = cuts[i] + parts[i].length / rows;
    depth = Math.max(depth, depthOf(parts[i]));
  }
  return withinDepth(makeConcat((rows * cuts[parts.length]) | 0, depth + 1, parts, cuts));
}

/** The same tree over other variables, which must be as long as those that they replace. */
export function substituteView(view: View, replace: (variable: Variable) => Variable): View {
  const done = new Map<View, View>();
  const substitute = (node: View): View => {
    if (node.kind === "run") return runView(replace(node.variable), node.offset, node.length);
    const result =
      done.get(node) ??
      (node.kind === "strided"
        ? makeStrided(node.length, substitute(node.source), node.offset, node)
        : node.kind === "concat"
          ? makeConcat(node.length, node.depth, Array.from(node.parts, substitute), node.cuts)
          : makeTable(
              node.entries,
              new Map(Array.from(node.variables, ([key, own]) => [key, replace(own)])),
            ));
    done.set(node, result);
    return result;
  };
  return substitute(view);
}
