import { FLOAT } from "@emu/poplar";
import { expr } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { castTo } from "../../opx/shorthands.js";
import { type DataType, deviceType, isFloat } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { commonType } from "../inputs.js";
import {
  alignedSecond,
  asFloat,
  convert,
  type Expr,
  inFloat,
  ofFloats,
  unary,
  withGradient,
} from "./declare.js";
import { ofTwo, slope, throughNonLinearity } from "./gradients.js";

const {
  Abs,
  Add,
  Cast,
  Clamp,
  Const,
  Divide,
  Exp,
  Expm1,
  Gt,
  Log1p,
  Lt,
  Mul,
  Neg,
  Select,
  Sigmoid,
  Sub,
  Tanh,
} = expr;
const { Gelu, ReluKeepingNaN, Swish } = internalExpr;

/** `negative` where x is below 0, and x elsewhere. */
function rectified(x: Expr, negative: Expr): Expr {
  return Select(negative, x, Lt(x, 0));
}

function elu(x: Expr, alpha: number): Expr {
  return rectified(x, Mul(Expm1(x), alpha));
}

/** `above` where x is positive, and `below`·e^(`rate`·x) elsewhere. */
function exponentialSlope(
  { x, apply, times, where }: Backward<unknown>,
  above: number,
  below: number,
  rate = 1,
): ModelTensor {
  return where(apply("Greater", x, 0), above, times(apply("Exp", times(x, rate)), below));
}

function hardSigmoid(x: Expr, alpha: number, beta: number): Expr {
  return Clamp(Add(Mul(x, alpha), beta), 0, 1);
}

/** ln(1 + e^x), in a form that cannot overflow. */
function softplus(x: Expr): Expr {
  return Add(ReluKeepingNaN(x), Log1p(Exp(Neg(Abs(x)))));
}

/** `x` and a float attribute, in the type to combine them in. An integer keeps all its bits if the attribute is whole. */
export function withFactor(x: Expr, factor: number, type: DataType): [Expr, Expr] {
  return isFloat(type) || !Number.isSafeInteger(factor)
    ? [asFloat(x), Const(factor, FLOAT)]
    : [x, Cast(Const(BigInt(factor)), deviceType(type))];
}

/** Before opset 7, a list of PRelu's slopes has one for each channel. */
function slopeAxis(opx: Opx<unknown>): number | undefined {
  const [shape, slopes] = [opx.inShape(0), opx.inShape(1)];
  return opx.opset < 7 && slopes.length === 1 && slopes[0] === shape[1] ? 1 : undefined;
}

