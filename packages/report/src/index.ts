export type { Pass } from "./analysis/passes.js";
export type { KeptVariable, PassCycles, TrainingLayer, TrainingSummary } from "./analysis/training.js";
export {
  type BasisChange,
  type Change,
  diffProfiles,
  type OperationChange,
  type ProfileDiff,
} from "./diff.js";
export { type HtmlOptions, renderHtml } from "./html.js";
export { renderTrace } from "./perfetto.js";
export { parseProfile } from "./read/parse.js";
export { summariseTraining } from "./training.js";
