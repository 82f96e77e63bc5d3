/** Gather and scatter, with the arguments that XLA gives them. */

import {
  type DebugContextLike,
  type Graph,
  PoplarError,
  Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { checkInteger, checkShape, product, range, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkTensorShape,
  checkTensors,
  checkWritable,
  unshuffle,
} from "@emu/poputil/internal";
import { countedLoop } from "../loop.js";
import { apartFrom, checkDims, checkSlice } from "./arguments.js";
import { dynamicSlice } from "./dynamic-slice.js";
import { createSliceable } from "./sliceable.js";
import {
  checkOffsets,
  parseSliceOptions,
  readSlices,
  type SliceOptions,
  type Slicing,
  writeSlices,
} from "./slicing.js";

/** PopLibs' tuning of `gather`. The planner decides here, so it changes nothing. */
export interface GatherParams {
  readonly maxElementsPerTile?: number;
}

/** Makes the new values of a slice from those that it holds and an update. */
export type UpdateComputationFunc = (graph: Graph, current: Tensor, update: Tensor, prog: Sequence) => Tensor;

/** The start of each slice as [1, slices, coordinates], and the shape that the slices come in. */
function startsOf(api: string, indices: Tensor, indexVectorDim: number, coordinates: number) {
  checkInteger(`${api}'s indexVectorDim`, indexVectorDim, 0, indices.rank(), "invalid-index");
  const unsigned = checkOffsets(api, "indices", indices);
  const vectors =
    indexVectorDim === indices.rank()
      ? unsigned.expand([indexVectorDim])
      : unsigned.dimRoll(indexVectorDim, indices.rank() - 1);
  const batch = vectors.shape().slice(0, -1);
  if (vectors.dim(batch.length) !== coordinates)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: dimension ${indexVectorDim} of indices, ${indices}, must have one entry for each of the ${coordinates} mapped dimensions.`,
    );
  return { batch, offsets: vectors.reshape([1, product(batch), coordinates]) };
}

/** The part of `t` that slices of `sizes` can reach, when they move only along `dims`, as one group. */
function reachOf(t: Tensor, dims: readonly number[], sizes: readonly number[]): Tensor {
  const ends = sizes.map((size, dim) => (dims.includes(dim) ? t.dim(dim) : size));
  return t
    .slice(
      ends.map(() => 0),
      ends,
    )
    .expand([0]);
}

/** The order that moves `windowDims` behind the others. */
function windowsLast(rank: number, windowDims: readonly number[]): number[] {
  return [...range(rank).filter((dim) => !windowDims.includes(dim)), ...windowDims];
}

function checkWindowCount(api: string, name: string, windowDims: readonly number[], count: number): void {
  if (windowDims.length !== count)
    throw new PoplarError(
      "argument-count",
      `${api}: a slice keeps ${count} dimensions, but ${name} is ${show(windowDims)}.`,
    );
}

function gatherAlong(graph: Graph, input: Tensor, indices: Tensor, axis: number, ...rest: unknown[]): Tensor {
  const [prog, , debugContext, options] = rest as [Sequence, GatherParams?, DebugContextLike?, SliceOptions?];
  checkCall("gather", graph, { input, indices }, prog);
  checkInteger("gather's axis", axis, 0, input.rank() - 1, "invalid-index");
  const offsets = checkOffsets("gather", "indices", indices).reshape([1, indices.numElements(), 1]);
  const slicing = { dims: [axis], sizes: [1], offsets, options: parseSliceOptions("gather", options) };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "gather", { input, indices, axis, options });
  const slices = readSlices(graph, input.expand([0]), slicing, prog, debug).at(0);
  return debug.addOutput(
    slices.dimRoll(0, axis).reshape(input.shape().toSpliced(axis, 1, ...indices.shape())),
  );
}

function gatherSlices(
  graph: Graph,
  input: Tensor,
  indices: Tensor,
  indexVectorDim: number,
  ...rest: unknown[]
): Tensor {
  const api = "gather";
  const [offsetDims, sliceSizes, collapsedSliceDims, dims] = rest as number[][];
  const [prog, debugContext, options] = rest.slice(4) as [Sequence, DebugContextLike?, SliceOptions?];
  checkCall(api, graph, { input, indices }, prog);
  checkSlice(api, input.shape(), range(input.rank()), sliceSizes);
  checkDims(api, "startIndexMap", dims, input.rank());
  checkDims(api, "collapsedSliceDims", collapsedSliceDims, input.rank());
  for (const dim of collapsedSliceDims)
    checkInteger(`${api}: the size of collapsed dimension ${dim}`, sliceSizes[dim], 1, 1, "shape-mismatch");
  const { batch, offsets } = startsOf(api, indices, indexVectorDim, dims.length);
  const window = sliceSizes.filter((_, dim) => !collapsedSliceDims.includes(dim));
  checkDims(api, "offsetDims", offsetDims, batch.length + window.length);
  checkWindowCount(api, "offsetDims", offsetDims, window.length);
  const slicing = {
    dims,
    sizes: dims.map((dim) => sliceSizes[dim]),
    offsets,
    options: parseSliceOptions(api, options),
  };
  const args = {
    input,
    indices,
    indexVectorDim,
    offsetDims,
    sliceSizes,
    collapsedSliceDims,
    startIndexMap: dims,
  };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, args);
  const slices = readSlices(graph, reachOf(input, dims, sliceSizes), slicing, prog, debug).reshape([
    ...batch,
    ...window,
  ]);
  return debug.addOutput(unshuffle(slices, windowsLast(slices.rank(), offsetDims)));
}

/** A tensor that is laid out for `gather` along `axis`. */
export function createGatherInput(
  graph: Graph,
  type: Type,
  operandShape: readonly number[],
  axis: number,
  params?: GatherParams,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, for the `gather` that takes slices of `sliceSizes`. */
export function createGatherInput(
  graph: Graph,
  type: Type,
  inputShape: readonly number[],
  sliceSizes: readonly number[],
  startIndexMap: readonly number[],
  debugContext?: DebugContextLike,
): Tensor;
export function createGatherInput(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  ...rest: unknown[]
): Tensor {
  const api = "createGatherInput";
  const rank = checkShape(api, shape).length;
  const create = (dims: readonly number[], sizes: readonly number[]): Tensor =>
    createSliceable(api, graph, type, 1, shape, dims, sizes, [rest[2]]).at(0);
  if (!Array.isArray(rest[0])) {
    const axis = checkInteger(`${api}'s axis`, rest[0], 0, rank - 1, "invalid-index");
    return create([axis], [Math.min(1, shape[axis])]);
  }
  const [sliceSizes, dims] = rest as number[][];
  checkSlice(api, shape, range(rank), sliceSizes);
  checkDims(api, "startIndexMap", dims, rank);
  return create(
    dims,
    dims.map((dim) => sliceSizes[dim]),
  );
}

