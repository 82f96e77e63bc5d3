/** How a view's elements lie on the tiles. */
import { sum } from "../base/arithmetic.js";
import { type Box, forEachRun, invertBox, simplifyBox, splitAtCuts } from "./box.js";
import { hasAliases, variablesOf } from "./footprint.js";
import { Tensor } from "./tensor.js";
import type { Variable } from "./variable.js";
import { resolve, sameView, stridedView, type View } from "./view.js";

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

/** Elements of a tensor by row-major index: `offset + i·strides[0] + …`, for every (i, …) within `sizes`. */
export interface Region {
  readonly offset: number;
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
}

/** The view of `region` in `tensor`, shaped `region.sizes`. Strides may be 0 or negative; nothing is checked. */
export function viewRegion(tensor: Tensor, { offset, sizes, strides }: Region): Tensor {
  return new Tensor(
    tensor.owner,
    stridedView(tensor.view, offset, sizes, strides),
    sizes,
    tensor.type,
    tensor.metadata,
  );
}

/** A region that lies on one tile, with its dims in the order of memory, outermost first. */
export interface TileRegion extends Region {
  /** `UNMAPPED` where it has none, or one outside the graph that asked. */
  readonly tile: number;
}

/** Every element of `view` once, ordered by tile and then by address. */
export function regionsOf(view: View): TileRegion[] {
  const found: (TileRegion & { variable: number; address: number })[] = [];
  resolveByTile(view, (tile, variable, box) => {
    const dims = simplifyBox(box).dims.toReversed();
    found.push({
      tile,
      offset: box.to,
      sizes: dims.map((dim) => dim.size),
      strides: dims.map((dim) => dim.to),
      variable: variable.id,
      address: box.from,
    });
  });
  return found.sort((a, b) => a.tile - b.tile || a.variable - b.variable || a.address - b.address);
}

/** The variables behind `view`, if it names every element of each exactly once. */
export function wholeVariablesOf(view: View): Variable[] | undefined {
  const variables = [...variablesOf(view)];
  const whole = sum(variables.map((variable) => variable.numElements)) === view.length && !hasAliases(view);
  return whole ? variables : undefined;
}

/**
 * If `b` is laid out exactly as `a` is, as a clone is, the variable of `b` that stands for each of `a`'s. The
 * two then hold corresponding elements at the same places, on the same tiles.
 */
export function matchLayout(a: View, b: View): Map<Variable, Variable> | undefined {
  const pairs = new Map<Variable, Variable>();
  const matches = (x: Variable, y: Variable): boolean => {
    if (!pairs.has(x)) pairs.set(x, y);
    return pairs.get(x) === y && x.mapping.intervals === y.mapping.intervals;
  };
  return sameView(a, b, matches) ? pairs : undefined;
}
