/**
 * The operators that onnxruntime's quantisers write for weights alone. Each dequantises its weights with ordinary
 * nodes, which the transforms then keep narrow.
 */

import { PoplarError } from "@emu/poplar";
import { ceilDiv, checkInteger, MAX_ELEMENTS, product, range, showShape } from "@emu/poplar/internal";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, plus, reshaped, sliced, transposed } from "../../opx/shorthands.js";
import { bitsOf, type DataType, isFloat } from "../../tensors/data-type.js";
import { bytesOf, Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { unpack } from "../../tensors/packing.js";
import { emuOperator } from "../emu-operator.js";
import { commonType, mismatch } from "../inputs.js";
import { lstmAttributes } from "../recurrent/index.js";

function unsignedType(bits: number): DataType {
  if (bits === 2 || bits === 4 || bits === 8) return `uint${bits}`;
  throw invalidAttribute("bits", `must be 2, 4 or 8, but is ${bits}.`);
}

function checkSize(name: string, value: number): number {
  return checkInteger(`Its ${name}`, value, 1, MAX_ELEMENTS, "invalid-attribute");
}

/** Input `index` in the shape `dims`. Older exporters write these inputs flat. */
function inputAs(nodes: NodeWriter, index: number, dims: readonly number[]): ModelTensor {
  const input = nodes.input(index);
  if (product(input.dims) === product(dims)) return reshaped(nodes, input, dims);
  throw mismatch(
    `Its input ${index} is ${showShape(input.dims)}, but the attributes and the other inputs make it ${showShape(dims)}.`,
  );
}

/** The elements of `type`, in the shape `dims`, that input `index` packs. Each row starts a new byte. */
function unpacked(
  opx: Opx<unknown>,
  nodes: NodeWriter,
  index: number,
  type: DataType,
  dims: readonly number[],
): ModelTensor {
  if (opx.inType(index) !== "uint8")
    throw new PoplarError("type-mismatch", `Its input ${index} is ${opx.inType(index)}, but must be uint8.`);
  const [rows, length, perByte] = [dims.slice(0, -1), dims.at(-1) ?? 1, 8 / bitsOf(type)];
  const bytes = inputAs(nodes, index, [...rows, ceilDiv(length, perByte), 1]);
  const padded = [...rows, ceilDiv(length, perByte) * perByte];
  const unpackAll = (): ModelTensor => {
    if (perByte === 1) return bytes;
    const constant = opx.getInConstant(index);
    if (constant)
      return nodes.constant(
        new Literal(type, padded, unpack(type, bytesOf(constant.storage()), product(padded))),
      );
    const shifts = Literal.of(
      "uint8",
      [perByte],
      range(perByte).map((field) => field * bitsOf(type)),
    );
    return castTo(
      nodes,
      nodes.add("BitShift", [bytes, nodes.constant(shifts)], { direction: "RIGHT" }),
      type,
    );
  };
  return sliced(nodes, reshaped(nodes, unpackAll(), padded), 0, length, -1);
}

/** `(x − zeroPoint) × scale`, for parameters that broadcast. */
function widened(nodes: NodeWriter, x: ModelTensor, scale: ModelTensor, zeroPoint: ModelTensor): ModelTensor {
  const steps = nodes.add(
    "Sub",
    [x, zeroPoint].map((each) => castTo(nodes, each, scale.type)),
  );
  return nodes.add("Mul", [steps, scale]);
}

const MatMulNBits = defineOp({
  inputs: [3, 6],
  attributes: {
    K: attr.int().required(),
    N: attr.int().required(),
    bits: attr.int(4),
    block_size: attr.int().required(),
    // It only allows less precision than the input's.
    accuracy_level: attr.int(0),
    weight_prepacked: attr.int(0),
  },
  expand(opx, nodes) {
    const [a, weights, scales, zeroPoints, groups, bias] = range(6);
    const { K, N, bits, block_size } = opx.attrs;
    const type = unsignedType(bits);
    commonType(opx, "floats", [a, scales]);
    if (opx.attrs.weight_prepacked !== 0)
      throw invalidAttribute(
        "weight_prepacked",
        "asks for a GPU's own layout. Export the weights without it.",
      );
    const blocks = ceilDiv(checkSize("K", K), checkSize("block_size", block_size));
    const byColumn = [checkSize("N", N), blocks];
    const turned = (t: ModelTensor): ModelTensor => transposed(nodes, t, [1, 0]);
    // With g_idx, each row names its block.
    const rowGroups = opx.hasInput(groups) && sliced(nodes, nodes.input(groups), 0, K, 0);
    const byBlock = (t: ModelTensor): ModelTensor =>
      rowGroups ? nodes.add("Gather", [turned(t), rowGroups]) : turned(t);
    const block = rowGroups ? 1 : block_size;
    const padded = turned(unpacked(opx, nodes, weights, type, [N, blocks * block_size]));
    const steps = sliced(nodes, padded, 0, K, 0);
    const scale = byBlock(inputAs(nodes, scales, byColumn));

    const dequantized = (): ModelTensor => {
      if (!opx.hasInput(zeroPoints) || !isFloat(opx.inType(zeroPoints))) {
        const zero = opx.hasInput(zeroPoints)
          ? byBlock(unpacked(opx, nodes, zeroPoints, type, byColumn))
          : nodes.scalar(type, 2 ** (bits - 1));
        return nodes.add("DequantizeLinear", [steps, scale, zero], { axis: 0, block_size: block });
      }
      const inBlocks = (t: ModelTensor): ModelTensor => reshaped(nodes, t, [scale.dims[0], -1, N]);
      const zero = byBlock(inputAs(nodes, zeroPoints, byColumn));
      const all = widened(nodes, inBlocks(rowGroups ? steps : padded), inBlocks(scale), inBlocks(zero));
      const rows = reshaped(nodes, all, [-1, N]);
      return rows.dims[0] === K ? rows : sliced(nodes, rows, 0, K, 0);
    };
    const y = nodes.add("MatMul", [nodes.input(a), dequantized()]);
    return [plus(nodes, y, opx.hasInput(bias) ? inputAs(nodes, bias, [N]) : undefined)];
  },
});

const GatherBlockQuantized = defineOp({
  inputs: [3, 4],
  attributes: {
    bits: attr.int(4),
    block_size: attr.int(128),
    gather_axis: attr.int(0),
    quantize_axis: attr.int(1),
  },
  expand(opx, nodes) {
    const { bits, block_size, gather_axis, quantize_axis } = opx.attrs;
    const scales = nodes.input(2);
    let [table, zero] = [nodes.input(0), nodes.inputs[3]];
    if (table.type === "uint8") {
      const type = unsignedType(bits);
      table = unpacked(
        opx,
        nodes,
        0,
        type,
        table.dims.map((size, axis, all) => (axis === all.length - 1 ? (size * 8) / bits : size)),
      );
      zero = zero ? unpacked(opx, nodes, 3, type, scales.dims) : nodes.scalar(type, 2 ** (bits - 1));
    }
    const attributes = { axis: quantize_axis, block_size: checkSize("block_size", block_size) };
    const wide = nodes.add("DequantizeLinear", [table, scales, zero], attributes);
    return [nodes.add("Gather", [wide, nodes.input(1)], { axis: gather_axis })];
  },
});

const DynamicQuantizeLSTM = defineOp({
  inputs: 12,
  outputs: [0, 3],
  attributes: lstmAttributes,
  expand(opx, nodes) {
    const x = nodes.add("DequantizeLinear", nodes.addMany(3, "DynamicQuantizeLinear", [nodes.input(0)]));
    // The weights are [directions, inputs, gates × hidden], with parameters for each direction, or each column too.
    const weightsOf = (index: number, scale: number): ModelTensor => {
      const parameter = (at: number): ModelTensor =>
        reshaped(nodes, nodes.input(at), [opx.inShape(index)[0], 1, -1]);
      return transposed(
        nodes,
        widened(nodes, nodes.input(index), parameter(scale), parameter(scale + 1)),
        [0, 2, 1],
      );
    };
    const inputs = [x, weightsOf(1, 8), weightsOf(2, 10), ...nodes.inputs.slice(3, 8)];
    const operator = emuOperator("RoundedStateLSTM");
    return nodes.addMany(opx.numOutputs(), operator, inputs, nodes.own(...Object.keys(lstmAttributes)));
  },
});

/** The product of two quantised matrices as floats, plus a bias. Each matrix comes before its scale and zero point. */
export function integerProduct(
  nodes: NodeWriter,
  [a, aScale, aZero]: readonly (ModelTensor | undefined)[],
  [b, bScale, bZero, bias]: readonly (ModelTensor | undefined)[],
): ModelTensor[] {
  const step = nodes.add("Mul", [aScale, bScale]);
  const sums = castTo(nodes, nodes.add("MatMulInteger", [a, b, aZero, bZero]), "float32");
  return [
    plus(nodes, castTo(nodes, nodes.add("Mul", [sums, castTo(nodes, step, "float32")]), step.type), bias),
  ];
}

/** ONNX's operator, which onnxruntime has in its own domain for the types that older opsets lack. */
function sameAsOnnx(type: string): OpDefinition {
  return defineOp({
    inputs: [2, 3],
    attributes: { axis: attr.int() },
    expand: (_, nodes) => [nodes.add(type, nodes.inputs, nodes.own("axis"))],
  });
}

export const quantizedWeightOps = {
  MatMulNBits,
  GatherBlockQuantized,
  DynamicQuantizeLSTM,
  QuantizeLinear: sameAsOnnx("QuantizeLinear"),
  DequantizeLinear: sameAsOnnx("DequantizeLinear"),

  DynamicQuantizeMatMul: defineOp({
    inputs: [3, 5],
    expand: (_, nodes) =>
      integerProduct(
        nodes,
        nodes.addMany(3, "DynamicQuantizeLinear", [nodes.input(0)]),
        nodes.inputs.slice(1),
      ),
  }),

  MatMulIntegerToFloat: defineOp({
    inputs: [4, 7],
    expand(_, nodes) {
      const [a, b, aScale, bScale, aZero, bZero, bias] = nodes.inputs;
      return integerProduct(nodes, [a, aScale, aZero], [b, bScale, bZero, bias]);
    },
  }),
};
