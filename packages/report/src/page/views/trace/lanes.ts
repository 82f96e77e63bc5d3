/** Draws a lane for each IPU: its stages or its operations, above its phases. */
import { PHASE_NAMES } from "../../../analysis/execution.js";
import type { Lane, Span } from "../../../analysis/lane.js";
import type { Operation } from "../../../analysis/operations.js";
import type { StageSpan } from "../../../analysis/pipeline.js";
import type { Surface, Tick } from "../../parts/plot.js";
import { stageColour } from "../../parts/widgets.js";
import { clamp, type Report } from "../../state/report.js";
import { drawLabel, forEachInSight, labelsOf, spansInSight } from "./drawing.js";

/** In pixels. Lanes share `all` until each is down to `least`. */
const HEIGHTS = { all: 400, least: 9, most: 56, label: 13 };

export function laneHeight(lanes: number): number {
  return clamp(Math.floor(HEIGHTS.all / lanes), HEIGHTS.least, HEIGHTS.most);
}

/** The pixels of a lane, less the gap below. */
export function rowsOf(lane: number, lanes: number): Span {
  const height = laneHeight(lanes);
  return { start: lane * height, end: (lane + 1) * height - Math.ceil(height / 10) };
}

/** As many names as there is room for. */
export function laneTicks(lanes: readonly Lane[]): Tick[] {
  const every = Math.ceil(HEIGHTS.label / laneHeight(lanes.length));
  return lanes
    .filter(({ index }) => index % every === 0)
    .map(({ index }) => ({ at: (index + 0.45) / lanes.length, label: `IPU ${index}` }));
}

type Colours = Readonly<Record<string, string>>;

function drawStages(
  surface: Surface,
  spans: readonly StageSpan[],
  time: Span,
  rows: Span,
  colours: Colours,
): void {
  const { context } = surface;
  const height = rows.end - rows.start;
  const longForm = context.measureText("batch 00").width + 4;
  for (const [i, left, right] of spansInSight(surface, spans, time)) {
    const { stage, batch } = spans[i];
    context.fillStyle = colours[stageColour(stage)];
    context.fillRect(left, rows.start, right - left - (right - left > 4 ? 1 : 0), height);
    if (height < HEIGHTS.label || right - left < 12) continue;
    context.fillStyle = colours["on-colour"];
    const box = { left, right, middle: rows.start + height / 2, margin: 3 };
    const [names, batches] = [
      [stage.name, `S${stage.mark}`],
      [`batch ${batch}`, `b${batch}`],
    ];
    if (height < 2 * HEIGHTS.label + 4) {
      drawLabel(surface, [`${names[0]}, ${batches[0]}`, `${names[1]} ${batches[1]}`, names[1]], box);
      continue;
    }
    const form = longForm < right - left ? 0 : 1;
    drawLabel(surface, names.slice(form), { ...box, middle: box.middle - 7 });
    drawLabel(surface, batches.slice(form), { ...box, middle: box.middle + 7 });
  }
}

function drawOperations(
  surface: Surface,
  bands: readonly (Span & { owner: Operation })[],
  rows: Span,
  colours: Colours,
): void {
  const { context } = surface;
  for (const [i, { start: left, end: right, owner }] of bands.entries()) {
    context.fillStyle = colours[i % 2 === 0 ? "operation" : "operation-alternate"];
    context.fillRect(left, rows.start, right - left, rows.end - rows.start);
    context.fillStyle = colours.text;
    const middle = (rows.start + rows.end) / 2;
    if (right - left >= 30) drawLabel(surface, labelsOf(owner), { left, right, middle, margin: 5 });
  }
}

/** Shows the `pipeline`'s stages if there is one, and else the operations, where a lane has room for their names. */
export function drawLanes(
  surface: Surface,
  { timeline: { lanes, steps }, operations, pipeline }: Pick<Report, "timeline" | "operations" | "pipeline">,
  time: Span,
): void {
  const { context, width } = surface;
  const names = [
    ...Object.keys(PHASE_NAMES),
    ...["idle", "text", "on-colour", "operation", "operation-alternate"],
    ...new Set(pipeline?.stages.map(stageColour)),
  ];
  const colours = Object.fromEntries(names.map((name) => [name, surface.colour(name)]));
  for (const lane of lanes) {
    const { start: top, end: bottom } = rowsOf(lane.index, lanes.length);
    const hasOperations = !pipeline && bottom - top >= 1.5 * HEIGHTS.label;
    const share = pipeline ? 0.78 : hasOperations ? 0.6 : 0;
    const split = top + Math.round(share * (bottom - top));
    context.fillStyle = colours.idle;
    context.fillRect(0, top, width, bottom - top);
    /** In columns of pixels. */
    const bands: { start: number; end: number; owner: Operation }[] = [];
    forEachInSight(lane, time, Math.round(width), ({ phase, entry, end }, left, columnAt) => {
      const right = columnAt(end);
      context.fillStyle = colours[phase.kind];
      context.fillRect(left, split, right - left, bottom - split);
      if (!hasOperations) return;
      const [last, owner] = [bands.at(-1), operations.rootOf(steps[entry].step.debugId)];
      if (last?.owner === owner && last.end === left) last.end = right;
      else bands.push({ start: left, end: right, owner });
    });
    drawOperations(surface, bands, { start: top, end: split }, colours);
    if (pipeline)
      drawStages(surface, pipeline.spans[lane.index], time, { start: top, end: split - 1 }, colours);
  }
}
