export { checkDimension } from "./arguments.js";
export { Arrangement, type Block, layOutBlocks, memoryOrder, spreadOver } from "./layout.js";
export { forEachLine, LINE_FIELDS, type LineShape, lineCycles, lineForm, lineSizes } from "./line-kernel.js";
export { laneType, type Monoid, monoid } from "./monoid.js";
export { receiveCycles, shareLines } from "./plan.js";
export { reducePropagatingNaN } from "./reduce.js";
