export { Builder } from "./builder/builder.js";
export {
  BuilderDebugInfo,
  BuilderVarDebugInfo,
  type DebugAttributes,
  type TypedAttribute,
} from "./builder/debug-info.js";
export type { AiGraphcore, AiOnnx, TensorId } from "./builder/methods.js";
export type { BuilderOptions } from "./builder/start.js";
export type { ModelSource } from "./onnx/source.js";
export { SequenceSliceInplaceOpx, SequenceSliceOpx } from "./ops/sequence-slice.js";
export {
  type AttributeSpec,
  type Attributes,
  type AttributesOf,
  type AttributeValue,
  attr,
} from "./opx/attributes.js";
export type { OpSchema, OpxClass } from "./opx/definition.js";
export type { Devicex, ExprBuilder, InputCreator } from "./opx/devicex.js";
export { Op, type OperatorIdentifier } from "./opx/op.js";
export { Opx } from "./opx/opx.js";
export { registerOpx } from "./registry.js";
export { type AnchorKind, AnchorReturnType, type Anchors, DataFlow, PyStepIO } from "./session/data-flow.js";
export { DeviceManager, type IpuModelOptions } from "./session/device-manager.js";
export type { TensorDeclaration } from "./session/feeds.js";
export type { InferenceSessionOptions, SessionOptions, VirtualGraphMode } from "./session/options.js";
export { InferenceSession } from "./session/session.js";
export type { DataType } from "./tensors/data-type.js";
export type { HostTensor, HostTensorData, HostTensorLike } from "./tensors/host-tensor.js";
export { Literal } from "./tensors/literal.js";
export { type DataTypeName, type InfoDim, TensorInfo } from "./tensors/tensor-info.js";
