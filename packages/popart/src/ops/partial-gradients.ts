/** For gradients that reach only part of a tensor: the zeros around each, and the sum of many. */
import { product } from "@emu/poplar/internal";
import { addInPlace, zero } from "@emu/popops";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import { zeros } from "../opx/shorthands.js";
import { type DataType, fromOnnxCode, onnxCode } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { emuOperator } from "./emu-operator.js";

/** Sending more from one tile takes longer than a step that writes them. */
const MAX_SENT = 1024;

export const Zeros = defineOp({
  inputs: 0,
  attributes: { dtype: attr.int().required(), shape: attr.ints().required() },
  grow(opx, prog) {
    const type = fromOnnxCode("Its dtype", opx.attrs.dtype);
    const tensor = opx.addVariable(type, opx.attrs.shape);
    zero(opx.graph(), tensor, prog, opx.debugContext());
    opx.setOutTensor(0, tensor, type);
  },
});

/** Add, in a step of its own and into its first input. */
export const Accumulate = defineOp({
  inputs: 2,
  grow(opx, prog) {
    const sum = opx.getWritableInTensor(0, prog);
    addInPlace(opx.graph(), sum, opx.getInTensor(1), prog, opx.debugContext());
    return sum;
  },
});

/** Zeros that will be copied. A constant lies on one tile, which would have to send each of them. */
export function spreadZeros(nodes: NodeWriter, type: DataType, dims: readonly number[]): ModelTensor {
  if (product(dims) <= MAX_SENT) return zeros(nodes, type, dims);
  return nodes.add(emuOperator("Zeros"), [], {
    dtype: onnxCode(type),
    shape: dims,
  });
}
