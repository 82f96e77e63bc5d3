/** What the emulator's own packages need from this one. It may change in any release. */
export { fusedConvolution } from "./convolution.js";
export { determinant } from "./determinant.js";
export type { Fused } from "./lower/lower.js";
export { matMulGroupedWithBias } from "./mat-mul.js";
export { readSettings } from "./options.js";
