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
