import {
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { expr, mapInPlace } from "@emu/popops";
import { mapTensorLinearlyWithOffset, PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkTensors,
  checkWritable,
  tileOfElement,
} from "@emu/poputil/internal";
import type { PlanOptions } from "../options.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import { ConvParams } from "./conv-params.js";
import { planFor } from "./conv-plan.js";

export function channelsOf(api: string, activations: Tensor): number {
  if (activations.rank() >= 2) return activations.dim(1);
  throw new PoplarError(
    "shape-mismatch",
    `${api}: the activations are ${activations}, but must be [batch, channels, field…].`,
  );
}

/** A mapped vector with an element for each channel of `activations`, by default of their type. */
export function createPerChannel(
  api: string,
  graph: Graph,
  activations: Tensor,
  type: Type | undefined,
  debugContext: DebugContextLike,
): Tensor {
  checkTensors(api, graph, { activations });
  const channels = channelsOf(api, activations);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { activations });
  const vector = graph.addVariable(type ?? activations.elementType(), [channels], debug);
  mapTensorLinearlyWithOffset(graph, vector, tileOfElement(graph, activations));
  return debug.addOutput(vector);
}

type ForConvolution = [
  params: ConvParams,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
];

/** A mapped bias for each channel of `activations`, which are [batch, channels, field…]. */
export function createBiases(graph: Graph, activations: Tensor, debugContext?: DebugContextLike): Tensor;
/** The same, for the result of this convolution. Its parameters and options are checked, and change nothing. */
export function createBiases(graph: Graph, activations: Tensor, ...rest: ForConvolution): Tensor;
export function createBiases(graph: Graph, activations: Tensor, ...rest: unknown[]): Tensor {
  const params = rest[0] instanceof ConvParams ? (rest.shift() as ConvParams) : undefined;
  const [, debugContext = "biases", options, cache] = [params, ...rest] as ForConvolution;
  if (params) planFor("createBiases", graph, params, options, cache);
  return createPerChannel("createBiases", graph, activations, undefined, debugContext);
}

/** Adds its bias to each channel of `activations`, in place. */
export function addBias(
  graph: Graph,
  activations: Tensor,
  biases: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  checkCall("addBias", graph, { activations, biases }, prog);
  const channels = channelsOf("addBias", activations);
  checkElementType("addBias", "biases", biases, [activations.elementType()]);
  if (biases.numElements() !== channels)
    throw new PoplarError(
      "shape-mismatch",
      `addBias: ${activations} has ${channels} channels, but the biases are ${biases}.`,
    );
  checkWritable("addBias", "the activations", activations);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "addBias", { activations, biases });
  const byChannel = biases.reshape(activations.shape().map((size, axis) => (axis === 1 ? size : 1)));
  mapInPlace(graph, expr.Add(expr._1, expr._2), [activations, byChannel], prog, debug);
}
