/** Where a tensor's elements lie and what moving them costs, for the libraries that lay tensors out. */
export { ExchangeEstimate } from "../compiler/cost/exchange-estimate.js";
export { linearCuts, linearDefaults, toIntervals } from "../graph/mapping.js";
export { VertexFamily } from "../graph/vertex-family.js";
export {
  type Box,
  boxLength,
  type Dim,
  forEachCorner,
  forEachRun,
  invertBox,
  makeBox,
  simplifyBox,
  splitAtRows,
} from "../tensor/box.js";
export {
  factorsAtRepeats,
  forEachBox,
  forEachTileBox,
  isOneBox,
  matchVariables,
  sameElements,
  sameLayout,
  untangled,
  variableOf,
  wholeVariablesOf,
  withoutRepeats,
} from "../tensor/elements.js";
export { isIntervalList } from "../tensor/interval.js";
export { UNMAPPED } from "../tensor/tile-mapping.js";
export {
  joinFlat,
  type Region,
  viewBox,
  viewRegion,
  viewRegions,
  viewRun,
  viewVariable,
} from "../tensor/unchecked-views.js";
export type { Variable } from "../tensor/variable.js";
