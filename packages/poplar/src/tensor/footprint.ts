import { sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { visitRuns } from "./box.js";
import type { Variable } from "./variable.js";
import { type Concat, concatView, followAll, runView, type Strided, type Table, type View } from "./view.js";

/** The elements that a view covers: for each variable, sorted and disjoint [begin, end) pairs, laid flat. */
export type Footprint = ReadonlyMap<Variable, readonly number[]>;

function mergeRuns(runs: readonly number[]): number[] {
  // Sorting the two ends apart keeps the union, and lets the typed sort do the work.
  const begins = new Int32Array(runs.length / 2).map((_, i) => runs[2 * i]).sort();
  const ends = new Int32Array(runs.length / 2).map((_, i) => runs[2 * i + 1]).sort();
  const merged: number[] = [];
  for (let i = 0; i < begins.length; i++) {
    if (i > 0 && begins[i] <= ends[i - 1]) merged[merged.length - 1] = ends[i];
    else merged.push(begins[i], ends[i]);
  }
  return merged;
}

/** Whether a node names each element of its source once. */
function isShuffle({ length, source, sizes, strides }: Strided): boolean {
  if (length !== source.length) return false;
  for (let span = 1; span < length; ) {
    const axis = strides.findIndex((stride) => Math.abs(stride) === span);
    if (axis < 0) return false;
    span *= sizes[axis];
  }
  return true;
}

const entriesAreWhole = new WeakMap<View, boolean>();

/** Whether a table names each element of its variables once. */
function isWhole({ entries, variables, length }: Table): boolean {
  return (
    sum(Array.from(variables.values(), (variable) => variable.numElements)) === length &&
    getOrCreate(entriesAreWhole, entries, () => !hasAliases(entries))
  );
}

/** The same elements, each as often, without the shuffles on top. Those may cut a view into a box for each element. */
export function unshuffledView(view: View): View {
  let plain = view;
  while (plain.kind === "strided" && isShuffle(plain)) plain = plain.source;
  if (plain.kind !== "table" || !isWhole(plain)) return plain;
  return concatView(
    Array.from(plain.variables.values(), (variable) => runView(variable)),
    1,
  );
}

export function footprintOf(view: View): Footprint {
  const footprint = new Map<Variable, number[]>();
  followAll(unshuffledView(view), (variable, box) => {
    const runs = getOrCreate(footprint, variable, (): number[] => []);
    visitRuns(box, (begin, end) => {
      if (runs.length > 0 && runs[runs.length - 1] === begin) runs[runs.length - 1] = end;
      else runs.push(begin, end);
    });
  });
  for (const [variable, runs] of footprint) if (runs.length > 2) footprint.set(variable, mergeRuns(runs));
  return footprint;
}

export function countElements(runs: readonly number[]): number {
  let count = 0;
  for (let i = 0; i < runs.length; i += 2) count += runs[i + 1] - runs[i];
  return count;
}

/** Whether `view` names some element twice. */
export function hasAliases(view: View, footprint = footprintOf(view)): boolean {
  let distinct = 0;
  for (const runs of footprint.values()) distinct += countElements(runs);
  return distinct < view.length;
}

export interface Overlap {
  readonly variable: Variable;
  readonly begin: number;
  readonly end: number;
}

/** The first elements that two footprints share, if there are any. */
function findOverlap(a: Footprint, b: Footprint): Overlap | undefined {
  for (const [variable, first] of a) {
    const second = b.get(variable) ?? [];
    for (let i = 0, j = 0; i < first.length && j < second.length; ) {
      const begin = Math.max(first[i], second[j]);
      const end = Math.min(first[i + 1], second[j + 1]);
      if (begin < end) return { variable, begin, end };
      if (first[i + 1] <= second[j + 1]) i += 2;
      else j += 2;
    }
  }
  return undefined;
}

/** The variables that `view` has elements of. */
export function variablesOf(view: View): Set<Variable> {
  const variables = new Set<Variable>();
  followAll(unshuffledView(view), (variable) => variables.add(variable));
  return variables;
}

const leavesOfConcat = new WeakMap<Concat, Set<Variable>>();

/** The variables in a view's tree: cheaper than resolving it, and never too few. */
export function leavesOf(view: View): Iterable<Variable> {
  if (view.kind === "run") return [view.variable];
  if (view.kind === "strided") return leavesOf(view.source);
  if (view.kind === "table") return view.variables.values();
  return getOrCreate(leavesOfConcat, view, () => new Set(view.parts.flatMap((part) => [...leavesOf(part)])));
}

/** Whether any of `leavesOf(view)` is among some variables. */
export function hasLeafIn(view: View, variables: ReadonlyMap<Variable, unknown>): boolean {
  if (view.kind === "run") return variables.has(view.variable);
  if (view.kind === "strided") return hasLeafIn(view.source, variables);
  for (const variable of leavesOf(view)) if (variables.has(variable)) return true;
  return false;
}

/** Whether two views share an element. */
export function viewsOverlap(a: View, b: View): Overlap | undefined {
  const ofA = variablesOf(a);
  return [...variablesOf(b)].some((variable) => ofA.has(variable))
    ? findOverlap(footprintOf(a), footprintOf(b))
    : undefined;
}
