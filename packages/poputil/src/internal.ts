/** What the emulator's own packages need from this one. It may change in any release. */
export {
  checkCall,
  checkElementType,
  checkFlags,
  checkFloats,
  checkOneElement,
  checkScale,
  checkTensorShape,
  checkTensors,
  checkTypeAmong,
  checkWritable,
} from "./arguments.js";
export { broadcastShapes } from "./broadcast.js";
export { balancedCloner } from "./clones.js";
export { addVertexAt } from "./layout/add-vertex.js";
export { TileBalancer } from "./layout/balancer.js";
export { addBlockGrid, BlockGrid, type GridBlock, positionIn } from "./layout/block-grid.js";
export { blockSizes } from "./layout/block-sizes.js";
export { memoryOrder, unshuffle } from "./layout/memory-order.js";
export { regionOf, type TileBox, tileBoxesOf, tileOfElement } from "./layout/tile-boxes.js";
export { formatFixed, formatGeneral } from "./number-format.js";
export { toProfileValue } from "./op-debug-info.js";
export { mapOnNextTiles } from "./tile-mapping.js";
