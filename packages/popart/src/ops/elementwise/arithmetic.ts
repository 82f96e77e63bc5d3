import { HALF, LONGLONG, type Sequence, type Tensor } from "@emu/poplar";
import {
  ceilDiv,
  FLOAT_MAX,
  HALF_MAX,
  integerRange,
  range,
  sameShape,
  showShape,
} from "@emu/poplar/internal";
import { expr, map } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import type { Term } from "../../opx/arithmetic.js";
import { attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import { type Backward, flat, type Gradients } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { castTo } from "../../opx/shorthands.js";
import { type DataType, deviceType, isFloat } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { commonType, givenInputs, mismatch } from "../inputs.js";
import {
  alignedSecond,
  asFloat,
  binary,
  convert,
  type Expr,
  inFloat,
  legacyBroadcast,
  ofFloats,
  unary,
  withGradient,
} from "./declare.js";
import { ofTwo, slope, widened } from "./gradients.js";

const { Add, And, Cast, Clamp, Const, Divide, Equal, IsNaN, Lt, Mul, NotEqual, Rem, Select, Square } = expr;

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
      const shapes = indices.map((index) => opx.inShape(index));
      if (opx.popartRules && opx.opset < 8 && !shapes.every((shape) => sameShape(shape, shapes[0])))
        throw mismatch(
          `Its inputs are ${shapes.map(showShape).join(", ")}, but broadcast only from opset 8.`,
        );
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

/** PopART multiplies halves by one float32. */
function scalesHalves(opx: Opx<unknown>): boolean {
  const isFactor = (i: number): boolean =>
    opx.inType(i) === "float32" && opx.inShape(i).every((size) => size === 1);
  return opx.popartRules && [0, 1].some((i) => isFactor(i) && opx.inType(1 - i) === "float16");
}

function hasOneExponent(opx: Opx<unknown>): boolean {
  return opx.inShape(1).every((size) => size === 1);
}

function constantExponent(opx: Opx<unknown>): number | undefined {
  const exponent = hasOneExponent(opx) ? opx.getInConstant(1) : undefined;
  return exponent && Math.fround(Number(exponent.first()));
}

function powerGradients(node: Backward<unknown>, exponent: ModelTensor): Gradients {
  const { x, y, dy, apply, minus, times, where } = widened(node);
  if (constantExponent(node.opx) === 2) return [times(dy, x, 2)];
  const n = castTo(node.nodes, exponent, "float32");
  // Both formulas would multiply zero by infinity where x is 0.
  const staysZero = apply("And", apply("Equal", x, 0), apply("GreaterOrEqual", n, 0));
  return [
    where(apply("Equal", n, 0), 0, times(dy, n, apply("Pow", x, minus(n, 1)))),
    node.needs(1) && where(staysZero, 0, times(dy, y, apply("Log", x))),
  ];
}

/** Each input that equals the output gets the whole gradient. */
function toExtremes({ nodes, y, dy, apply, where }: Backward<unknown>): Gradients {
  return nodes.inputs.map((input) => input && where(apply("Equal", input, y), dy, 0));
}

/** An element that is exactly at a bound passes nothing on. */
function clipGradients(node: Backward<{ readonly min?: number; readonly max?: number }>): Gradients {
  const { x, y, dy, attrs, nodes, apply, where } = node;
  const [, min, max] = nodes.inputs.map((t) => t && castTo(nodes, t, x.type));
  const [low, high] = [min ?? attrs.min, max ?? attrs.max];
  const belowHigh = (t: ModelTensor): ModelTensor =>
    high === undefined ? t : where(apply("Less", y, high), t, 0);
  return [
    belowHigh(low === undefined ? dy : where(apply("Greater", y, low), dy, 0)),
    node.needs(1) && belowHigh(where(apply("Less", x, y), dy, 0)),
    node.needs(2) && where(apply("Greater", apply("Max", x, low ?? x), y), dy, 0),
  ];
}

/** 1 / sqrt((a + b)(a − b)), which keeps its precision where a² − b² would cancel. */
function overRootOfSquares(
  { apply, minus, over, plus, times }: Backward<unknown>,
  a: Term,
  b: Term,
): ModelTensor {
  return over(1, apply("Sqrt", times(plus(a, b), minus(a, b))));
}

/** The bounds that Clip has by default. */
function limitsOf(type: DataType): [number | bigint, number | bigint] {
  if (!isFloat(type)) return integerRange(deviceType(type));
  const greatest = deviceType(type) === HALF ? HALF_MAX : type === "float32" ? FLOAT_MAX : Infinity;
  return [-greatest, greatest];
}

export const arithmeticOps = {
  Add: withGradient(
    binary(1, "numbers", Add),
    ofTwo(({ dy }) => [dy, dy]),
  ),
  Sub: withGradient(
    binary(1, "numbers", expr.Sub),
    ofTwo(({ dy, apply }) => [dy, apply("Neg", dy)]),
  ),
  Mul: defineOp({
    inputs: 2,
    attributes: legacyBroadcast,
    elementwise: true,
    grow(opx) {
      const isMixed = scalesHalves(opx);
      const type = isMixed ? "float16" : commonType(opx, "numbers");
      const build = ([a, b]: Expr[]): Expr =>
        convert(isMixed ? Mul(asFloat(a), asFloat(b)) : Mul(a, b), type);
      opx.setOutExpr(0, build, [0, alignedSecond(opx, opx.attrs.axis)], type);
    },
    gradient: ofTwo(({ opx, nodes, x, dy, times }, b) => {
      const held = (t: ModelTensor): ModelTensor => (scalesHalves(opx) ? castTo(nodes, t, "float32") : t);
      return [b, x].map((other) => times(held(dy), held(other)));
    }),
  }),
  Div: withGradient(
    binary(1, "numbers", Divide),
    ofTwo(({ y, dy, apply, over, times }, b) => [over(dy, b), apply("Neg", times(over(dy, b), y))]),
  ),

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
    gradient: ({ x, y, dy, input, apply, minus, over, times }) => [
      dy,
      times(dy, apply("Round", over(minus(y, x), input(1)))),
    ],
  }),

  Pow: defineOp({
    inputs: 2,
    attributes: legacyBroadcast,
    elementwise: true,
    grow(opx) {
      const [type, exponentType] = [0, 1].map((index) => commonType(opx, "numbers", [index]));
      const exponent = constantExponent(opx);
      const power = ([x, y]: Expr[]): Expr => {
        if (!isFloat(type)) return integerPower(x, y, exponentType);
        const [base, raised] = [x, y].map(asFloat);
        return hasOneExponent(opx) ? singlePower(base, raised, exponent) : expr.Pow(base, raised);
      };
      opx.setOutExpr(0, (operands) => convert(power(operands), type), [
        0,
        alignedSecond(opx, opx.attrs.axis),
      ]);
    },
    gradient: ofTwo(powerGradients),
  }),

  Sum: withGradient(variadic(total), ({ nodes, dy }) => nodes.inputs.map(() => dy)),
  Mean: withGradient(variadic(total, Divide), ({ nodes: { inputs }, dy, over }) =>
    inputs.map(() => over(dy, inputs.filter(Boolean).length)),
  ),
  Max: withGradient(variadic(folding(internalExpr.MaxKeepingNaN)), toExtremes),
  Min: withGradient(variadic(folding(internalExpr.MinKeepingNaN)), toExtremes),

  Clip: defineOp({
    inputs: [1, 3],
    attributes: { min: attr.float(), max: attr.float() },
    elementwise: true,
    grow(opx) {
      const given = givenInputs(opx);
      // PopART reads the bounds as numbers, so floats of any type will do.
      const converts = opx.popartRules && given.every((index) => isFloat(opx.inType(index)));
      const type = commonType(opx, "numbers", converts ? [0] : given);
      const [lowest, greatest] = limitsOf(type);
      const clip = (inputs: Expr[]): Expr => {
        const operands = inputs.map((input, i) =>
          opx.inType(given[i]) === type ? input : convert(input, type),
        );
        const low = operands[given.indexOf(1)] ?? Const(opx.attrs.min ?? lowest, deviceType(type));
        const high = operands[given.indexOf(2)] ?? Const(opx.attrs.max ?? greatest, deviceType(type));
        return Clamp(operands[0], low, high);
      };
      opx.setOutExpr(0, clip, given);
    },
    gradient: clipGradients,
  }),

  Abs: withGradient(
    unary(1, "numbers", (x) => expr.Abs(x)),
    // As in PyTorch, NaN passes nothing. The padding of a bounded tensor may hold one.
    ({ x, dy, apply, times, where }) => [where(apply("IsNaN", x), 0, times(dy, apply("Sign", x)))],
  ),
  Neg: withGradient(
    unary(1, "numbers", (x) => expr.Neg(x)),
    ({ dy, apply }) => [apply("Neg", dy)],
  ),
  Sign: withGradient(
    unary(9, "numbers", (x, _, type) =>
      isFloat(type) ? Select(x, expr.Signum(x), IsNaN(x)) : expr.Signum(x),
    ),
    flat,
  ),
  Ceil: withGradient(ofFloats(1, expr.Ceil), flat),
  Floor: withGradient(ofFloats(1, expr.Floor), flat),
  Round: withGradient(ofFloats(11, expr.NearbyInt), flat),
  Reciprocal: withGradient(ofFloats(1, expr.Inv), ({ y, dy, times }) => [times(dy, y, y, -1)]),
  Sqrt: withGradient(ofFloats(1, expr.Sqrt), ({ y, dy, over, times }) => [over(dy, times(y, 2))]),
  Exp: withGradient(ofFloats(1, expr.Exp), ({ y, dy, times }) => [times(dy, y)]),
  Log: withGradient(ofFloats(1, expr.Log), ({ x, dy, over }) => [over(dy, x)]),
  Erf: withGradient(
    inFloat(9, "numbers", (x) => expr.Erf(x)),
    slope(({ x, apply, times }) => times(apply("Exp", times(x, x, -1)), 2 / Math.sqrt(Math.PI))),
  ),
  Sin: withGradient(
    ofFloats(7, expr.Sin),
    slope(({ x, apply }) => apply("Cos", x)),
  ),
  Cos: withGradient(
    ofFloats(7, expr.Cos),
    slope(({ x, apply }) => apply("Neg", apply("Sin", x))),
  ),
  Tan: withGradient(
    ofFloats(7, expr.Tan),
    slope(({ y, plus, square }) => plus(square(y), 1)),
  ),
  Asin: withGradient(
    ofFloats(7, expr.Asin),
    slope((node) => overRootOfSquares(node, 1, node.x)),
  ),
  Acos: withGradient(
    ofFloats(7, internalExpr.Acos),
    slope((node) => node.apply("Neg", overRootOfSquares(node, 1, node.x))),
  ),
  Atan: withGradient(
    ofFloats(7, internalExpr.Atan),
    slope(({ x, over, plus, square }) => over(1, plus(square(x), 1))),
  ),
  Sinh: withGradient(
    ofFloats(9, internalExpr.Sinh),
    slope(({ x, apply }) => apply("Cosh", x)),
  ),
  Cosh: withGradient(
    ofFloats(9, internalExpr.Cosh),
    slope(({ x, apply }) => apply("Sinh", x)),
  ),
  Asinh: withGradient(
    ofFloats(9, internalExpr.Asinh),
    slope(({ x, apply, over, plus, square }) => over(1, apply("Sqrt", plus(square(x), 1)))),
  ),
  Acosh: withGradient(
    ofFloats(9, internalExpr.Acosh),
    slope((node) => overRootOfSquares(node, node.x, 1)),
  ),
  Atanh: withGradient(
    ofFloats(9, internalExpr.Atanh),
    slope(({ x, minus, over, plus, times }) => over(1, times(plus(1, x), minus(1, x)))),
  ),
};
