export type { Arguments, FunctionOptions } from "./body.js";
export { ProgramFunction, TensorFunction, VoidFunction } from "./functions.js";
export { type ArgSig, type ArgType, created, inout, input, output, type Signature } from "./signature.js";
