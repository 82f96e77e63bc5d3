/** The language that the libraries' kernels are written in. */
export {
  cachedKernel,
  type KernelFields,
  type KernelSizes,
  type KernelTile,
  type StateScalar,
} from "../kernel/define-kernel.js";
export { half } from "../kernel/half.js";
export { forLanes } from "../kernel/loops.js";
export { type Count, Cursor, laneCount, Pointer } from "../kernel/pointer.js";
export { scramble, scrambleLanes } from "../kernel/random.js";
export { type I32, type I64, Mutable, mutable, type Operand, type V128, Value } from "../wasm/builder.js";
export { block, forRange, loop, when, whileLoop } from "../wasm/control.js";
export { defineFunction } from "../wasm/module.js";
export { f32, f64, i32, i64, select } from "../wasm/scalar.js";
export { f32x4, f64x2, i8x16, i32x4, i64x2, v128 } from "../wasm/vector.js";
