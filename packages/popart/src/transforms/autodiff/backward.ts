/** Applies one node's gradient rule. */
import { PoplarError } from "@emu/poplar";
import { range, sameShape, show, showShape } from "@emu/poplar/internal";
import type { TypedNode, TypedTensor } from "../../ir/typed.js";
import { arithmeticOf } from "../../opx/arithmetic.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, reshaped, zeros } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

/** What is known of a node's gradients when its turn comes. */
export interface Known {
  /** For each output. */
  readonly gradients: readonly (TypedTensor | undefined)[];
  needs(tensor: TypedTensor): boolean;
}

export function backwardOf(node: TypedNode, opx: Opx, nodes: NodeWriter, known: Known): Backward {
  const output = (index: number): ModelTensor => {
    const tensor = node.outputs[index];
    if (tensor) return tensor;
    throw new PoplarError(
      "argument-count",
      `Its gradient needs output ${show(index)}, which it does not make.`,
    );
  };
  const outputGradient = (index: number): ModelTensor =>
    known.gradients[index] ?? zeros(nodes, output(index).type, output(index).dims);
  return {
    ...arithmeticOf(nodes, (known.gradients.find(Boolean) as TypedTensor).type),
    opx,
    nodes,
    attrs: opx.attrs,
    input: (index) => nodes.input(index),
    own: (...names) => nodes.own(...names),
    add: (...args) => nodes.add(...args),
    addMany: (...args) => nodes.addMany(...args),
    constant: (literal) => nodes.constant(literal),
    scalar: (type, value) => nodes.scalar(type, value),
    hasInput: (index) => opx.hasInput(index),
    output,
    outputGradient,
    hasOutputGradient: (index) => known.gradients[index] !== undefined,
    needs(index) {
      const input = node.inputs[index];
      return input?.read !== undefined && known.needs(input.tensor);
    },
    get x() {
      return nodes.input(0);
    },
    get y() {
      return output(0);
    },
    get dy() {
      return outputGradient(0);
    },
  };
}

/** `gradient` in the type and the shape of input `index`. */
function fitted(nodes: NodeWriter, gradient: ModelTensor, index: number): ModelTensor {
  const { type, dims } = nodes.input(index);
  const rank = Math.max(dims.length, gradient.dims.length);
  const [from, to] = [gradient.dims, dims].map((own) =>
    range(rank).map((axis) => own[axis - rank + own.length] ?? 1),
  );
  if (from.some((size, axis) => size !== to[axis] && size !== 1 && to[axis] !== 1))
    throw new PoplarError(
      "shape-mismatch",
      `Its gradient rule gives ${showShape(gradient.dims)} for input ${index}, which is ${showShape(dims)}.`,
    );
  const axes = range(rank).filter((axis) => to[axis] === 1 && from[axis] !== 1);
  const summed =
    axes.length > 0
      ? nodes.add("ReduceSum", [gradient, nodes.ints(axes.map((axis) => axis - rank))])
      : gradient;
  const cast = castTo(nodes, summed, type);
  const ranked = rank > dims.length ? reshaped(nodes, cast, cast.dims.slice(rank - dims.length)) : cast;
  return sameShape(ranked.dims, dims) ? ranked : nodes.add("Expand", [ranked, nodes.ints(dims)]);
}

/** The gradients that `rule` gives for the inputs that need one, each with its input. */
export function applyRule(rule: (node: Backward) => Gradients, node: Backward): [TypedTensor, TypedTensor][] {
  const gradients = rule(node);
  if (
    !Array.isArray(gradients) ||
    gradients.some((gradient) => gradient && !("dependence" in Object(gradient)))
  )
    throw new PoplarError(
      "invalid-argument",
      `Its gradient rule must return an array with a tensor, or nothing, for each input, but returns ${show(gradients)}.`,
    );
  return gradients.flatMap((gradient, index) =>
    gradient && node.needs(index)
      ? [[node.input(index), fitted(node.nodes, gradient, index)] as [TypedTensor, TypedTensor]]
      : [],
  );
}
