export { addCodelets } from "./codelets.js";
export * from "./elementwise/index.js";
export * as expr from "./expr/index.js";
export * from "./reduce/index.js";
