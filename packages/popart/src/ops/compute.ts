import type { Sequence, Tensor } from "@emu/poplar";
import { expr, map } from "@emu/popops";
import type { ExprBuilder } from "../opx/devicex.js";
import type { Opx } from "../opx/opx.js";

/** Evaluates an expression of `operands`, which broadcast. */
export function compute(
  opx: Opx<unknown>,
  prog: Sequence,
  operands: readonly Tensor[],
  build: ExprBuilder,
): Tensor {
  return map(
    opx.graph(),
    build(operands.map((_, i) => expr.PlaceHolder(i + 1))),
    operands,
    prog,
    opx.debugContext(),
  );
}
