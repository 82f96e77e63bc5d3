/** Questions about how a tensor lies on the tiles. */
import { Graph, type IntervalLike, type Tensor } from "@emu/poplar";
import { ceilDiv, checkInstance, checkInteger, largest, range, sum, toInterval } from "@emu/poplar/internal";
import { toIntervals } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";

type Mapping = readonly (readonly IntervalLike[])[];

/** How many more elements the fullest tile has than an even share, the least share or a grain, whichever is most. */
export function getTileImbalance(mapping: Mapping, minElementsPerTile?: number, grainSize?: number): number;
/** The same for a tensor's mapping. */
export function getTileImbalance(
  graph: Graph,
  t: Tensor,
  minElementsPerTile?: number,
  grainSize?: number,
): number;
export function getTileImbalance(first: Graph | Mapping, ...rest: unknown[]): number {
  const api = "getTileImbalance";
  let mapping = first as Mapping;
  if (first instanceof Graph) {
    const t = rest.shift() as Tensor;
    checkTensors(api, first, { t });
    mapping = first.getTileMapping(first.reorderToSimplify(t, [], false)[0]);
  }
  const least = checkInteger(`${api}'s minElementsPerTile`, rest[0] ?? 0, 0, Number.MAX_SAFE_INTEGER);
  const grain = checkInteger(`${api}'s grainSize`, rest[1] ?? 1, 0, Number.MAX_SAFE_INTEGER);
  const counts = checkInstance<Mapping>(`${api}'s mapping`, mapping, Array).map((tile) =>
    sum(
      checkInstance<Mapping[0]>(`Each tile of ${api}'s mapping`, tile, Array).map((part) =>
        toInterval(part).size(),
      ),
    ),
  );
  const even = ceilDiv(sum(counts), Math.max(1, counts.length));
  return Math.max(0, largest(counts) - Math.max(even, least, grain));
}

/** Whether some line of `t` along `dimension` lies on more than one group of tiles. */
function isSplit(graph: Graph, t: Tensor, dimension: number, tilesPerGroup: number): boolean {
  const size = t.dim(dimension);
  const mapping = graph.getTileMapping(t.dimRoll(dimension, t.rank() - 1));
  return range(mapping.length / tilesPerGroup).some((group) => {
    const held = mapping.slice(group * tilesPerGroup, (group + 1) * tilesPerGroup).flat();
    return toIntervals(held.map((part) => [part.begin(), part.end()])).some(
      (part) => part.end() % size !== 0,
    );
  });
}

/** Whether the slices of `t` along `dimension` differ in their tile mappings. */
export function dimIsSplitOverTiles(graph: Graph, t: Tensor, dimension: number): boolean {
  checkTensors("dimIsSplitOverTiles", graph, { t });
  return isSplit(graph, t, dimension, 1);
}

/** Whether the slices of `t` along `dimension` differ in which IPUs hold their elements. */
export function dimIsSplitOverIPUs(graph: Graph, t: Tensor, dimension: number): boolean {
  checkTensors("dimIsSplitOverIPUs", graph, { t });
  return isSplit(graph, t, dimension, graph.getTarget().getTilesPerIPU());
}
