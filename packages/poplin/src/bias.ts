import { type DebugContextLike, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { expr, mapInPlace } from "@emu/popops";
import { mapTensorLinearlyWithOffset, PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkTensors,
  checkWritable,
  tileOfElement,
} from "@emu/poputil/internal";

function channelsOf(api: string, activations: Tensor): number {
  if (activations.rank() >= 2) return activations.dim(1);
  throw new PoplarError(
    "shape-mismatch",
    `${api}: the activations are ${activations}, but must be [batch, channels, field…].`,
  );
}

/** A mapped bias for each channel of `activations`, which are [batch, channels, field…]. */
export function createBiases(
  graph: Graph,
  activations: Tensor,
  debugContext: DebugContextLike = "biases",
): Tensor {
  checkTensors("createBiases", graph, { activations });
  const channels = channelsOf("createBiases", activations);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "createBiases", { activations });
  const biases = graph.addVariable(activations.elementType(), [channels], debug);
  mapTensorLinearlyWithOffset(graph, biases, tileOfElement(graph, activations));
  return debug.addOutput(biases);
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
