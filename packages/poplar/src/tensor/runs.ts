/** A view as runs of memory, and its elements in the order of memory. */
import { lastAtMost } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { type Box, forEachCorner, lineBox, simplifyBox } from "./box.js";
import { Interval } from "./interval.js";
import type { Variable } from "./variable.js";
import { concatView, resolve, resolveBox, stridedView, subView, type View } from "./view.js";

/** `length` elements that are consecutive both in a view, from `position`, and in a variable, from `offset`. */
export interface MemoryRun {
  readonly variable: Variable;
  readonly offset: number;
  readonly position: number;
  length: number;
}

/** `box` with only the first occurrence of what a broadcast repeats. */
function withoutRepeats({ from, to, dims }: Box): Box {
  let first = to;
  for (const dim of dims) if (dim.from === 0 && dim.to < 0) first += (dim.size - 1) * dim.to;
  return { from, to: first, dims: dims.filter((dim) => dim.from > 0) };
}

/** The longest runs in some regions of `view`, in the view's order. */
export function runsOf(
  view: View,
  regions: readonly Interval[] = [new Interval(0, view.length)],
  skipsRepeats = false,
): MemoryRun[] {
  const found: MemoryRun[] = [];
  for (const region of regions) {
    if (region.size() === 0) continue;
    resolveBox(view, lineBox(region.begin(), region.begin(), region.size()), (variable, given) => {
      const box = simplifyBox(skipsRepeats ? withoutRepeats(given) : given);
      const line = box.dims.find((dim) => dim.from === 1 && dim.to === 1);
      forEachCorner({ ...box, dims: box.dims.filter((dim) => dim !== line) }, 0, (offset, position) =>
        found.push({ variable, offset, position, length: line?.size ?? 1 }),
      );
    });
  }
  const runs: MemoryRun[] = [];
  for (const run of found.sort((a, b) => a.position - b.position)) {
    const last = runs.at(-1);
    const continues =
      last?.variable === run.variable &&
      last.offset + last.length === run.offset &&
      last.position + last.length === run.position;
    if (continues) last.length += run.length;
    else runs.push(run);
  }
  return runs;
}

/** Cuts one variable's runs at each other's ends. Piece i starts at `cuts[i]`, and the view has it at `positions[i]`. */
function cutIntoPieces(runs: readonly MemoryRun[]): { cuts: Int32Array; positions: number[][] } {
  const cuts = Int32Array.from(new Set(runs.flatMap((run) => [run.offset, run.offset + run.length]))).sort();
  const positions = Array.from(cuts, (): number[] => []);
  for (const { offset, position, length } of runs)
    for (let i = lastAtMost(cuts, offset); cuts[i] < offset + length; i++)
      positions[i].push(position + cuts[i] - offset);
  return { cuts, positions };
}

/** Sequences of intervals that are each contiguous in memory, and where each interval's elements first appear. */
export function sortedRegionsOf(
  view: View,
  regions: readonly Interval[] | undefined,
  removesAliases: boolean,
): { sequences: Interval[][]; aliases: number[] } {
  const byVariable = new Map<Variable, MemoryRun[]>();
  for (const run of runsOf(view, regions, removesAliases))
    getOrCreate(byVariable, run.variable, () => []).push(run);
  const all: { intervals: Interval[]; aliases: number[] }[] = [];
  for (const [, runs] of [...byVariable].sort(([a], [b]) => a.id - b.id)) {
    const { cuts, positions } = cutIntoPieces(runs);
    // The nth occurrence of a piece continues the sequence that has the nth occurrence of the piece before.
    let open: typeof all = [];
    for (const [i, found] of positions.entries()) {
      open = (removesAliases ? found.slice(0, 1) : found).map((position, n) => {
        const sequence = open[n] ?? all[all.push({ intervals: [], aliases: [] }) - 1];
        const { intervals, aliases } = sequence;
        // Where aliases stay, so do the cuts: two intervals are then either the same elements, or share none.
        const joined = removesAliases && intervals.at(-1)?.end() === position ? intervals.pop() : undefined;
        intervals.push(new Interval(joined?.begin() ?? position, position + cuts[i + 1] - cuts[i]));
        if (!joined) aliases.push(found[0]);
        return sequence;
      });
    }
  }
  return { sequences: all.map((each) => each.intervals), aliases: all.flatMap((each) => each.aliases) };
}

/** Permutes equally long views alike, so that the first follows memory. Unless `exact`, boxes that interleave stay so. */
export function reorderViews(views: readonly View[], exact: boolean): View[] {
  const boxes: { variable: Variable; box: Box }[] = [];
  resolve(views[0], (variable, box) => boxes.push({ variable, box: simplifyBox(box) }));
  boxes.sort((a, b) => a.variable.id - b.variable.id || a.box.from - b.box.from);
  const pick = (view: View, { to, dims }: Box): View => {
    // Outermost first, and a broadcast before all others, so that what it repeats stays whole.
    const order = dims.toReversed().sort((a, b) => Math.sign(a.from) - Math.sign(b.from));
    const [sizes, strides] = [order.map((dim) => dim.size), order.map((dim) => dim.to)];
    return stridedView(view, to, sizes, strides);
  };
  const join = (parts: readonly View[]): View => concatView(parts, 1);
  // Boxes first: a transposition is one box, but a run for each element.
  const rough = views.map((view) => join(boxes.map(({ box }) => pick(view, box))));
  if (!exact || boxes.length < 2) return rough;
  const intervals = sortedRegionsOf(rough[0], undefined, false).sequences.flat();
  return rough.map((view) => join(intervals.map((part) => subView(view, part.begin(), part.size()))));
}
