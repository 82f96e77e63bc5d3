import { Graph, Interval, Target, Tensor, type TileToTensorMapping, type Type } from "@emu/poplar";
import {
  checkDeviceType,
  checkInstance,
  checkInteger,
  checkShape,
  MAX_ELEMENTS,
  option,
  parseOptions,
  product,
  range,
} from "@emu/poplar/internal";
import { linearCuts, linearDefaults, viewRun } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";
import { TileBalancer, type TileDealer } from "./layout/balancer.js";

/** How a linear mapping is cut, and where it starts. */
export interface LinearMappingOptions {
  /** By default, 128 bytes' worth. */
  readonly minElementsPerTile?: number;
  /** By default, a vector. */
  readonly grainSize?: number;
  /** How many tiles to skip. The mapping wraps around. */
  readonly offset?: number;
  /** If false, tiles are counted from the last. */
  readonly ascendingOrder?: boolean;
}

const OPTIONS = {
  minElementsPerTile: option.integer(undefined, 0),
  grainSize: option.integer(undefined, 1),
  offset: option.integer(0, 0),
  ascendingOrder: option.flag(true),
};

/** Part i is the elements from `cuts[i]` up to `cuts[i + 1]`. */
interface LinearLayout {
  readonly cuts: readonly number[];
  readonly tileOf: TileDealer;
}

function layoutOf(
  api: string,
  target: Target,
  numElements: number,
  type: Type | undefined,
  { minElementsPerTile, grainSize, offset = 0, ascendingOrder = true }: LinearMappingOptions,
): LinearLayout {
  const defaults = type && linearDefaults(target, type);
  const least = minElementsPerTile ?? defaults?.minElementsPerTile;
  const tiles = target.getNumTiles();
  const first = checkInteger(`${api}'s offset`, offset, 0, Number.MAX_SAFE_INTEGER) % tiles;
  return {
    cuts: linearCuts(
      numElements,
      tiles,
      checkInteger(`${api}'s minElementsPerTile`, least, 0, Number.MAX_SAFE_INTEGER),
      checkInteger(`${api}'s grainSize`, grainSize ?? defaults?.grainSize, 1, MAX_ELEMENTS),
    ),
    tileOf: (part) =>
      ascendingOrder === false ? tiles - 1 - ((first + part) % tiles) : (first + part) % tiles,
  };
}

function tensorLayout(api: string, graph: Graph, t: Tensor, options: LinearMappingOptions): LinearLayout {
  checkTensors(api, graph, { t });
  return layoutOf(api, graph.getTarget(), t.numElements(), t.elementType(), options);
}

function apply(graph: Graph, t: Tensor, { cuts, tileOf }: LinearLayout): void {
  const balancer = TileBalancer.of(graph);
  for (let part = 0; part + 1 < cuts.length; part++)
    balancer.store(viewRun(t, cuts[part], cuts[part + 1] - cuts[part]), tileOf(part));
}

function toMapping({ cuts, tileOf }: LinearLayout, numTiles: number): TileToTensorMapping {
  const mapping = range(numTiles).map((): Interval[] => []);
  for (let part = 0; part + 1 < cuts.length; part++)
    mapping[tileOf(part)].push(new Interval(cuts[part], cuts[part + 1]));
  return mapping;
}

const isOptions = (value: unknown): value is object => typeof value === "object" && value !== null;

/** `mapTensorLinearly`, on the emptiest tiles, so that small tensors don't pile up. */
export function mapOnNextTiles(graph: Graph, t: Tensor, grainSize?: number): void {
  const { cuts } = tensorLayout("mapTensorLinearly", graph, t, { grainSize });
  apply(graph, t, { cuts, tileOf: TileBalancer.of(graph).claim(cuts.length - 1) });
}

