/** Tensors laid out so that slicing them moves only the slices. */

import {
  type DebugContextLike,
  type DebugInfo,
  Graph,
  PoplarError,
  Tensor,
  type Type,
  UNSIGNED_INT,
} from "@emu/poplar";
import {
  ceilDiv,
  checkDeviceType,
  checkInstance,
  checkInteger,
  checkShape,
  largest,
  MAX_ELEMENTS,
  product,
  show,
} from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addBlockGrid, checkTensors, mapOnNextTiles, TileBalancer, unshuffle } from "@emu/poputil/internal";
import { checkSlice } from "./arguments.js";
import { planNewTable, type TableShape } from "./lookup-plan.js";
import { parseSliceOptions, type SliceOptions, slicedFirst } from "./slicing.js";

/** How to lay out a table for its lookups, from `embedding.plan`. `new SlicePlan()` leaves it to each call. */
export class SlicePlan {
  constructor();
  /** @internal */
  constructor(block: TableShape | undefined);
  constructor(
    /** @internal One tile's [groups, rows, columns]. */
    readonly block?: TableShape,
  ) {}

  toString(): string {
    if (!this.block) return "SlicePlan: none";
    const [groups, rows, columns] = this.block;
    return `SlicePlan: each tile holds ${rows} entries × ${columns} columns of ${groups} table${groups > 1 ? "s" : ""}`;
  }
}

/** Checks the two arguments that follow `prog` in PopLibs' planned calls. */
export function checkPlan(api: string, plan: SlicePlan | undefined): SlicePlan {
  return plan === undefined ? new SlicePlan() : checkInstance(`${api}'s plan`, plan, SlicePlan);
}

function tableBlock(
  graph: Graph,
  type: Type,
  shape: TableShape,
  lookups: number,
  availableMemoryProportion: number,
  even = false,
): TableShape {
  const problem = { type, shape, lookups: Math.max(1, lookups), updates: false, availableMemoryProportion };
  return planNewTable(graph, { ...problem, even }).block;
}

/** Plans an evenly spread table of `numEntries` rows of `outputSize`, for calls that each make one of `numLookups` lookups. */
export function planEmbedding(
  graph: Graph,
  dataType: Type,
  numEntries: number,
  outputSize: number,
  numLookups: readonly number[],
  options?: SliceOptions,
): SlicePlan;
/** The same, for `groupSize` tables. */
export function planEmbedding(
  graph: Graph,
  dataType: Type,
  groupSize: number,
  numEntries: number,
  outputSize: number,
  numLookups: readonly number[],
  options?: SliceOptions,
): SlicePlan;
export function planEmbedding(graph: Graph, dataType: Type, ...rest: unknown[]): SlicePlan {
  const api = "embedding.plan";
  checkTensors(api, graph, {});
  checkDeviceType(`${api}'s dataType`, dataType);
  const shape = checkShape(api, typeof rest[2] === "number" ? rest.splice(0, 3) : [1, ...rest.splice(0, 2)]);
  const [numLookups, options] = rest as [number[], SliceOptions?];
  if (!Array.isArray(numLookups))
    throw new PoplarError(
      "invalid-argument",
      `${api}: numLookups must be an array, but is ${show(numLookups)}.`,
    );
  for (const count of numLookups) checkInteger(`${api}: each of numLookups`, count, 0, MAX_ELEMENTS);
  const { availableMemoryProportion } = parseSliceOptions(api, options);
  if (product(shape) === 0) return new SlicePlan();
  return new SlicePlan(
    tableBlock(graph, dataType, shape, largest(numLookups), availableMemoryProportion, true),
  );
}

/** `embedding.plan`, as PopLibs spells it. */
export const embedding = { plan: planEmbedding };

/** What follows `sizes` in the calls that create tensors: a plan and options, or else only a debug context. */
function planArguments(api: string, rest: unknown[]) {
  const [plan, options, debugContext] = rest[0] instanceof SlicePlan ? rest : [undefined, undefined, rest[0]];
  return {
    block: (plan as SlicePlan | undefined)?.block,
    options: parseSliceOptions(api, options as SliceOptions | undefined),
    debugContext: debugContext as DebugContextLike | undefined,
  };
}

/** A tensor of `shape`, which has groups first, whose table is cut into blocks that each get a tile. */
function createTable(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  blockFor: (table: TableShape) => TableShape,
  debug: DebugInfo,
): Tensor {
  if (product(shape) === 0) return graph.addVariable(type, shape, debug);
  const order = slicedFirst(shape.length, dims, 1);
  const shuffled = order.map((dim) => shape[dim]);
  const table = [
    shape[0],
    product(shuffled.slice(1, dims.length + 1)),
    product(shuffled.slice(dims.length + 1)),
  ];
  const grid = addBlockGrid(graph, type, table, blockFor(table), debug);
  const balancer = TileBalancer.of(graph);
  const tileOf = balancer.claim(grid.numBlocks);
  for (let i = 0; i < grid.numBlocks; i++) balancer.store(grid.storageOf(i), tileOf(i));
  return unshuffle(grid.tensor.reshape(shuffled), order);
}

