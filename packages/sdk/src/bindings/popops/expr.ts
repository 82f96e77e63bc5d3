/** C++'s trees of `popops::expr`. */
import type { HostValue, Type } from "@emu/poplar";
import { expr } from "@emu/popops";
import { operatorExpr } from "@emu/popops/internal";
import type { Bindings } from "../../common/bindings.js";
import type { OutputStream } from "../standard-types.js";

/** The fields of C++'s `Expr`. Its kind says which of them matter. */
interface Node {
  readonly kind: "Const" | "PlaceHolder" | "Cast" | "Unary" | "Binary" | "Ternary";
  readonly value: HostValue;
  readonly type: Type;
  readonly unary: string;
  readonly binary: string;
  readonly ternary: string;
  readonly operands: readonly expr.Expr[];
}

function toExpr({ kind, value, type, unary, binary, ternary, operands }: Node): expr.Expr {
  if (kind === "Const") return expr.Const(value, type);
  if (kind === "PlaceHolder") return expr.PlaceHolder(Number(value));
  if (kind === "Cast") return expr.Cast(operands[0], type);
  return operatorExpr({ Unary: unary, Binary: binary, Ternary: ternary }[kind], ...operands);
}

export const EXPR: Bindings = {
  types: {
    "popops::expr::Expr": toExpr,
    "popops::expr::Any": ({ held }: { held: expr.Expr }) => held,
  },
  calls: {
    "popops::expr::Expr.print": (e: expr.Expr, out: OutputStream, indent: number, pretty: boolean) =>
      out.write(e.print({ indent, pretty })),
    "popops::expr::detail::printValue": (constant: expr.ConstExpr) => constant.printValue(),
    "popops::expr::detail::getDataAsDouble": (constant: expr.ConstExpr) => constant.getDataAsDouble(),
    "popops::expr::detail::getDataForUnsignedIntegral": (constant: expr.ConstExpr) =>
      constant.getDataForUnsignedIntegral(),
  },
};
