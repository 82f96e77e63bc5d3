/** How a view's elements lie on the tiles. */
import { sum } from "../base/arithmetic.js";
import { type Box, boxAt, visitRuns } from "./box.js";
import { cutAtCuts, invert, simplify } from "./box-stack.js";
import { hasAliases, variablesOf } from "./footprint.js";
import type { Variable } from "./variable.js";
import { followAll, type View } from "./view.js";

function followByTile(view: View, visit: (tile: number, variable: Variable, box: number) => void): void {
  followAll(view, (variable, box) => {
    const { cuts, tiles } = variable.mapping.intervals;
    simplify(box);
    cutAtCuts(box, cuts, (part, interval) => visit(tiles[interval], variable, part));
  });
}

/** Like `resolve`, with every box on one tile, and simplified. */
export function resolveByTile(view: View, visit: (tile: number, variable: Variable, box: Box) => void): void {
  followByTile(view, (tile, variable, box) => {
    simplify(box);
    visit(tile, variable, boxAt(box));
  });
}

/** Calls `visit` with runs of positions in `view`, each on one tile, in no order. */
export function forEachMappedRun(
  view: View,
  visit: (tile: number, begin: number, end: number) => void,
): void {
  followByTile(view, (tile, _, box) => {
    invert(box);
    visitRuns(box, (begin, end) => visit(tile, begin, end));
  });
}

/** The variables behind `view`, if it names every element of each exactly once. */
export function wholeVariablesOf(view: View): Variable[] | undefined {
  const variables = [...variablesOf(view)];
  const whole = sum(variables.map((variable) => variable.numElements)) === view.length && !hasAliases(view);
  return whole ? variables : undefined;
}
