/** What the emulator's own packages need from this one. It may change in any release. */

export { isShredded } from "./elementwise/layout.js";
export { storePacked } from "./elementwise/packed.js";
export { derivative, substitute } from "./expr/calculus.js";
export { type Float8Format, internalExpr, operatorExpr } from "./expr/internal.js";
export { erf, exp, log } from "./math/index.js";
export { polynomial } from "./math/lanes.js";
export { checkDimension } from "./reduce/arguments.js";
export { Arrangement } from "./reduce/arrangement.js";
export { cumulative } from "./reduce/cumulative-sum.js";
export {
  forEachLine,
  LINE_FIELDS,
  type LineShape,
  lineCycles,
  lineForm,
  lineSizes,
} from "./reduce/line-kernel.js";
export { laneType, type Monoid, monoid } from "./reduce/monoid.js";
export { shareLines } from "./reduce/plan.js";
export { reducePropagatingNaN } from "./reduce/reduce.js";
export { Repeats } from "./reduce/repeats.js";
export { suppressOverlaps } from "./select/suppress.js";
export { truePositions } from "./select/true-positions.js";
export { gatherRows, updateRows } from "./slice/lookup.js";
export type { UpdateOptions } from "./slice/lookup-vertices.js";
export { resample, type Taps } from "./slice/resample.js";
