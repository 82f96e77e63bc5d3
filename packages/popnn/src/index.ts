export { addCodelets, argMax, argMin, maxAndArgMax, minAndArgMin } from "@emu/popops";
export { NonLinearityType, nonLinearity, nonLinearityInPlace } from "./non-linearity.js";
export type { NormContext, NormOptions, StatisticsSettings } from "./norms/grouping.js";
export * from "./norms/norms.js";
export { PoolingType, PoolParams } from "./pooling/params.js";
export { type PoolOptions, pool } from "./pooling/pool.js";
export { logSoftmax, logSoftmaxInPlace, SOFTMAX_SCALING, softmax } from "./softmax.js";
