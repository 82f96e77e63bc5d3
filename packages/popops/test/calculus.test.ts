import { FLOAT } from "@emu/poplar";
import { expectClose, Harness } from "@emu/testing";
import { expect, test } from "vitest";
import { expr, map } from "../src/index.js";
import { derivative, internalExpr, substitute } from "../src/internal.js";

const { _1, _2, _3, Abs, Add, Clamp, Divide, Exp, Expm1, Log1p, Lt, Max, Mul, Neg, Select, Sub } = expr;

const FUNCTIONS: Record<string, (x: expr.Expr) => expr.Expr> = {
  arithmetic: (x) => Divide(Sub(Mul(x, x), Neg(x)), Add(Abs(x), 2)),
  clamp: (x) => Clamp(Mul(x, 2), Sub(x, 1), 2),
  elu: (x) => Select(Expm1(x), x, Lt(x, 0)),
  softplus: (x) => Add(Max(x, 0), Log1p(Exp(Neg(Abs(x))))),
  relu: expr.Relu,
  sigmoid: expr.Sigmoid,
  tanh: expr.Tanh,
  geluErf: expr.GeluErf,
  gelu: internalExpr.Gelu,
  swish: internalExpr.Swish,
};

test.each(Object.keys(FUNCTIONS))("the derivative of %s agrees with finite differences", (name) => {
  // At 100, the branch that elu does not take overflows. At 0, softplus is smooth though its parts are not.
  const points = [-3, -1.25, -0.5, 0.25, 0.75, 2.5, 100, ...(name === "softplus" ? [0] : [])];
  const step = 2 ** -6;
  const harness = new Harness(1);
  const x = harness.input(FLOAT, [points.length], points);
  const y = FUNCTIONS[name](_1);
  const at = (offset: number) => substitute(y, () => Add(_1, offset));
  const expressions = [
    derivative(y, _1, expr.Const(3)) as expr.Expr,
    Mul(Sub(at(step), at(-step)), 1.5 / step),
  ];
  const [got, expected] = harness.run(map(harness.graph, expressions, [x], harness.prog)).outputs;
  expectClose(got, expected.map(Number), 0, 2e-3);
});

test("a slope of 1 gives the factor itself, and another placeholder gives nothing", () => {
  expect(derivative(Add(_1, Exp(_2)), _1, _3)).toBe(_3);
  expect(derivative(Select(_2, 0, Lt(_1, 0)), _1, _3)).toBeUndefined();
});
