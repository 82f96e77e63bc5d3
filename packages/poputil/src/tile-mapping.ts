import { type Graph, Interval, type Tensor, type TileToTensorMapping } from "@emu/poplar";
import { checkInteger, MAX_ELEMENTS } from "@emu/poplar/internal";
import { linearCuts, linearDefaults } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";
import { tileOfElement } from "./layout/tile-boxes.js";

function cutsOf(
  api: string,
  graph: Graph,
  t: Tensor,
  minElementsPerTile: number | undefined,
  grainSize: number | undefined,
): number[] {
  checkTensors(api, graph, { t });
  const target = graph.getTarget();
  const defaults = linearDefaults(target, t.elementType());
  return linearCuts(
    t.numElements(),
    target.getNumTiles(),
    checkInteger(
      `${api}'s minElementsPerTile`,
      minElementsPerTile ?? defaults.minElementsPerTile,
      0,
      MAX_ELEMENTS,
    ),
    checkInteger(`${api}'s grainSize`, grainSize ?? defaults.grainSize, 1, MAX_ELEMENTS),
  );
}

function mapCuts(graph: Graph, t: Tensor, cuts: readonly number[], tileOf: (part: number) => number): void {
  const flat = t.flatten();
  for (let part = 0; part + 1 < cuts.length; part++)
    graph.setTileMapping(flat.slice(cuts[part], cuts[part + 1]), tileOf(part));
}

/** Where the next new tensor of each graph starts. Virtual graphs share the count. */
const nextTiles = new WeakMap<object, number>();

/** The tile of each of `count` parts of a new tensor. They follow the last one's, so that small tensors don't pile up. */
export function claimTiles(graph: Graph, count: number): (part: number) => number {
  const first = nextTiles.get(graph.getTopLevelGraph()) ?? 0;
  const tiles = graph.getTarget().getNumTiles();
  nextTiles.set(graph.getTopLevelGraph(), first + count);
  return (part) => (first + part) % tiles;
}

/** `mapTensorLinearly`, on the tiles that `claimTiles` gives. */
export function mapOnNextTiles(graph: Graph, t: Tensor, grainSize?: number): void {
  const cuts = cutsOf("mapTensorLinearly", graph, t, undefined, grainSize);
  mapCuts(graph, t, cuts, claimTiles(graph, cuts.length - 1));
}

/** The mapping that `mapTensorLinearly` would give a tensor. */
export function calcLinearTileMapping(
  graph: Graph,
  t: Tensor,
  minElementsPerTile?: number,
  grainSize?: number,
): TileToTensorMapping {
  const cuts = cutsOf("calcLinearTileMapping", graph, t, minElementsPerTile, grainSize);
  return Array.from({ length: graph.getTarget().getNumTiles() }, (_, tile) =>
    tile + 1 < cuts.length ? [new Interval(cuts[tile], cuts[tile + 1])] : [],
  );
}

/**
 * Spreads a tensor's elements, in row-major order, evenly over the tiles from tile 0. By default a tile gets at
 * least 128 bytes, in whole vectors.
 */
export function mapTensorLinearly(
  graph: Graph,
  t: Tensor,
  minElementsPerTile?: number,
  grainSize?: number,
): void {
  mapCuts(graph, t, cutsOf("mapTensorLinearly", graph, t, minElementsPerTile, grainSize), (part) => part);
}

/** `mapTensorLinearly`, starting `offset` tiles from the first, or from the last if not `ascending`. */
export function mapTensorLinearlyWithOffset(
  graph: Graph,
  t: Tensor,
  offset: number,
  ascending?: boolean,
): void;
/** The same, with the least share and the grain given. */
export function mapTensorLinearlyWithOffset(
  graph: Graph,
  t: Tensor,
  minElementsPerTile: number,
  grainSize: number,
  offset: number,
  ascending?: boolean,
): void;
export function mapTensorLinearlyWithOffset(
  graph: Graph,
  t: Tensor,
  ...rest: (number | boolean | undefined)[]
): void {
  const [minElementsPerTile, grainSize] = (typeof rest[1] === "number" ? rest.splice(0, 2) : []) as (
    | number
    | undefined
  )[];
  const cuts = cutsOf("mapTensorLinearlyWithOffset", graph, t, minElementsPerTile, grainSize);
  const offset = checkInteger("mapTensorLinearlyWithOffset's offset", rest[0], 0, Number.MAX_SAFE_INTEGER);
  const tiles = graph.getTarget().getNumTiles();
  mapCuts(graph, t, cuts, (part) =>
    rest[1] === false ? tiles - 1 - ((offset + part) % tiles) : (offset + part) % tiles,
  );
}

/** The tile for each of `count` parts of the work on `t`: evenly spread over the tiles that hold `t`, and on from there. */
export function spreadOver(graph: Graph, t: Tensor, count: number): (part: number) => number {
  const tiles = graph.getTarget().getNumTiles();
  const first = tileOfElement(graph, t);
  const span = Math.min(tiles, Math.max(count, tileOfElement(graph, t, t.numElements() - 1) - first + 1));
  return (part) => (first + Math.floor((part * span) / count)) % tiles;
}
