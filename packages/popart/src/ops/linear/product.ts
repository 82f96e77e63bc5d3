import { type DebugInfo, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import type { Fused } from "@emu/poplin/internal";
import type { Opx } from "../../opx/opx.js";

/** A convolution or a matrix product of known shapes. It takes and gives tensors as the model shapes them. */
export interface Product {
  createFirst(debug: DebugInfo): Tensor;
  createSecond(debug: DebugInfo): Tensor;
  apply(first: Tensor, second: Tensor, fused: Fused, prog: Sequence): Tensor;
}

export function checkSameType(opx: Opx<unknown>): void {
  for (let index = 1; index < opx.numInputs(); index++) {
    if (!opx.hasInput(index) || opx.inType(index) === opx.inType(0)) continue;
    throw new PoplarError(
      "type-mismatch",
      `Input ${index} is ${opx.inType(index)}, but input 0 is ${opx.inType(0)}. Cast one of them.`,
    );
  }
}
