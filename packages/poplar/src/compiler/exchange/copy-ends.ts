/** A copy between a variable and its clone is the same in any order, and in the variable's own order it is a few long runs. */
import { lastAtMost } from "../../base/arithmetic.js";
import { sameView } from "../../tensor/compare-views.js";
import { leavesOf } from "../../tensor/footprint.js";
import type { Variable } from "../../tensor/variable.js";
import { type Concat, concatView, runView, subView, type View } from "../../tensor/view.js";

interface Ends {
  readonly from: View;
  readonly to: View;
}

function soleLeafOf(view: View): Variable | undefined {
  const [first, second] = leavesOf(view);
  return second ? undefined : first;
}

function isEndToEnd(view: View): view is Concat {
  return view.kind === "concat" && view.cuts.at(-1) === view.length;
}

/** `subView`, which keeps whole parts of a concatenation as they are. */
function sliceOf(view: View, begin: number, end: number): View {
  if (isEndToEnd(view)) {
    const [first, last] = [begin, end].map((at) => lastAtMost(view.cuts, at));
    if (view.cuts[first] === begin && view.cuts[last] === end)
      return concatView(view.parts.slice(first, last), 1);
  }
  return end - begin === view.length ? view : subView(view, begin, end - begin);
}

/** The places in `view` at which one variable's elements end, where `view` lays variables end to end. */
function variableEndsIn(view: View): number[] {
  if (!isEndToEnd(view)) return [view.length];
  const leaves = view.parts.map(soleLeafOf);
  return Array.from(view.cuts.subarray(1)).filter(
    (_, i) => i === leaves.length - 1 || leaves[i] !== leaves[i + 1],
  );
}

/** Copies that do what one from `from` to `to` does. No element of `to` may repeat. */
export function simplifiedEnds(from: View, to: View): Ends[] {
  return variableEndsIn(to).map((end, i, ends) => {
    const begin = i > 0 ? ends[i - 1] : 0;
    const part = { from: sliceOf(from, begin, end), to: sliceOf(to, begin, end) };
    const [source, target] = [part.from, part.to].map(soleLeafOf);
    const isWhole = source?.numElements === end - begin && target?.numElements === end - begin;
    return isWhole && sameView(part.from, part.to, () => true)
      ? { from: runView(source), to: runView(target) }
      : part;
  });
}
