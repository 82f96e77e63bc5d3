export type { MapOptions } from "./apply.js";
export { cast, castWithOutput } from "./cast.js";
export { fill, zero } from "./fill.js";
export { iota } from "./iota.js";
export { createOutputForElementWiseOp } from "./layout.js";
export { map, mapInPlace, mapWithOutput } from "./map.js";
export * from "./named-binary.js";
export type { TensorOrValue } from "./named-forms.js";
export * from "./named-unary.js";
export { pad, padding } from "./pad.js";
export {
  type ScaledAddOptions,
  ScaledAddSpecialisation,
  type ScaledUpdate,
  scaledAddTo,
  scaledSubtractFrom,
} from "./scaled-add.js";
export * from "./variance.js";
