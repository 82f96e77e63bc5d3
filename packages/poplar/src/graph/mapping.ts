import { ceilDiv } from "../base/arithmetic.js";
import type { Target } from "../target/target.js";
import type { Type } from "../target/type.js";
import { visitRuns } from "../tensor/box.js";
import { Interval } from "../tensor/interval.js";
import { followAll, type View } from "../tensor/view.js";

/** For each tile, the intervals of a tensor's row-major indices that it holds. */
export type TileToTensorMapping = Interval[][];

/** Whether `addVariable` maps the new variable. */
export const VariableMappingMethod = { NONE: { method: "NONE" }, LINEAR: { method: "LINEAR" } } as const;
/** One of `VariableMappingMethod`'s values. */
export type VariableMappingMethod = (typeof VariableMappingMethod)[keyof typeof VariableMappingMethod];

const MIN_BYTES_PER_TILE = 128;

/** The least that a linear mapping gives a tile, and the grain that it deals in, unless told otherwise. */
export function linearDefaults(
  target: Target,
  type: Type,
): { minElementsPerTile: number; grainSize: number } {
  return {
    minElementsPerTile: ceilDiv(MIN_BYTES_PER_TILE, type.size),
    grainSize: target.getVectorWidth(type),
  };
}

/**
 * Where a linear mapping cuts `numElements`: tile i holds `cuts[i]` up to `cuts[i + 1]`. The least share outranks
 * the greatest, which outranks `numTiles`.
 */
export function linearCuts(
  numElements: number,
  numTiles: number,
  minElementsPerTile: number,
  grainSize: number,
  maxElementsPerTile = Infinity,
): number[] {
  if (numElements === 0) return [0];
  const grains = ceilDiv(numElements, grainSize);
  const mostTiles =
    minElementsPerTile === 0
      ? grains
      : Math.max(1, Math.floor(grains / ceilDiv(minElementsPerTile, grainSize)));
  const share = Math.min(ceilDiv(grains, numTiles), Math.floor(maxElementsPerTile / grainSize));
  const tiles = ceilDiv(grains, Math.max(share, ceilDiv(grains, mostTiles)));
  return Array.from({ length: tiles + 1 }, (_, i) =>
    Math.min(numElements, grainSize * Math.floor((i * grains) / tiles)),
  );
}

export function mapView(view: View, tile: number): void {
  if (view.kind === "run") view.variable.mapping.assign(view.offset, view.offset + view.length, tile);
  else
    followAll(view, (variable, box) =>
      visitRuns(box, (begin, end) => variable.mapping.assign(begin, end, tile)),
    );
}

/** Sorts runs that don't overlap, and joins those that touch. */
export function toIntervals(runs: [number, number][]): Interval[] {
  const joined: [number, number][] = [];
  for (const run of runs.sort((a, b) => a[0] - b[0])) {
    const last = joined[joined.length - 1];
    if (last?.[1] === run[0]) last[1] = run[1];
    else joined.push(run);
  }
  return joined.map(([begin, end]) => new Interval(begin, end));
}
