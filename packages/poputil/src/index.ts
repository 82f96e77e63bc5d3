export { broadcastToMatch, expandToMatchRanks } from "./broadcast.js";
export { createBroadcastOperand } from "./broadcast-operand.js";
export { cloneAndExpandAliasing, cloneToGraph, cloneToIpu, copyToIpu, createIpuCopy } from "./clones.js";
export { duplicate } from "./duplicate.js";
/** Graph functions: pieces of graph that are built once and called many times. */
export * as graphfn from "./graphfn/index.js";
export { detectDimGroupings, detectInnermostGrouping, type GroupingInfo } from "./groupings.js";
export { dimIsSplitOverIPUs, dimIsSplitOverTiles, getTileImbalance } from "./mapping-queries.js";
export { createConstantMetadataTensor, createVariableMetadataTensor } from "./metadata.js";
export { PoplibsOpDebugInfo } from "./op-debug-info.js";
export { createPartitionableTensor, iterateTensorPartitions } from "./partitions.js";
export { calculateUnshufflingIntervals, splitRegions, splitRegionsBetweenWorkers } from "./split-regions.js";
export { templateVertex } from "./template-vertex.js";
export {
  calcLinearTileMapping,
  calcLinearTileMappingAndNewOffset,
  chooseMappingOffset,
  type LinearMappingOptions,
  mapTensorLinearly,
  mapTensorLinearlyWithOffset,
} from "./tile-mapping.js";
export { type MappingMethod, TensorUseTracker } from "./use-tracker.js";