/** The mapping that `mapTensorLinearly` would give a tensor, with an entry for every tile. */
export function calcLinearTileMapping(
  graph: Graph,
  t: Tensor,
  minElementsPerTile?: number,
  grainSize?: number,
): TileToTensorMapping;
/** The mapping as PopLibs gives it: one that ascends from tile 0 ends with the last tile that it uses. */
export function calcLinearTileMapping(
  graph: Graph,
  t: Tensor,
  options: LinearMappingOptions,
): TileToTensorMapping;
/** The same for a shape. The options must give `elementType`, or both the least share and the grain. */
export function calcLinearTileMapping(
  target: Graph | Target,
  shape: readonly number[],
  options: LinearMappingOptions & { readonly elementType?: Type },
): TileToTensorMapping;
export function calcLinearTileMapping(
  where: Graph | Target,
  what: Tensor | readonly number[],
  third?: number | (LinearMappingOptions & { readonly elementType?: Type }),
  grainSize?: number,
): TileToTensorMapping {
  const api = "calcLinearTileMapping";
  const target = where instanceof Target ? where : checkInstance(`${api}'s graph`, where, Graph).getTarget();
  if (!isOptions(third)) {
    const layout = tensorLayout(api, where as Graph, what as Tensor, {
      minElementsPerTile: third,
      grainSize,
    });
    return toMapping(layout, target.getNumTiles());
  }
  const options = parseOptions(api, third, OPTIONS, what instanceof Tensor ? [] : ["elementType"]);
  const layout =
    what instanceof Tensor
      ? tensorLayout(api, where as Graph, what, options)
      : layoutOf(
          api,
          target,
          product(checkShape(api, what)),
          third.elementType && checkDeviceType(`${api}'s elementType`, third.elementType),
          options,
        );
  const fromFirst = options.offset === 0 && options.ascendingOrder;
  return toMapping(layout, fromFirst ? layout.cuts.length - 1 : target.getNumTiles());
}

/** A linear mapping that starts at tile `offset`, and the tile after its last, where the next can start. */
export function calcLinearTileMappingAndNewOffset(
  graph: Graph,
  t: Tensor,
  offset = 0,
): [mapping: TileToTensorMapping, newOffset: number] {
  const layout = tensorLayout("calcLinearTileMappingAndNewOffset", graph, t, { offset });
  return [toMapping(layout, graph.getTarget().getNumTiles()), layout.tileOf(layout.cuts.length - 1)];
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
  apply(graph, t, tensorLayout("mapTensorLinearly", graph, t, { minElementsPerTile, grainSize }));
}

/** `mapTensorLinearly`, starting `offset` tiles from the first, or from the last if not `ascending`. */
export function mapTensorLinearlyWithOffset(
  graph: Graph,
  t: Tensor,
  offset?: number,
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
/** The same, with any of the four given by name. */
export function mapTensorLinearlyWithOffset(graph: Graph, t: Tensor, options: LinearMappingOptions): void;
export function mapTensorLinearlyWithOffset(graph: Graph, t: Tensor, ...rest: unknown[]): void {
  const api = "mapTensorLinearlyWithOffset";
  const [minElementsPerTile, grainSize] = typeof rest[1] === "number" ? rest.splice(0, 2) : [];
  const [offset, ascendingOrder] = rest;
  const options = isOptions(offset)
    ? parseOptions(api, offset, OPTIONS)
    : ({ minElementsPerTile, grainSize, offset, ascendingOrder } as LinearMappingOptions);
  apply(graph, t, tensorLayout(api, graph, t, options));
}

const MURMUR_FACTOR = 0xc6a4a7935bd1e995n;

/** A tile that depends on a shape, so that mappings of different tensors start apart. It is PopLibs' choice too. */
export function chooseMappingOffset(
  numTiles: number,
  shape: readonly number[],
  seed: number | bigint = 0x9e3779b9,
): number {
  const checkSize = (what: string, value: unknown, min = 0): bigint =>
    BigInt(checkInteger(`chooseMappingOffset's ${what}`, value, min, Number.MAX_SAFE_INTEGER));
  const scale = (value: bigint): bigint => BigInt.asUintN(64, value * MURMUR_FACTOR);
  let hash = BigInt.asUintN(64, typeof seed === "bigint" ? seed : checkSize("seed", seed));
  // A round of 64-bit MurmurHash2 for each dimension, with the constant that Boost's hash_combine adds.
  for (const size of checkInstance<readonly number[]>("chooseMappingOffset's shape", shape, Array)) {
    const key = scale(checkSize("dimension", size));
    hash = BigInt.asUintN(64, scale(hash ^ scale(key ^ (key >> 47n))) + 0xe6546b64n);
  }
  return Number(hash % checkSize("numTiles", numTiles, 1));
}
