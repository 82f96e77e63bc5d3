/** What the emulator's own packages need from this one. It may change in any release. */
export * from "./arguments.js";
export { broadcastShapes } from "./broadcast.js";
export * from "./number-format.js";
export { claimTiles, mapOnNextTiles } from "./tile-mapping.js";
