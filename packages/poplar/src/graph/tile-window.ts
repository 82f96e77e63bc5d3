import { range } from "../base/arithmetic.js";
import { checkInteger, PoplarError, show } from "../base/errors.js";
import type { Target } from "../target/target.js";
import type { Type } from "../target/type.js";
import { type IntervalLike, toInterval } from "../tensor/interval.js";
import { forEachMappedRun } from "../tensor/regions.js";
import type { Tensor } from "../tensor/tensor.js";
import { UNMAPPED } from "../tensor/tile-mapping.js";
import { subView, type View } from "../tensor/view.js";
import { linearCuts, linearDefaults, mapView, type TileToTensorMapping, toIntervals } from "./mapping.js";

/** The tiles that a graph can see: all of them, or a virtual graph's. Tile numbers going in and out are its own. */
export class TileWindow {
  readonly #numTiles: number;

  constructor(
    readonly target: Target,
    /** In a virtual graph, the real tile behind each of its own. */
    readonly tiles?: readonly number[],
  ) {
    this.#numTiles = target.getNumTiles();
  }

  /** The window of a list of tiles, a range of them, or the first few of each IPU. */
  narrow(first: number | readonly number[], upperTile: number | undefined): TileWindow {
    const perIPU = this.target.getTilesPerIPU();
    let tiles = range(this.#numTiles);
    if (Array.isArray(first)) tiles = first;
    else if (upperTile !== undefined) {
      checkInteger("A virtual graph's upper tile", upperTile, 1, tiles.length, "invalid-tile");
      tiles = tiles.slice(
        checkInteger("A virtual graph's lower tile", first, 0, upperTile - 1, "invalid-tile"),
        upperTile,
      );
    } else {
      const count = checkInteger("A virtual graph's tiles per IPU", first, 1, perIPU, "invalid-tile");
      tiles = tiles.filter((tile) => tile % perIPU < count);
    }
    const real = tiles.map((tile) => this.realTile(tile));
    if (real.length === 0 || new Set(real).size < real.length)
      throw new PoplarError("invalid-tile", "A virtual graph needs at least one tile, and each only once.");
    const ipus = new Set(tiles.map((tile) => Math.floor(tile / perIPU))).size;
    const numIPUs = tiles.length % ipus === 0 ? ipus : 1;
    return new TileWindow(this.target.createVirtualTarget(numIPUs, tiles.length / numIPUs), real);
  }

  realTile(tile: number): number {
    checkInteger("A tile of this graph", tile, 0, this.#numTiles - 1, "invalid-tile");
    return this.tiles ? this.tiles[tile] : tile;
  }

  mapLinearly(view: View, type: Type): void {
    const { minElementsPerTile, grainSize } = linearDefaults(this.target, type);
    const cuts = linearCuts(view.length, this.#numTiles, minElementsPerTile, grainSize);
    for (let i = 0; i + 1 < cuts.length; i++)
      mapView(subView(view, cuts[i], cuts[i + 1] - cuts[i]), this.realTile(i));
  }

  /** Maps all of `mapping`, or none of it if some part is wrong. */
  mapIntervals(tensor: Tensor, mapping: readonly (readonly IntervalLike[])[]): void {
    if (!mapping.every(Array.isArray))
      throw new PoplarError(
        "invalid-argument",
        `A mapping is an array of intervals for each tile, not ${show(mapping)}.`,
      );
    const flat = tensor.flatten();
    const parts = mapping.flatMap((intervals, tile) =>
      intervals.map((interval) => [flat.slice(toInterval(interval)).view, this.realTile(tile)] as const),
    );
    for (const [view, tile] of parts) mapView(view, tile);
  }

  intervalsOf(tensor: Tensor, requireComplete: boolean): TileToTensorMapping {
    const runs = Array.from({ length: this.#numTiles }, (): [number, number][] => []);
    const own = this.#ownTiles();
    forEachMappedRun(tensor.view, (tile, begin, end) => {
      if (own(tile) !== UNMAPPED) runs[own(tile)].push([begin, end]);
      else if (requireComplete) {
        throw new PoplarError(
          "unmapped",
          `getTileMapping: element ${begin} of ${tensor} ${show(tensor.getDebugStr())} is on no tile of this graph. Call setTileMapping first.`,
        );
      }
    });
    return runs.map(toIntervals);
  }

  /** The inverse of `realTile`. */
  #ownTiles(): (tile: number) => number {
    if (!this.tiles) return (tile) => tile;
    const own = new Map(this.tiles.map((real, tile) => [real, tile]));
    return (tile) => own.get(tile) ?? UNMAPPED;
  }
}
