/** Expressions that are made from others. Here a placeholder is a symbol: the node counts, and not its number. */
import { FLOAT } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import {
  Add,
  And,
  Const,
  Divide,
  Erf,
  Exp,
  Gt,
  Gte,
  Lt,
  Lte,
  Mul,
  Neg,
  Select,
  Sigmoid,
  Square,
  Sub,
} from "./index.js";
import { GELU_CUBIC, GELU_SLOPE } from "./operators/extra.js";
import { CastExpr, displayName, type Expr, OperatorExpr, PlaceHolderExpr } from "./tree.js";

/** `root` with each placeholder replaced. `replace` is asked once for each, from left to right. */
export function substitute(root: Expr, replace: (placeHolder: Expr) => Expr): Expr {
  const done = new Map<Expr, Expr>();
  const visit = (node: Expr): Expr =>
    getOrCreate(done, node, () => {
      if (node instanceof PlaceHolderExpr) return replace(node);
      if (node instanceof OperatorExpr) return new OperatorExpr(node.operator, node.operands.map(visit));
      return node instanceof CastExpr
        ? new CastExpr(visit(node.operands[0]), node.type, node.isWidening)
        : node;
    });
  return visit(root);
}

const [ZERO, ONE] = [Const(0, FLOAT), Const(1, FLOAT)];

function plus(a: Expr, b: Expr): Expr {
  if (a === ZERO) return b;
  return b === ZERO ? a : Add(a, b);
}

function times(a: Expr, b: Expr): Expr {
  if (a === ZERO || b === ZERO) return ZERO;
  if (a === ONE) return b;
  return b === ONE ? a : Mul(a, b);
}

function negated(a: Expr): Expr {
  return a === ZERO ? ZERO : Neg(a);
}

/** The slope of x·sigmoid(u), given that of u. */
function gatedSlope(x: Expr, u: Expr, slope: Expr): Expr {
  const gate = Sigmoid(u);
  return Add(gate, times(Mul(x, Mul(gate, Sub(1, gate))), slope));
}

/** The derivative of `y`, from its operands and their derivatives. */
type Rule = (operands: readonly Expr[], derivatives: readonly Expr[], y: Expr) => Expr;

function chain(slope: (x: Expr, y: Expr) => Expr): Rule {
  return ([x], [dx], y) => times(dx, slope(x, y));
}

/** Abs and Max take the same side at their corners, so a smooth function that is made of both has its true slope. */
const RULES: Readonly<Record<string, Rule | undefined>> = {
  ADD: (_, [da, db]) => plus(da, db),
  SUBTRACT: (_, [da, db]) => plus(da, negated(db)),
  NEGATE: (_, [da]) => negated(da),
  MULTIPLY: ([a, b], [da, db]) => plus(times(da, b), times(db, a)),
  DIVIDE: ([, b], [da, db], y) => Divide(plus(da, negated(times(db, y))), b),
  ABSOLUTE: ([a], [da]) => Select(Neg(da), da, Lt(a, 0)),
  MAXIMUM: ([a, b], [da, db]) => Select(da, db, Gte(a, b)),
  SELECT: ([, , condition], [da, db]) => Select(da, db, condition),
  CLAMP: ([a, low, high], [da, dLow, dHigh]) =>
    Select(da, Select(dLow, dHigh, Lte(a, low)), And(Gt(a, low), Lt(a, high))),
  RELU: ([a], [da]) => Select(da, ZERO, Gt(a, 0)),
  EXPONENT: chain((_, y) => y),
  EXPONENT_MINUS_ONE: chain((x) => Exp(x)),
  LOGARITHM_ONE_PLUS: ([a], [da]) => Divide(da, Add(a, 1)),
  SIGMOID: chain((_, y) => Mul(y, Sub(1, y))),
  TANH: chain((_, y) => Sub(1, Square(y))),
  SWISH: chain((x) => gatedSlope(x, x, ONE)),
  GELU: chain((x) => {
    const factor = (n: number): Expr => Add(Mul(Square(x), n * GELU_CUBIC * GELU_SLOPE), GELU_SLOPE);
    return gatedSlope(x, Mul(x, factor(1)), factor(3));
  }),
  GELU_ERF: chain((x) =>
    Add(
      Mul(Add(Erf(Mul(x, Math.SQRT1_2)), 1), 0.5),
      Mul(Mul(x, Exp(Mul(Square(x), -0.5))), 1 / Math.sqrt(2 * Math.PI)),
    ),
  ),
};

/**
 * `factor` times the derivative of an expression on floats by one of its placeholders. That is `factor` itself where
 * the derivative is 1, and undefined where `root` does not follow the placeholder.
 */
export function derivative(root: Expr, placeHolder: Expr, factor: Expr): Expr | undefined {
  const done = new Map<Expr, Expr>([[placeHolder, ONE]]);
  // From the leaves up, so that the branch that a Select does not take may overflow.
  const visit = (node: Expr): Expr =>
    getOrCreate(done, node, () => {
      const derivatives = node.operands.map(visit);
      if (derivatives.every((each) => each === ZERO)) return ZERO;
      if (!(node instanceof OperatorExpr)) return derivatives[0];
      if (node.operator.result) return ZERO;
      const rule = RULES[node.operator.name];
      if (!rule) throw new Error(`${displayName(node.operator)} has no derivative.`);
      return rule(node.operands, derivatives, node);
    });
  const slope = visit(root);
  return slope === ZERO ? undefined : times(factor, slope);
}
