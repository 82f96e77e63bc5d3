export { addCodelets } from "@emu/popops";
export { getGradientParams, getWeightUpdateParams } from "./convolution/backward-params.js";
export { addBias, createBiases } from "./convolution/bias.js";
export { getDilatedSize, getInputIndex, getKernelIndex } from "./convolution/conv-indices.js";
export { ConvParams, type InputTransform, type OutputTransform } from "./convolution/conv-params.js";
export {
  convolution,
  convolutionWithOutput,
  createInput,
  createWeights,
  reportPlanInfo,
} from "./convolution/convolution.js";
export * as multiconv from "./convolution/multi-convolution.js";
export {
  createNormBeta,
  createNormGamma,
  createNormParams,
  type NormParamCreator,
} from "./convolution/norm-params.js";
export {
  calculateWeightDeltas,
  convolutionBiasUpdate,
  convolutionWeightUpdate,
  weightsTransposeChansFlipXY,
} from "./convolution/weight-update.js";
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
} from "./mat-mul/mat-mul.js";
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
} from "./mat-mul/mat-mul-operands.js";
export { linspace, meshgrid2d } from "./mesh-grid.js";
export type { PlanOptions } from "./options.js";
export { PlanningCache } from "./plan/planning-cache.js";
export { type MatMulParams, preplan } from "./preplan.js";
export {
  type CholeskyOptions,
  cholesky,
  choleskyInPlace,
  createCholeskyInput,
  getCholeskyMatMulPrePlanParameters,
} from "./solvers/cholesky.js";
export {
  createTriangularSolveInputLHS,
  createTriangularSolveInputRHS,
  getTriangularSolveMatMulPrePlanParameters,
  type TriangularSolveInputCreator,
  type TriangularSolveOptions,
  triangularMask,
  triangularSolve,
} from "./solvers/triangular-solve.js";
