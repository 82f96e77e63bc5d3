/**
 * Emits C's maths functions on four float lanes. Each covers the whole range, with subnormals, infinities,
 * NaN and the sign of zero. docs/poplibs/elementwise.md gives the error bounds.
 */
export { fmax, fmin, fmod, round } from "./exact.js";
export { erf, exp, exp2, expm1, geluErf, sigmoid, tanh } from "./exponential.js";
export { log, log1p } from "./logarithm.js";
export { acosh, asinh, atanh, cbrt, cosh, pow, sinh } from "./power.js";
export { acos, asin, atan, atan2, cos, sin, tan } from "./trigonometric.js";
