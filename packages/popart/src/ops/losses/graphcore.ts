/** The losses of the domain ai.graphcore. */

import { HALF_MAX, product } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { castTo, reshaped, scaled } from "../../opx/shorthands.js";
import { asFloat } from "../elementwise/declare.js";
import { widened } from "../elementwise/gradients.js";
import { emuOperator } from "../emu-operator.js";
import { checkInShape, commonType, integerInput, mismatch } from "../inputs.js";
import { Ctc, CtcLikelihood } from "./ctc.js";
import { floatInput, reduced, reduction } from "./reduction.js";

const LEAST_PROBABILITY = 1e-7;

/** The logarithm of a probability, in float32. It and its gradient are finite, and the gradient is never 0. */
const FlooredLog = defineOp({
  expr: ([p]) => expr.Log(internalExpr.MaxKeepingNaN(asFloat(p), LEAST_PROBABILITY)),
  outType: "float32",
  gradient(node) {
    const { x, dy, apply, over } = widened(node);
    const gradient = over(dy, apply("Max", x, LEAST_PROBABILITY));
    return [node.x.type === "float16" ? apply("Clip", gradient, -HALF_MAX, HALF_MAX) : gradient];
  },
});

export const graphcoreLossOps = {
  IdentityLoss: defineOp({
    attributes: { reduction },
    expand: (opx, nodes) => [
      castTo(nodes, reduced(nodes, floatInput(opx, nodes), opx.attrs.reduction), opx.inType(0)),
    ],
  }),

  L1: defineOp({
    attributes: { lambda: attr.float().required(), reduction },
    expand(opx, nodes) {
      const sizes = reduced(nodes, nodes.add("Abs", [floatInput(opx, nodes)]), opx.attrs.reduction);
      return [castTo(nodes, scaled(nodes, sizes, opx.attrs.lambda), opx.inType(0))];
    },
  }),

  /** The classes are on the last axis. */
  Nll: defineOp({
    inputs: 2,
    attributes: { reduction, ignoreIndex: attr.int(), inputIsLogProbability: attr.int(0) },
    expand(opx, nodes) {
      const { attrs } = opx;
      const { apply, where } = arithmeticOf(nodes, "float32");
      const type = commonType(opx, "floats", [0]);
      const [dims, classes] = [opx.inShape(0).slice(0, -1), opx.inShape(0).at(-1)];
      if (classes === undefined)
        throw mismatch("Its probabilities must have an axis of classes, but are a scalar.");
      checkInShape(opx, 1, "labels", dims);
      const labels = reshaped(nodes, integerInput(nodes, 1, "labels"), [product(dims)]);
      const rows = reshaped(nodes, nodes.input(0), [product(dims), classes]);
      const picked = apply(
        "Neg",
        nodes.add("NegativeLogLikelihoodLoss", [rows, labels], {
          reduction: "none",
          ignore_index: attrs.ignoreIndex,
        }),
      );
      const logs = attrs.inputIsLogProbability
        ? castTo(nodes, picked, "float32")
        : nodes.add(emuOperator("FlooredLog"), [picked]);
      const all = apply("Neg", logs);
      const isIgnored =
        attrs.ignoreIndex === undefined ? undefined : apply("Equal", labels, attrs.ignoreIndex);
      const count = isIgnored && apply("Max", reduced(nodes, where(isIgnored, 0, 1), "Sum"), 1);
      const losses = reshaped(nodes, isIgnored ? where(isIgnored, 0, all) : all, dims);
      return [castTo(nodes, reduced(nodes, losses, attrs.reduction, count), type)];
    },
  }),

  Ctc,
};

export const lossPartOps = { CtcLikelihood, FlooredLog };
