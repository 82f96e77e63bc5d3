/** How each view shows a thing that another view names. */
import { expandSeries, type StepRecord, type VariableRecord } from "@emu/poplar";
import { peakOf } from "@emu/poplar/internal";
import type { Span } from "../../analysis/lane.js";
import { type Operation, withDescendants } from "../../analysis/operations.js";
import { type Choice, firstRunOf } from "../../analysis/steps.js";
import type { Change, Place } from "./address.js";
import type { Report } from "./report.js";
import { set } from "./setting.js";

const CHOSEN_ROW = "tr.chosen :is(a, button)";
const PLOT = "canvas[tabindex]";
/** The share of a span that is left on each side of it, when the Trace zooms to the span. */
const MARGIN = 0.1;

export function inOperations({ settings }: Report, operation: Operation): Place {
  const changes = [set(settings.operation, operation), set(settings.search, "")];
  return { view: "operations", changes, focus: CHOSEN_ROW };
}

export function searchFor({ settings }: Report, query: string): Place {
  const changes = [set(settings.operation, undefined), set(settings.search, query), set(settings.closed, [])];
  return { view: "operations", changes, focus: "[type=search]" };
}

export function tileInMemory({ settings }: Report, tile: number): Place {
  return { view: "memory", changes: [set(settings.tile, tile)], focus: PLOT };
}

/** On a tile that holds the most of the variable. */
export function variableInMemory({ profile, operations, settings }: Report, variable: VariableRecord): Place {
  const { tile } = peakOf(expandSeries(variable.bytesByTile, profile.memory.byTile.length));
  const changes = [set(settings.tile, tile), set(settings.operation, operations.of(variable.debugId))];
  return { view: "memory", changes, focus: CHOSEN_ROW };
}

function pointInLiveness({ settings }: Report, point: number | undefined, ...filters: Change[]): Place {
  return { view: "liveness", changes: [set(settings.point, point), ...filters], focus: PLOT };
}

/** Where the variable's life starts, with no filter that could hide the variable. */
export function variableInLiveness(report: Report, { lifetime }: VariableRecord): Place {
  const { alwaysLive, oneTile } = report.settings;
  const birth = lifetime === "always" ? undefined : lifetime[0];
  return pointInLiveness(report, birth, set(alwaysLive, true), set(oneTile, false));
}

/** Chooses a step of the Trace, and zooms to `span` if that is given. */
export function traceChanges({ settings, timeline }: Report, { lane, entry }: Choice, span?: Span): Change[] {
  const changes = [
    set(settings.ipu, timeline.lanes.length > 1 ? lane.index : undefined),
    set(settings.step, entry),
  ];
  if (!span) return changes;
  const margin = MARGIN * (span.end - span.start);
  const [start, end] = [Math.max(0, span.start - margin), Math.min(timeline.cycles, span.end + margin)];
  return [...changes, set(settings.cycles, { start, end })];
}

/** The operation's first run. Undefined if the trace holds none. */
export function operationInTrace(report: Report, operation: Operation): Place | undefined {
  const { timeline, operations } = report;
  const rows = new Set(withDescendants([operation]));
  const run = firstRunOf(timeline, ({ debugId }) => rows.has(operations.of(debugId)));
  return run && { view: "trace", changes: traceChanges(report, run.choice, run.span), focus: PLOT };
}

/** The first point at which a step runs. */
export function stepInLiveness(
  report: Report,
  isOwn: (step: StepRecord, id: number) => boolean,
): Place | undefined {
  const { steps, liveness } = report.profile;
  const point = liveness.steps.findIndex((id) => isOwn(steps[id], id));
  return point < 0 ? undefined : pointInLiveness(report, point);
}
