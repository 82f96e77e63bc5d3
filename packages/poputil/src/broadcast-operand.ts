import type { DebugContextLike, Graph, Tensor, Type } from "@emu/poplar";
import { checkDeviceType } from "@emu/poplar/internal";
import { viewRun } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";
import { PoplibsOpDebugInfo } from "./op-debug-info.js";
import { chooseMappingOffset, mapTensorLinearlyWithOffset } from "./tile-mapping.js";
import { TensorUseTracker } from "./use-tracker.js";

/**
 * A vector to broadcast along dimension `dim` of `fullTensor`, such as a bias, mapped to the tiles that will use it.
 * `ditherMapping` rotates those tiles by an amount that depends on the shape.
 */
export function createBroadcastOperand(
  graph: Graph,
  fullTensor: Tensor,
  type: Type,
  dim: number,
  ditherMapping = false,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "createBroadcastOperand";
  checkTensors(api, graph, { fullTensor });
  checkDeviceType(`${api}'s type`, type);
  const size = fullTensor.dim(dim);
  const mapping = graph.getTileMapping(fullTensor.dimRoll(dim, fullTensor.rank() - 1));
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { fullTensor, type, dim, ditherMapping });
  const operand = graph.addVariable(type, [size], debug);
  const offset = ditherMapping ? chooseMappingOffset(mapping.length, fullTensor.shape()) : 0;
  const tracker = new TensorUseTracker(mapping.length, offset);
  for (const [tile, intervals] of mapping.entries()) {
    // Many rows give a tile the same columns, so only the longest stretch from each column is kept.
    const stretches = new Map<number, number>();
    for (const [begin, end] of intervals)
      stretches.set(begin % size, Math.max(stretches.get(begin % size) ?? 0, Math.min(size, end - begin)));
    for (const [column, length] of stretches) {
      const wrapped = Math.max(0, column + length - size);
      tracker.add(graph, tile, viewRun(operand, column, length - wrapped));
      tracker.add(graph, tile, viewRun(operand, 0, wrapped));
    }
  }
  if (tracker.empty()) mapTensorLinearlyWithOffset(graph, operand, offset);
  else
    tracker.mapTensorsByUse(
      graph,
      graph.getTarget().getVectorWidth(type),
      0,
      false,
      "ConstrainMappingToUsedTiles",
    );
  return debug.addOutput(operand);
}
