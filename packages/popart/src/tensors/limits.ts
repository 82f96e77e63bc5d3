import { PoplarError } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { deviceType } from "./data-type.js";
import { type ModelTensor, showType } from "./model-tensor.js";

/** The engine's tile memory is one WebAssembly memory. */
const MAX_TENSOR_BYTES = 2 ** 32;

/** Refuses a tensor that no engine could hold, before anything is allocated for it. */
export function checkFits(tensor: ModelTensor): void {
  if (product(tensor.dims) * deviceType(tensor.type).size < MAX_TENSOR_BYTES) return;
  throw new PoplarError("limit-exceeded", `A tensor of ${showType(tensor)} is past the limit of 4 GiB.`);
}
