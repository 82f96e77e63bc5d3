/**
 * The operators that onnxruntime's quantiser puts between QLinearConv and QLinearMatMul. Each is defined as one of
 * ONNX's between DequantizeLinear and QuantizeLinear, and expands to just those nodes.
 */
import { range } from "@emu/poplar/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import type { NodeAttributes, NodeWriter } from "../../opx/node-writer.js";
import { onnxCode } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { autoPad } from "../sliding.js";

/** Input `index` as floats. The input's scale and zero point are the next two inputs. */
function dequantized(nodes: NodeWriter, index: number, attributes?: NodeAttributes): ModelTensor {
  return nodes.add("DequantizeLinear", nodes.inputs.slice(index, index + 3), attributes);
}

/** `floats` in the type of input `like`, by the scale at input `scale` and the zero point after the scale. */
function quantized(nodes: NodeWriter, floats: ModelTensor, scale: number, like: number): ModelTensor {
  const { type } = nodes.inputs[scale + 1] ?? nodes.input(like);
  return nodes.add("QuantizeLinear", [floats, nodes.inputs[scale], nodes.inputs[scale + 1]], {
    output_dtype: onnxCode(type),
  });
}

/** For the usual order of inputs: `count` quantised operands, then the result's scale and zero point. */
function inFloats(
  nodes: NodeWriter,
  count: number,
  apply: (operands: ModelTensor[]) => ModelTensor,
): ModelTensor[] {
  const operands = range(count).map((i) => dequantized(nodes, 3 * i));
  return [quantized(nodes, apply(operands), 3 * count, 0)];
}

/** ONNX's operator `type` of `count` operands, with the same attributes. */
function plain(type: string, count: number, attributes = {}): OpDefinition {
  return defineOp({
    inputs: [3 * count + 1, 3 * count + 2],
    attributes,
    expand: (_, nodes) =>
      inFloats(nodes, count, (operands) => nodes.add(type, operands, nodes.own(...Object.keys(attributes)))),
  });
}

/** `plain` for a pool, whose channels may come last. */
function pool(type: string, attributes = {}): OpDefinition {
  return defineOp({
    inputs: [4, 5],
    attributes: { ...attributes, channels_last: attr.int(0) },
    expand: (opx, nodes) =>
      inFloats(nodes, 1, ([x]) => {
        const axes = range(x.dims.length);
        const moved = (t: ModelTensor, from: number, to: number): ModelTensor => {
          const perm = axes.toSpliced(from, 1).toSpliced(to, 0, from);
          return opx.attrs.channels_last ? nodes.add("Transpose", [t], { perm }) : t;
        };
        const last = axes.length - 1;
        return moved(nodes.add(type, [moved(x, last, 1)], nodes.own(...Object.keys(attributes))), 1, last);
      }),
  });
}

export const qLinearOps = {
  QLinearAdd: plain("Add", 2),
  QLinearMul: plain("Mul", 2),
  QLinearSigmoid: plain("Sigmoid", 1),
  QLinearLeakyRelu: plain("LeakyRelu", 1, { alpha: attr.float() }),
  QLinearGlobalAveragePool: pool("GlobalAveragePool"),
  QLinearAveragePool: pool("AveragePool", {
    auto_pad: autoPad,
    ceil_mode: attr.int(),
    count_include_pad: attr.int(),
    kernel_shape: attr.ints().required(),
    pads: attr.ints(),
    strides: attr.ints(),
  }),

  QLinearSoftmax: defineOp({
    inputs: [4, 5],
    attributes: { axis: attr.int(-1), opset: attr.int().required() },
    expand: ({ attrs }, nodes) =>
      inFloats(nodes, 1, (x) =>
        nodes.add({ type: "Softmax", opset: Math.max(1, attrs.opset) }, x, { axis: attrs.axis }),
      ),
  }),

  QLinearConcat: defineOp({
    inputs: [5, Infinity],
    attributes: { axis: attr.int().required() },
    expand(opx, nodes) {
      const parts = range(Math.ceil((opx.numInputs() - 2) / 3)).map((i) =>
        quantized(nodes, dequantized(nodes, 2 + 3 * i), 0, 2),
      );
      return [nodes.add("Concat", parts, nodes.own("axis"))];
    },
  }),

  QLinearWhere: defineOp({
    inputs: 9,
    expand(_, nodes) {
      const chosen = nodes.add("Where", [nodes.input(0), dequantized(nodes, 1), dequantized(nodes, 4)]);
      return [quantized(nodes, chosen, 7, 1)];
    },
  }),

  QGemm: defineOp({
    inputs: [6, 9],
    attributes: { alpha: attr.float(), transA: attr.int(), transB: attr.int() },
    expand(opx, nodes) {
      const axis = opx.attrs.transB ? 0 : 1;
      const operands = [dequantized(nodes, 0), dequantized(nodes, 3, { axis })];
      if (opx.hasInput(6)) {
        // C counts in the product's steps.
        const step = nodes.add("Mul", [nodes.input(1), nodes.input(4)]);
        operands.push(nodes.add("Mul", [nodes.add("CastLike", [nodes.input(6), step]), step]));
      }
      const attributes = nodes.own("alpha", "transA", "transB");
      const y = nodes.add("Gemm", operands, { ...attributes, beta: attributes.alpha });
      return [opx.hasInput(7) ? quantized(nodes, y, 7, 0) : y];
    },
  }),
};
