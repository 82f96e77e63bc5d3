export { broadcastToMatch } from "./broadcast.js";
export { duplicate } from "./duplicate.js";
export { PoplibsOpDebugInfo } from "./op-debug-info.js";
export { calcLinearTileMapping, mapTensorLinearly, mapTensorLinearlyWithOffset } from "./tile-mapping.js";
