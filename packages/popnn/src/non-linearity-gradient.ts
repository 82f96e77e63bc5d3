import { type DebugContextLike, FLOAT, type Graph, HALF, type Sequence, type Tensor } from "@emu/poplar";
import { expr, map, Operation, reduce } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkTensorShape } from "@emu/poputil/internal";
import { definitionOf, type NonLinearityType } from "./non-linearity.js";
import { SOFTMAX_SCALING } from "./softmax.js";
import { keepDims } from "./whole-lines.js";

const {
  _1,
  _2,
  _3,
  Add,
  And,
  Cast,
  Clamp,
  Const,
  Erf,
  Exp,
  Gt,
  Lt,
  Mul,
  Select,
  Sigmoid,
  Square,
  Sub,
  Tanh,
} = expr;

const GELU = { scale: Math.sqrt(2 / Math.PI), cubic: 0.044715 };
/** Beyond this the slopes of GELU and swish are 0 or 1 in float. A larger input would multiply infinity by zero. */
const SATURATED = 100;

const oneMinus = (x: expr.Expr): expr.Expr => Sub(Const(1), x);

function geluSlope(x: expr.Expr): expr.Expr {
  const inner = (factor: number): expr.Expr =>
    Mul(x, Add(Const(GELU.scale), Mul(Square(x), Const(factor * GELU.scale * GELU.cubic))));
  const t = Tanh(inner(1));
  return Mul(Const(0.5), Add(Add(Const(1), t), Mul(oneMinus(Square(t)), inner(3))));
}

function geluErfSlope(x: expr.Expr): expr.Expr {
  const density = Mul(Exp(Mul(Square(x), Const(-0.5))), Const(1 / Math.sqrt(2 * Math.PI)));
  return Add(Mul(Const(0.5), Add(Const(1), Erf(Mul(x, Const(Math.SQRT1_2))))), Mul(x, density));
}

function swishSlope(x: expr.Expr): expr.Expr {
  const s = Sigmoid(x);
  return Mul(s, Add(Const(1), Mul(x, oneMinus(s))));
}

type Rule = (act: expr.Expr, gradient: expr.Expr) => expr.Expr;

function fromInput(slope: (x: expr.Expr) => expr.Expr): Rule {
  return (x, g) => Mul(g, slope(Clamp(x, Const(-SATURATED), Const(SATURATED))));
}

const RULES: Partial<Record<NonLinearityType, Rule>> = {
  SIGMOID: (y, g) => Mul(g, Mul(y, oneMinus(y))),
  HARD_SIGMOID: (y, g) => Select(Mul(g, Const(0.2)), Const(0), And(Gt(y, Const(0)), Lt(y, Const(1)))),
  RELU: (y, g) => Select(g, Const(0), Gt(y, Const(0))),
  TANH: (y, g) => Mul(g, oneMinus(Square(y))),
  GELU: fromInput(geluSlope),
  GELU_ERF: fromInput(geluErfSlope),
  SWISH: fromInput(swishSlope),
};

/** `nonLinearityInputGradient` as an expression, for a function that works on each element alone. */
export function elementwiseInputGradient(
  kind: NonLinearityType,
  act: expr.Expr,
  gradient: expr.Expr,
): expr.Expr {
  return (RULES[kind] as Rule)(act, gradient);
}

/** The gradient of an activation's input. `act` is the forward output, but for `GELU`, `GELU_ERF` and `SWISH` the input. */
export function nonLinearityInputGradient(
  graph: Graph,
  kind: NonLinearityType,
  act: Tensor,
  outGradient: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "nonLinearityInputGradient";
  checkCall(api, graph, { act, outGradient }, prog);
  definitionOf(api, graph, kind, act, prog);
  const type = act.elementType();
  checkElementType(api, "outGradient", outGradient, [type]);
  checkTensorShape(api, "outGradient", outGradient, act.shape(), "that of act");
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { kind, act, outGradient });
  const [y, g] = [_1, _2].map((operand) => (type === HALF ? internalExpr.Widen(operand) : operand));
  const rule = RULES[kind];
  if (rule) return debug.addOutput(map(graph, Cast(rule(y, g), type), [act, outGradient], prog, debug));

  const dims = [act.rank() - 1];
  const probability = kind === "SOFTMAX_SCALED" ? Mul(y, Const(1 / SOFTMAX_SCALING)) : y;
  const terms = map(graph, Mul(probability, g), [act, outGradient], prog, debug);
  const mean = keepDims(reduce(graph, terms, FLOAT, dims, Operation.ADD, prog, debug), act, dims);
  return debug.addOutput(map(graph, Cast(Mul(y, Sub(g, _3)), type), [act, outGradient, mean], prog, debug));
}
