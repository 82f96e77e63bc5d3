/** Lays a profile's trace out in time, by the clocks that the engine kept. */
import type { PhaseRecord, Profile, StepRecord } from "@emu/poplar";
import {
  Clocks,
  type CyclesByKind,
  getOrCreate,
  OVERLAPPING_ENTRIES,
  range,
  sum,
} from "@emu/poplar/internal";
import { executionOf, replicaWaitOf, runsOf, tally } from "./execution.js";
import { Lane, type PhaseRun, type Span, type StepRun } from "./lane.js";

/** Where the time went. */
export interface Times {
  readonly cycles: number;
  /** The parts of `cycles`. Of IPUs that work side by side, only the slowest counts. */
  readonly elapsed: CyclesByKind;
  /** For each IPU that has a clock of its own, the phases that the IPU took part in. */
  readonly ipus: readonly CyclesByKind[];
}

export interface Timeline extends Times {
  /** Those that cost cycles, in the program's order. */
  readonly steps: readonly StepRun[];
  readonly phases: readonly PhaseRun[];
  /** One for each IPU, or one for all where the profile has a single clock. */
  readonly lanes: readonly Lane[];
  /** If later runs are missing from the trace, when the last of `steps` ends. */
  readonly cutAt: number | undefined;
}

/** An IPU's cycles in syncs, without the wait for other replicas that the profile counts with them. */
function syncsOf({ steps, phases }: Profile, ipu: number): number {
  const once = ({ kind, cycles, cyclesByIpu }: PhaseRecord): number =>
    kind === "sync" ? (cyclesByIpu?.[ipu] ?? cycles) : 0;
  return sum(steps.map((step) => step.runs * sum(step.phases.map((index) => once(phases[index])))));
}

function recordedTimes(profile: Profile): Times {
  const { cycles, exchange, ipus = [], target } = profile;
  const { linkCycles: link, hostCycles: host } = exchange;
  return {
    cycles: cycles.total,
    elapsed: { compute: cycles.compute, exchange: exchange.internalCycles, link, host, sync: cycles.sync },
    // Every IPU takes part in every transfer off the chip.
    ipus: ipus.map(({ compute, exchange, sync }, ipu) => ({
      compute,
      exchange: Math.max(0, exchange - link - host),
      link,
      host,
      sync: target.replicas ? syncsOf(profile, ipu) : sync,
    })),
  };
}

/** Before any run, those of one pass over every step. */
export function timesOf(profile: Profile): Times {
  return runsOf(profile) > 0 ? recordedTimes(profile) : layOut(profile);
}

export function layOut(profile: Profile): Timeline {
  const { steps: records, trace: all } = executionOf(profile);
  const hasRun = runsOf(profile) > 0;
  const count = profile.ipus?.length ?? 1;
  const entries = tally(profile, all);
  // Runs that overlap can't be folded into one, so those that the trace lacks are left out.
  const isCut = count > 1 && records.some(({ runs, phases }, id) => phases.length > 0 && runs > entries[id]);
  const trace = isCut ? all.slice(0, OVERLAPPING_ENTRIES) : all;
  const runEnds = new Set(profile.runEnds);
  const waits = records.map((step) => replicaWaitOf(profile, step) / (step.runs || 1));
  const room = sum(trace.map((id) => records[id].phases.length));
  const ends = range(count).map(() => new Float64Array(room));
  const byIpu = new Map<PhaseRecord, Float64Array | undefined>();
  const clocks = new Clocks(count);
  const seen = records.map(() => 0);
  const steps: StepRun[] = [];
  const phases: PhaseRun[] = [];

  const spend = (phase: PhaseRecord, runs: number): void => {
    const cyclesByIpu = getOrCreate(
      byIpu,
      phase,
      () => phase.cyclesByIpu && Float64Array.from(phase.cyclesByIpu),
    );
    clocks.spend(phase.kind, { cycles: phase.cycles * runs, cyclesByIpu });
    if (!(phase.cycles * runs > 0)) return;
    const at = phases.push({ phase, runs, entry: steps.length }) - 1;
    for (let lane = 0; lane < count; lane++)
      ends[lane][at] = cyclesByIpu?.[lane] === 0 ? (ends[lane][at - 1] ?? 0) : clocks.timeOn(lane);
  };
  for (const [entry, id] of trace.entries()) {
    const step = records[id];
    if (runEnds.has(entry)) clocks.meet();
    const runs = ++seen[id] === entries[id] && !isCut ? step.runs - entries[id] + 1 : 1;
    if (waits[id] > 0) clocks.spend("sync", { cycles: waits[id] * runs });
    const start = phases.length;
    for (const index of step.phases) spend(profile.phases[index], runs);
    if (phases.length > start) steps.push({ step, id, runs, phases: { start, end: phases.length } });
  }

  const { now, elapsed } = clocks;
  const times = hasRun
    ? recordedTimes(profile)
    : { cycles: now, elapsed, ipus: count > 1 ? clocks.byIpu : [] };
  // Steps that follow their data are laid out at their mean, which can come to more than the runs took.
  const scale = now > times.cycles ? times.cycles / now : 1;
  const tiles = profile.memory.byTile.length / count;
  const lanes = ends.map(
    (own, i) =>
      new Lane(i, { start: i * tiles, end: (i + 1) * tiles }, phases, own.subarray(0, phases.length), scale),
  );
  return { ...times, steps, phases, lanes, cutAt: isCut ? now * scale : undefined };
}

/** Neighbouring steps of one owner. `entries` are indices in the timeline's `steps`. */
export type Band<T> = Span & { readonly owner: T; readonly entries: Span };

/** A lane's steps, with neighbours joined that have the same owner and no wait between them. */
export function groupSpans<T>(
  steps: readonly StepRun[],
  lane: Lane,
  ownerOf: (step: StepRecord) => T,
): Band<T>[] {
  const groups: Band<T>[] = [];
  for (const [entry, { step, phases }] of steps.entries()) {
    const span = lane.spanOf(phases);
    if (!span) continue;
    const last = groups.at(-1);
    const owner = ownerOf(step);
    const joined = last && last.owner === owner && span.start - last.end < 0.5 ? groups.pop() : undefined;
    const entries = { start: joined?.entries.start ?? entry, end: entry + 1 };
    groups.push({ start: (joined ?? span).start, end: span.end, owner, entries });
  }
  return groups;
}

export function totalOf(cycles: CyclesByKind): number {
  return sum(Object.values(cycles));
}

/** Whether the steps' cycles, which come to `total`, are more than the time that passed. */
export function stepsOverlap({ cycles, ipus }: Times, total: number): boolean {
  return ipus.length > 1 && total > cycles + 0.5;
}
