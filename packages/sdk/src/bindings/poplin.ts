import {
  ConvParams,
  getInputIndex,
  getKernelIndex,
  matMulGroupedReportPlan,
  matMulReportPlan,
  preplan,
  reportPlanInfo,
} from "@emu/poplin";
import { batchNormalise, batchNormParamGradients, batchNormStatistics, batchNormWhiten } from "@emu/popnn";
import type { Bindings } from "../common/bindings.js";
import type { OutputStream } from "./standard-types.js";

/** C++ writes a report to a stream, which comes first. */
function toStream<Args extends unknown[]>(report: (...args: Args) => string) {
  return (out: OutputStream, ...args: Args): void => out.write(report(...args));
}

/** C++ has the greatest unsigned integer for no index. */
function orNone<Args extends unknown[]>(find: (...args: Args) => number | undefined) {
  return (...args: Args): number => find(...args) ?? 2 ** 32 - 1;
}

type Preplanned = Parameters<typeof preplan>;

export const POPLIN: Bindings = {
  types: {
    // The fields may be in any state. Whatever takes the parameters validates them.
    "poplin::ConvParams": (fields: object) => Object.assign(Object.create(ConvParams.prototype), fields),
  },
  calls: {
    "poplin::matMulReportPlan": toStream(matMulReportPlan),
    "poplin::matMulGroupedReportPlan": toStream(matMulGroupedReportPlan),
    "poplin::reportPlanInfo": toStream(reportPlanInfo),
    "poplin::getInputIndex": orNone(getInputIndex),
    "poplin::getKernelIndex": orNone(getKernelIndex),
    "poplin::preplanConvolutions": (convs: Preplanned[0], cache: Preplanned[2]) => preplan(convs, [], cache),
    "poplin::preplanMatMuls": (matmuls: Preplanned[1], cache: Preplanned[2]) => preplan([], matmuls, cache),
    "poplin::normStatistics": batchNormStatistics,
    "poplin::normWhiten": batchNormWhiten,
    "poplin::normParamGradients": batchNormParamGradients,
    "poplin::normalise": batchNormalise,
  },
};
