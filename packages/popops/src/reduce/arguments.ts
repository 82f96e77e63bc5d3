import { PoplarError, QUARTER, QUARTER_METADATA, type Tensor, type Type } from "@emu/poplar";
import { checkDeviceType, checkInteger, show } from "@emu/poplar/internal";

export function checkDimension(api: string, t: Tensor, dim: number): number {
  if (t.rank() === 0) throw new PoplarError("invalid-index", `${api}: ${t} is a scalar, with no dimensions.`);
  return checkInteger(`${api}: a dimension of ${t}`, dim, 0, t.rank() - 1, "invalid-index");
}

export function checkDimensions(api: string, t: Tensor, dims: readonly number[]): void {
  if (!Array.isArray(dims) || new Set(dims).size < dims.length)
    throw new PoplarError(
      "invalid-argument",
      `${api}: dims must list dimensions once each, but is ${show(dims)}.`,
    );
  for (const dim of dims) checkDimension(api, t, dim);
}

export function checkArithmeticType(api: string, type: Type): void {
  if (checkDeviceType(`${api}'s type`, type) === QUARTER || type === QUARTER_METADATA)
    throw new PoplarError("unsupported-type", `${api} has no arithmetic on ${type}. Cast to half first.`);
}
