import type { DebugInfo, Sequence, Tensor } from "@emu/poplar";
import type { Fused } from "@emu/poplin/internal";

/** A convolution or a matrix product of known shapes. It takes and gives tensors as the model shapes them. */
export interface Product<F = Pick<Fused, "bias">> {
  createFirst(debug: DebugInfo): Tensor;
  createSecond(debug: DebugInfo): Tensor;
  apply(first: Tensor, second: Tensor, fused: F, prog: Sequence): Tensor;
}
