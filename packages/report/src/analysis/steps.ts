/** Ways through a timeline's steps: from one to the next, from a moment, and from an operation. */
import type { StepRecord } from "@emu/poplar";
import type { Lane, Span } from "./lane.js";
import type { Timeline } from "./timeline.js";

/** A lane, and one of the timeline's steps. */
export interface Choice {
  readonly lane: Lane;
  readonly entry: number;
}

/** The nearest step after `entry`, or before if `by` is -1, that the lane takes part in. */
export function neighbour({ steps }: Timeline, { lane, entry }: Choice, by: 1 | -1): number | undefined {
  for (let next = entry + by; steps[next]; next += by) if (lane.spanOf(steps[next].phases)) return next;
  return undefined;
}

/** The step that a lane is in at `cycle` or is waiting for, or else its last. */
export function choiceAt(timeline: Timeline, lane: Lane, cycle: number): Choice {
  const entry =
    lane.phaseFrom(cycle)?.entry ?? neighbour(timeline, { lane, entry: timeline.steps.length }, -1);
  return { lane, entry: entry ?? 0 };
}

/** The longest of some steps on any of `lanes`. One that computes comes before one that does not. */
export function mainStep({ steps, phases }: Timeline, lanes: readonly Lane[], entries: Span): Choice {
  let best = { lane: lanes[0], entry: entries.start, computes: false, cycles: 0 };
  for (let entry = entries.start; entry < entries.end; entry++)
    for (const lane of lanes) {
      const own = steps[entry].phases;
      const span = lane.spanOf(own);
      if (!span) continue;
      const cycles = span.end - span.start;
      const computes = phases
        .slice(own.start, own.end)
        .some(({ phase }) => phase.kind === "compute" && lane.cyclesIn(phase) > 0);
      if (computes === best.computes ? cycles > best.cycles : computes)
        best = { lane, entry, computes, cycles };
    }
  return { lane: best.lane, entry: best.entry };
}

/** The first unbroken run of some steps, and the main one in it. Undefined if the timeline holds none of them. */
export function firstRunOf(
  timeline: Timeline,
  isOwn: (step: StepRecord) => boolean,
): { choice: Choice; span: Span } | undefined {
  const { steps, lanes } = timeline;
  const start = steps.findIndex(({ step }) => isOwn(step));
  if (start < 0) return undefined;
  let end = start + 1;
  while (end < steps.length && isOwn(steps[end].step)) end++;
  const choice = mainStep(timeline, lanes, { start, end });
  const span = choice.lane.spanOf({ start: steps[start].phases.start, end: steps[end - 1].phases.end });
  return span && { choice, span };
}