export const activationOps = {
  Relu: withGradient(
    unary(1, "numbers", (x) => ReluKeepingNaN(x)),
    ({ y, dy, apply, where }) => [where(apply("Greater", y, 0), dy, 0)],
  ),
  LeakyRelu: withGradient(
    inFloat(1, "floats", (x, { alpha }) => rectified(x, Mul(x, alpha)), { alpha: attr.float(0.01) }),
    ({ x, y, dy, attrs: { alpha }, apply, times, where }) => [
      where(apply("Greater", alpha < 0 ? x : y, 0), dy, times(dy, alpha)),
    ],
  ),
  ThresholdedRelu: withGradient(
    inFloat(1, "floats", (x, { alpha }) => Select(x, 0, Gt(x, alpha)), {
      alpha: attr.float(1),
    }),
    ({ x, dy, attrs, nodes, apply, where }) => [
      where(apply("Greater", castTo(nodes, x, "float32"), attrs.alpha), dy, 0),
    ],
  ),

  PRelu: defineOp({
    inputs: 2,
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, "numbers");
      const operands = [0, alignedSecond(opx, slopeAxis(opx))];
      opx.setOutExpr(0, ([x, factor]) => convert(rectified(x, Mul(x, factor)), type), operands);
    },
    gradient: ofTwo(
      ({ x, dy, apply, times, where }, factor) => [
        where(apply("Greater", x, 0), dy, times(dy, factor)),
        where(apply("Greater", x, 0), 0, times(dy, x)),
      ],
      ({ opx }) => slopeAxis(opx),
    ),
  }),

  Elu: withGradient(
    inFloat(1, "floats", (x, { alpha }) => elu(x, alpha), { alpha: attr.float(1) }),
    slope((node) => exponentialSlope(node, 1, node.attrs.alpha)),
  ),
  Celu: withGradient(
    inFloat(12, "floats", (x, { alpha }) => rectified(x, Mul(Expm1(Divide(x, alpha)), alpha)), {
      alpha: attr.float(1),
    }),
    slope((node) => exponentialSlope(node, 1, 1, 1 / node.attrs.alpha)),
  ),
  Selu: withGradient(
    inFloat(1, "floats", (x, { alpha, gamma }) => Mul(elu(x, alpha), gamma), {
      alpha: attr.float(1.6732631921768188),
      gamma: attr.float(1.0507010221481323),
    }),
    slope((node) => exponentialSlope(node, node.attrs.gamma, node.attrs.gamma * node.attrs.alpha)),
  ),

  Sigmoid: withGradient(ofFloats(1, Sigmoid), (node) => throughNonLinearity(node, "SIGMOID", node.y)),
  Tanh: withGradient(ofFloats(1, Tanh), (node) => throughNonLinearity(node, "TANH", node.y)),
  HardSigmoid: withGradient(
    inFloat(1, "floats", (x, { alpha, beta }) => hardSigmoid(x, alpha, beta), {
      alpha: attr.float(0.2),
      beta: attr.float(0.5),
    }),
    ({ y, dy, attrs, apply, times, where }) => [
      where(apply("And", apply("Greater", y, 0), apply("Less", y, 1)), times(dy, attrs.alpha), 0),
    ],
  ),
  HardSwish: withGradient(
    inFloat(14, "floats", (x) => Mul(x, hardSigmoid(x, 1 / 6, 0.5))),
    slope(({ x, apply, plus, times, where }) =>
      where(apply("Greater", x, -3), where(apply("Less", x, 3), plus(times(x, 1 / 3), 0.5), 1), 0),
    ),
  ),
  Swish: withGradient(
    inFloat(24, "floats", (x, { alpha }) => (alpha === 1 ? Swish(x) : Mul(x, Sigmoid(Mul(x, alpha)))), {
      alpha: attr.float(1),
    }),
    (node) => throughNonLinearity(node, "SWISH", node.times(node.x, node.attrs.alpha)),
  ),
  Softplus: withGradient(
    inFloat(1, "floats", softplus),
    slope(({ x, apply }) => apply("Sigmoid", x)),
  ),
  Softsign: withGradient(
    inFloat(1, "floats", (x) => Divide(x, Add(Abs(x), 1))),
    slope(({ x, apply, over, plus, square }) => over(1, square(plus(apply("Abs", x), 1)))),
  ),
  Mish: withGradient(
    inFloat(18, "floats", (x) => Mul(x, Tanh(softplus(x)))),
    slope(({ x, apply, plus, minus, times, square }) => {
      const gate = apply("Tanh", apply("Softplus", x));
      return plus(gate, times(x, apply("Sigmoid", x), minus(1, square(gate))));
    }),
  ),
  Gelu: withGradient(
    inFloat(20, "floats", (x, { approximate }) => (approximate === "tanh" ? Gelu(x) : expr.GeluErf(x)), {
      approximate: attr.oneOf("none", "tanh"),
    }),
    (node) => throughNonLinearity(node, node.attrs.approximate === "tanh" ? "GELU" : "GELU_ERF", node.x),
  ),

  Shrink: withGradient(
    unary(
      9,
      "numbers",
      (x, { bias, lambd }, type) => {
        const [value, by] = withFactor(x, bias, type);
        return Select(
          Add(value, by),
          Select(Sub(value, by), 0, Gt(asFloat(x), lambd)),
          Lt(asFloat(x), -lambd),
        );
      },
      { bias: attr.float(0), lambd: attr.float(0.5) },
    ),
    ({ x, dy, attrs, nodes, apply, where }) => [
      where(apply("Greater", apply("Abs", castTo(nodes, x, "float32")), attrs.lambd), dy, 0),
    ],
  ),
};

export const graphcoreElementwiseOps = {
  Gelu: withGradient(ofFloats(1, Gelu), (node) => throughNonLinearity(node, "GELU", node.x)),
  GeluErf: withGradient(
    inFloat(1, "floats", (x) => expr.GeluErf(x)),
    (node) => throughNonLinearity(node, "GELU_ERF", node.x),
  ),
  Swish: withGradient(
    inFloat(1, "floats", (x) => Swish(x)),
    (node) => throughNonLinearity(node, "SWISH", node.x),
  ),
  Scale: withGradient(
    unary(1, "numbers", (x, { scale }, type) => Mul(...withFactor(x, scale, type)), {
      scale: attr.float(1),
    }),
    slope(({ attrs, scalar }) => scalar("float32", attrs.scale)),
  ),
};
