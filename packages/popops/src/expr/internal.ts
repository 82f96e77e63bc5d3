/** Expressions that only the emulator's own packages can build. */
import { applyOperator, type ExprLike, functionsOf } from "./build.js";
import { EXTRA } from "./operators/extra.js";
import { type Float8Format, FORMATS, fromFloat8, toFloat8 } from "./operators/formats.js";
import type { Expr } from "./tree.js";

export type { Float8Format };

export const internalExpr = {
  ...functionsOf({ ...EXTRA, ...FORMATS }),
  FromFloat8: (bits: ExprLike, format: Float8Format): Expr => applyOperator(fromFloat8(format), [bits]),
  ToFloat8: (value: ExprLike, format: Float8Format, saturate: boolean): Expr =>
    applyOperator(toFloat8(format, saturate), [value]),
};
