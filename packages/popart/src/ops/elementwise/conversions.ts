/** Casts and linear quantisation. */

import { FLOAT, INT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { ceilDiv, MAX_ELEMENTS, product, range, sameShape, showShape } from "@emu/poplar/internal";
import { expr, map, Operation, reduce } from "@emu/popops";
import { type AttributesOf, attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { unchanged } from "../../opx/gradient.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import { type DataType, deviceType, fromOnnxCode, isFloat, rangeOf } from "../../tensors/data-type.js";
import { isPacked } from "../../tensors/packing.js";
import { commonType, givenInputs, mismatch } from "../inputs.js";
import { asFloat, convert, type Expr } from "./declare.js";
import { roundModeOf, roundToPower } from "./narrow-types.js";

const { _1, _2, _3, Add, Cast, Clamp, Divide, Equal, Max, Min, Mul, NearbyInt, Neg, Select, Sub } = expr;

const UINT8_STEPS = 255;

const granularity = { axis: attr.int(1), block_size: attr.int(0), output_dtype: attr.int(0) };

type Granularity = { readonly axis: number; readonly block_size: number };

/** A scale or a zero point, as an operand that broadcasts to the first input: whole, by axis, or by block. */
function parameter(opx: Opx<Granularity>, index: number): number | Tensor {
  const [shape, own] = [opx.inShape(0), opx.inShape(index)];
  if (product(own) === 1) return own.length <= shape.length ? index : opx.getInTensor(index).reshape([]);
  const axis = normalizeAxis(opx.attrs.axis, shape.length);
  const block = intAttribute(opx.attrs, "block_size", 0, MAX_ELEMENTS);
  const expected = block > 0 ? shape.with(axis, ceilDiv(shape[axis], block)) : [shape[axis]];
  if (!sameShape(own, expected))
    throw mismatch(
      `Its input ${index} must have one element or the shape ${showShape(expected)}, but has ${showShape(own)}.`,
    );
  const tensor = opx.getInTensor(index);
  if (block > 0)
    return tensor.upsample(Math.min(block, Math.max(1, shape[axis])), axis).slice(0, shape[axis], axis);
  return tensor.reshape(shape.map((size, other) => (other === axis ? size : 1)));
}

/** The first input, the scale, and the zero point if there is one. */
function linearOperands(opx: Opx<Granularity>): (number | Tensor)[] {
  return [0, parameter(opx, 1), ...(opx.hasInput(2) ? [parameter(opx, 2)] : [])];
}

/** `x / scale`, with the operands and the result rounded to `precision`, as a float. */
function inSteps(x: Expr, scale: Expr, precision: DataType = "float32"): Expr {
  const rounded = (value: Expr): Expr => asFloat(convert(value, precision));
  return rounded(Divide(rounded(x), rounded(scale)));
}

function quantize(scaled: Expr, zeroPoint: Expr | undefined, type: DataType, saturate = true): Expr {
  const steps = isFloat(type) ? scaled : NearbyInt(scaled);
  const moved = zeroPoint ? Add(steps, asFloat(zeroPoint)) : steps;
  if (isFloat(type) || !isPacked(type)) return convert(moved, type, saturate);
  const [least, greatest] = rangeOf(type).map(Number);
  return Cast(Clamp(moved, least, greatest), deviceType(type));
}

/** The type in which QuantizeLinear divides. From opset 23 that is the scale's, unless the node names another. */
function precisionOf(opx: Opx<{ readonly precision: number }>): DataType {
  const { precision } = opx.attrs;
  const type = precision ? fromOnnxCode("Its precision", precision) : opx.opset >= 23 && opx.inType(1);
  return type === "float16" || type === "bfloat16" ? type : "float32";
}

function quantizedType(opx: Opx<{ readonly output_dtype: number }>): DataType {
  const { output_dtype } = opx.attrs;
  const given = opx.hasInput(2) ? commonType(opx, "numbers", [2]) : undefined;
  if (output_dtype === 0) return given ?? "uint8";
  const type = fromOnnxCode("Its output", output_dtype);
  if (type === (given ?? type)) return type;
  throw new PoplarError("type-mismatch", `Its output_dtype is ${type}, but its zero point is ${given}.`);
}

/** The scale and the zero point that spread uint8 over the range of `x`, and 0. */
function dynamicParameters(opx: Opx<unknown>, x: Tensor, prog: Sequence): Tensor[] {
  const extremes = [Operation.MIN, Operation.MAX].map((operation) =>
    reduce(opx.graph(), x, range(x.rank()), operation, prog, opx.debugContext("range")),
  );
  const [low, high] = [Min(asFloat(_1), 0), Max(asFloat(_2), 0)];
  // The specification divides by zero where every element is 0. onnxruntime's scale is then 1.
  const scale = Select(1, Divide(Sub(high, low), UINT8_STEPS), Equal(high, low));
  const zeroPoint = quantize(inSteps(Neg(low), scale), undefined, "uint8");
  return Object.entries({ scale, zeroPoint }).map(([name, value]) =>
    map(opx.graph(), value, extremes, prog, opx.debugContext(name)),
  );
}

/** Of a tensor, its scale and its zero point. */
const dynamicSteps = (): Expr => quantize(inSteps(_1, _2), _3, "uint8");

/** What DynamicQuantizeLinear and then DequantizeLinear make of `x`. */
export function roundDynamically(opx: Opx<unknown>, x: Tensor, prog: Sequence): Tensor {
  const rounded = Cast(Mul(Sub(asFloat(dynamicSteps()), asFloat(_3)), _2), x.elementType());
  return map(opx.graph(), rounded, [x, ...dynamicParameters(opx, x, prog)], prog, opx.debugContext("round"));
}

/** `round_mode` concerns only float8e8m0. */
const rounding = { saturate: attr.int(1), round_mode: attr.string("up") };

function setCast(opx: Opx<AttributesOf<typeof rounding>>, type: DataType): void {
  const saturate = opx.attrs.saturate !== 0;
  const build = ([x]: Expr[]): Expr => {
    if (opx.inType(0) === type) return x;
    if (type === "float8e8m0") return roundToPower(asFloat(x), saturate, roundModeOf(opx.attrs.round_mode));
    if (opx.opset >= 24 || !type.endsWith("fnuz")) return convert(x, type, saturate);
    // Until then, these types saturate only what is finite.
    return convert(Select(Number.NaN, asFloat(x), expr.IsInf(asFloat(x))), type, saturate);
  };
  opx.setOutExpr(0, build, [0], type);
}

export const conversionOps = {
  Cast: defineOp({
    attributes: { to: attr.typeCode().required(), ...rounding },
    elementwise: true,
    grow: (opx) => setCast(opx, fromOnnxCode("Its output", opx.attrs.to)),
    gradient: unchanged,
  }),

  CastLike: defineOp({
    since: 15,
    inputs: 2,
    attributes: rounding,
    elementwise: true,
    grow: (opx) => setCast(opx, opx.inType(1)),
    gradient: unchanged,
  }),

  QuantizeLinear: defineOp({
    since: 10,
    inputs: [2, 3],
    attributes: { ...granularity, saturate: attr.int(1), precision: attr.int(0) },
    elementwise: true,
    grow(opx) {
      for (const index of [0, 1]) commonType(opx, "numbers", [index]);
      const type = quantizedType(opx);
      const build = ([x, scale, zeroPoint]: Expr[]): Expr =>
        quantize(inSteps(x, scale, precisionOf(opx)), zeroPoint, type, opx.attrs.saturate !== 0);
      opx.setOutExpr(0, build, linearOperands(opx), type);
    },
  }),

  DequantizeLinear: defineOp({
    since: 10,
    inputs: [2, 3],
    attributes: granularity,
    elementwise: true,
    grow(opx) {
      const inType = commonType(
        opx,
        "numbers",
        givenInputs(opx).filter((index) => index !== 1),
      );
      const scaleType = commonType(opx, "floats", [1]);
      const type = opx.attrs.output_dtype ? fromOnnxCode("Its output", opx.attrs.output_dtype) : scaleType;
      const wide = isFloat(inType) ? FLOAT : INT;
      const build = ([x, scale, zeroPoint]: Expr[]): Expr => {
        const steps = zeroPoint ? Sub(Cast(x, wide), Cast(zeroPoint, wide)) : x;
        return convert(Mul(asFloat(steps), asFloat(scale)), type);
      };
      opx.setOutExpr(0, build, linearOperands(opx), type);
    },
  }),

  DynamicQuantizeLinear: defineOp({
    since: 11,
    outputs: 3,
    grow(opx, prog) {
      commonType(opx, "floats");
      const x = opx.getInTensor(0);
      const [scale, zeroPoint] = dynamicParameters(opx, x, prog);
      const y = map(opx.graph(), dynamicSteps(), [x, scale, zeroPoint], prog, opx.debugContext());
      opx.setOutTensor(0, y, "uint8");
      opx.setOutTensor(1, scale, "float32");
      opx.setOutTensor(2, zeroPoint, "uint8");
    },
  }),
};
