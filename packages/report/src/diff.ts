import type { Profile } from "@emu/poplar";
import { getOrCreate, sum } from "@emu/poplar/internal";
import { needsRun, runsOf } from "./analysis/execution.js";
import { fullestTile } from "./analysis/memory.js";
import { analyseOperations, listSources, type Operation } from "./analysis/operations.js";
import { type Times, timesOf } from "./analysis/timeline.js";
import { checkProfile } from "./read/check.js";

/** One figure in two profiles. */
export interface Change {
  readonly before: number;
  readonly after: number;
  /** The rise, as a percentage of `before`; `null` where it rose from 0. */
  readonly percent: number | null;
}

/** Where the vertices' cycles come from in each profile, such as `"declared"` or `"counted, defaulted"`. */
export interface BasisChange {
  readonly before: string;
  readonly after: string;
}

/** The outermost operations of one name and kind. */
export interface OperationChange {
  readonly name: string;
  readonly kind: string;
  readonly status: "added" | "removed" | "changed";
  readonly cycles: Change;
  readonly basis: BasisChange;
  readonly exchangeBytes: Change;
  readonly variableBytes: Change;
}

/** What differs between two profiles, as plain JSON. Cycles are estimates, and `host` is a part of `exchange`. */
export interface ProfileDiff {
  /** `cycles` and its parts are the time that passed. */
  readonly totals: Readonly<
    Record<
      | "runs"
      | "cycles"
      | "compute"
      | "exchange"
      | "host"
      | "sync"
      | "exchangeBytes"
      | "fullestTileBytes"
      | "memoryBytes",
      Change
    >
  >;
  /** The sum of the operations' cycles: more than `totals.cycles` where IPUs work side by side. */
  readonly stepCycles: Change;
  readonly basis: BasisChange;
  /** Whether either profile lacks counted cycles, which need a run. */
  readonly needsRun: boolean;
  /** Those that differ, with the largest change in cycles first. */
  readonly operations: OperationChange[];
}

function change(before: number, after: number): Change {
  return {
    before,
    after,
    percent: before === after ? 0 : before === 0 ? null : (100 * (after - before)) / before,
  };
}

/** Compares two profiles. Operations are matched by name and kind; those that share both are added together. */
export function diffProfiles(before: Profile, after: Profile): ProfileDiff {
  const profiles = [checkProfile(before, "The first profile"), checkProfile(after, "The second profile")];
  const analyses = profiles.map(analyseOperations);
  const matched = new Map<string, { name: string; kind: string; sides: Operation[][] }>();
  for (const [side, { roots }] of analyses.entries())
    for (const root of roots) {
      const { name, kind } = root;
      getOrCreate(matched, JSON.stringify([name, kind]), () => ({ name, kind, sides: [[], []] })).sides[
        side
      ].push(root);
    }

  const operations = [...matched.values()].map(({ name, kind, sides }): OperationChange => {
    const [cycles, exchangeBytes, variableBytes] = (["total", "exchangeBytes", "variableBytes"] as const).map(
      (key) => {
        const [first, second] = sides.map((rows) => sum(rows.map(({ measures }) => measures[key])));
        return change(first, second);
      },
    );
    const status = sides[0].length === 0 ? "added" : sides[1].length === 0 ? "removed" : "changed";
    const [before, after] = sides.map((rows) => listSources(rows.flatMap(({ sources }) => [...sources])));
    return { name, kind, status, cycles, basis: { before, after }, exchangeBytes, variableBytes };
  });
  const size = ({ before, after }: Change): number => Math.abs(after - before);
  const total = (key: "total" | "exchangeBytes"): Change =>
    change(analyses[0].total[key], analyses[1].total[key]);
  const times = profiles.map(timesOf);
  const time = (part: (times: Times) => number): Change => change(part(times[0]), part(times[1]));
  return {
    totals: {
      runs: change(runsOf(before), runsOf(after)),
      cycles: time(({ cycles }) => cycles),
      compute: time(({ elapsed }) => elapsed.compute),
      exchange: time(({ elapsed }) => elapsed.exchange + elapsed.link + elapsed.host),
      host: time(({ elapsed }) => elapsed.host),
      sync: time(({ elapsed }) => elapsed.sync),
      exchangeBytes: total("exchangeBytes"),
      fullestTileBytes: change(fullestTile(before).value, fullestTile(after).value),
      memoryBytes: change(sum(before.memory.byTile), sum(after.memory.byTile)),
    },
    stepCycles: total("total"),
    basis: { before: listSources(analyses[0].sources), after: listSources(analyses[1].sources) },
    needsRun: profiles.some(needsRun),
    operations: operations
      .filter((row) => size(row.cycles) + size(row.exchangeBytes) + size(row.variableBytes) > 0)
      .sort((a, b) => size(b.cycles) - size(a.cycles) || size(b.variableBytes) - size(a.variableBytes)),
  };
}
