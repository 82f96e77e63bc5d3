/** The arithmetic of the domain ai.graphcore. */
import { expr } from "@emu/popops";
import { attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import { isFloat } from "../../tensors/data-type.js";
import { withFactor } from "../elementwise/activations.js";
import {
  asFloat,
  binary,
  commonType,
  convert,
  type Expr,
  givenInputs,
  ofFloats,
  unary,
} from "../elementwise/declare.js";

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
  Round: ofFloats(1, expr.Round),
  NearbyInt: ofFloats(1, expr.NearbyInt),
  Expm1: ofFloats(1, expr.Expm1),
  Log1p: ofFloats(1, expr.Log1p),
  Atan2: binary(1, "floats", expr.Atan2),
  Fmod: modulo(1),
  Remainder: modulo(0),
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
  }),
};
