/** The language that the libraries' kernels are written in. */

export { type I32, type I64, Mutable, mutable, type Operand, type V128, Value } from "../ir/builder.js";
export { block, forRange, loop, when, whileLoop } from "../ir/control.js";
export { defineFunction } from "../ir/functions.js";
export { f32, f64, i32, i64, select } from "../ir/scalar.js";
export { f32x4, f64x2, i8x16, i32x4, i64x2, v128 } from "../ir/vector.js";
export { widestLanes, withLanes } from "../ir/width.js";
export {
  cachedKernel,
  type KernelFields,
  type KernelSizes,
  type KernelTile,
  type StateScalar,
} from "../kernel/define-kernel.js";
export { half } from "../kernel/half.js";
export { forIndependentLanes, forLanes, forWideLanes } from "../kernel/loops.js";
export { type Count, Cursor, laneCount, Pointer } from "../kernel/pointer.js";
export { scramble, scrambleLanes } from "../kernel/random.js";
export {
  addWholeForm,
  type WholeConnection,
  type WholeContext,
  type WholeSlice,
  type WholeVertex,
} from "../state/whole-form.js";
