/** The conversions between a variance and an inverse standard deviation, which may also change the type. */

import { type DebugContextLike, FLOAT, type Graph, type Sequence, Tensor, Type } from "@emu/poplar";
import { checkCall, checkFloats } from "@emu/poputil/internal";
import type { BinaryFunction } from "../expr/build.js";
import { Cast, InvStdDevToVariance, VarianceToInvStdDev } from "../expr/index.js";
import { applyToNew, type MapOptions } from "./apply.js";
import { binary, bindOperands, type TensorOrValue } from "./named-forms.js";

/** Given `dstType`, it computes in float and rounds once, so a result need not fit the type of `src`. */
interface VarianceConversion {
  (
    graph: Graph,
    a: TensorOrValue,
    b: TensorOrValue,
    prog: Sequence,
    debugContext?: DebugContextLike,
    options?: MapOptions,
  ): Tensor;
  (
    graph: Graph,
    src: Tensor,
    epsilon: TensorOrValue,
    prog: Sequence,
    dstType: Type,
    debugContext?: DebugContextLike,
  ): Tensor;
}

function conversion(api: string, build: BinaryFunction) {
  const forms = binary(api, build);
  const toNew: VarianceConversion = (
    graph: Graph,
    a: TensorOrValue,
    epsilon: TensorOrValue,
    prog: Sequence,
    ...rest: unknown[]
  ) => {
    if (!(rest[0] instanceof Type))
      return forms.toNew(graph, a, epsilon, prog, ...(rest as [DebugContextLike?, MapOptions?]));
    const [dstType, debugContext] = rest as [Type, DebugContextLike?];
    const src = a as Tensor;
    checkCall(api, graph, { src }, prog);
    checkFloats(api, { src });
    const isScalar = epsilon instanceof Tensor && epsilon.numElements() === 1;
    const { exprs, tensors } = bindOperands([src, isScalar ? epsilon.reshape([]) : epsilon]);
    const result = Cast(build(Cast(exprs[0], FLOAT), Cast(exprs[1], FLOAT)), dstType);
    return applyToNew({ api, graph, prog, args: { src, epsilon, dstType }, debugContext }, result, tensors);
  };
  return { ...forms, toNew };
}

const TO_VARIANCE = conversion("invStdDevToVariance", InvStdDevToVariance);
/** 1 / a² − b. */
export const invStdDevToVariance = TO_VARIANCE.toNew;
/** `invStdDevToVariance`, written over its first operand. */
export const invStdDevToVarianceInPlace = TO_VARIANCE.inPlace;
/** `invStdDevToVariance`, written to `out`. */
export const invStdDevToVarianceWithOutput = TO_VARIANCE.withOutput;

const TO_INV_STD_DEV = conversion("varianceToInvStdDev", VarianceToInvStdDev);
/** 1 / √(a + b). */
export const varianceToInvStdDev = TO_INV_STD_DEV.toNew;
/** `varianceToInvStdDev`, written over its first operand. */
export const varianceToInvStdDevInPlace = TO_INV_STD_DEV.inPlace;
/** `varianceToInvStdDev`, written to `out`. */
export const varianceToInvStdDevWithOutput = TO_INV_STD_DEV.withOutput;
