export { addCodelets } from "./codelets.js";
export * from "./elementwise/index.js";
export * as expr from "./expr/index.js";
export {
  createHostSliceableTensor,
  createHostTransferableTensor,
  type IndicesAndTensor,
} from "./host-layout.js";
export {
  addForLoopCounterVertex,
  type CountedLoopBody,
  type CountedLoopOptions,
  countedForLoop,
  countedLoop,
} from "./loop.js";
export * as rearrange from "./rearrange.js";
export * from "./reduce/index.js";
export * from "./slice/index.js";
export {
  SortOrder,
  sort,
  sortInPlace,
  sortKeyValue,
  sortKeyValueInPlace,
  TopKParams,
  type TopKParamsLike,
  topK,
  topKKeyValue,
  topKWithPermutation,
} from "./sort/sort.js";
