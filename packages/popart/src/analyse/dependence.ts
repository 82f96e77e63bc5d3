/** Which tensors may decide a shape. Computing a large feed's results while compiling would be the host doing the tiles' work. */
import { largest, product } from "@emu/poplar/internal";
import { allTypedNodes, Dependence, type TypedNode, tensorsReadBy } from "../ir/typed.js";
import { findDefinition, isCollective, isRandomOp } from "../registry.js";
import { isFloat } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { isHostArithmetic } from "./host-arithmetic.js";

/** A feed with more elements is data, unless an operator takes a shape straight from the feed. */
export const MAX_SHAPE_ELEMENTS = 64;

export function dependenceOfFeed({ type, dims }: ModelTensor): number {
  if (product(dims) > MAX_SHAPE_ELEMENTS) return Dependence.data;
  if (!isFloat(type) || product(dims) <= 1) return Dependence.sizes;
  return dims.length === 1 ? Dependence.scales : Dependence.data;
}

export function dependenceOfOutputs(node: Pick<TypedNode, "op" | "inputs" | "bodies">): number {
  const { op, bodies } = node;
  const ops = [op, ...bodies.flatMap((body) => allTypedNodes(body.nodes)).map((inner) => inner.op)];
  if (ops.some(isRandomOp) || ops.some(isCollective)) return Dependence.data;
  const dependence = largest(tensorsReadBy(node).map((tensor) => tensor.dependence));
  if (dependence === Dependence.scales)
    return findDefinition(op)?.view || isHostArithmetic(op) ? dependence : Dependence.data;
  if (dependence !== Dependence.constants) return dependence;
  // A result that follows a feed's value is no constant to fold: a view of a weight would be stored a second time.
  if (node.inputs.some((input) => input?.value && input.tensor.dependence !== Dependence.constants))
    return Dependence.sizes;
  // A user's operator may be random, or keep state, so its result is no constant.
  return ops.some((each) => findDefinition(each)?.custom) ? Dependence.sizes : dependence;
}
