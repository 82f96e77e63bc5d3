/** PopLibs' shorthands for `nonLinearity` and `nonLinearityInPlace` of one kind. */
import type { DebugContextLike, Graph, Sequence, Tensor } from "@emu/poplar";
import { type NonLinearityType, nonLinearity, nonLinearityInPlace } from "./non-linearity.js";

type Activation<R> = (graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike) => R;

function toNew(kind: NonLinearityType): Activation<Tensor> {
  return (graph, ...rest) => nonLinearity(graph, kind, ...rest);
}

function inPlace(kind: NonLinearityType): Activation<void> {
  return (graph, ...rest) => nonLinearityInPlace(graph, kind, ...rest);
}

/** `nonLinearity` with `SIGMOID`. */
export const sigmoid: Activation<Tensor> = toNew("SIGMOID");
/** `sigmoid`, into `t`. */
export const sigmoidInPlace: Activation<void> = inPlace("SIGMOID");
/** `nonLinearity` with `RELU`. */
export const relu: Activation<Tensor> = toNew("RELU");
/** `relu`, into `t`. */
export const reluInPlace: Activation<void> = inPlace("RELU");
/** `nonLinearity` with `TANH`. */
export const tanh: Activation<Tensor> = toNew("TANH");
/** `tanh`, into `t`. */
export const tanhInPlace: Activation<void> = inPlace("TANH");
/** `nonLinearity` with `GELU`. */
export const gelu: Activation<Tensor> = toNew("GELU");
/** `gelu`, into `t`. */
export const geluInPlace: Activation<void> = inPlace("GELU");
/** `nonLinearity` with `GELU_ERF`. */
export const geluErf: Activation<Tensor> = toNew("GELU_ERF");
/** `geluErf`, into `t`. */
export const geluErfInPlace: Activation<void> = inPlace("GELU_ERF");
/** `nonLinearity` with `SWISH`. */
export const swish: Activation<Tensor> = toNew("SWISH");
/** `swish`, into `t`. */
export const swishInPlace: Activation<void> = inPlace("SWISH");
/** `nonLinearity` with `SOFTMAX_STABLE`. */
export const softmaxStable: Activation<Tensor> = toNew("SOFTMAX_STABLE");
/** `softmaxStable`, into `t`. */
export const softmaxStableInPlace: Activation<void> = inPlace("SOFTMAX_STABLE");
/** `nonLinearity` with `SOFTMAX_SCALED`. */
export const scaledSoftmaxStable: Activation<Tensor> = toNew("SOFTMAX_SCALED");
/** `scaledSoftmaxStable`, into `t`. */
export const scaledSoftmaxStableInPlace: Activation<void> = inPlace("SOFTMAX_SCALED");
/** `softmax`, into `t`. */
export const softmaxInPlace: Activation<void> = inPlace("SOFTMAX");
