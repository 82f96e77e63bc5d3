/** The products of quantised tensors. Operands lose their zero points first, so that padding is a true zero. */

import { FLOAT, INT, PoplarError, type Sequence, SHORT, type Tensor, type Type } from "@emu/poplar";
import { integerRange, product, sameShape, showShape } from "@emu/poplar/internal";
import { expr, map } from "@emu/popops";
import { broadcastShapes } from "@emu/poputil/internal";
import type { AttributesOf } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { InputCreator } from "../../opx/devicex.js";
import type { Opx } from "../../opx/opx.js";
import { type DataType, deviceType } from "../../tensors/data-type.js";
import { convert } from "../elementwise/declare.js";
import { mismatch } from "../inputs.js";
import { convAttributes, convParams, convProduct, readBias } from "./conv.js";
import { matMulProduct } from "./mat-mul.js";
import type { Product } from "./product.js";

const { Add, Cast, Clamp, Divide, Mul, NearbyInt, Sub, _1, _2 } = expr;

/** Which of a node's inputs belong to one quantised tensor. */
interface Slots {
  readonly data: number;
  readonly zeroPoint: number;
}

/** The shape in which a vector of scales or zero points lines up with its operand, and with the result. */
interface Alignment {
  readonly operand: readonly number[];
  readonly result: readonly number[];
}

interface Quantized {
  readonly product: Product;
  /** What the operands are multiplied in. */
  readonly type: Type;
  readonly alignments: readonly [Alignment, Alignment];
  readonly bias?: Tensor;
}

const INTEGER_SLOTS = [
  { data: 0, zeroPoint: 2 },
  { data: 1, zeroPoint: 3 },
] as const;
/** Each scale is just before its zero point. */
const LINEAR_SLOTS = [
  { data: 0, zeroPoint: 2 },
  { data: 3, zeroPoint: 5 },
] as const;
const OUTPUT_ZERO_POINT = 7;
const PER_TENSOR: Alignment = { operand: [], result: [] };

function isFloat8(type: DataType): boolean {
  return type.startsWith("float8");
}

function checkQuantized(opx: Opx<unknown>, index: number, takesFloat8: boolean): void {
  const type = opx.inType(index);
  if (type === "int8" || type === "uint8" || (takesFloat8 && isFloat8(type))) return;
  throw new PoplarError("type-mismatch", `Input ${index} is ${type}, but must be quantised to 8 bits.`);
}

/** The types of the operands without their zero points, and of the sums. */
function chooseTypes(opx: Opx<unknown>, slots: readonly Slots[], takesFloat8 = false): [Type, Type] {
  for (const { data } of slots) checkQuantized(opx, data, takesFloat8);
  return slots.some(({ data }) => isFloat8(opx.inType(data))) ? [FLOAT, FLOAT] : [SHORT, INT];
}

function quantizedConv(opx: Opx<AttributesOf<typeof convAttributes>>, slots: readonly Slots[]): Quantized {
  const [x, w] = slots.map(({ data }) => opx.inShape(data));
  const params = convParams(opx.attrs, x, w, ...chooseTypes(opx, slots));
  const ones = params.kernelShape.map(() => 1);
  return {
    product: convProduct(opx, params, false),
    type: params.inputType,
    alignments: [PER_TENSOR, { operand: [w[0], 1, ...ones], result: [w[0], ...ones] }],
    bias: readBias(opx, OUTPUT_ZERO_POINT + 1, params),
  };
}

function quantizedMatMul(opx: Opx<unknown>, slots: readonly Slots[], takesFloat8: boolean): Quantized {
  const [a, b] = slots.map(({ data }) => opx.inShape(data));
  const types = chooseTypes(opx, slots, takesFloat8);
  const [rows, columns] = [a.slice(-2, -1), b.length > 1 ? b.slice(-1) : []];
  return {
    product: matMulProduct(opx, a, b, ...types),
    type: types[0],
    alignments: [
      { operand: [...rows, 1], result: [...rows, ...columns.map(() => 1)] },
      { operand: columns, result: columns },
    ],
  };
}

