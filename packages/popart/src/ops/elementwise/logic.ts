/** Comparisons, and operators on bools and bits. */

import { expr } from "@emu/popops";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { commonType } from "../inputs.js";
import { binary, type Expr, unary } from "./declare.js";

const { Const, Equal, Or } = expr;

export const logicOps = {
  Equal: binary(1, "any type", Equal, "bool"),
  Greater: binary(1, "numbers", expr.Gt, "bool"),
  GreaterOrEqual: binary(12, "numbers", expr.Gte, "bool"),
  Less: binary(1, "numbers", expr.Lt, "bool"),
  LessOrEqual: binary(12, "numbers", expr.Lte, "bool"),

  And: binary(1, "bools", expr.And),
  Or: binary(1, "bools", Or),
  Xor: binary(1, "bools", expr.NotEqual),
  Not: unary(1, "bools", (x) => expr.Not(x)),

  BitwiseAnd: binary(18, "integers", expr.BitwiseAnd),
  BitwiseOr: binary(18, "integers", expr.BitwiseOr),
  BitwiseXor: binary(18, "integers", expr.BitwiseXor),
  BitwiseNot: unary(18, "integers", (x) => expr.BitwiseNot(x)),

  BitShift: defineOp({
    since: 11,
    inputs: 2,
    attributes: { direction: attr.oneOf("LEFT", "RIGHT").required() },
    elementwise: true,
    grow(opx) {
      const right = commonType(opx, "integers").startsWith("u") ? expr.Shr : expr.ShrSE;
      const shift = opx.attrs.direction === "LEFT" ? expr.Shl : right;
      opx.setOutExpr(0, ([x, count]) => shift(x, count), [0, 1]);
    },
  }),

  Where: defineOp({
    since: 9,
    inputs: 3,
    elementwise: true,
    grow(opx) {
      commonType(opx, "bools", [0]);
      const type = commonType(opx, "any type", [1, 2]);
      opx.setOutExpr(0, ([condition, a, b]) => expr.Select(a, b, condition), [0, 1, 2], type);
    },
    gradient: ({ x: condition, dy, where }) => [undefined, where(condition, dy, 0), where(condition, 0, dy)],
  }),

  IsNaN: defineOp({
    since: 9,
    elementwise: true,
    grow(opx) {
      commonType(opx, "floats");
      opx.setOutExpr(0, ([x]) => expr.IsNaN(x), [0], "bool");
    },
  }),

  IsInf: defineOp({
    since: 10,
    attributes: { detect_negative: attr.int(1), detect_positive: attr.int(1) },
    elementwise: true,
    grow(opx) {
      commonType(opx, "floats");
      const { detect_negative, detect_positive } = opx.attrs;
      const is = (x: Expr, infinity: number, detected: number): Expr =>
        detected ? Equal(x, infinity) : Const(false);
      opx.setOutExpr(
        0,
        ([x]) => Or(is(x, -Infinity, detect_negative), is(x, Infinity, detect_positive)),
        [0],
        "bool",
      );
    },
  }),
};
