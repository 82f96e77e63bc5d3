/** What the emulator's own packages need from this one. It may change in any release. */

export { listSignatures, type MethodSignature, type Parameter, POPART_OPSETS } from "./builder/signatures.js";
export { compareUpdates } from "./onnx/compare-updates.js";
export { decodeTensorProto } from "./onnx/tensor-proto.js";
export { boundsOf } from "./opx/definition.js";
export { listOperators, type Operator } from "./registry.js";
export { StepCallbacks } from "./session/io/step-callbacks.js";
export { HOOKS, type SessionHooks, SWITCHES } from "./session/options.js";
export type { Remedies } from "./session/remedies.js";
export { SESSION_OPTION_KEYS } from "./session/settings.js";
export { toHalves } from "./session/to-halves.js";
export {
  DATA_TYPES,
  fromOnnxCode,
  isFloat,
  onnxCode,
  rangeOf,
  storageOf,
} from "./tensors/data-type.js";
export { toHostTensor, toLiteral } from "./tensors/host-tensor.js";
export { checkFits } from "./tensors/limits.js";
export { bytesOf } from "./tensors/literal.js";
export { isNarrowFloat } from "./tensors/narrow-floats.js";
