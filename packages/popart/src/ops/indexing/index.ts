import { Accumulate, Zeros } from "../partial-gradients.js";
import { GatherGrad, GatherNDGrad, gatherScatterOps } from "./gather-scatter.js";
import { padOps } from "./pad.js";
import { selectionOps } from "./selection.js";
import { TfIdfVectorizer } from "./tf-idf.js";

export { dynamicSliceOps } from "./dynamic-slice.js";

export const indexingOps = { ...gatherScatterOps, ...selectionOps, ...padOps, TfIdfVectorizer };

export const indexingGradientOps = { GatherGrad, GatherNDGrad, Zeros, Accumulate };
