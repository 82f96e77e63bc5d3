/** What fills one tile, in a few rows that add up. */
import { largest, range, sum } from "../base/arithmetic.js";
import { show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { debugIdOfHolder } from "../compiled/plan.js";
import { describeLocation, type SourceLocation } from "../debug/call-site.js";
import { callOf, describeOrigin } from "../debug/records.js";
import type { Profile } from "../profile/format.js";
import { expandSeries } from "../profile/series.js";

/** One tile's share of some variables, or of exchange buffers, whose line is one and whose names differ only in numbers. */
export interface TileOccupant {
  /** The name of the largest. */
  readonly name: string;
  /** Of them all. */
  readonly bytes: number;
  readonly location: SourceLocation;
  /** How many there are, if there are several. */
  readonly count?: number;
}

/** The variables and buffers on a tile when it holds most. Each list has the largest first. */
export interface TileAccount {
  readonly always: readonly TileOccupant[];
  readonly atPeak: readonly TileOccupant[];
  /** The context of the step that is running then, if it has one. */
  readonly peakId: number | null;
}

const ROWS_SHOWN = 6;

export function bytesOf(occupants: readonly TileOccupant[]): number {
  return sum(occupants.map(({ bytes }) => bytes));
}

function groupPieces({ plan, debug }: CompiledGraph, pieces: readonly number[]): TileOccupant[] {
  const { holders, bytes } = plan.pieces;
  const groups = new Map<string, TileOccupant[]>();
  for (const piece of pieces.toSorted((a, b) => bytes[b] - bytes[a])) {
    const { getPathName, location } = callOf(debug, debugIdOfHolder(plan, holders[piece]));
    const path = getPathName() || "<unnamed>";
    const name = holders[piece] < plan.variables.length ? path : `exchange buffers of ${path}`;
    const key = name.replace(/\d+/g, "0") + describeLocation(location);
    getOrCreate(groups, key, (): TileOccupant[] => []).push({ name, bytes: bytes[piece], location });
  }
  return [...groups.values()]
    .map((group) =>
      group.length > 1 ? { ...group[0], bytes: bytesOf(group), count: group.length } : group[0],
    )
    .sort((a, b) => b.bytes - a.bytes);
}

/** The pieces among `passing` that are live when they take most, and that point of the programs. */
function findPeak({ plan, allocation }: CompiledGraph, passing: readonly number[]) {
  const { ranges, timeline } = allocation.liveness;
  const { holders, bytes } = plan.pieces;
  const lifetime = (piece: number): readonly number[] => ranges[holders[piece]];
  const live = new Float64Array(timeline.length + 1);
  for (const piece of passing)
    for (const [i, point] of lifetime(piece).entries())
      live[point + (i % 2)] += (i % 2 ? -1 : 1) * bytes[piece];
  for (let point = 1; point < live.length; point++) live[point] += live[point - 1];
  const point = live.indexOf(largest(live));
  // What nothing uses must still fit, on its own.
  const [unused] = passing
    .filter((piece) => lifetime(piece).length === 0)
    .sort((a, b) => bytes[b] - bytes[a]);
  if (bytes[unused] > live[point]) return { pieces: [unused], point: undefined };
  const isLive = (piece: number): boolean =>
    lifetime(piece).some((first, i, points) => i % 2 === 0 && first <= point && point <= points[i + 1]);
  return { pieces: passing.filter(isLive), point };
}

export function accountFor(compiled: CompiledGraph, profile: Profile, tile: number): TileAccount {
  const { tiles, holders } = compiled.plan.pieces;
  const { alwaysLive, timeline } = compiled.allocation.liveness;
  const own = range(tiles.length).filter((piece) => tiles[piece] === tile);
  const [always, passing] = [1, 0].map((flag) => own.filter((piece) => alwaysLive[holders[piece]] === flag));
  const { pieces, point } = findPeak(compiled, passing);
  return {
    always: groupPieces(compiled, always),
    atPeak: groupPieces(compiled, pieces),
    peakId: point === undefined || pieces.length === 0 ? null : profile.steps[timeline[point]].debugId,
  };
}

function describeOccupants(heading: string, occupants: readonly TileOccupant[]): [number, string][] {
  const rest = occupants.slice(ROWS_SHOWN);
  const rows = occupants
    .slice(0, ROWS_SHOWN)
    .map(({ name, bytes, location, count }): [number, string] => [
      bytes,
      `: ${show(name)}${count ? ` and ${count - 1} more like it` : ""}${describeLocation(location)}`,
    ]);
  const others = sum(rest.map(({ count = 1 }) => count));
  return [[bytesOf(occupants), heading], ...rows, [bytesOf(rest), `: everything else (${others} more)`]];
}

/** The outer rows add up to the tile's bytes, and the inner ones to their outer row. */
export function formatAccount(
  { always, atPeak, peakId }: TileAccount,
  profile: Profile,
  tile: number,
): string {
  const { byCategory, byTile } = profile.memory;
  const on = (key: keyof typeof byCategory): number =>
    expandSeries(byCategory[key] ?? [], byTile.length)[tile];
  const peak = peakId === null ? "" : `, in ${describeOrigin(profile.debug, peakId)}`;
  const rows: [number, string][] = [
    ...describeOccupants(" are always live", always),
    ...describeOccupants(` are live at the tile's peak${peak}`, atPeak),
    [on("vertexCode") + on("controlCode"), " are vertex and control code"],
    [on("exchangeCode"), " are exchange code"],
    [on("vertexState"), " are vertex state"],
    [on("stacks"), " are stacks"],
    [on("gaps"), " are gaps"],
  ];
  return rows
    .filter(([bytes]) => bytes > 0)
    .map(([bytes, text]) => `${text.startsWith(":") ? "    " : "  "}${bytes} bytes${text}`)
    .join("\n");
}
