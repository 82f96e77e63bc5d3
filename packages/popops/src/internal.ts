/** What the emulator's own packages need from this one. It may change in any release. */

export { createOutput } from "./elementwise/layout.js";
export { type Float8Format, internalExpr } from "./expr/internal.js";
export * as math from "./math/index.js";
export * from "./reduce/internal.js";
