/** What the emulator's own packages need from this one. It may change in any release. */

export { type Float8Format, internalExpr } from "./expr/internal.js";
export * as math from "./math/index.js";
export { polynomial } from "./math/lanes.js";
export * from "./reduce/internal.js";
export { gatherRows, type UpdateOptions, updateRows } from "./slice/lookup.js";
export { resample, type Taps } from "./slice/resample.js";
