/** A variable as spans that are each used by one set of tiles. Lists of spans are in order, and never overlap. */
import type { Interval } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";

export interface UseSpan {
  readonly begin: number;
  readonly end: number;
  /** Ascending. */
  readonly tiles: readonly number[];
}

const ascending = (values: Iterable<number>): number[] => [...values].sort((a, b) => a - b);

const sameTiles = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length && a.every((tile, i) => tile === b[i]);

/** Drops empty spans, and joins neighbours that have the same tiles. */
function tidy(spans: readonly UseSpan[]): UseSpan[] {
  const result: UseSpan[] = [];
  for (const span of spans) {
    if (span.begin === span.end || span.tiles.length === 0) continue;
    const last = result.at(-1);
    if (last?.end === span.begin && sameTiles(last.tiles, span.tiles))
      result[result.length - 1] = { ...last, end: span.end };
    else result.push(span);
  }
  return result;
}

/** The spans of some uses, which may overlap. */
export function useSpansOf(uses: readonly { tile: number; interval: Interval }[]): UseSpan[] {
  const changes = new Map<number, [tile: number, change: number][]>();
  for (const { tile, interval } of uses) {
    getOrCreate(changes, interval.begin(), () => []).push([tile, 1]);
    getOrCreate(changes, interval.end(), () => []).push([tile, -1]);
  }
  const cuts = ascending(changes.keys());
  const depths = new Map<number, number>();
  return tidy(
    cuts.slice(0, -1).map((begin, i) => {
      for (const [tile, change] of changes.get(begin) ?? []) {
        const depth = (depths.get(tile) ?? 0) + change;
        if (depth === 0) depths.delete(tile);
        else depths.set(tile, depth);
      }
      return { begin, end: cuts[i + 1], tiles: ascending(depths.keys()) };
    }),
  );
}

/** Counts in grains. A grain belongs to the first span that reaches it. */
export function inGrains(spans: readonly UseSpan[], grainSize: number): UseSpan[] {
  const endOf = (i: number): number => (i < 0 ? 0 : Math.ceil(spans[i].end / grainSize));
  return tidy(
    spans.map(({ begin, tiles }, i) => ({
      begin: Math.max(endOf(i - 1), Math.floor(begin / grainSize)),
      end: endOf(i),
      tiles,
    })),
  );
}

/** Gives each gap to the span before it, and a gap at the start to the first. */
export function fillGaps(spans: readonly UseSpan[], length: number): UseSpan[] {
  return tidy(
    spans.map(({ begin, tiles }, i) => ({
      begin: i === 0 ? 0 : begin,
      end: spans[i + 1]?.begin ?? length,
      tiles,
    })),
  );
}

/** A halo is used by exactly the tiles of its two neighbours. It goes to those of the first. */
export function absorbHalos(spans: readonly UseSpan[]): UseSpan[] {
  return tidy(
    spans.map((span, i) => {
      const [before, after] = [spans[i - 1]?.tiles, spans[i + 1]?.tiles];
      const isHalo =
        before &&
        after &&
        before.length + after.length === span.tiles.length &&
        new Set([...span.tiles, ...before, ...after]).size === span.tiles.length;
      return isHalo ? { ...span, tiles: before } : span;
    }),
  );
}

/** Joins each span to those before it for as long as they have a tile in common. */
export function joinSharing(spans: readonly UseSpan[]): UseSpan[] {
  const result: UseSpan[] = [];
  for (const span of spans) {
    const last = result.at(-1);
    const union = new Set([...(last?.tiles ?? []), ...span.tiles]);
    if (last && union.size < last.tiles.length + span.tiles.length)
      result[result.length - 1] = { begin: last.begin, end: span.end, tiles: ascending(union) };
    else result.push(span);
  }
  return result;
}
