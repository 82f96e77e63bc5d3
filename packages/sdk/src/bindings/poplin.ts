import { ConvParams, matMulGroupedReportPlan, matMulReportPlan, reportPlanInfo } from "@emu/poplin";
import { batchNormalise, batchNormStatistics, batchNormWhiten } from "@emu/popnn";
import type { Bindings, OutputStream } from "./binding.js";

/** C++ writes a report to a stream, which comes first. */
function toStream<Args extends unknown[]>(report: (...args: Args) => string) {
  return (out: OutputStream, ...args: Args): void => out.write(report(...args));
}

export const POPLIN: Bindings = {
  types: {
    // The fields may be in any state. Whatever takes the parameters validates them.
    "poplin::ConvParams": (fields: object) => Object.assign(Object.create(ConvParams.prototype), fields),
  },
  calls: {
    "poplin::matMulReportPlan": toStream(matMulReportPlan),
    "poplin::matMulGroupedReportPlan": toStream(matMulGroupedReportPlan),
    "poplin::reportPlanInfo": toStream(reportPlanInfo),
    "poplin::normStatistics": batchNormStatistics,
    "poplin::normWhiten": batchNormWhiten,
    "poplin::normalise": batchNormalise,
  },
};
