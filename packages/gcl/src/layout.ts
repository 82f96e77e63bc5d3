/** Where results and temporaries lie. */
import type { DebugContextLike, Graph, Tensor } from "@emu/poplar";
import { ceilDiv, getOrCreate, largest, range } from "@emu/poplar/internal";
import { boxLength, untangled } from "@emu/poplar/internal/layout";
import { mapOnNextTiles, tileBoxesOf } from "@emu/poputil/internal";
import { ipuPartsOf } from "./ipu-parts.js";

/** A layout is not copied if that takes more than this share of a tile's memory, and this many even shares. */
const TOLERATED_MEMORY = 1 / 16;
const TOLERATED_SHARES = 2;

const ipuGraphs = new WeakMap<Graph, Map<number, Graph>>();

/** The top-level graph's number for the IPU of each of `graph`'s tiles. */
export function ipuByTile(graph: Graph): number[] {
  const target = graph.getTopLevelGraph().getTarget();
  const tiles = graph.getTopLevelTiles() ?? range(target.getNumTiles());
  return tiles.map((tile) => Math.floor(tile / target.getTilesPerIPU()));
}

/** `graph`'s tiles on an IPU, or all of that IPU's if it has none there. */
function graphOn(graph: Graph, ipu: number): Graph {
  const known = getOrCreate(ipuGraphs, graph, () => new Map<number, Graph>());
  return getOrCreate(known, ipu, () => {
    const tiles = ipuByTile(graph).flatMap((own, tile) => (own === ipu ? [tile] : []));
    return tiles.length > 0 ? graph.createVirtualGraph(tiles) : graphOn(graph.getTopLevelGraph(), ipu);
  });
}

/** Maps `t` evenly over one IPU. */
export function spreadOver(graph: Graph, ipu: number, t: Tensor): void {
  if (t.numElements() > 0) mapOnNextTiles(graphOn(graph, ipu), t);
}

/** Whether so many clones of `t` would fill a few tiles while others stay empty. */
export function isCrowded(graph: Graph, t: Tensor, copies: number): boolean {
  const topLevel = graph.getTopLevelGraph();
  const target = topLevel.getTarget();
  const tolerated = (TOLERATED_MEMORY * target.getBytesPerTile()) / (copies * t.elementType().size);
  if (t.numElements() <= tolerated) return false;
  const loads = new Array<number>(target.getNumTiles()).fill(0);
  for (const { tile, box } of tileBoxesOf(topLevel, untangled(t))) loads[tile] += boxLength(box);
  const even = ceilDiv(t.numElements(), graph.getTarget().getTilesPerIPU());
  return largest(loads) > Math.max(tolerated, TOLERATED_SHARES * even);
}

/** So many tensors like `t`. Each element stays on its tile, or if that is crowded, on its IPU. */
export function resultsLike(graph: Graph, t: Tensor, copies: number, debug: DebugContextLike): Tensor[] {
  if (!t.containsAliases() && !isCrowded(graph, t, copies))
    return range(copies).map(() => graph.clone(t, debug));
  const parts = ipuPartsOf(graph, t);
  return range(copies).map(() => {
    const result = graph.addVariable(t.elementType(), t.shape(), debug);
    for (const part of parts) spreadOver(graph, part.ipu, part.of(result));
    return result;
  });
}
