import { PHASE_NAMES } from "../../../analysis/execution.js";
import { firstPast, type Lane, type PhaseSpan, type Span } from "../../../analysis/lane.js";
import { seriesIn } from "../../../analysis/memory.js";
import type { Operation } from "../../../analysis/operations.js";
import { cutInMiddle } from "../../parts/name.js";
import type { Surface } from "../../parts/plot.js";

/** The cycles in sight, and the tiles, counted from a lane's first. */
export interface Viewport {
  readonly time: Span;
  readonly tiles: Span;
}

/** More than this many are not worth drawing one by one. */
const SPANS_PER_PIXEL = 2;
/** In fewer pixels than this, too little is left of a name that is cut. */
const LEAST_CUT_LABEL = 60;

/** The span that holds `cycle`, of spans that are in order. */
export function spanAt<T extends Span>(spans: readonly T[], cycle: number): T | undefined {
  const span = spans[firstPast(spans.length, (index) => spans[index].end, cycle)];
  return span && span.start <= cycle ? span : undefined;
}

function placer({ width }: Surface, { start, end }: Span): (cycle: number) => number {
  return (cycle) => Math.max(-1, Math.min(width + 1, (width * (cycle - start)) / (end - start)));
}

/** Each span in sight, with its sides in pixels. Of very many, only those at the middle of a column of pixels. */
export function* spansInSight(
  surface: Surface,
  spans: readonly Span[],
  time: Span,
): Generator<[index: number, left: number, right: number]> {
  const { width } = surface;
  const place = placer(surface, time);
  const indexAt = (cycle: number): number => firstPast(spans.length, (index) => spans[index].end, cycle);
  const first = indexAt(time.start);
  if (indexAt(time.end) - first <= SPANS_PER_PIXEL * width) {
    for (let i = first; i < spans.length && spans[i].start < time.end; i++)
      yield [i, place(spans[i].start), place(spans[i].end)];
    return;
  }
  for (let x = 0; x < width; x++) {
    const cycle = time.start + ((x + 0.5) * (time.end - time.start)) / width;
    const i = indexAt(cycle);
    if (i === spans.length || spans[i].start > cycle) continue;
    const right = Math.max(x + 1, Math.round(place(spans[i].end)));
    yield [i, x, right];
    x = right - 1;
  }
}

/**
 * Visits the phases that a lane shows in `width` columns of pixels, each with its first column.
 * A column shows the phase at its middle, so the work follows the pixels, not the trace's length.
 */
export function forEachInSight(
  lane: Lane,
  time: Span,
  width: number,
  visit: (span: PhaseSpan, left: number, columnAt: (cycle: number) => number) => void,
): void {
  const cyclesPerPixel = (time.end - time.start) / width;
  const columnAt = (cycle: number): number =>
    Math.min(width, Math.ceil((cycle - time.start) / cyclesPerPixel - 0.5));
  for (let x = 0; x < width; ) {
    const span = lane.phaseFrom(time.start + (x + 0.5) * cyclesPerPixel);
    if (!span) return;
    const left = Math.max(x, columnAt(span.start));
    if (columnAt(span.end) > left) visit(span, left, columnAt);
    x = Math.max(x + 1, columnAt(span.end));
  }
}

/** For each row of pixels, the cycles of the slowest tile that it covers. */
function slowestByRow(
  { phase, runs, start, end }: PhaseSpan,
  lane: Lane,
  tiles: Span,
  rows: number,
): Float64Array {
  const result = new Float64Array(rows);
  if (!("cyclesByTile" in phase)) return result.fill(end - start);
  const byTile = seriesIn(phase.cyclesByTile, lane.tiles);
  const tilesPerRow = (tiles.end - tiles.start) / rows;
  for (let row = 0; row < rows; row++) {
    const first = Math.floor(tiles.start + row * tilesPerRow);
    const last = Math.min(
      byTile.length,
      Math.max(first + 1, Math.floor(tiles.start + (row + 1) * tilesPerRow + 1e-6)),
    );
    for (let tile = first; tile < last; tile++) result[row] = Math.max(result[row], byTile[tile] * runs);
  }
  return result;
}

export function drawTiles({ context, colour }: Surface, lane: Lane, view: Viewport): void {
  const pixelOf = (name: string): number => {
    context.fillStyle = colour(name);
    // The canvas spells any opaque colour as #rrggbb.
    const bytes = [1, 3, 5].map((at) => Number.parseInt(String(context.fillStyle).slice(at, at + 2), 16));
    return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
  };
  const colours = Object.fromEntries(Object.keys(PHASE_NAMES).map((kind) => [kind, pixelOf(kind)]));
  const { width, height } = context.canvas;
  const image = context.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer).fill(pixelOf("idle"));
  forEachInSight(lane, view.time, width, (span, left, columnAt) => {
    const slowest = slowestByRow(span, lane, view.tiles, height);
    for (let y = 0; y < height; y++) {
      const right = Math.max(left, columnAt(Math.min(span.end, span.start + slowest[y])));
      pixels.fill(colours[span.phase.kind], y * width + left, y * width + right);
    }
  });
  context.putImageData(image, 0, 0);
}

/** `rows` is in pixels from the top. */
export function drawOutline(
  surface: Surface,
  span: Span,
  time: Span,
  rows = { start: 0, end: surface.height },
): void {
  const { context, colour } = surface;
  const place = placer(surface, time);
  context.strokeStyle = colour("text");
  context.lineWidth = 1.5;
  context.strokeRect(
    place(span.start),
    rows.start + 0.75,
    place(span.end) - place(span.start),
    rows.end - rows.start - 1.5,
  );
}

/** Blanks the time after `cutAt`, of which the trace says nothing. */
export function drawCut(surface: Surface, cutAt: number | undefined, time: Span): void {
  if (cutAt === undefined || cutAt >= time.end) return;
  const { context, width, height, colour } = surface;
  const left = placer(surface, time)(cutAt);
  context.fillStyle = colour("wash");
  context.fillRect(left, 0, width - left, height);
  context.fillStyle = colour("muted");
  context.fillText("Not traced", left + 8, height / 2);
}

/** Writes the first of `labels` that fits between `left` and `right`, or else a good part of the last. */
export function drawLabel(
  { context }: Surface,
  labels: readonly string[],
  { left, right, middle, margin }: Record<"left" | "right" | "middle" | "margin", number>,
): void {
  const room = right - left - 2 * margin + 2;
  const fits = (label: string): boolean => context.measureText(label).width < room;
  const label = labels.find(fits) ?? (room < LEAST_CUT_LABEL ? "" : cutInMiddle(labels.at(-1) ?? "", fits));
  context.fillText(label, left + margin, middle + 1);
}

export function labelsOf({ name, kind }: Operation): string[] {
  return [`${name} ${kind}`.trim(), name || kind];
}

/** Spans side by side in alternate shades, with their names. */
export function drawBands<T extends Span>(
  surface: Surface,
  spans: readonly T[],
  time: Span,
  labels: (span: T) => readonly string[],
): void {
  const { context, height, colour } = surface;
  const [even, odd, text] = ["band", "band-alternate", "text"].map(colour);
  for (const [i, left, right] of spansInSight(surface, spans, time)) {
    context.fillStyle = i % 2 === 0 ? even : odd;
    context.fillRect(left, 0, right - left, height);
    context.fillStyle = text;
    if (right - left >= 30)
      drawLabel(surface, labels(spans[i]), { left, right, middle: height / 2, margin: 5 });
  }
}
