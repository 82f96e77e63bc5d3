/** PopLibs' shorthands for `nonLinearity` and `nonLinearityInPlace` of one kind. */
import type { DebugContextLike, Graph, Sequence, Tensor } from "@emu/poplar";
import { type NonLinearityType, nonLinearity, nonLinearityInPlace } from "./non-linearity.js";

type Activation<R> = (graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike) => R;

function formsOf(kind: NonLinearityType): [Activation<Tensor>, Activation<void>] {
  return [
    (graph, ...rest) => nonLinearity(graph, kind, ...rest),
    (graph, ...rest) => nonLinearityInPlace(graph, kind, ...rest),
  ];
}

/** `NonLinearityType.SIGMOID`. */
export const [sigmoid, sigmoidInPlace] = formsOf("SIGMOID");
/** `NonLinearityType.RELU`. */
export const [relu, reluInPlace] = formsOf("RELU");
/** `NonLinearityType.TANH`. */
export const [tanh, tanhInPlace] = formsOf("TANH");
/** `NonLinearityType.GELU`. */
export const [gelu, geluInPlace] = formsOf("GELU");
/** `NonLinearityType.SWISH`. */
export const [swish, swishInPlace] = formsOf("SWISH");
/** `NonLinearityType.SOFTMAX_STABLE`. */
export const [softmaxStable, softmaxStableInPlace] = formsOf("SOFTMAX_STABLE");
/** `NonLinearityType.SOFTMAX_SCALED`. */
export const [scaledSoftmaxStable, scaledSoftmaxStableInPlace] = formsOf("SOFTMAX_SCALED");
/** `softmax`, into `t`. */
export const [, softmaxInPlace] = formsOf("SOFTMAX");
