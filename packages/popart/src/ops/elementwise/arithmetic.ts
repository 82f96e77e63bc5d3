import { HALF, LONGLONG, type Sequence, type Tensor } from "@emu/poplar";
import { ceilDiv, HALF_MAX, integerRange, range } from "@emu/poplar/internal";
import { expr, map } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { type DataType, deviceType, isFloat } from "../../tensors/data-type.js";
import {
  alignedSecond,
  asFloat,
  binary,
  commonType,
  convert,
  type Expr,
  givenInputs,
  inFloat,
  legacyBroadcast,
  ofFloats,
  unary,
  withGradient,
} from "./declare.js";

const { Add, And, Cast, Clamp, Const, Divide, Equal, IsNaN, Lt, Mul, NotEqual, Rem, Select, Square } = expr;

const FLOAT_MAX = (2 - 2 ** -23) * 2 ** 127;
/** A variadic operator with more inputs combines them in groups, since one `map` takes only so many. */
const MAX_OPERANDS = 16;

type Combine = (operands: readonly Expr[], type: DataType) => Expr;

function combineInGroups(
  opx: Opx<unknown>,
  prog: Sequence,
  tensors: readonly Tensor[],
  combine: (operands: Expr[]) => Expr,
): readonly Tensor[] {
  if (tensors.length <= MAX_OPERANDS) return tensors;
  const partials = range(ceilDiv(tensors.length, MAX_OPERANDS)).map((i) => {
    const group = tensors.slice(i * MAX_OPERANDS, (i + 1) * MAX_OPERANDS);
    const placeholders = group.map((_, index) => expr.PlaceHolder(index + 1));
    return map(opx.graph(), combine(placeholders), group, prog, opx.debugContext("group"));
  });
  return combineInGroups(opx, prog, partials, combine);
}

function variadic(
  combine: Combine,
  finish = (total: Expr, _count: number): Expr => total,
): OpDefinition<Record<never, never>, 1> {
  return defineOp({
    inputs: [1, Infinity],
    elementwise: true,
    grow(opx, prog) {
      const type = commonType(opx, "numbers");
      const indices = givenInputs(opx);
      const operands =
        indices.length <= MAX_OPERANDS
          ? indices
          : combineInGroups(
              opx,
              prog,
              indices.map((index) => opx.getInTensor(index)),
              (group) => combine(group, type),
            );
      opx.setOutExpr(0, (all) => convert(finish(combine(all, type), indices.length), type), operands, type);
    },
  });
}

function folding(apply: (a: Expr, b: Expr) => Expr): Combine {
  return (operands) => operands.reduce((a, b) => apply(a, b));
}

const total: Combine = (operands, type) =>
  folding(Add)(isFloat(type) ? operands.map(asFloat) : operands, type);

/** The remainder with the divisor's sign, as in Python. */
function flooredRemainder(a: Expr, b: Expr): Expr {
  const rest = Rem(a, b);
  return Select(Add(rest, b), rest, And(NotEqual(rest, 0), NotEqual(Lt(rest, 0), Lt(b, 0))));
}

/** Squares and cubes are products, which cost far less. A fed exponent must give the same bits as a constant one. */
function singlePower(x: Expr, y: Expr, constant: number | undefined): Expr {
  const [square, cube, general] = [Square(x), Mul(Square(x), x), expr.Pow(x, y)];
  if (constant === undefined) return Select(square, Select(cube, general, Equal(y, 3)), Equal(y, 2));
  return constant === 2 ? square : constant === 3 ? cube : general;
}

function integerPower(x: Expr, y: Expr, exponentType: DataType): Expr {
  const exact = internalExpr.TruncatedPow(Cast(x, LONGLONG), Cast(y, LONGLONG));
  if (!isFloat(exponentType)) return exact;
  // A whole exponent keeps all the result's bits, of which a float would hold 24.
  return Select(exact, Cast(expr.Pow(asFloat(x), asFloat(y)), LONGLONG), Equal(expr.Trunc(y), y));
}

/** The bounds that Clip has by default. */
function limitsOf(type: DataType): [number | bigint, number | bigint] {
  if (!isFloat(type)) return integerRange(deviceType(type));
  const greatest = deviceType(type) === HALF ? HALF_MAX : type === "float32" ? FLOAT_MAX : Infinity;
  return [-greatest, greatest];
}

