export type { NodeAttributeValue, NodeOutputs } from "./builder/annotations.js";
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
export type { GradientContext, GradientRule, Gradients } from "./opx/gradient.js";
export { Op, type OperatorIdentifier } from "./opx/op.js";
export { Opx } from "./opx/opx.js";
export type { RecomputeType } from "./opx/recompute-mark.js";
export { registerGradient, registerOpx } from "./registry.js";
export { DeviceManager, type IpuModelOptions } from "./session/device-manager.js";
export { InferenceSession } from "./session/inference-session.js";
export {
  type AnchorKind,
  AnchorReturnType,
  type Anchors,
  DataFlow,
  PyStepIO,
  PyWeightsIO,
} from "./session/io/data-flow.js";
export type { TensorDeclaration } from "./session/io/feeds.js";
export type { SyntheticDataMode } from "./session/io/synthetic.js";
export type {
  InferenceSessionOptions,
  SessionOptions,
  TrainingSessionOptions,
  VirtualGraphMode,
} from "./session/options.js";
export { TrainingSession } from "./session/training-session.js";
export type { DataType } from "./tensors/data-type.js";
export type { HostTensor, HostTensorData, HostTensorLike } from "./tensors/host-tensor.js";
export { Literal } from "./tensors/literal.js";
export { type DataTypeName, type InfoDim, TensorInfo } from "./tensors/tensor-info.js";
export { Adam, type AdamMode, type AdamOptions, type AdamValues } from "./training/optimizers/adam.js";
export {
  Adaptive,
  type AdaptiveMode,
  type AdaptiveOptions,
  type AdaptiveValues,
} from "./training/optimizers/adaptive.js";
export { ClipNormSettings } from "./training/optimizers/clip-norm.js";
export { Optimizer, type OptimizerValue, type WeightDecayMode } from "./training/optimizers/optimizer.js";
export { ConstSGD, SGD, type SGDOptions, type SGDValues } from "./training/optimizers/sgd.js";
export { reservedGradientPrefix } from "./training/step.js";
export type { RecomputationType } from "./transforms/autodiff/recompute.js";