/** A scale or a zero point, shaped to broadcast to `whole`. A vector takes the shape `aligned`. */
function readParameter(
  opx: Opx<unknown>,
  index: number,
  aligned: readonly number[],
  whole: readonly number[],
): Tensor {
  const given = opx.inShape(index);
  if (product(given) === 1) return opx.getInTensor(index).reshape([]);
  const shape = given.length === 1 ? aligned : given;
  if (
    product(shape) === product(given) &&
    sameShape(broadcastShapes(`Input ${index}`, [shape, whole]), whole)
  )
    return opx.getInTensor(index).reshape(shape);
  throw mismatch(
    `Input ${index} is ${showShape(given)}, which is neither one value nor one for each channel, row or column of ${showShape(whole)}.`,
  );
}

function centred(
  opx: Opx<unknown>,
  { data, zeroPoint }: Slots,
  type: Type,
  aligned: readonly number[],
  create: InputCreator,
  prog: Sequence,
): Tensor {
  const graph = opx.graph();
  const stored = opx.getInTensor(data, (debug) =>
    graph.clone(deviceType(opx.inType(data)), create(debug), debug),
  );
  const debug = opx.debugContext("centre");
  if (!opx.hasInput(zeroPoint)) return map(graph, Cast(_1, type), [stored], prog, debug);
  const zero = readParameter(opx, zeroPoint, aligned, stored.shape());
  return map(graph, Sub(Cast(_1, type), Cast(_2, type)), [stored, zero], prog, debug);
}

function sums(opx: Opx<unknown>, slots: readonly Slots[], quantized: Quantized, prog: Sequence): Tensor {
  const { product, type, alignments, bias } = quantized;
  const [first, second] = [product.createFirst, product.createSecond].map((create, i) =>
    centred(opx, slots[i], type, alignments[i].operand, create, prog),
  );
  return product.apply(first, second, { bias }, prog);
}

/** Scales the sums to the output's scale, rounds them to its type, and saturates. */
function growLinear(opx: Opx<unknown>, quantized: Quantized, takesFloat8: boolean, prog: Sequence): void {
  checkQuantized(opx, OUTPUT_ZERO_POINT, takesFloat8);
  const type = opx.inType(OUTPUT_ZERO_POINT);
  const total = sums(opx, LINEAR_SLOTS, quantized, prog);
  const shape = total.shape();
  const scales = LINEAR_SLOTS.map(({ zeroPoint }, i) =>
    readParameter(opx, zeroPoint - 1, quantized.alignments[i].result, shape),
  );
  const output = [OUTPUT_ZERO_POINT - 1, OUTPUT_ZERO_POINT].map((index) =>
    readParameter(opx, index, [], shape),
  );
  const requantize = (operands: expr.Expr[]): expr.Expr => {
    const [sum, aScale, bScale, scale, zero] = operands.map((operand) => Cast(operand, FLOAT));
    const scaled = Mul(sum, Divide(Mul(aScale, bScale), scale));
    if (isFloat8(type)) return convert(Add(scaled, zero), type);
    const [least, most] = integerRange(deviceType(type)).map(Number);
    return Cast(Clamp(Add(NearbyInt(scaled), zero), least, most), deviceType(type));
  };
  opx.setOutExpr(0, requantize, [total, ...scales, ...output], type);
}

export const MatMulInteger = defineOp({
  since: 10,
  inputs: [2, 4],
  grow: (opx, prog) => sums(opx, INTEGER_SLOTS, quantizedMatMul(opx, INTEGER_SLOTS, false), prog),
});

export const ConvInteger = defineOp({
  since: 10,
  inputs: [2, 4],
  attributes: convAttributes,
  grow: (opx, prog) => sums(opx, INTEGER_SLOTS, quantizedConv(opx, INTEGER_SLOTS), prog),
});

export const QLinearMatMul = defineOp({
  since: 10,
  inputs: 8,
  grow: (opx, prog) => growLinear(opx, quantizedMatMul(opx, LINEAR_SLOTS, true), true, prog),
});

export const QLinearConv = defineOp({
  since: 10,
  inputs: [8, 9],
  attributes: convAttributes,
  grow(opx, prog) {
    if (opx.hasInput(8) && opx.inType(8) !== "int32")
      throw new PoplarError("type-mismatch", `The bias is ${opx.inType(8)}, but must be int32.`);
    growLinear(opx, quantizedConv(opx, LINEAR_SLOTS), false, prog);
  },
});
