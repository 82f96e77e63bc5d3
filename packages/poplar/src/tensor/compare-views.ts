/** Tells whether views are built alike, or name the same elements. */
import { mix } from "../base/arithmetic.js";
import { invertBox } from "./box.js";
import type { Variable } from "./variable.js";
import { depthOf, resolve, resolveBox, type Table, type View } from "./view.js";

/** Deeper trees can reach one node by exponentially many paths. */
const MAX_DEPTH_WITHOUT_MEMO = 8;

function sameNumbers(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  if (a === b) return true;
  let same = a.length === b.length;
  for (let i = 0; same && i < a.length; i++) same = a[i] === b[i];
  return same;
}

/** Whether two trees are built alike, over variables that `matches`. Views that differ here may still be equal. */
export function sameView(
  a: View,
  b: View,
  matches: (a: Variable, b: Variable) => boolean = Object.is,
): boolean {
  if (a === b && matches === Object.is) return true;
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
  if (a.kind === "table") return b.kind === "table" && sameTable(a, b, matches);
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

function sameTable(a: Table, b: Table, matches: (a: Variable, b: Variable) => boolean): boolean {
  const standAlike = (inA: Variable, inB: Variable): boolean =>
    matches(a.variables.get(inA) as Variable, b.variables.get(inB) as Variable);
  return a.entries === b.entries
    ? [...a.variables.keys()].every((key) => standAlike(key, key))
    : sameTree(a.entries, b.entries, standAlike, undefined);
}

/** A number on which views that are `sameView` agree. It looks at a few leaves only, to stay cheap. */
export function hashView(view: View, levels = 3): number {
  if (view.kind === "run") return mix(mix(view.length, view.variable.id), view.offset);
  if (levels === 0 || view.length === 0 || view.kind === "table") return view.length;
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
