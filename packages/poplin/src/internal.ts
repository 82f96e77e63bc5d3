/** What the emulator's own packages need from this one. It may change in any release. */
export { fusedConvolution } from "./convolution/convolution.js";
export type { Fused } from "./lower/lower.js";
export { matMulGroupedWithBias } from "./mat-mul/mat-mul.js";
export { readSettings } from "./options.js";
export { determinant } from "./solvers/determinant.js";
