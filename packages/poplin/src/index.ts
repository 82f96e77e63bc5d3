export { addCodelets } from "@emu/popops";
export { addBias, createBiases } from "./bias.js";
export { ConvParams, type InputTransform, type OutputTransform } from "./conv-params.js";
export {
  convolution,
  convolutionWithOutput,
  createInput,
  createWeights,
  reportPlanInfo,
} from "./convolution.js";
export {
  type MatMul,
  type MatMulAcc,
  type MatMulWithOutput,
  matMul,
  matMulAcc,
  matMulGrouped,
  matMulGroupedAcc,
  matMulGroupedWithOutput,
  matMulWithOutput,
  transposeGroupedMatrix,
} from "./mat-mul.js";
export {
  createMatMulGroupedInputLHS,
  createMatMulGroupedInputRHS,
  createMatMulGroupedOutput,
  createMatMulInputLHS,
  createMatMulInputRHS,
  createMatMulOutput,
  type MatMulPlanReporter,
  type MatMulPreArranger,
  type MatMulTensorCreator,
  matMulGroupedReportPlan,
  matMulReportPlan,
  preArrangeMatMulGroupedInputRHS,
  preArrangeMatMulInputRHS,
} from "./mat-mul-operands.js";
export { linspace, meshgrid2d } from "./mesh-grid.js";
export { createNormBeta, createNormGamma, createNormParams, type NormParamCreator } from "./norm-params.js";
export type { PlanOptions } from "./options.js";
export { PlanningCache } from "./plan/planning-cache.js";
