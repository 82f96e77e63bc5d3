/** What the benchmarks share with the conformance suites. */
export { firstDifference, type Tolerance, valuesOf } from "./compare.js";
export type { ReferenceOptions, Tensors } from "./reference.js";
export { Seeded } from "./seeded.js";
export { withBatch } from "./suites/batch.js";
export { withSeededWeights } from "./suites/seeded-weights.js";
export { requireShared } from "./suites/suites.js";
export { readTestFolder } from "./suites/test-folder.js";
export { type NodeSpec, writeModel } from "./write-model.js";
