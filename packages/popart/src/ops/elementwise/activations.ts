import { FLOAT } from "@emu/poplar";
import { expr } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { type DataType, deviceType, isFloat } from "../../tensors/data-type.js";
import {
  alignedSecond,
  asFloat,
  commonType,
  convert,
  type Expr,
  inFloat,
  ofFloats,
  unary,
  withGradient,
} from "./declare.js";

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

export const activationOps = {
  Relu: withGradient(
    unary(1, "numbers", (x) => ReluKeepingNaN(x)),
    ({ y, dy, apply, where }) => [where(apply("Greater", y, 0), dy, 0)],
  ),
  LeakyRelu: inFloat(1, "floats", (x, { alpha }) => rectified(x, Mul(x, alpha)), { alpha: attr.float(0.01) }),
  ThresholdedRelu: inFloat(1, "floats", (x, { alpha }) => Select(x, 0, Gt(x, alpha)), {
    alpha: attr.float(1),
  }),

  PRelu: defineOp({
    inputs: 2,
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, "numbers");
      // Before opset 7, a list of slopes has one for each channel.
      const [shape, slopes] = [opx.inShape(0), opx.inShape(1)];
      const byChannel = opx.opset < 7 && slopes.length === 1 && slopes[0] === shape[1];
      const operands = [0, alignedSecond(opx, byChannel ? 1 : undefined)];
      opx.setOutExpr(0, ([x, slope]) => convert(rectified(x, Mul(x, slope)), type), operands);
    },
  }),

  Elu: inFloat(1, "floats", (x, { alpha }) => elu(x, alpha), { alpha: attr.float(1) }),
  Celu: inFloat(12, "floats", (x, { alpha }) => rectified(x, Mul(Expm1(Divide(x, alpha)), alpha)), {
    alpha: attr.float(1),
  }),
  Selu: inFloat(1, "floats", (x, { alpha, gamma }) => Mul(elu(x, alpha), gamma), {
    alpha: attr.float(1.6732631921768188),
    gamma: attr.float(1.0507010221481323),
  }),

  Sigmoid: ofFloats(1, Sigmoid),
  Tanh: withGradient(ofFloats(1, Tanh), ({ y, dy, times, minus, square }) => [
    times(dy, minus(1, square(y))),
  ]),
  HardSigmoid: inFloat(1, "floats", (x, { alpha, beta }) => hardSigmoid(x, alpha, beta), {
    alpha: attr.float(0.2),
    beta: attr.float(0.5),
  }),
  HardSwish: inFloat(14, "floats", (x) => Mul(x, hardSigmoid(x, 1 / 6, 0.5))),
  Swish: inFloat(24, "floats", (x, { alpha }) => (alpha === 1 ? Swish(x) : Mul(x, Sigmoid(Mul(x, alpha)))), {
    alpha: attr.float(1),
  }),
  Softplus: inFloat(1, "floats", softplus),
  Softsign: inFloat(1, "floats", (x) => Divide(x, Add(Abs(x), 1))),
  Mish: inFloat(18, "floats", (x) => Mul(x, Tanh(softplus(x)))),
  Gelu: inFloat(20, "floats", (x, { approximate }) => (approximate === "tanh" ? Gelu(x) : expr.GeluErf(x)), {
    approximate: attr.oneOf("none", "tanh"),
  }),

  Shrink: unary(
    9,
    "numbers",
    (x, { bias, lambd }, type) => {
      const [value, by] = withFactor(x, bias, type);
      return Select(Add(value, by), Select(Sub(value, by), 0, Gt(asFloat(x), lambd)), Lt(asFloat(x), -lambd));
    },
    { bias: attr.float(0), lambd: attr.float(0.5) },
  ),
};

export const graphcoreElementwiseOps = {
  Gelu: ofFloats(1, Gelu),
  GeluErf: inFloat(1, "floats", (x) => expr.GeluErf(x)),
  Swish: inFloat(1, "floats", (x) => Swish(x)),
  Scale: unary(1, "numbers", (x, { scale }, type) => Mul(...withFactor(x, scale, type)), {
    scale: attr.float(1),
  }),
};
