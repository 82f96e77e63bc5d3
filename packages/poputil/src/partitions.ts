/** Tensors that are cut into a grid. Along each dimension, partitions take the rounded-up share until none is left. */

import { type DebugContextLike, type Graph, PoplarError, Tensor, type Type } from "@emu/poplar";
import {
  ceilDiv,
  checkDeviceType,
  checkInstance,
  checkInteger,
  checkShape,
  MAX_ELEMENTS,
  product,
  show,
  showShape,
} from "@emu/poplar/internal";
import { checkTensors } from "./arguments.js";
import { positionIn, viewInBlocks } from "./layout/block-grid.js";
import { PoplibsOpDebugInfo } from "./op-debug-info.js";

/** The size of a full partition. */
function sharesOf(api: string, shape: readonly number[], nPartitions: readonly number[]): number[] {
  if (!Array.isArray(nPartitions) || nPartitions.length !== shape.length)
    throw new PoplarError(
      "shape-mismatch",
      `${api} takes a number of partitions for each dimension of ${showShape(shape)}, not ${show(nPartitions)}.`,
    );
  return shape.map((size, axis) =>
    ceilDiv(size, checkInteger(`${api}'s number of partitions`, nPartitions[axis], 1, MAX_ELEMENTS)),
  );
}

/** An unmapped tensor in which each partition is contiguous. */
export function createPartitionableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  nPartitions: readonly number[],
  debugContext?: DebugContextLike,
): Tensor {
  const api = "createPartitionableTensor";
  checkTensors(api, graph, {});
  checkDeviceType(`${api}'s type`, type);
  const shares = sharesOf(api, checkShape(api, shape), nPartitions);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, nPartitions });
  const storage = graph.addVariable(type, shape, debug);
  return debug.addOutput(product(shape) === 0 ? storage : viewInBlocks(storage, shape, shares));
}

/** Visits each partition of `t`, empty ones too, with its place in the grid. */
export function iterateTensorPartitions(
  t: Tensor,
  nPartitions: readonly number[],
  visit: (indices: number[], partition: Tensor) => void,
): void {
  const api = "iterateTensorPartitions";
  const shape = checkInstance(`${api}' tensor`, t, Tensor).shape();
  const shares = sharesOf(api, shape, nPartitions);
  checkInstance(`${api}' callback`, visit, Function);
  const corner = (indices: readonly number[], step: number): number[] =>
    indices.map((index, axis) => Math.min(shape[axis], (index + step) * shares[axis]));
  for (let i = 0, count = product(nPartitions); i < count; i++) {
    const indices = positionIn(nPartitions, i);
    visit(indices, t.slice(corner(indices, 0), corner(indices, 1)));
  }
}
