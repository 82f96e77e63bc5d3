/** Finds a pipeline's stages, from the Blocks whose debug contexts have the value `pipelineStage`. */
import type { Profile, StepRecord } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import { runsOf } from "./execution.js";
import type { Span } from "./lane.js";
import type { Timeline } from "./timeline.js";

export interface Stage {
  readonly name: string;
  /** The number that it was marked with. */
  readonly mark: number;
  /** Its place in the pipeline, from 0. */
  readonly index: number;
  /** Where the stage works, with the mean of its cycles there for one micro-batch. */
  readonly cyclesByIpu: ReadonlyMap<number, number>;
}

/** A stage at work on one micro-batch. */
export interface StageSpan extends Span {
  readonly stage: Stage;
  readonly batch: number;
}

export interface Period extends Span {
  readonly name: "Fill" | "Full" | "Drain";
}

export interface Pipeline {
  readonly stages: readonly Stage[];
  /** The micro-batches from one fill to the drain that follows. */
  readonly depth: number;
  /** For each of the timeline's lanes. */
  readonly spans: readonly (readonly StageSpan[])[];
  readonly periods: readonly Period[];
}

const NONE = -1;
/** In the body of a function that several stages call. */
const SHARED = -2;

/** A stage's steps that follow one another in the trace. */
interface Visit {
  readonly stage: number;
  readonly phases: { start: number; end: number };
}

/** A whole number in a Block's context, or in the context that the Block was given. */
function markOf({ debug }: Profile, { label, debugId }: StepRecord, key: string): number | undefined {
  if (label !== "Block" || debugId === null) return undefined;
  const { values, parentId } = debug[debugId - 1];
  const value = values[key] ?? debug[(parentId ?? 0) - 1]?.values[key];
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

/** For each step, its stage's index, `NONE` or `SHARED`. `own` has those of the marked Blocks. */
function stagesOfSteps(steps: readonly StepRecord[], own: readonly number[]): number[] {
  const stages = [...own];
  // A step's children come before the step.
  for (let id = steps.length - 1; id >= 0; id--) {
    if (stages[id] === NONE) continue;
    for (const child of steps[id].children)
      if (own[child] === NONE)
        stages[child] = [NONE, stages[id]].includes(stages[child]) ? stages[id] : SHARED;
  }
  return stages;
}

function visitsOf({ steps }: Timeline, stageOf: readonly number[]): Visit[] {
  const visits: Visit[] = [];
  let current: Visit | undefined;
  /** Where shared steps began that no stage had led into. */
  let early: number | undefined;
  for (const { id, phases } of steps) {
    const stage = stageOf[id];
    if (stage === NONE) [current, early] = [undefined, undefined];
    else if (current && (stage === SHARED || stage === current.stage)) current.phases.end = phases.end;
    else if (stage === SHARED) early ??= phases.start;
    else {
      current = { stage, phases: { start: early ?? phases.start, end: phases.end } };
      visits.push(current);
      early = undefined;
    }
  }
  return visits;
}

/** For each stage, the IPUs that steps of its own keep busy. */
function ipusOfStages({ steps, phases }: Profile, stageOf: readonly number[]): Map<number, Set<number>> {
  const ipus = new Map<number, Set<number>>();
  for (const [id, step] of steps.entries())
    for (const index of stageOf[id] >= 0 ? step.phases : [])
      for (const [ipu, cycles] of (phases[index].cyclesByIpu ?? []).entries())
        if (cycles > 0) getOrCreate(ipus, stageOf[id], () => new Set()).add(ipu);
  return ipus;
}

/** Undefined unless at least two stages are marked, and the IPUs have their own clocks. */
export function analysePipeline(profile: Profile, timeline: Timeline): Pipeline | undefined {
  const { steps } = profile;
  const marks = steps.map((step) => markOf(profile, step, "pipelineStage"));
  const numbers = [...new Set(marks)].filter((mark) => mark !== undefined).sort((a, b) => a - b);
  if (numbers.length < 2 || timeline.lanes.length < 2) return undefined;
  const places = new Map<number | undefined, number>(numbers.map((mark, index) => [mark, index]));
  const stageOf = stagesOfSteps(
    steps,
    marks.map((mark) => places.get(mark) ?? NONE),
  );
  const ipus = ipusOfStages(profile, stageOf);
  const visits = visitsOf(timeline, stageOf);
  const runs = runsOf(profile);
  const firstStageRuns = steps.reduce((all, step, id) => all + (marks[id] === numbers[0] ? step.runs : 0), 0);
  const marked = steps.map((step) => markOf(profile, step, "pipelineDepth")).find(Boolean);
  // One pass over every step has the full pipeline's loop only once.
  const batches =
    runs > 0
      ? (marked ?? Math.max(1, Math.round(firstStageRuns / runs)))
      : visits.filter(({ stage }) => stage === visits[0].stage).length;

  const stages = numbers.map((mark, index) => ({
    name: `Stage ${mark}`,
    mark,
    index,
    cyclesByIpu: new Map<number, number>(),
  }));
  const spans = timeline.lanes.map((): StageSpan[] => []);
  const visited = stages.map(() => 0);
  const periods = new Map<string, Period & { round: number }>();
  // The trace may have been cut in the middle of the last.
  if (timeline.cutAt !== undefined) visits.pop();
  for (const { stage: index, phases } of visits) {
    const stage = stages[index];
    const [round, batch] = [Math.floor(visited[index] / batches), visited[index]++ % batches];
    // In the pipeline's cycle `c`, stage `s` works on micro-batch `c − s`.
    const name = batch + index < stages.length - 1 ? "Fill" : batch + index < batches ? "Full" : "Drain";
    for (const ipu of ipus.get(index) ?? []) {
      const span = timeline.lanes[ipu].spanOf(phases);
      if (!span) continue;
      spans[ipu].push({ ...span, stage, batch });
      stage.cyclesByIpu.set(ipu, (stage.cyclesByIpu.get(ipu) ?? 0) + span.end - span.start);
      const { start, end } = periods.get(`${round} ${name}`) ?? span;
      periods.set(`${round} ${name}`, {
        name,
        round,
        start: Math.min(start, span.start),
        end: Math.max(end, span.end),
      });
    }
  }
  for (const { index, cyclesByIpu } of stages)
    for (const [ipu, cycles] of cyclesByIpu) cyclesByIpu.set(ipu, cycles / visited[index]);

  const inOrder = [...periods.values()].sort((a, b) => a.start - b.start);
  const joined = inOrder.map(({ name, round, start, end }, i) => {
    const next = inOrder[i + 1];
    return { name, start, end: next && (next.round === round || next.start < end) ? next.start : end };
  });
  return joined.length > 0 ? { stages, depth: marked ?? batches, spans, periods: joined } : undefined;
}

export function describeStageSpan({ stage, batch }: StageSpan): string {
  return `${stage.name}, micro-batch ${batch}`;
}
