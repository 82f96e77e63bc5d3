/** Expressions for the types that the tiles hold in wider ones. */
import { FLOAT, INT, UNSIGNED_CHAR } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { type Float8Format, internalExpr } from "@emu/popops/internal";
import { invalidAttribute } from "../../opx/attributes.js";
import { bitsOf, type DataType, rangeOf } from "../../tensors/data-type.js";
import type { NarrowFloat } from "../../tensors/narrow-floats.js";

const { Abs, Add, And, BitwiseAnd, BitwiseOr, Cast, Clamp, Divide, Equal, Gte, Lt, Lte, Max, Mul } = expr;
const { NearbyInt, Select, Shl, Shr, Sub } = expr;
const { BitsOfFloat, FloatFromBits, FromBfloat16, FromFloat8, ToBfloat16, ToFloat8 } = internalExpr;

const FRACTION_BITS = 23;
const [LEAST_POWER, GREATEST_POWER] = [2 ** -127, 2 ** 127];

/** What each way of rounding adds to a float's bits before the fraction is dropped. */
const CARRIES = { up: 2 ** FRACTION_BITS - 1, down: 0, nearest: 2 ** (FRACTION_BITS - 1) };

type RoundMode = keyof typeof CARRIES;

export function roundModeOf(name: string): RoundMode {
  if (Object.hasOwn(CARRIES, name)) return name as RoundMode;
  throw invalidAttribute("round_mode", `must be "up", "down" or "nearest", but is ${show(name)}.`);
}

function formatOf(type: NarrowFloat): Float8Format {
  return type.replace("float8", "") as Float8Format;
}

/** The low bits of an integer, as an int in the range of `type`. */
export function wrapTo(type: DataType, value: expr.Expr): expr.Expr {
  const least = Number(rangeOf(type)[0]);
  return Add(BitwiseAnd(Sub(Cast(value, INT), least), 2 ** bitsOf(type) - 1), least);
}

/** A float, rounded to a value of float8e8m0: a power of two, with no sign. */
export function roundToPower(value: expr.Expr, saturate: boolean, mode: RoundMode): expr.Expr {
  const x = Abs(value);
  const limited = Clamp(x, LEAST_POWER, GREATEST_POWER);
  const carried = FloatFromBits(
    Shl(Shr(Add(BitsOfFloat(limited), CARRIES[mode]), FRACTION_BITS), FRACTION_BITS),
  );
  // The least power is a denormal, whose one bit is in the fraction.
  const staysLeast = {
    up: Lte(x, LEAST_POWER),
    down: Lt(x, 2 * LEAST_POWER),
    nearest: Lt(x, 1.5 * LEAST_POWER),
  };
  const isHeld = saturate ? Equal(x, x) : And(Gte(x, LEAST_POWER), Lte(x, GREATEST_POWER));
  return Select(Select(LEAST_POWER, carried, staysLeast[mode]), Number.NaN, isHeld);
}

/** Float4 has no NaN and no infinity: it always saturates, and NaN becomes −0, as in ONNX's reference. */
function roundToFloat4(value: expr.Expr): expr.Expr {
  const x = Clamp(value, -6, 6);
  const step = Select(Select(0.5, expr.Const(1, FLOAT), Lt(Abs(x), 2)), 2, Lt(Abs(x), 4));
  return Select(Mul(NearbyInt(Divide(x, step)), step), -0, Equal(value, value));
}

/** A float, rounded to a value of `type`. */
export function roundTo(type: NarrowFloat, value: expr.Expr, saturate: boolean): expr.Expr {
  if (type === "bfloat16") return FromBfloat16(ToBfloat16(value));
  if (type === "float4e2m1") return roundToFloat4(value);
  if (type === "float8e8m0") return roundToPower(value, saturate, "up");
  return FromFloat8(ToFloat8(value, formatOf(type), saturate), formatOf(type));
}

/** The float that a pattern of `type` stands for. */
export function fromPattern(type: Exclude<NarrowFloat, "bfloat16">, pattern: expr.Expr): expr.Expr {
  const bits = Cast(pattern, INT);
  if (type === "float8e8m0")
    return Select(Number.NaN, Max(FloatFromBits(Shl(bits, FRACTION_BITS)), LEAST_POWER), Equal(bits, 0xff));
  // The NaN of these types has the sign bit for its pattern, but no sign.
  if (type.endsWith("fnuz"))
    return Select(Number.NaN, FromFloat8(pattern, formatOf(type)), Equal(bits, 0x80));
  if (type !== "float4e2m1") return FromFloat8(pattern, formatOf(type));
  // With its fields moved to a float8's, only the exponent's bias differs.
  const moved = BitwiseOr(Shl(BitwiseAnd(bits, 7), 2), Shl(BitwiseAnd(bits, 8), 4));
  return Mul(FromFloat8(Cast(moved, UNSIGNED_CHAR), "e4m3fn"), 2 ** 6);
}

/** The inverse of `fromPattern`. */
export function toPattern(type: Exclude<NarrowFloat, "bfloat16">, value: expr.Expr): expr.Expr {
  if (type === "float8e8m0") return BitwiseAnd(Shr(BitsOfFloat(value), FRACTION_BITS), 0xff);
  if (type !== "float4e2m1") return ToFloat8(value, formatOf(type), false);
  const moved = Cast(ToFloat8(Mul(value, 2 ** -6), "e4m3fn", false), INT);
  return BitwiseOr(BitwiseAnd(Shr(moved, 2), 7), BitwiseAnd(Shr(moved, 4), 8));
}
