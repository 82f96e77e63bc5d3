/** How a view's elements lie on the tiles. */
import { sum } from "../base/arithmetic.js";
import { type Box, forEachRun, invertBox, simplifyBox, splitAtCuts } from "./box.js";
import { hasAliases, variablesOf } from "./footprint.js";
import type { Variable } from "./variable.js";
import { resolve, type View } from "./view.js";

/** Like `resolve`, with every box on one tile. */
export function resolveByTile(view: View, visit: (tile: number, variable: Variable, box: Box) => void): void {
  resolve(view, (variable, box) => {
    const { cuts, tiles } = variable.mapping.intervals;
    splitAtCuts(simplifyBox(box), cuts, (part, interval) => visit(tiles[interval], variable, part));
  });
}

/** Calls `visit` with runs of positions in `view`, each on one tile, in no order. */
export function forEachMappedRun(
  view: View,
  visit: (tile: number, begin: number, end: number) => void,
): void {
  resolveByTile(view, (tile, _, box) => forEachRun(invertBox(box), (begin, end) => visit(tile, begin, end)));
}

/** The variables behind `view`, if it names every element of each exactly once. */
export function wholeVariablesOf(view: View): Variable[] | undefined {
  const variables = [...variablesOf(view)];
  const whole = sum(variables.map((variable) => variable.numElements)) === view.length && !hasAliases(view);
  return whole ? variables : undefined;
}
