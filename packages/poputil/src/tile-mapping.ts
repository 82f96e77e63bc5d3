import { type Graph, Interval, type Tensor, type TileToTensorMapping } from "@emu/poplar";
import { checkInteger, MAX_ELEMENTS } from "@emu/poplar/internal";
import { linearCuts, linearDefaults, viewRun } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";
import { TileBalancer, type TileDealer } from "./layout/balancer.js";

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

function mapCuts(graph: Graph, t: Tensor, cuts: readonly number[], tileOf: TileDealer): void {
  const balancer = TileBalancer.of(graph);
  for (let part = 0; part + 1 < cuts.length; part++)
    balancer.store(viewRun(t, cuts[part], cuts[part + 1] - cuts[part]), tileOf(part));
}

/** `mapTensorLinearly`, on the emptiest tiles, so that small tensors don't pile up. */
export function mapOnNextTiles(graph: Graph, t: Tensor, grainSize?: number): void {
  const cuts = cutsOf("mapTensorLinearly", graph, t, undefined, grainSize);
  mapCuts(graph, t, cuts, TileBalancer.of(graph).claim(cuts.length - 1));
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
