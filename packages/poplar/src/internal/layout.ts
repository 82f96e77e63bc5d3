/** Where a tensor's elements lie, for the libraries that lay tensors out. */
export { linearCuts, linearDefaults } from "../graph/mapping.js";
export {
  type Box,
  boxLength,
  type Dim,
  forEachCorner,
  invertBox,
  makeBox,
  simplifyBox,
  splitAtRows,
} from "../tensor/box.js";
export { forEachBox, sameElements, variableOf, wholeVariablesOf } from "../tensor/elements.js";
export {
  matchLayout,
  type Region,
  resolveByTile,
  type TileRegion,
  viewRegion,
} from "../tensor/regions.js";
export { UNMAPPED } from "../tensor/tile-mapping.js";
export { Variable } from "../tensor/variable.js";
export { concatView, resolve, runView, sameView, stridedView, subView, type View } from "../tensor/view.js";