export function createSliceable(
  api: string,
  graph: Graph,
  type: Type,
  groups: number,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  rest: unknown[],
): Tensor {
  checkTensors(api, graph, {});
  checkDeviceType(`${api}'s type`, type);
  checkSlice(api, checkShape(api, shape), dims, sizes);
  const grouped = checkShape(api, [groups, ...shape]);
  const grain =
    typeof rest[0] === "number" ? checkInteger(`${api}'s minGrainSize`, rest.shift(), 0, MAX_ELEMENTS) : 0;
  const { block, options, debugContext } = planArguments(api, rest);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, dims, sizes });
  const blockFor = (table: TableShape): TableShape => {
    const planned =
      block ?? tableBlock(graph, type, table, product(sizes), options.availableMemoryProportion);
    return planned.with(2, Math.max(planned[2], grain));
  };
  return debug.addOutput(createTable(graph, type, grouped, dims, blockFor, debug));
}

/** A tensor to slice by `sizes` in `dims`. Each tile gets at least `minGrainSize` elements of a slice. */
export function createSliceableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  minGrainSize?: number,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, with any grain. */
export function createSliceableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  debugContext: DebugContextLike,
): Tensor;
/** A table that is laid out as `plan` says. */
export function createSliceableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  plan: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor;
export function createSliceableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  ...rest: unknown[]
): Tensor {
  const given = rest[0] === undefined ? rest.slice(1) : rest;
  return createSliceable("createSliceableTensor", graph, type, 1, shape, dims, sizes, given).at(0);
}

/** `groupSize` tables of `shape`, along a new first dimension, for `groupedMultiSlice`. */
export function createGroupedSliceableTensor(
  graph: Graph,
  type: Type,
  groupSize: number,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "createGroupedSliceableTensor";
  return createSliceable(api, graph, type, groupSize, shape, dims, sizes, [
    checkPlan(api, plan),
    options,
    debugContext,
  ]);
}

/** A tensor for `numIndices` slices of a tensor of `shape`, as `multiUpdate` takes them. */
export function createSliceTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  numIndices: number,
  plan: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, for slices of `t`. */
export function createSliceTensor(
  graph: Graph,
  t: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  numIndices: number,
  debugContext?: DebugContextLike,
): Tensor;
export function createSliceTensor(graph: Graph, like: Type | Tensor, ...rest: unknown[]): Tensor {
  return createSlices("createSliceTensor", graph, like, undefined, rest);
}

/** `groupSize` such tensors, along a new first dimension, as `groupedMultiUpdate` takes them. */
export function createGroupedSliceTensor(
  graph: Graph,
  type: Type,
  groupSize: number,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
  numIndices: number,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "createGroupedSliceTensor";
  const rest = [shape, dims, sizes, numIndices, checkPlan(api, plan), options, debugContext];
  return createSlices(api, graph, type, groupSize, rest);
}

function createSlices(
  api: string,
  graph: Graph,
  like: Type | Tensor,
  groupSize: number | undefined,
  rest: unknown[],
): Tensor {
  const groups = groupSize ?? 1;
  checkTensors(api, graph, like instanceof Tensor ? { t: like } : {});
  const type = like instanceof Tensor ? like.type : checkDeviceType(`${api}'s type`, like);
  const shape = like instanceof Tensor ? like.shape() : checkShape(api, rest.shift());
  const [dims, sizes, numIndices] = rest.splice(0, 3) as [number[], number[], number];
  const slices = checkShape(api, [groups, numIndices, ...checkSlice(api, shape, dims, sizes)]);
  const { block, debugContext } = planArguments(api, rest);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, dims, sizes, numIndices });
  const blockFor = ([, rows, allColumns]: TableShape): TableShape => {
    const tiles = graph.getTarget().getNumTiles();
    const columns =
      block?.[2] ?? Math.max(ceilDiv(allColumns, tiles), graph.getTarget().getVectorWidth(type));
    const shares = Math.max(1, Math.floor(tiles / (groups * ceilDiv(allColumns, columns))));
    return [1, ceilDiv(rows, shares), columns];
  };
  const rowDims = [0, ...dims.map((dim) => dim + 1)];
  const table = createTable(graph, type, slices, rowDims, blockFor, debug);
  return debug.addOutput(groupSize === undefined ? table.at(0) : table);
}

/** A [numIndices, dims.length] tensor for the offsets of `multiSlice` or `multiUpdate`. */
export function createIndicesTensor(
  graph: Graph,
  dims: readonly number[],
  numIndices: number,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor {
  return createIndices("createIndicesTensor", graph, [numIndices], dims, plan, options, debugContext);
}

/** A [groupSize, numIndices, dims.length] tensor for the offsets of the grouped calls. */
export function createGroupedIndicesTensor(
  graph: Graph,
  groupSize: number,
  dims: readonly number[],
  numIndices: number,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor {
  return createIndices(
    "createGroupedIndicesTensor",
    graph,
    [groupSize, numIndices],
    dims,
    plan,
    options,
    debugContext,
  );
}

function createIndices(
  api: string,
  graph: Graph,
  counts: readonly number[],
  dims: readonly number[],
  plan: SlicePlan | undefined,
  options: SliceOptions | undefined,
  debugContext: DebugContextLike | undefined,
): Tensor {
  checkInstance(`${api}'s graph`, graph, Graph);
  const shape = checkShape(api, [...counts, checkShape(`${api}'s dims`, dims).length]);
  checkPlan(api, plan);
  parseSliceOptions(api, options);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { dims, numIndices: counts.at(-1) });
  const indices = graph.addVariable(UNSIGNED_INT, shape, debug);
  mapOnNextTiles(graph, indices);
  return debug.addOutput(indices);
}
