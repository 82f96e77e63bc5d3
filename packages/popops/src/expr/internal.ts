/** Expressions that only the emulator's own packages can build. */
import { FLOAT, PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";
import { applyOperator, type ExprLike, functionsOf } from "./build.js";
import { BINARY } from "./operators/binary.js";
import { ACTIVATIONS, EXTRA } from "./operators/extra.js";
import { type Float8Format, FORMATS, fromFloat8, toFloat8 } from "./operators/formats.js";
import type { Operator } from "./operators/operator.js";
import { TERNARY } from "./operators/ternary.js";
import { UNARY } from "./operators/unary.js";
import { CastExpr, type Expr } from "./tree.js";

export type { Float8Format };

export const internalExpr = {
  ...functionsOf({ ...ACTIVATIONS, ...EXTRA, ...FORMATS }),
  /**
   * A cast to FLOAT, for steps that PopLibs would take in half and that are taken in float only to round once.
   * Up to the cast back, they are estimated as steps on halves.
   */
  Widen: (value: Expr): Expr => new CastExpr(value, FLOAT, true),
  FromFloat8: (bits: ExprLike, format: Float8Format): Expr => applyOperator(fromFloat8(format), [bits]),
  ToFloat8: (value: ExprLike, format: Float8Format, saturate: boolean): Expr =>
    applyOperator(toFloat8(format, saturate), [value]),
};

const BY_ENUMERATOR = new Map(
  Object.values<Operator>({ ...UNARY, ...BINARY, ...TERNARY }).map((operator) => [operator.name, operator]),
);

/** Applies the operator that PopLibs' `UnaryOpType`, `BinaryOpType` or `TernaryOpType` calls `enumerator`. */
export function operatorExpr(enumerator: string, ...operands: ExprLike[]): Expr {
  const operator = BY_ENUMERATOR.get(enumerator);
  if (operator) return applyOperator(operator, operands);
  const hint = didYouMean(String(enumerator), [...BY_ENUMERATOR.keys()]);
  throw new PoplarError("invalid-argument", `There is no operator ${show(enumerator)}.${hint}`);
}
