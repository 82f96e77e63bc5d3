/** Every setting of the views, apart from their tables' order and length. */
import type { Profile } from "@emu/poplar";
import type { Span } from "../../analysis/lane.js";
import { type Category, fullestTile, MEMORY_CATEGORIES } from "../../analysis/memory.js";
import { type Operation, type Operations, outermost, withDescendants } from "../../analysis/operations.js";
import type { Timeline } from "../../analysis/timeline.js";
import { flag, index, oneOf, type Setting, span, text } from "./setting.js";

/** The Trace zooms no further in than this. */
export const LEAST_CYCLES = 20;

export interface Settings {
  /** Shared by Memory and Liveness. */
  readonly tile: Setting<number>;
  readonly category: Setting<Category | "">;
  /** Undefined follows the peak. */
  readonly point: Setting<number | undefined>;
  readonly oneTile: Setting<boolean>;
  readonly alwaysLive: Setting<boolean>;
  /** The Trace's lane and step, what it has in sight, and its search. */
  readonly ipu: Setting<number | undefined>;
  readonly step: Setting<number>;
  readonly cycles: Setting<Span>;
  readonly tiles: Setting<Span>;
  readonly stages: Setting<boolean>;
  readonly find: Setting<string>;
  /** The search of Operations, its chosen row, and its open rows. */
  readonly search: Setting<string>;
  readonly operation: Setting<Operation | undefined>;
  readonly open: Setting<readonly Operation[]>;
  /** The rows that the search opened and the reader closed. */
  readonly closed: Setting<readonly Operation[]>;
}

/** Names rather than numbers, so that a link to the report of an edited program never chooses another operation. */
function keysOf({ roots }: Operations): Map<Operation, string> {
  const keys = new Map<Operation, string>();
  const counts = new Map<string, number>();
  for (const row of withDescendants(roots)) {
    const names = [...new Set([outermost(row), row])].map(({ name, kind }) => name || kind);
    // "*" parts a list, "~" numbers namesakes, and an address cannot hold half of a surrogate pair.
    const name = names.join("/").replace(/[*~\p{Cs}]/gu, "_");
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    keys.set(row, count === 1 ? name : `${name}~${count}`);
  }
  return keys;
}

export function settingsOf(profile: Profile, operations: Operations, timeline: Timeline): Settings {
  const { steps, lanes, cycles, cutAt } = timeline;
  const keys = keysOf(operations);
  const rows = new Map(Array.from(keys, ([row, key]) => [key, row]));
  const laneTiles = lanes[0].tiles.end;
  const listOfRows = (key: string): Setting<readonly Operation[]> => ({
    key,
    fallback: [],
    parse: (list) => list.split("*").flatMap((name) => rows.get(name) ?? []),
    print: (list) => list.map((row) => keys.get(row)).join("*"),
  });
  return {
    tile: index("tile", profile.memory.byTile.length, fullestTile(profile).tile),
    category: oneOf<Category | "">("category", Object.keys(MEMORY_CATEGORIES) as Category[], ""),
    point: index("point", profile.liveness.steps.length, undefined),
    oneTile: flag("oneTile", false),
    alwaysLive: flag("alwaysLive", true),
    ipu: index("ipu", lanes.length, undefined),
    step: index("step", steps.length, 0),
    cycles: span("cycles", cycles, LEAST_CYCLES, { start: 0, end: cutAt ?? cycles }),
    tiles: span("tiles", laneTiles, 1, { start: 0, end: laneTiles }),
    stages: flag("stages", true),
    find: text("find"),
    search: text("search"),
    operation: {
      key: "operation",
      fallback: undefined,
      parse: (key) => rows.get(key),
      print: (row) => (row && keys.get(row)) ?? "",
    },
    open: listOfRows("open"),
    closed: listOfRows("closed"),
  };
}
