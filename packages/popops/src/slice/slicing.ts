/** Sees slices of any dimensions of a tensor as rows of a table. */

import { type DebugInfo, type Graph, INT, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { option, parseOptions, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { checkElementType, tileOfElement, unshuffle } from "@emu/poputil/internal";
import { map } from "../elementwise/map.js";
import * as expr from "../expr/index.js";
import { gatherRows, updateRows } from "./lookup.js";
import { DEFAULT_MEMORY_PROPORTION } from "./lookup-plan.js";
import type { LookupOptions, UpdateOptions } from "./lookup-vertices.js";

/** Options of the ops that slice at dynamic offsets. PopLibs' other keys are accepted and ignored. */
export interface SliceOptions {
  /** The part of each tile that the op's temporaries may take: 0.4 by default. */
  readonly availableMemoryProportion?: number | string;
  /** Treats an offset outside the tensor as 0. */
  readonly remapOutOfBoundIndices?: boolean | string;
  /** Lets an offset equal the size of the dimension, to read zeros or to update nothing. */
  readonly paddingIndexUsed?: boolean | string;
  /** Changes nothing: every run warns of an offset outside the tensor that is not remapped. */
  readonly validateIndices?: unknown;
  /** Makes `scatter` pass over window dimensions that `updates` does not have, as PopLibs does. */
  readonly poplibsRules?: unknown;
  readonly [ignored: string]: unknown;
}

export interface ParsedSliceOptions {
  readonly availableMemoryProportion: number;
  readonly remapOutOfBoundIndices: boolean;
  readonly paddingIndexUsed: boolean;
  readonly poplibsRules: boolean;
}

const IGNORED_OPTIONS = [
  "usedForSlice",
  "usedForUpdate",
  "operationForUpdate",
  "indicesDistribution",
  "indicesAreSorted",
  "planMinimisationTarget",
  "partialType",
  "planConstraints",
  "validateIndices",
  "internal.alwaysIncludeBaseRearrangementCost",
];

export function parseSliceOptions(api: string, options: SliceOptions | undefined): ParsedSliceOptions {
  const schema = {
    availableMemoryProportion: option.number(DEFAULT_MEMORY_PROPORTION, 0, 1),
    remapOutOfBoundIndices: option.flag(false),
    paddingIndexUsed: option.flag(false),
    poplibsRules: option.flag(false),
  };
  return parseOptions(api, options, schema, IGNORED_OPTIONS);
}

/** Offsets are unsigned. A negative int is outside every tensor. */
export function checkOffsets(api: string, name: string, offsets: Tensor): Tensor {
  checkElementType(api, name, offsets, [UNSIGNED_INT, INT]);
  return offsets.reinterpret(UNSIGNED_INT);
}

/** Slices of `sizes` in `dims` of each of some tensors, which lie along the first dimension. */
export interface Slicing {
  /** They don't count the groups' dimension. */
  readonly dims: readonly number[];
  readonly sizes: readonly number[];
  /** [groups, slices, dims]. */
  readonly offsets: Tensor;
  readonly options: ParsedSliceOptions;
}

/** The order that puts `dims` first, and keeps the first `outer` dimensions, which they don't count, in front. */
export function slicedFirst(rank: number, dims: readonly number[], outer: number): number[] {
  const others = range(rank - outer).filter((dim) => !dims.includes(dim));
  return [...range(outer), ...[...dims, ...others].map((dim) => dim + outer)];
}

/** As [groups, rows, columns], where the rows run over the sliced dimensions and any other `outer` ones. */
function asTable(t: Tensor, dims: readonly number[], outer: number): Tensor {
  const shuffled = t.dimShuffle(slicedFirst(t.rank(), dims, outer));
  const shape = shuffled.shape();
  const split = outer + dims.length;
  return shuffled.reshape([shape[0], product(shape.slice(1, split)), product(shape.slice(split))]);
}

/** The table's row for each element of each slice. A slice wraps around the end of a dimension, as in PopLibs. */
function rowIndices(graph: Graph, t: Tensor, slicing: Slicing, prog: Sequence, debug: DebugInfo): Tensor {
  const { Add, Const, Gte, Min, Mul, PlaceHolder, Rem, Select } = expr;
  const { dims, sizes, offsets, options } = slicing;
  const [groups, count] = offsets.shape();
  const shape = [groups, count * product(sizes)];
  const constant = (values: number | number[], at: readonly number[]): Tensor => {
    const tensor = graph.addConstant(UNSIGNED_INT, at, values, debug);
    graph.setTileMapping(tensor, tileOfElement(graph, offsets));
    return tensor;
  };
  if (dims.length === 0 || t.numElements() === 0 || product(shape) === 0) return constant(0, shape);
  if (dims.length === 1 && sizes[0] === 1 && !options.remapOutOfBoundIndices) return offsets.reshape(shape);

  const lengths = dims.map((dim) => t.dim(dim + 1));
  const strides = rowMajorStrides(lengths);
  const rows = product(lengths);
  const unsigned = (value: number) => Const(value, UNSIGNED_INT);
  const ones = sizes.map(() => 1);
  const inputs = dims.flatMap((_, i) => [
    offsets.slice(i, i + 1, 2).reshape([groups, count, ...ones]),
    constant(range(sizes[i]), ones.with(i, sizes[i])),
  ]);
  const axes = lengths.map((length, i) => {
    const given = PlaceHolder(2 * i + 1);
    const padding = options.paddingIndexUsed ? 1 : 0;
    const outside = Gte(given, unsigned(length + padding));
    const start = options.remapOutOfBoundIndices ? Select(unsigned(0), given, outside) : given;
    const position = Rem(Add(start, PlaceHolder(2 * i + 2)), unsigned(length));
    return { start, length, term: Mul(position, unsigned(strides[i])) };
  });
  const inside = axes.map(({ term }): expr.Expr => term).reduce((a, b) => Add(a, b));
  // An offset past its dimension gives a row as far past the table, which the vertices report and skip.
  const index = axes.reduce(
    (rest, { start, length }) =>
      Select(Add(Min(start, unsigned(2 ** 31)), unsigned(rows - length)), rest, Gte(start, unsigned(length))),
    inside,
  );
  return map(graph, index, inputs, prog, debug.child("rows")).reshape(shape);
}

function lookupOptions(
  table: Tensor,
  { paddingIndexUsed, availableMemoryProportion }: ParsedSliceOptions,
): LookupOptions {
  return { availableMemoryProportion, paddingIndex: paddingIndexUsed ? table.dim(1) : undefined };
}

/** The slices of `t`, as [groups, slices, …]. */
export function readSlices(
  graph: Graph,
  t: Tensor,
  slicing: Slicing,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const { dims, sizes, offsets, options } = slicing;
  const table = asTable(t, dims, 1);
  const indices = rowIndices(graph, t, slicing, prog, debug);
  const rows = gatherRows(graph, table, indices, prog, debug, lookupOptions(table, options));
  const others = t.shape().filter((_, dim) => dim > 0 && !dims.includes(dim - 1));
  const slices = rows.reshape([t.dim(0), offsets.dim(1), ...sizes, ...others]);
  return unshuffle(slices, slicedFirst(slices.rank(), dims, 2));
}

/** Applies `slices`, of [groups, slices, …], to `t` in order. */
export function writeSlices(
  graph: Graph,
  t: Tensor,
  slices: Tensor,
  slicing: Slicing,
  prog: Sequence,
  debug: DebugInfo,
  how: UpdateOptions = {},
): void {
  const table = asTable(t, slicing.dims, 1);
  const indices = rowIndices(graph, t, slicing, prog, debug);
  const options = { ...lookupOptions(table, slicing.options), ...how };
  updateRows(graph, table, indices, asTable(slices, slicing.dims, 2), prog, debug, options);
}
