export { addCodelets } from "@emu/popops";
export { getGradientParams, getWeightUpdateParams } from "./backward-params.js";
export { addBias, createBiases } from "./bias.js";
export {
  type CholeskyOptions,
  cholesky,
  choleskyInPlace,
  createCholeskyInput,
  getCholeskyMatMulPrePlanParameters,
} from "./cholesky.js";
export { getDilatedSize, getInputIndex, getKernelIndex } from "./conv-indices.js";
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
export * as multiconv from "./multi-convolution.js";
export { createNormBeta, createNormGamma, createNormParams, type NormParamCreator } from "./norm-params.js";
export type { PlanOptions } from "./options.js";
export { PlanningCache } from "./plan/planning-cache.js";
export { type MatMulParams, preplan } from "./preplan.js";
export {
  createTriangularSolveInputLHS,
  createTriangularSolveInputRHS,
  getTriangularSolveMatMulPrePlanParameters,
  type TriangularSolveInputCreator,
  type TriangularSolveOptions,
  triangularMask,
  triangularSolve,
} from "./triangular-solve.js";
export {
  calculateWeightDeltas,
  convolutionBiasUpdate,
  convolutionWeightUpdate,
  weightsTransposeChansFlipXY,
} from "./weight-update.js";
