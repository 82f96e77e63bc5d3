/** Follows a tensor's elements to their variables. The libraries ask here, and so never see how a view is built. */
import { rowMajorStrides } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { Box } from "./box.js";
import { sameView } from "./compare-views.js";
import { unshuffledView, variablesOf } from "./footprint.js";
import { resolveByTile, wholeVariablesOf as wholeVariablesOfView } from "./regions.js";
import { Tensor } from "./tensor.js";
import type { Variable } from "./variable.js";
import { type BoxVisitor, depthOf, resolve } from "./view.js";

/** Shuffles that nest this deep cut a tensor into boxes of a few elements. */
const TANGLED_DEPTH = 3;

/** Visits every element once. A box's `from` is in the variable, and its `to` is a row-major index of the tensor. */
export function forEachBox(tensor: Tensor, visit: BoxVisitor): void {
  resolve(tensor.view, visit);
}

/** `forEachBox`, with every box simplified, and on one tile of the top-level graph or on `UNMAPPED`. */
export function forEachTileBox(
  tensor: Tensor,
  visit: (tile: number, variable: Variable, box: Box) => void,
): void {
  resolveByTile(tensor.view, visit);
}

/** The one variable behind a tensor, as `addVariable` returns. A tensor of no elements has none. */
export function variableOf(tensor: Tensor): Variable | undefined {
  const [variable, another] = variablesOf(tensor.view);
  if (!another) return variable;
  throw new PoplarError("invalid-argument", `${tensor} has elements of more than one variable.`);
}

/** The variables behind a tensor, if the tensor names every element of each exactly once. */
export function wholeVariablesOf(tensor: Tensor): Variable[] | undefined {
  return wholeVariablesOfView(tensor.view);
}

/** A cheap test that two tensors name the same elements in the same order. It misses views that were built unalike. */
export function sameElements(a: Tensor, b: Tensor): boolean {
  return sameView(a.view, b.view);
}

/** If `b` is the same view as `a` but of other variables, the variable of `b` that stands for each of `a`'s. */
export function matchVariables(a: Tensor, b: Tensor): Map<Variable, Variable> | undefined {
  const twins = new Map<Variable, Variable>();
  return sameView(a.view, b.view, (own, twin) => getOrCreate(twins, own, () => twin) === twin)
    ? twins
    : undefined;
}

/** A cheap test that `b` lies on the tiles exactly as `a` does, as a clone would. */
export function sameLayout(a: Tensor, b: Tensor): boolean {
  const twins = matchVariables(a, b);
  return !!twins && [...twins].every(([own, twin]) => own.mapping.intervals === twin.mapping.intervals);
}

/**
 * For work that takes no notice of order: `tensor`'s elements without the shuffles that tangle them, if any do. Tensors
 * whose variables match come out in one order.
 */
export function untangled(tensor: Tensor): Tensor {
  const { view, owner, sizes, type, metadata } = tensor;
  if (depthOf(view) < TANGLED_DEPTH) return tensor;
  const plain = unshuffledView(view);
  const isTangled = depthOf(view) - depthOf(plain) >= TANGLED_DEPTH;
  return isTangled ? new Tensor(owner, plain, sizes, type, metadata) : tensor;
}

/** Whether a tensor is one strided selection from one variable, as a slice or a transpose of a variable is. */
export function isOneBox({ view }: Tensor): boolean {
  return (view.kind === "strided" ? view.source : view).kind === "run";
}

/** `tensor` with each broadcast axis cut to one entry, so that the repeats are never stored. */
export function withoutRepeats(tensor: Tensor): Tensor {
  const { view, sizes } = tensor;
  if (view.kind !== "strided" || !view.strides.includes(0)) return tensor;
  const periods = rowMajorStrides(view.sizes);
  const repeats = (stride: number, size: number): boolean =>
    periods.some(
      (period, i) =>
        view.strides[i] === 0 && stride % period === 0 && (period * view.sizes[i]) % (stride * size) === 0,
    );
  return tensor.slice(
    sizes.map(() => 0),
    rowMajorStrides(sizes).map((stride, axis) => (repeats(stride, sizes[axis]) ? 1 : sizes[axis])),
  );
}

/** Each axis' size in factors, outermost first, cut so that repeats which a reshape has merged get axes of their own. */
export function factorsAtRepeats({ view, sizes }: Tensor): number[][] {
  if (view.kind !== "strided") return sizes.map((size) => [size]);
  const cuts = rowMajorStrides(view.sizes).flatMap((period, i) =>
    view.strides[i] === 0 ? [period * view.sizes[i], period] : [],
  );
  return rowMajorStrides(sizes).map((stride, axis) => {
    const factors: number[] = [];
    let span = stride * sizes[axis];
    for (const cut of cuts) {
      if (cut <= stride || cut >= span || span % cut !== 0 || cut % stride !== 0) continue;
      factors.push(span / cut);
      span = cut;
    }
    return [...factors, span / stride];
  });
}
