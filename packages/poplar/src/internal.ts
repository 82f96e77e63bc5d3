/** What the emulator's own packages need from this one. It may change in any release. */
export * from "./base/arithmetic.js";
export * from "./base/errors.js";
export * from "./base/memo.js";
export * from "./base/nearest.js";
export * from "./base/node.js";
export * from "./base/options.js";
export { CallSite, describeLocation } from "./debug/call-site.js";
export { describeDebug } from "./debug/debug-info.js";
export { checkCloneMethod } from "./graph/clone.js";
export { linearCuts, linearDefaults } from "./graph/mapping.js";
export * from "./kernel/define-kernel.js";
export * from "./kernel/half.js";
export * from "./kernel/loops.js";
export * from "./kernel/pointer.js";
export { scramble, scrambleLanes } from "./kernel/random.js";
export { printable, withCommas } from "./profile/text.js";
export { alwaysOverwrites } from "./program/coverage.js";
export { MAX_TILES, NUM_WORKERS } from "./target/architectures.js";
export * from "./target/half.js";
export * from "./target/host-data.js";
export { QUARTER_FORMATS } from "./target/quarter.js";
export { checkDeviceType, DEVICE_TYPES, integerRange } from "./target/type.js";
export {
  type Box,
  boxLength,
  type Dim,
  forEachCorner,
  invertBox,
  makeBox,
  simplifyBox,
  splitAtRows,
} from "./tensor/box.js";
export { toInterval } from "./tensor/interval.js";
export * from "./tensor/regions.js";
export * from "./tensor/shape.js";
export { checkMetadata } from "./tensor/tensor.js";
export { UNMAPPED } from "./tensor/tile-mapping.js";
export type { Variable } from "./tensor/variable.js";
export { concatView, resolve, runView, sameView, stridedView, subView, type View } from "./tensor/view.js";
export * from "./vertex/binary.js";
export {
  type CompiledCodelet,
  CURRENT_RECORD_BEFORE_SCRATCH,
  RECORD,
  recordBytes,
  TILE_CONTEXT,
} from "./vertex/codelet.js";
export { type Access, FieldSpec, type Form } from "./vertex/fields.js";
export {
  type F32,
  type F64,
  type I32,
  type I64,
  Mutable,
  mutable,
  type Operand,
  type V128,
  Value,
} from "./wasm/builder.js";
export * from "./wasm/control.js";
export { unsignedLeb } from "./wasm/encoding.js";
export { defineFunction } from "./wasm/module.js";
export * from "./wasm/scalar.js";
export * from "./wasm/vector.js";
