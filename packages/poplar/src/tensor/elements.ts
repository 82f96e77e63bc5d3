/** Follows a tensor's elements to their variables. The libraries ask here, and so never see how a view is built. */
import { PoplarError } from "../base/errors.js";
import { variablesOf } from "./footprint.js";
import { wholeVariablesOf as wholeVariablesOfView } from "./regions.js";
import type { Tensor } from "./tensor.js";
import type { Variable } from "./variable.js";
import { type BoxVisitor, resolve, sameView } from "./view.js";

/** Visits every element once. A box's `from` is in the variable, and its `to` is a row-major index of the tensor. */
export function forEachBox(tensor: Tensor, visit: BoxVisitor): void {
  resolve(tensor.view, visit);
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
