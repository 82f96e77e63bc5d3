/** What the emulator's own packages need from this one. It may change in any release. */
export { fusedConvolution } from "./convolution.js";
export type { Fused } from "./lower/lower.js";
export { matMulGroupedWithBias } from "./mat-mul.js";
