/** The nodes that most expansions write. */

import { type DataType, onnxCode } from "../tensors/data-type.js";
import { uniformLiteral } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { NodeWriter } from "./node-writer.js";

export function reshaped(nodes: NodeWriter, t: ModelTensor, dims: readonly number[]): ModelTensor {
  return nodes.add("Reshape", [t, nodes.ints(dims)], { allowzero: 1 });
}

export function transposed(nodes: NodeWriter, t: ModelTensor, perm: readonly number[]): ModelTensor {
  return perm.every((axis, i) => axis === i) ? t : nodes.add("Transpose", [t], { perm });
}

export function sliced(
  nodes: NodeWriter,
  t: ModelTensor,
  begin: number,
  end: number,
  axis: number,
): ModelTensor {
  return nodes.add("Slice", [t, ...[begin, end, axis].map((value) => nodes.ints([value]))]);
}

export function castTo(nodes: NodeWriter, t: ModelTensor, type: DataType): ModelTensor {
  return t.type === type ? t : nodes.add("Cast", [t], { to: onnxCode(type) });
}

export function scaled(nodes: NodeWriter, t: ModelTensor, factor: number): ModelTensor {
  return factor === 1 ? t : nodes.add("Mul", [t, nodes.scalar(t.type, factor)]);
}

/** `t` plus `term`, if there is one. */
export function plus(nodes: NodeWriter, t: ModelTensor, term: ModelTensor | undefined): ModelTensor {
  return term ? nodes.add("Add", [t, term]) : t;
}

export function zeros(nodes: NodeWriter, type: DataType, dims: readonly number[]): ModelTensor {
  return nodes.constant(uniformLiteral(type, dims, 0));
}

/** 0, 1, … `length` − 1, along the dimension that has `after` others after it. */
export function counted(nodes: NodeWriter, type: DataType, length: number, after = 0): ModelTensor {
  const list = nodes.add(
    "Range",
    [0, length, 1].map((value) => nodes.scalar(type, value)),
  );
  return after === 0 ? list : reshaped(nodes, list, [length, ...new Array<number>(after).fill(1)]);
}
