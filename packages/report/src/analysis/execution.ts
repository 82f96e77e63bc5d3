/** What ran, and in which order. */
import type { PhaseRecord, Profile, StepRecord } from "@emu/poplar";
import { lacksCounts, sum } from "@emu/poplar/internal";

export type PhaseKind = PhaseRecord["kind"];

export const PHASE_NAMES: Readonly<Record<PhaseKind, string>> = {
  compute: "Compute",
  exchange: "Exchange",
  link: "IPU-Link exchange",
  host: "Host exchange",
  sync: "Sync",
};

export function runsOf({ programs }: Profile): number {
  return sum(programs.map(({ runs }) => runs));
}

/** How often each step comes up in `ids`. */
export function tally({ steps }: Profile, ids: readonly number[]): number[] {
  const counts = steps.map(() => 0);
  for (const id of ids) counts[id]++;
  return counts;
}

/** Each step's runs and cycles, and the order they ran in. Before any run, those of one pass over every step. */
export function executionOf(profile: Profile): Pick<Profile, "steps" | "trace"> {
  if (runsOf(profile) > 0) return profile;
  const trace = profile.liveness.steps;
  const steps = tally(profile, trace).map((runs, id): StepRecord => {
    const step = profile.steps[id];
    const cycles = { total: 0, compute: 0, exchange: 0, sync: 0 };
    for (const { kind, cycles: once } of step.phases.map((phase) => profile.phases[phase])) {
      cycles[kind === "link" || kind === "host" ? "exchange" : kind] += once * runs;
      cycles.total += once * runs;
    }
    return { ...step, runs, cycles };
  });
  return { steps, trace };
}

/** The cycles for which all the runs of a step waited for slower replicas. Those are in no phase. */
export function replicaWaitOf({ target, phases }: Profile, step: StepRecord): number {
  if (!target.replicas) return 0;
  const syncs = step.phases.map((index) => (phases[index].kind === "sync" ? phases[index].cycles : 0));
  return Math.max(0, step.cycles.sync - step.runs * sum(syncs));
}

/** How many tiles a phase holds up: those of the IPUs that take part. */
export function tilesHeldBy(
  { cyclesByIpu }: PhaseRecord,
  { numIPUs, tilesPerIPU }: Profile["target"],
): number {
  return tilesPerIPU * (cyclesByIpu?.filter((cycles) => cycles > 0).length || numIPUs);
}

export function describeStep({ label, name }: StepRecord): string {
  return name === "" ? label : `${label} ${name}`;
}

/** Whether some step that is shown still lacks its counted cycles. */
export function needsRun(profile: Profile): boolean {
  return lacksCounts(
    executionOf(profile).steps.filter(({ runs }) => runs > 0),
    profile.phases,
  );
}
