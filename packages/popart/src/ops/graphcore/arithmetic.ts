/** The arithmetic of the domain ai.graphcore. */

import { expr } from "@emu/popops";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import { flat } from "../../opx/gradient.js";
import { castTo } from "../../opx/shorthands.js";
import { isFloat } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { withFactor } from "../elementwise/activations.js";
import {
  asFloat,
  binary,
  convert,
  type Expr,
  ofFloats,
  unary,
  withGradient,
} from "../elementwise/declare.js";
import { ofTwo, slope, widened } from "../elementwise/gradients.js";
import { commonType, givenInputs } from "../inputs.js";

/** ONNX's Mod, whose result has the dividend's sign with `fmod`, and the divisor's without. */
function modulo(fmod: number): OpDefinition<Record<never, never>, 1> {
  return defineOp({
    inputs: 2,
    elementwise: true,
    expand: (_, nodes) => [nodes.add("Mod", nodes.inputs, { fmod })],
  });
}

export const graphcoreArithmeticOps = {
  /** Ties go away from zero, where ONNX's Round and NearbyInt take them to even. */
  Round: withGradient(ofFloats(1, expr.Round), flat),
  NearbyInt: withGradient(ofFloats(1, expr.NearbyInt), flat),
  Expm1: withGradient(
    ofFloats(1, expr.Expm1),
    slope(({ y, plus }) => plus(y, 1)),
  ),
  Log1p: withGradient(
    ofFloats(1, expr.Log1p),
    slope(({ x, over, plus }) => over(1, plus(x, 1))),
  ),
  Atan2: withGradient(
    binary(1, "floats", expr.Atan2),
    ofTwo((node, second) => {
      const { x: a, dy, apply, over, plus, square, times, where } = widened(node);
      const b = castTo(node.nodes, second, "float32");
      const squares = plus(square(a), square(b));
      const quotient = over(dy, squares);
      // At the origin, PopART's gradients are NaN.
      const share = node.opx.popartRules ? quotient : where(apply("Equal", squares, 0), 0, quotient);
      return [times(share, b), times(share, a, -1)];
    }),
  ),
  Fmod: modulo(1),
  Remainder: modulo(0),
  /** The two attributes are cut to whole numbers for integers. The result has the sum's sign. */
  IncrementMod: defineOp({
    attributes: { increment: attr.float().required(), modulus: attr.float().required() },
    elementwise: true,
    expand(opx, nodes) {
      const type = commonType(opx, "numbers");
      const [increment, modulus] = [opx.attrs.increment, opx.attrs.modulus].map((value) =>
        isFloat(type) ? value : Math.trunc(value),
      );
      if (modulus === 0) throw invalidAttribute("modulus", `is ${opx.attrs.modulus}, which is 0 as ${type}.`);
      const sum = nodes.add("Add", [nodes.input(0), nodes.scalar(type, increment)]);
      return [nodes.add("Mod", [sum, nodes.scalar(type, modulus)], { fmod: 1 })];
    },
  }),
  BitwiseAnd: binary(1, "integers", expr.BitwiseAnd),
  BitwiseOr: binary(1, "integers", expr.BitwiseOr),
  BitwiseXor: binary(1, "integers", expr.BitwiseXor),
  BitwiseXnor: binary(1, "integers", expr.BitwiseXnor),
  BitwiseNot: unary(1, "integers", (x) => expr.BitwiseNot(x)),

  /** Inputs 2 and 3 take the place of the two attributes. */
  ScaledAdd: defineOp({
    inputs: [2, 4],
    attributes: { scale0: attr.float(1), scale1: attr.float(1) },
    elementwise: true,
    grow(opx) {
      const type = commonType(opx, "numbers", [0, 1]);
      const given = givenInputs(opx);
      const factors = [opx.attrs.scale0, opx.attrs.scale1];
      const isExact =
        !isFloat(type) &&
        factors.every((factor, i) =>
          opx.hasInput(2 + i) ? opx.inType(2 + i) === type : Number.isSafeInteger(factor),
        );
      const build = (operands: Expr[]): Expr => {
        const held = isExact ? operands : operands.map(asFloat);
        const [a, b] = factors.map((factor, i) =>
          opx.hasInput(2 + i)
            ? expr.Mul(held[i], held[given.indexOf(2 + i)])
            : expr.Mul(...withFactor(held[i], factor, isExact ? type : "float32")),
        );
        return convert(expr.Add(a, b), type);
      };
      opx.setOutExpr(0, build, given);
    },
    gradient({ dy, attrs, nodes, times }) {
      const [a, b, scaleA = attrs.scale0, scaleB = attrs.scale1] = nodes.inputs;
      const wide = (t: ModelTensor): ModelTensor => castTo(nodes, t, "float32");
      return [scaleA, scaleB, a, b]
        .slice(0, nodes.inputs.length)
        .map((other) =>
          other === undefined ? undefined : times(wide(dy), typeof other === "number" ? other : wide(other)),
        );
    },
  }),
};
