/** What the gradient rules of the element-wise operators share. */
import { range } from "@emu/poplar/internal";
import { NonLinearityType } from "@emu/popnn";
import { elementwiseInputGradient } from "@emu/popnn/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients, OwnGradientRule } from "../../opx/gradient.js";
import { castTo, reshaped } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { asFloat, convert, trailingAxes } from "./declare.js";

/** `node`, with its tensors in float32, so that a half's steps neither overflow nor add up errors. The casts fuse. */
export function widened<A>(node: Backward<A>): Backward<A> {
  const wide = (t: ModelTensor): ModelTensor => castTo(node.nodes, t, "float32");
  return { ...node, x: wide(node.x), y: wide(node.y), dy: wide(node.dy) };
}

/** The rule of a function of one tensor, from its derivative. */
export function slope<A>(derivative: (node: Backward<A>) => ModelTensor): OwnGradientRule<A> {
  return (node) => {
    const wide = widened(node);
    return [wide.times(wide.dy, derivative(wide))];
  };
}

/** The rule of a function of `x` and `b`. Before opset 7, `b` may line up with `x` from an axis on. */
export function ofTwo<A>(
  rule: (node: Backward<A>, b: ModelTensor) => Gradients,
  axisOf = ({ attrs }: Backward<A>): number | undefined => (attrs as { axis?: number }).axis,
): OwnGradientRule<A> {
  return (node) => {
    const { opx, nodes } = node;
    const [b, after] = [node.input(1), range(trailingAxes(opx, axisOf(node)))];
    if (after.length === 0) return rule(node, b);
    const [dx, db] = rule(node, reshaped(nodes, b, [...b.dims, ...after.map(() => 1)]));
    return [dx, db && node.add("ReduceSum", [db, nodes.ints(after.map((i) => -1 - i))], { keepdims: 0 })];
  };
}

/** The gradient of one of popnn's activations. `act` is what `nonLinearityInputGradient` takes. */
export function throughNonLinearity(
  { add, dy }: Backward<unknown>,
  kind: NonLinearityType,
  act: ModelTensor,
): Gradients {
  return [add(emuOperator("NonLinearityGrad"), [act, dy], { kind })];
}

const { SIGMOID, TANH, GELU, GELU_ERF, SWISH } = NonLinearityType;

export const NonLinearityGrad = defineOp({
  inputs: 2,
  attributes: { kind: attr.oneOf(SIGMOID, TANH, GELU, GELU_ERF, SWISH) },
  expr: ([act, dy], opx) =>
    convert(elementwiseInputGradient(opx.attrs.kind, asFloat(act), asFloat(dy)), opx.inType(0)),
});
