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

/** A stretch of estimated cycles. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One run of a step, or all its later runs folded into one. */
export interface StepSpan extends Span {
  readonly step: StepRecord;
  readonly runs: number;
}

export interface PhaseSpan extends StepSpan {
  readonly phase: PhaseRecord;
}

export interface Timeline {
  readonly steps: readonly StepSpan[];
  readonly phases: readonly PhaseSpan[];
  readonly cycles: number;
}

export function runsOf({ programs }: Profile): number {
  return sum(programs.map(({ runs }) => runs));
}

/** How often each step comes up in `ids`. */
function tally({ steps }: Profile, ids: readonly number[]): number[] {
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

/** Lays the trace out in time. */
export function layOut(profile: Profile): Timeline {
  const { steps: records, trace } = executionOf(profile);
  const entries = tally(profile, trace);
  const left = [...entries];
  const steps: StepSpan[] = [];
  const phases: PhaseSpan[] = [];
  let now = 0;
  for (const id of trace) {
    const step = records[id];
    const runs = --left[id] === 0 ? step.runs - entries[id] + 1 : 1;
    const start = now;
    for (const phase of step.phases.map((index) => profile.phases[index])) {
      const end = now + phase.cycles * runs;
      if (end <= now) continue;
      phases.push({ start: now, end, step, runs, phase });
      now = end;
    }
    if (now > start) steps.push({ start, end: now, step, runs });
  }
  return { steps, phases, cycles: now };
}

/** Joins neighbouring steps that have the same owner. */
export function groupSpans<T>(
  steps: readonly StepSpan[],
  ownerOf: (step: StepRecord) => T,
): (Span & { owner: T })[] {
  const groups: { start: number; end: number; owner: T }[] = [];
  for (const { start, end, step } of steps) {
    const last = groups.at(-1);
    const owner = ownerOf(step);
    if (last && last.owner === owner) last.end = end;
    else groups.push({ start, end, owner });
  }
  return groups;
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
