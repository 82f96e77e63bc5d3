/** The activation functions of ONNX's recurrent operators. */
import { range, show } from "@emu/poplar/internal";
import type { Activation } from "@emu/popnn/internal";
import { expr } from "@emu/popops";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";

const { Abs, Add, Clamp, Divide, Exp, Expm1, Gte, Log1p, Lte, Max, Mul, Neg, Select, Sigmoid, Tanh } = expr;

export const ACTIVATION_ATTRIBUTES = {
  activation_alpha: attr.floats([]),
  activation_beta: attr.floats([]),
  activations: attr.strings(),
  clip: attr.float(),
};

/**
 * Each function after its defaults for alpha and beta, which also say how many of the two it takes.
 * At a corner, the branch that is taken gives the gradient, which is then PyTorch's.
 */
const ACTIVATIONS: Record<string, [number[], (x: expr.Expr, alpha: number, beta: number) => expr.Expr]> = {
  relu: [[], (x) => Select(0, x, Lte(x, 0))],
  tanh: [[], (x) => Tanh(x)],
  sigmoid: [[], (x) => Sigmoid(x)],
  affine: [[1, 0], (x, alpha, beta) => Add(Mul(x, alpha), beta)],
  leakyrelu: [[0.01], (x, alpha) => Select(Mul(x, alpha), x, Lte(x, 0))],
  thresholdedrelu: [[1], (x, alpha) => Select(x, 0, Gte(x, alpha))],
  scaledtanh: [[1, 1], (x, alpha, beta) => Mul(Tanh(Mul(x, beta)), alpha)],
  hardsigmoid: [[0.2, 0.5], (x, alpha, beta) => Clamp(Add(Mul(x, alpha), beta), 0, 1)],
  elu: [[1], (x, alpha) => Select(Mul(Expm1(x), alpha), x, Lte(x, 0))],
  softsign: [[], (x) => Divide(x, Add(Abs(x), 1))],
  softplus: [[], (x) => Add(Max(x, 0), Log1p(Exp(Neg(Abs(x)))))],
};

/** The functions of each direction. Alphas and betas are consumed in order by the functions that take them. */
export function readActivations(
  attrs: AttributesOf<typeof ACTIVATION_ATTRIBUTES>,
  defaults: readonly string[],
  directions: number,
): Activation[][] {
  const names = attrs.activations ?? range(directions).flatMap(() => defaults);
  const { length } = defaults;
  // RNN's own default names two functions even for one direction.
  if (names.length !== directions * length && names.length !== 2 * length)
    throw invalidAttribute(
      "activations",
      `must name ${directions * length} functions, but is ${show(names)}.`,
    );
  const parameters = [[...attrs.activation_alpha], [...attrs.activation_beta]];
  const { clip } = attrs;
  if (clip !== undefined && !(clip > 0)) throw invalidAttribute("clip", `must be positive, but is ${clip}.`);
  const functions = names.map((name, i): Activation => {
    if (!Object.hasOwn(ACTIVATIONS, name.toLowerCase()))
      throw invalidAttribute(
        "activations",
        `names ${show(name)}, but the functions are ${Object.keys(ACTIVATIONS).join(", ")}.`,
      );
    const [fallbacks, apply] = ACTIVATIONS[name.toLowerCase()];
    const [alpha, beta] = fallbacks.map((fallback, k) => parameters[k].shift() ?? fallback);
    // An LSTM's third function reads the cell state, which runtimes do not clip.
    return (x) => apply(clip === undefined || i % length === 2 ? x : Clamp(x, -clip, clip), alpha, beta);
  });
  return range(directions).map((direction) => functions.slice(direction * length, (direction + 1) * length));
}
