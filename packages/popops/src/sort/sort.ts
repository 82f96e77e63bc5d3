/** Sorting and top-k. Equal keys keep their order, the two zeros are equal, and NaN is the largest key. */

import {
  Copy,
  type DebugContextLike,
  type DebugInfo,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkInteger, MAX_RANK, product, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkTensorShape, checkWritable } from "@emu/poputil/internal";
import { checkArithmetic, checkRank } from "../slice/arguments.js";
import { gatherRows } from "../slice/lookup.js";
import { orderOf } from "./order.js";

/** The order of the results of `topK`. With `NONE`, they come best first. */
export const SortOrder = { NONE: "NONE", ASCENDING: "ASCENDING", DESCENDING: "DESCENDING" } as const;
/** One of `SortOrder`'s values. */
export type SortOrder = (typeof SortOrder)[keyof typeof SortOrder];

/** Asks for the `k` largest elements, or the smallest. The sort is stable whatever `stableSort` says. */
export class TopKParams {
  constructor(
    readonly k: number,
    readonly largest: boolean,
    readonly sortOrder: SortOrder,
    readonly stableSort = false,
  ) {}
}

/** What `topK` needs of a `TopKParams`, which a plain object can give too. */
export type TopKParamsLike = Pick<TopKParams, "k" | "largest" | "sortOrder">;

/** The first `k` of each innermost line of `carried`, in the order of `keys`; then their indices. */
function reorder(
  graph: Graph,
  keys: Tensor,
  carried: readonly Tensor[],
  { k, largest, sortOrder }: TopKParamsLike,
  prog: Sequence,
  debug: DebugInfo,
): Tensor[] {
  const shape = keys.shape().with(-1, k);
  if (product(shape) === 0)
    return [...carried.map((t) => t.type), UNSIGNED_INT].map((type) => graph.addVariable(type, shape, debug));
  const linesOf = (t: Tensor): Tensor => t.reshape([product(shape) / k, t.dim(t.rank() - 1)]);
  const take = (t: Tensor, order: Tensor): Tensor =>
    gatherRows(graph, linesOf(t).expand([2]), order, prog, debug).squeeze([2]);
  let order = orderOf(graph, linesOf(keys), k, largest, prog, debug);
  // Reversing the best k would reverse their ties too, so they are sorted again.
  if (sortOrder === (largest ? SortOrder.ASCENDING : SortOrder.DESCENDING))
    order = take(order, orderOf(graph, take(keys, order), k, !largest, prog, debug));
  return [...carried.map((t) => take(t, order)), order].map((t) => t.reshape(shape));
}

type Operands = Readonly<Record<string, Tensor>>;

/** The first of `operands` holds the keys. */
function checkOperands(api: string, graph: Graph, operands: Operands, prog: Sequence): Tensor {
  checkCall(api, graph, operands, prog);
  const [[keyName, keys], ...others] = Object.entries(operands);
  checkRank(api, keyName, keys, 1, MAX_RANK);
  checkArithmetic(api, keyName, keys);
  for (const [name, t] of others) checkTensorShape(api, name, t, keys.shape());
  return keys;
}

/** Sorts along `dim`. In place it writes every operand; otherwise it returns the last, sorted. */
function sortAlong(
  api: string,
  graph: Graph,
  operands: Operands,
  dim: number,
  inPlace: boolean,
  prog: Sequence,
  debugContext: DebugContextLike | undefined,
): Tensor {
  const keys = checkOperands(api, graph, operands, prog);
  const last = keys.rank() - 1;
  checkInteger(`${api}'s dim`, dim, 0, last, "invalid-index");
  if (inPlace) for (const [name, t] of Object.entries(operands)) checkWritable(api, name, t);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...operands, dim });
  const carried = Object.values(operands)
    .slice(inPlace ? 0 : -1)
    .map((t) => t.dimRoll(dim, last));
  const params = new TopKParams(keys.dim(dim), false, SortOrder.ASCENDING);
  const sorted = reorder(graph, keys.dimRoll(dim, last), carried, params, prog, debug);
  if (inPlace) for (const [i, t] of carried.entries()) prog.add(new Copy(sorted[i], t, debug));
  return debug.addOutput(sorted[0].dimRoll(last, dim));
}

/** `t`, in ascending order along `dim`. */
export function sort(
  graph: Graph,
  t: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  return sortAlong("sort", graph, { t }, dim, false, prog, debugContext);
}

/** Puts `t` in ascending order along `dim`. */
export function sortInPlace(
  graph: Graph,
  t: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  sortAlong("sortInPlace", graph, { t }, dim, true, prog, debugContext);
}

/** The values `v`, in the ascending order of their keys `k` along `dim`. */
export function sortKeyValue(
  graph: Graph,
  k: Tensor,
  v: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  return sortAlong("sortKeyValue", graph, { k, v }, dim, false, prog, debugContext);
}

/** Puts the keys `k` in ascending order along `dim`, and moves the values `v` with them. */
export function sortKeyValueInPlace(
  graph: Graph,
  k: Tensor,
  v: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  sortAlong("sortKeyValueInPlace", graph, { k, v }, dim, true, prog, debugContext);
}

function selectTop(
  api: string,
  graph: Graph,
  prog: Sequence,
  operands: Operands,
  params: TopKParamsLike,
  debugContext: DebugContextLike | undefined,
): Tensor[] {
  const keys = checkOperands(api, graph, operands, prog);
  if (typeof params?.largest !== "boolean" || !Object.hasOwn(SortOrder, params.sortOrder))
    throw new PoplarError(
      "invalid-argument",
      `${api}: params must be new TopKParams(k, largest, sortOrder), but is ${show(params)}.`,
    );
  const { k, largest, sortOrder } = params;
  checkInteger(`${api}'s k, for ${keys},`, k, 0, keys.dim(keys.rank() - 1));
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...operands, k, largest, sortOrder });
  const results = reorder(graph, keys, Object.values(operands), params, prog, debug);
  debug.addOutput(results[0]);
  return results;
}

/** The top `params.k` elements of the innermost dimension. */
export function topK(
  graph: Graph,
  prog: Sequence,
  t: Tensor,
  params: TopKParamsLike,
  debugContext?: DebugContextLike,
): Tensor {
  return selectTop("topK", graph, prog, { t }, params, debugContext)[0];
}

/** `topK` of `keys`, and the `values` that go with them. */
export function topKKeyValue(
  graph: Graph,
  prog: Sequence,
  keys: Tensor,
  values: Tensor,
  params: TopKParamsLike,
  debugContext?: DebugContextLike,
): [Tensor, Tensor] {
  const [topKeys, topValues] = selectTop("topKKeyValue", graph, prog, { keys, values }, params, debugContext);
  return [topKeys, topValues];
}

/** `topK`, and the unsigned index that each element had. */
export function topKWithPermutation(
  graph: Graph,
  prog: Sequence,
  t: Tensor,
  params: TopKParamsLike,
  debugContext?: DebugContextLike,
): [Tensor, Tensor] {
  const [top, indices] = selectTop("topKWithPermutation", graph, prog, { t }, params, debugContext);
  return [top, indices];
}
