/** What the element-wise operators share. Each is an expression, so that a chain of them becomes one `map`. */

import type { Tensor } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { type AttributeSchema, type AttributesOf, attr } from "../../opx/attributes.js";
import { type Count, defineOp, type OpDefinition, type OpTraits } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { type DataType, deviceType } from "../../tensors/data-type.js";
import { isNarrowFloat } from "../../tensors/narrow-floats.js";
import { isPacked } from "../../tensors/packing.js";
import { commonType, type Kind } from "../inputs.js";
import { roundTo, wrapTo } from "./narrow-types.js";

export type Expr = expr.Expr;

/** `value` as `type`. A type that the tiles hold in a wider one is rounded or wrapped to what it can hold itself. */
export function convert(value: Expr, type: DataType, saturate = true): Expr {
  if (isNarrowFloat(type)) return roundTo(type, asFloat(value), saturate);
  return expr.Cast(isPacked(type) ? wrapTo(type, value) : value, deviceType(type));
}

/** `value` in float32. Steps on a half are still estimated in half, as PopART would take them. */
export function asFloat(value: Expr): Expr {
  return internalExpr.Widen(value);
}

/** An operator on one tensor, whose result has that tensor's type. */
export function unary<S extends AttributeSchema = Record<never, never>>(
  since: number,
  kind: Kind,
  apply: (x: Expr, attrs: AttributesOf<S>, type: DataType) => Expr,
  attributes = {} as S,
): OpDefinition<S, 1> {
  return defineOp({
    since,
    attributes,
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, kind);
      opx.setOutExpr(0, ([x]) => convert(apply(x, opx.attrs, type), type), [0]);
    },
  });
}

/** An operator that is one function of floats, and has no attributes. */
export function ofFloats(since: number, apply: (x: Expr) => Expr): OpDefinition<Record<never, never>, 1> {
  return unary(since, "floats", (x) => apply(x));
}

/** `unary`, computed in float32 and rounded once, so that a half's steps neither overflow nor add up errors. */
export function inFloat<S extends AttributeSchema = Record<never, never>>(
  since: number,
  kind: Kind,
  apply: (x: Expr, attrs: AttributesOf<S>) => Expr,
  attributes = {} as S,
): OpDefinition<S, 1> {
  return unary(since, kind, (x, attrs) => apply(asFloat(x), attrs), attributes);
}

/** `definition`, with a gradient rule. */
export function withGradient<S extends AttributeSchema, O extends Count>(
  definition: OpDefinition<S, O>,
  gradient: OpTraits<AttributesOf<S>>["gradient"],
): OpDefinition<S, O> {
  return { ...definition, gradient } as OpDefinition<S, O>;
}

/** Before opset 7, the second input can line up with the first from `axis` on, not from the last dimension. */
export const legacyBroadcast = { broadcast: attr.int(), axis: attr.int() };

/** How many dimensions of the first input follow the second, if that lines up with it from `axis` on. */
export function trailingAxes(opx: Opx<unknown>, axis: number | undefined): number {
  const [rank, shape] = [opx.inShape(0).length, opx.inShape(1)];
  if (axis === undefined || shape.every((size) => size === 1)) return 0;
  const last = rank - shape.length;
  return last - checkInteger("Its axis", axis < 0 ? axis + rank : axis, 0, last, "invalid-attribute");
}

/** The second input as an operand whose first dimension lines up with `axis` of the first, if there is one. */
export function alignedSecond(opx: Opx<unknown>, axis: number | undefined): number | Tensor {
  const ones = new Array<number>(trailingAxes(opx, axis)).fill(1);
  return ones.length === 0 ? 1 : opx.getInTensor(1).reshape([...opx.inShape(1), ...ones]);
}

/** An operator on two tensors of one type. Its result has that type, unless `outType` says otherwise. */
export function binary(
  since: number,
  kind: Kind,
  apply: (a: Expr, b: Expr) => Expr,
  outType?: DataType,
): OpDefinition<typeof legacyBroadcast, 1> {
  return defineOp({
    since,
    inputs: 2,
    attributes: legacyBroadcast,
    elementwise: true,
    grow(opx) {
      const inType = commonType(opx, kind);
      const type = outType ?? inType;
      opx.setOutExpr(
        0,
        ([a, b]) => convert(apply(a, b), type),
        [0, alignedSecond(opx, opx.attrs.axis)],
        type,
      );
    },
  });
}
