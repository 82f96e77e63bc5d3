export { broadcastToMatch } from "./broadcast.js";
export { duplicate } from "./duplicate.js";
/** Graph functions: pieces of graph that are built once and called many times. */
export * as graphfn from "./graphfn/index.js";
export { detectDimGroupings, detectInnermostGrouping, type GroupingInfo } from "./groupings.js";
export { PoplibsOpDebugInfo } from "./op-debug-info.js";
export { splitRegions, splitRegionsBetweenWorkers } from "./split-regions.js";
export { templateVertex } from "./template-vertex.js";
export { calcLinearTileMapping, mapTensorLinearly, mapTensorLinearlyWithOffset } from "./tile-mapping.js";
