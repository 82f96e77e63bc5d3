import type { MemoryCategory, Profile, TileSeries, VariableRecord } from "@emu/poplar";
import { type Peak, peakOf, sum } from "@emu/poplar/internal";
import type { Span } from "./lane.js";

export type Category = keyof Profile["memory"]["byCategory"];

export const MEMORY_CATEGORIES: Readonly<Record<Category, string>> = {
  constants: "Constants",
  variables: "Always-live variables",
  temporaries: "Temporaries",
  exchangeBuffers: "Exchange buffers",
  vertexState: "Vertex state",
  vertexCode: "Vertex code",
  exchangeCode: "Exchange code",
  controlCode: "Control code",
  stacks: "Stacks",
  gaps: "Gaps",
};

/** The allocator puts these at the bottom of a tile, in no particular order. */
export const CODE_AND_STATE = ["vertexState", "vertexCode", "exchangeCode", "controlCode"] as const;
const OVERHEADS = [...CODE_AND_STATE, "stacks", "gaps"] as const;

/** A variable's share of one tile, or the whole of it. */
export interface Occupant {
  readonly variable: VariableRecord;
  readonly bytes: number;
  /** From the start of the tile. */
  readonly offset?: number;
}

/** One tile's number, without expanding the others. */
export function seriesAt(series: TileSeries, tile: number): number {
  let value = 0;
  let covered = 0;
  for (const entry of series) {
    if (entry >= 0) value = entry;
    covered += entry < 0 ? -entry : 1;
    if (covered > tile) return value;
  }
  return 0;
}

/** The numbers of some neighbouring tiles, without expanding the others. */
export function seriesIn(series: TileSeries, { start, end }: Span): Float64Array {
  const values = new Float64Array(end - start);
  let value = 0;
  for (let i = 0, tile = 0; i < series.length && tile < end; i++) {
    if (series[i] >= 0) value = series[i];
    const next = tile + (series[i] < 0 ? -series[i] : 1);
    for (let at = Math.max(tile, start); at < Math.min(next, end); at++) values[at - start] = value;
    tile = next;
  }
  return values;
}

/** An earlier release's profile has no stacks. */
export function seriesOf({ memory }: Profile, category: Category): TileSeries {
  return memory.byCategory[category] ?? [];
}

/** The bytes that hold no variable, on one tile or on all. */
export function overheadOf(profile: Profile, tile?: number): number {
  const tiles =
    tile === undefined ? { start: 0, end: profile.memory.byTile.length } : { start: tile, end: tile + 1 };
  return sum(OVERHEADS.map((category) => sum(seriesIn(seriesOf(profile, category), tiles))));
}

export function fullestTile({ memory }: Profile): Peak {
  return peakOf(memory.byTile);
}

export function categoryOf({ kind, lifetime }: VariableRecord): MemoryCategory {
  if (kind === "variable") return lifetime === "always" ? "variables" : "temporaries";
  return kind === "constant" ? "constants" : "exchangeBuffers";
}

export function nameOf({ kind, name }: VariableRecord): string {
  return kind === "buffers" ? `${name || "<unnamed>"} (exchange buffers)` : name || "<unnamed>";
}

/** Such as `all` or `3–9, with breaks`. */
export function describeLifetime({ lifetime }: VariableRecord): string {
  if (lifetime === "always") return "all";
  if (lifetime.length === 0) return "none";
  return (
    [...new Set([lifetime[0], lifetime.at(-1)])].join("–") + (lifetime.length > 2 ? ", with breaks" : "")
  );
}

/** What one tile holds, or all of them, largest first. */
export function occupantsOf({ variables }: Profile, tile?: number): Occupant[] {
  const occupy = (variable: VariableRecord): Occupant =>
    tile === undefined
      ? { variable, bytes: variable.bytes }
      : {
          variable,
          bytes: seriesAt(variable.bytesByTile, tile),
          offset: seriesAt(variable.offsetByTile, tile),
        };
  return variables
    .map(occupy)
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

/** The stretches of the program's points in which a variable is live, each as [first, last]. */
export function stretchesOf({ lifetime }: VariableRecord, points: number): [number, number][] {
  if (lifetime === "always") return [[0, Math.max(0, points - 1)]];
  return Array.from({ length: lifetime.length >> 1 }, (_, i) => [lifetime[2 * i], lifetime[2 * i + 1]]);
}

/** The bytes of some occupants that are live at each of the program's points. */
export function liveBytes(occupants: readonly Occupant[], points: number): Float64Array {
  const bytes = new Float64Array(points + 1);
  for (const occupant of occupants) {
    for (const [first, last] of stretchesOf(occupant.variable, points)) {
      bytes[first] += occupant.bytes;
      bytes[last + 1] -= occupant.bytes;
    }
  }
  for (let point = 1; point < points; point++) bytes[point] += bytes[point - 1];
  return bytes.subarray(0, points);
}
