/** Copies a tensor into a layout in which another of its dimensions is the innermost in memory. */

import {
  type ComputeSet,
  Copy,
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  Tensor,
} from "@emu/poplar";
import { ceilDiv, checkInteger, range, sameShape, show, spansOf } from "@emu/poplar/internal";
import { detectDimGroupings, type GroupingInfo, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkTensors, TileBalancer, tileBoxesOf, unshuffle } from "@emu/poputil/internal";
import { checkComputeSet } from "./elementwise/placement.js";

/** The IPU transposes quickly only in groups of whole 64-bit words. */
const grainOf = (t: Tensor): number => 8 / t.elementType().size;

/** The tiles of the IPUs that `t` is on. */
function countTiles(graph: Graph, t: Tensor): number {
  const target = graph.getTarget();
  const perIPU = target.getTilesPerIPU();
  const ipus = new Set(tileBoxesOf(graph, t).map(({ tile }) => Math.floor(tile / perIPU)));
  return Math.min(target.getNumTiles(), ipus.size * perIPU);
}

/** A tensor like `t`, stored as blocks of `from`'s groups by `to`'s. The former shrink until each tile has a block. */
function createRegrouped(
  graph: Graph,
  t: Tensor,
  [fromDim, fromSize]: GroupingInfo,
  [toDim, toSize]: GroupingInfo,
  debug: DebugContextLike,
): Tensor {
  const tiles = countTiles(graph, t);
  const grain = grainOf(t);
  const blocksOf = (height: number): number => t.numElements() / (height * toSize);
  const heights = range(fromSize / grain).map((i) => (i + 1) * grain);
  const height = heights.findLast((size) => fromSize % size === 0 && blocksOf(size) >= tiles) ?? grain;
  const blocks = blocksOf(height);
  const shape = [blocks, height, toSize];
  const storage = t.hasMetadata()
    ? graph.addVariable(t.elementType(), t.getMetadata(), shape, debug)
    : graph.addVariable(t.elementType(), shape, debug);
  const shares = spansOf(blocks, ceilDiv(blocks, tiles));
  const tileOf = TileBalancer.of(graph).claimBeside(t, shares.length);
  for (const [i, span] of shares.entries()) graph.setTileMapping(storage.slice(...span), tileOf(i));

  const order = [...range(t.rank()).filter((dim) => dim !== fromDim && dim !== toDim), fromDim, toDim];
  const ordered = storage
    .reshape([blocks / (t.dim(toDim) / toSize), t.dim(toDim) / toSize, height, toSize])
    .dimShuffle([0, 2, 1, 3])
    .reshape(order.map((dim) => t.dim(dim)));
  return unshuffle(ordered, order);
}

/** `t` itself, unless its innermost grouping is of whole words along another dimension than `to`'s. */
function regroup(
  graph: Graph,
  t: Tensor,
  to: GroupingInfo | undefined,
  steps: Sequence | Copy[],
  debug: PoplibsOpDebugInfo,
): Tensor {
  const [from] = detectDimGroupings(graph, t);
  if (!from || !to || from[0] === to[0] || from[1] % grainOf(t) !== 0 || t.dim(to[0]) % to[1] !== 0)
    return debug.addOutput(t);
  const regrouped = createRegrouped(graph, t, from, to, debug);
  const copy = new Copy(t, regrouped, false, debug);
  if (Array.isArray(steps)) steps.push(copy);
  else steps.add(copy);
  return debug.addOutput(regrouped);
}

/** `t`'s values with the grouping `to`; or `t`, if that dimension is innermost already or the groups do not fit. */
export function regroupIfPossible(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  to: GroupingInfo,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "regroupIfPossible";
  checkCall(api, graph, { t }, prog);
  if (to?.length !== 2)
    throw new PoplarError(
      "invalid-argument",
      `${api}: the grouping must be [dimension, size], not ${show(to)}.`,
    );
  checkInteger(`${api}'s dimension`, to[0], 0, Math.max(0, t.rank() - 1), "invalid-index");
  checkInteger(`${api}'s group size`, to[1], 1, Number.MAX_SAFE_INTEGER);
  return regroup(graph, t, to, prog, new PoplibsOpDebugInfo(graph, debugContext, api, { t, to }));
}

/** The innermost grouping of a reference tensor, or groups of the given size along the last dimension. */
function wantedGrouping(
  api: string,
  graph: Graph,
  t: Tensor,
  like: Tensor | number,
): GroupingInfo | undefined {
  if (like instanceof Tensor) {
    checkTensors(api, graph, { ref: like });
    if (t.rank() <= 1 || like.rank() <= 1) return undefined;
    if (sameShape(t.shape(), like.shape())) return detectDimGroupings(graph, like)[0];
    throw new PoplarError("shape-mismatch", `${api}: ref is ${like}, but must have the shape of ${t}.`);
  }
  checkInteger(`${api}'s preferredGrouping`, like, 1, Number.MAX_SAFE_INTEGER);
  if ((t.shape().at(-1) ?? 1) % like === 0) return [t.rank() - 1, like];
  throw new PoplarError(
    "invalid-shape",
    `${api}: groups of ${like} do not divide the last dimension of ${t}.`,
  );
}

/** `regroupIfPossible`, to a tensor's grouping or to groups of the last dimension, if those too are whole words. */
export function regroupIfBeneficial(
  graph: Graph,
  t: Tensor,
  refOrPreferredGrouping: Tensor | number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, for a caller who runs `copies`. They do all the work, so `transposeCS` gains no vertex. */
export function regroupIfBeneficial(
  graph: Graph,
  t: Tensor,
  ref: Tensor,
  copies: Copy[],
  transposeCS: ComputeSet,
  debugContext?: DebugContextLike,
): Tensor;
export function regroupIfBeneficial(
  graph: Graph,
  t: Tensor,
  like: Tensor | number,
  steps: Sequence | Copy[],
  ...rest: unknown[]
): Tensor {
  const api = "regroupIfBeneficial";
  if (Array.isArray(steps)) {
    checkTensors(api, graph, { t });
    checkComputeSet(api, graph, rest.shift() as ComputeSet);
  } else checkCall(api, graph, { t }, steps);
  const to = wantedGrouping(api, graph, t, like);
  const debug = new PoplibsOpDebugInfo(graph, rest[0] as DebugContextLike | undefined, api, { t, like });
  return regroup(graph, t, to && to[1] % grainOf(t) === 0 ? to : undefined, steps, debug);
}
