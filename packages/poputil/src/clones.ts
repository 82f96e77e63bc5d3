/** Clones that lie on other tiles than their originals. */

import {
  Copy,
  concat,
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
  TensorCloneMethod,
} from "@emu/poplar";
import { checkCloneMethod, checkInteger } from "@emu/poplar/internal";
import {
  boxLength,
  forEachBox,
  UNMAPPED,
  type Variable,
  viewBox,
  viewVariable,
} from "@emu/poplar/internal/layout";
import { checkCall, checkTensors } from "./arguments.js";
import { copyEnds } from "./duplicate.js";
import { TileBalancer } from "./layout/balancer.js";
import { tileBoxesOf } from "./layout/tile-boxes.js";
import { PoplibsOpDebugInfo } from "./op-debug-info.js";
import { calculateUnshufflingIntervals } from "./split-regions.js";
import { calcLinearTileMappingAndNewOffset } from "./tile-mapping.js";

/** Checks what all these calls take, and returns the last tile that `t` lies on. */
function checkSource(api: string, graph: Graph, t: Tensor, method?: TensorCloneMethod): number {
  checkTensors(api, graph, { t });
  checkCloneMethod(api, method);
  const boxes = tileBoxesOf(graph, t);
  if (boxes[0]?.tile !== UNMAPPED) return boxes.at(-1)?.tile ?? 0;
  throw new PoplarError(
    "unmapped",
    `${api}: part of ${t} is on no tile of the graph. Call setTileMapping first.`,
  );
}

/** Moves a new clone from each tile of `from` to a tile of `to`, with its metadata and the rest of its variables. */
function move(clone: Tensor, from: Graph, to: Graph, tileOf: (tile: number) => number): Tensor {
  for (const tensor of clone.hasMetadata() ? [clone, clone.getMetadata()] : [clone]) {
    const variables = new Set<Variable>();
    forEachBox(tensor, (variable) => variables.add(variable));
    for (const variable of variables) {
      for (const { tile, box } of tileBoxesOf(from, viewVariable(tensor, variable)))
        to.setTileMapping(viewBox(tensor, variable, box), tileOf(Math.max(0, tile)));
    }
  }
  return clone;
}

/** Makes clones of `t` that are always live. Many would pile up on `t`'s tiles, so some are moved along to others. */
export function balancedCloner(graph: Graph, t: Tensor): (debugContext: DebugContextLike) => Tensor {
  const bytesByTile = new Map<number, number>();
  for (const { tile, box } of tileBoxesOf(graph, t))
    bytesByTile.set(tile, (bytesByTile.get(tile) ?? 0) + boxLength(box) * t.elementType().size);
  const numTiles = graph.getTarget().getNumTiles();
  return (debugContext) => {
    const shift = TileBalancer.of(graph).storeShifted(bytesByTile);
    const clone = graph.clone(t, debugContext);
    return shift === 0 ? clone : move(clone, graph, graph, (tile) => (tile + shift) % numTiles);
  };
}

function cloneOnIpu(
  api: string,
  graph: Graph,
  t: Tensor,
  dstIpu: number,
  debugContext: DebugContextLike | undefined,
  method: TensorCloneMethod | undefined,
): [Tensor, PoplibsOpDebugInfo] {
  checkSource(api, graph, t, method);
  const target = graph.getTarget();
  checkInteger(`${api}'s IPU`, dstIpu, 0, target.getNumIPUs() - 1, "invalid-tile");
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { t, dstIpu, method });
  const tiles = target.getTilesPerIPU();
  const clone = move(graph.clone(t, debug, method), graph, graph, (tile) => dstIpu * tiles + (tile % tiles));
  return [debug.addOutput(clone), debug];
}

/** A clone of `t` on one IPU. Each element keeps its tile's number within an IPU. */
export function cloneToIpu(
  graph: Graph,
  t: Tensor,
  dstIpu: number,
  debugContext?: DebugContextLike,
  method?: TensorCloneMethod,
): Tensor {
  return cloneOnIpu("cloneToIpu", graph, t, dstIpu, debugContext, method)[0];
}

/** `cloneToIpu`, and the two ends of a `Copy` that would fill the clone. By default the clone keeps `t`'s aliases. */
export function createIpuCopy(
  graph: Graph,
  t: Tensor,
  dstIpu: number,
  debugContext?: DebugContextLike,
  method: TensorCloneMethod = TensorCloneMethod.PRESERVE_ORDER_AND_ALIASES,
): [clone: Tensor, copySrc: Tensor, copyDst: Tensor] {
  const [clone] = cloneOnIpu("createIpuCopy", graph, t, dstIpu, debugContext, method);
  return [clone, ...copyEnds(graph, t, clone, method)];
}

/** `cloneToIpu`, and a step that copies `t` into the clone. */
export function copyToIpu(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  dstIpu: number,
  debugContext?: DebugContextLike,
  method?: TensorCloneMethod,
): Tensor {
  checkCall("copyToIpu", graph, { t }, prog);
  const [clone, debug] = cloneOnIpu("copyToIpu", graph, t, dstIpu, debugContext, method);
  prog.add(new Copy(...copyEnds(graph, t, clone, method), debug));
  return clone;
}

/** A clone that lies on the tiles of the virtual graph `dstGraph` as `t` does on those of `srcGraph`. */
export function cloneToGraph(
  srcGraph: Graph,
  dstGraph: Graph,
  t: Tensor,
  debugContext?: DebugContextLike,
  method?: TensorCloneMethod,
): Tensor {
  const api = "cloneToGraph";
  const last = checkSource(api, srcGraph, t, method);
  checkTensors(api, dstGraph, { t });
  const tiles = dstGraph.getTarget().getNumTiles();
  if (last >= tiles)
    throw new PoplarError(
      "invalid-tile",
      `${api}: ${t} reaches tile ${last}, but the destination has only ${tiles} tiles. Map it to fewer.`,
    );
  const debug = new PoplibsOpDebugInfo(srcGraph, debugContext, api, { t, method });
  return debug.addOutput(move(srcGraph.clone(t, debug, method), srcGraph, dstGraph, (tile) => tile % tiles));
}

/**
 * A clone with no aliases. An element's first occurrence keeps its tile, and the others are mapped linearly from
 * tile `offset`. Also returns the tile after the last of those.
 */
export function cloneAndExpandAliasing(
  graph: Graph,
  t: Tensor,
  offset = 0,
  debugContext?: DebugContextLike,
): [clone: Tensor, newOffset: number] {
  const api = "cloneAndExpandAliasing";
  checkTensors(api, graph, { t });
  checkInteger(`${api}'s offset`, offset, 0, Number.MAX_SAFE_INTEGER);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { t, offset });
  if (!t.containsAliases()) return [debug.addOutput(graph.clone(t, debug)), offset];
  const firsts: number[] = [];
  const intervals = graph.getSortedContiguousRegions(t, [[0, t.numElements()]], false, firsts).flat();
  const sorted = graph.clone(
    concat(t.flatten().slices(intervals)),
    debug,
    TensorCloneMethod.CREATE_NEW_ORDER,
  );
  const clone = concat(sorted.slices(calculateUnshufflingIntervals(intervals)));
  const repeats = concat(clone.slices(intervals.filter((interval, i) => interval.begin() !== firsts[i])));
  const [mapping, newOffset] = calcLinearTileMappingAndNewOffset(graph, repeats, offset);
  graph.setTileMapping(repeats, mapping);
  return [debug.addOutput(clone.reshape(t.shape())), newOffset];
}
