export { dynamicSlice, dynamicSliceWithOutput, dynamicUpdate } from "./dynamic-slice.js";
export {
  createGatherInput,
  type GatherParams,
  gather,
  scatter,
  type UpdateComputationFunc,
} from "./gather-scatter.js";
export {
  groupedMultiSlice,
  groupedMultiUpdate,
  groupedMultiUpdateAdd,
  groupedMultiUpdateMax,
  groupedMultiUpdateMul,
  multiSlice,
  multiUpdate,
  multiUpdateAdd,
  multiUpdateMax,
  multiUpdateMul,
} from "./multi-slice.js";
export { encodeOneHot, MASKED_LABEL_CODE } from "./one-hot.js";
export { type SequenceSliceOptions, sequenceSlice } from "./sequence-slice.js";
export {
  createGroupedIndicesTensor,
  createGroupedSliceableTensor,
  createGroupedSliceTensor,
  createIndicesTensor,
  createSliceableTensor,
  createSliceTensor,
  embedding,
  SlicePlan,
} from "./sliceable.js";
export type { SliceOptions } from "./slicing.js";
