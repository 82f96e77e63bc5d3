export { argMax, argMin, maxAndArgMax, minAndArgMin } from "./arg-extreme.js";
export { type CumulativeSumOptions, cumulativeSum } from "./cumulative-sum.js";
export { type HistogramOptions, histogram } from "./histogram.js";
export { Operation, ReduceParams, SingleReduceOp } from "./operation.js";
export { allTrue, hasNaN, hasNaNOrInf } from "./predicates.js";
export { type ReduceOptions, reduce, reduceMany, reduceWithOutput } from "./reduce.js";
