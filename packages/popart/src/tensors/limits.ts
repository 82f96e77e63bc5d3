import { PoplarError } from "@emu/poplar";
import { product, showShape } from "@emu/poplar/internal";
import { type DataType, deviceType } from "./data-type.js";

/** The engine's tile memory is one WebAssembly memory. */
const MAX_TENSOR_BYTES = 2 ** 32;

/** Refuses a tensor that no engine could hold, before anything is allocated for it. */
export function checkFits({
  type,
  dims,
}: {
  readonly type: DataType;
  readonly dims: readonly number[];
}): void {
  if (product(dims) * deviceType(type).size < MAX_TENSOR_BYTES) return;
  throw new PoplarError(
    "limit-exceeded",
    `A tensor of ${type}${showShape(dims)} is past the limit of 4 GiB.`,
  );
}