export const arithmeticOps = {
  Add: withGradient(binary(1, "numbers", Add), ({ dy }) => [dy, dy]),
  Sub: withGradient(binary(1, "numbers", expr.Sub), ({ dy, apply }) => [dy, apply("Neg", dy)]),
  Mul: withGradient(binary(1, "numbers", Mul), ({ x, dy, input, times }) => [
    times(dy, input(1)),
    times(dy, x),
  ]),
  Div: binary(1, "numbers", Divide),

  Mod: defineOp({
    since: 10,
    inputs: 2,
    attributes: { fmod: attr.int(0) },
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, "numbers");
      const floored = isFloat(type) ? flooredRemainder : internalExpr.Mod;
      opx.setOutExpr(0, ([a, b]) => convert((opx.attrs.fmod ? Rem : floored)(a, b), type), [0, 1]);
    },
  }),

  Pow: defineOp({
    inputs: 2,
    attributes: legacyBroadcast,
    elementwise: true,
    grow(opx) {
      const [type, exponentType] = [0, 1].map((index) => commonType(opx, "numbers", [index]));
      const isSingle = opx.inShape(1).every((size) => size === 1);
      const exponent = isSingle ? opx.getInConstant(1) : undefined;
      const power = ([x, y]: Expr[]): Expr => {
        if (!isFloat(type)) return integerPower(x, y, exponentType);
        const [base, raised] = [x, y].map(asFloat);
        return isSingle
          ? singlePower(base, raised, exponent && Math.fround(Number(exponent.first())))
          : expr.Pow(base, raised);
      };
      opx.setOutExpr(0, (operands) => convert(power(operands), type), [
        0,
        alignedSecond(opx, opx.attrs.axis),
      ]);
    },
  }),

  Sum: variadic(total),
  Mean: variadic(total, Divide),
  Max: variadic(folding(internalExpr.MaxKeepingNaN)),
  Min: variadic(folding(internalExpr.MinKeepingNaN)),

  Clip: defineOp({
    inputs: [1, 3],
    attributes: { min: attr.float(), max: attr.float() },
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, "numbers");
      const given = givenInputs(opx);
      const [lowest, greatest] = limitsOf(type);
      const clip = (operands: Expr[]): Expr => {
        const low = operands[given.indexOf(1)] ?? Const(opx.attrs.min ?? lowest, deviceType(type));
        const high = operands[given.indexOf(2)] ?? Const(opx.attrs.max ?? greatest, deviceType(type));
        return Clamp(operands[0], low, high);
      };
      opx.setOutExpr(0, clip, given);
    },
  }),

  Abs: unary(1, "numbers", (x) => expr.Abs(x)),
  Neg: unary(1, "numbers", (x) => expr.Neg(x)),
  Sign: unary(9, "numbers", (x, _, type) =>
    isFloat(type) ? Select(x, expr.Signum(x), IsNaN(x)) : expr.Signum(x),
  ),
  Ceil: ofFloats(1, expr.Ceil),
  Floor: ofFloats(1, expr.Floor),
  Round: ofFloats(11, expr.NearbyInt),
  Reciprocal: ofFloats(1, expr.Inv),
  Sqrt: ofFloats(1, expr.Sqrt),
  Exp: ofFloats(1, expr.Exp),
  Log: ofFloats(1, expr.Log),
  Erf: inFloat(9, "numbers", (x) => expr.Erf(x)),
  Sin: ofFloats(7, expr.Sin),
  Cos: ofFloats(7, expr.Cos),
  Tan: ofFloats(7, expr.Tan),
  Asin: ofFloats(7, expr.Asin),
  Acos: ofFloats(7, internalExpr.Acos),
  Atan: ofFloats(7, internalExpr.Atan),
  Sinh: ofFloats(9, internalExpr.Sinh),
  Cosh: ofFloats(9, internalExpr.Cosh),
  Asinh: ofFloats(9, internalExpr.Asinh),
  Acosh: ofFloats(9, internalExpr.Acosh),
  Atanh: ofFloats(9, internalExpr.Atanh),
};
