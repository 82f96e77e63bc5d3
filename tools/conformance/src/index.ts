/** What the benchmarks and the replay share with the conformance suites. */
export { matching, positiveInteger } from "./arguments.js";
export { firstDifference, type Tolerance, valuesOf } from "./compare.js";
export type { ReferenceOptions, Tensors } from "./reference.js";
export type { Machine } from "./run-case.js";
export { Seeded } from "./seeded.js";
export { withBatch } from "./suites/batch.js";
export { withDenseWeights } from "./suites/dense-weights.js";
export { withSeededWeights } from "./suites/seeded-weights.js";
export {
  architectures,
  backendCases,
  type Case,
  lightNetworks,
  randomGraphs,
  requireShared,
  trainedModels,
} from "./suites/suites.js";
export { readTestFolder, type TestData } from "./suites/test-folder.js";
export { type NodeSpec, writeModel } from "./write-model.js";
