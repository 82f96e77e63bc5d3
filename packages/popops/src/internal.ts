/** What the emulator's own packages need from this one. It may change in any release. */
export * as math from "./math/index.js";
