/** BitCast. Where the tiles hold a type as another, its bits are worked out from its value, or its value from them. */
import { INT, PoplarError, UNSIGNED_CHAR, UNSIGNED_INT, UNSIGNED_LONGLONG } from "@emu/poplar";
import { expr } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { bitsOf, type DataType, deviceType, fromOnnxCode } from "../../tensors/data-type.js";
import { isNarrowFloat } from "../../tensors/narrow-floats.js";
import { compute } from "../compute.js";
import { convert, type Expr } from "./declare.js";
import { fromPattern, toPattern } from "./narrow-types.js";

const { BitwiseAnd, Cast } = expr;
const { BitsOfFloat, FloatFromBits, FromBfloat16, ToBfloat16, NarrowDoubleBits, WidenFloatBits } =
  internalExpr;

/** Whether the tiles hold just the bits of `type`, and take any bits for a value. */
function isHeldAsBits(type: DataType): boolean {
  return bitsOf(type) === 8 * deviceType(type).size && type !== "bool";
}

function encode(type: DataType, x: Expr): Expr {
  if (type === "float64") return WidenFloatBits(Cast(BitsOfFloat(x), UNSIGNED_LONGLONG));
  if (type === "bfloat16") return ToBfloat16(x);
  return Cast(
    isNarrowFloat(type) ? toPattern(type, x) : BitwiseAnd(Cast(x, INT), 2 ** bitsOf(type) - 1),
    UNSIGNED_CHAR,
  );
}

function decode(type: DataType, bits: Expr): Expr {
  if (type === "float64") return FloatFromBits(Cast(NarrowDoubleBits(bits), UNSIGNED_INT));
  if (type === "bfloat16") return FromBfloat16(bits);
  return isNarrowFloat(type) ? fromPattern(type, bits) : convert(bits, type);
}

export const BitCast = defineOp({
  since: 26,
  attributes: { to: attr.typeCode().required() },
  grow(opx, prog) {
    const [from, to] = [opx.inType(0), fromOnnxCode("Its result", opx.attrs.to)];
    if (bitsOf(from) !== bitsOf(to))
      throw new PoplarError(
        "type-mismatch",
        `Its input is ${from}, of ${bitsOf(from)} bits, but ${to} has ${bitsOf(to)}. Use Cast to convert values.`,
      );
    const x = opx.getInTensor(0);
    if (from === to) return x;
    const bits = isHeldAsBits(from)
      ? x.reinterpret(deviceType(`uint${bitsOf(from)}` as DataType))
      : compute(opx, prog, [x], ([value]) => encode(from, value));
    return isHeldAsBits(to)
      ? opx.setOutTensor(0, bits.reinterpret(deviceType(to)), to)
      : opx.setOutExpr(0, ([pattern]) => decode(to, pattern), [bits], to);
  },
});