/** The entries of dimension `axis` that `indices` name. Their shape replaces that dimension. */
export function gather(
  graph: Graph,
  input: Tensor,
  indices: Tensor,
  axis: number,
  prog: Sequence,
  params?: GatherParams,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): Tensor;
/** Slices of `sliceSizes` at the starts in `indices`, as XLA's Gather arranges them. */
export function gather(
  graph: Graph,
  input: Tensor,
  indices: Tensor,
  indexVectorDim: number,
  offsetDims: readonly number[],
  sliceSizes: readonly number[],
  collapsedSliceDims: readonly number[],
  startIndexMap: readonly number[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): Tensor;
export function gather(
  graph: Graph,
  input: Tensor,
  indices: Tensor,
  dim: number,
  ...rest: unknown[]
): Tensor {
  return (Array.isArray(rest[0]) ? gatherSlices : gatherAlong)(graph, input, indices, dim, ...rest);
}

/** Writes slices of `updates` to `operand` at the starts in `indices`, as XLA's Scatter does. The last wins. */
export function scatter(
  graph: Graph,
  operand: Tensor,
  indices: Tensor,
  updates: Tensor,
  indexVectorDim: number,
  updateWindowDims: readonly number[],
  insertWindowDims: readonly number[],
  scatterDimsToOperandDims: readonly number[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): void;
/** The same, one slice at a time, writing what `updateComputation` makes of the slice and its update. */
export function scatter(
  graph: Graph,
  operand: Tensor,
  indices: Tensor,
  updates: Tensor,
  indexVectorDim: number,
  updateWindowDims: readonly number[],
  insertWindowDims: readonly number[],
  scatterDimsToOperandDims: readonly number[],
  updateComputation: UpdateComputationFunc,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): void;
export function scatter(
  graph: Graph,
  operand: Tensor,
  indices: Tensor,
  updates: Tensor,
  indexVectorDim: number,
  givenWindowDims: readonly number[],
  insertWindowDims: readonly number[],
  dims: readonly number[],
  ...rest: unknown[]
): void {
  const api = "scatter";
  const compute = typeof rest[0] === "function" ? (rest.shift() as UpdateComputationFunc) : undefined;
  const [prog, debugContext, given] = rest as [Sequence, DebugContextLike?, SliceOptions?];
  checkCall(api, graph, { operand, indices, updates }, prog);
  const options = parseSliceOptions(api, given);
  const updateWindowDims =
    options.poplibsRules && Array.isArray(givenWindowDims)
      ? givenWindowDims.filter((dim) => dim < updates.rank())
      : givenWindowDims;
  checkElementType(api, "updates", updates, [operand.type]);
  checkWritable(api, "operand", operand);
  checkDims(api, "updateWindowDims", updateWindowDims, updates.rank());
  checkDims(api, "insertWindowDims", insertWindowDims, operand.rank());
  checkDims(api, "scatterDimsToOperandDims", dims, operand.rank());
  checkWindowCount(api, "updateWindowDims", updateWindowDims, operand.rank() - insertWindowDims.length);
  const { batch, offsets } = startsOf(api, indices, indexVectorDim, dims.length);
  const window = updateWindowDims.map((dim) => updates.dim(dim));
  const ordered = updates.dimShuffle(windowsLast(updates.rank(), updateWindowDims));
  checkTensorShape(api, "updates, with its window dimensions last,", ordered, [...batch, ...window]);
  const sliceSizes = range(operand.rank()).map((dim) =>
    insertWindowDims.includes(dim) ? 1 : (window.shift() as number),
  );
  checkSlice(api, operand.shape(), range(operand.rank()), sliceSizes);
  const args = { operand, indices, updates, indexVectorDim, updateWindowDims, insertWindowDims };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...args, scatterDimsToOperandDims: dims });

  const target = reachOf(operand, dims, sliceSizes);
  const slices = ordered.reshape([1, product(batch), ...sliceSizes]);
  const slicing: Slicing = {
    dims,
    sizes: dims.map((dim) => sliceSizes[dim]),
    offsets,
    options,
  };
  if (!compute || slices.numElements() === 0) {
    writeSlices(graph, target, slices, slicing, prog, debug);
    return;
  }
  const lists = [offsets, slices].map((t) => apartFrom(graph, t, operand, prog, debug));
  const applyOne = (i: Tensor): Sequence => {
    const body = new Sequence();
    const [start, update] = lists.map((list) => dynamicSlice(graph, list, i, [1], [1], body, debug));
    const one = { ...slicing, offsets: start };
    const current = readSlices(graph, target, one, body, debug);
    const result = compute(graph, current.index([0, 0]), update.index([0, 0]), body);
    checkTensors(api, graph, { "updateComputation's result": result });
    checkElementType(api, "updateComputation's result", result, [operand.type]);
    writeSlices(graph, target, result.reshape(update.shape()), one, body, debug);
    return body;
  };
  prog.add(countedLoop(graph, product(batch), applyOne, debug));
}
