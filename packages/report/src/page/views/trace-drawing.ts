import { expandSeries } from "@emu/poplar";
import type { Operation } from "../../analysis/operations.js";
import { PHASE_NAMES, type PhaseSpan, type Span } from "../../analysis/timeline.js";
import type { Surface } from "../parts/plot.js";

/** The cycles and the tiles in sight. */
export interface Viewport {
  readonly time: Span;
  readonly tiles: Span;
}

/** The span that holds `cycle`, of spans that follow one another from 0. */
export function indexAt(spans: readonly Span[], cycle: number): number {
  let [low, high] = [0, spans.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

function placer({ width }: Surface, { start, end }: Span): (cycle: number) => number {
  return (cycle) => Math.max(-1, Math.min(width + 1, (width * (cycle - start)) / (end - start)));
}

/** For each row of pixels, the cycles of the slowest tile that it covers. */
function slowestByRow({ phase, runs }: PhaseSpan, tiles: Span, numTiles: number, rows: number): Float64Array {
  const result = new Float64Array(rows);
  if (!("cyclesByTile" in phase)) return result.fill(phase.cycles * runs);
  const byTile = expandSeries(phase.cyclesByTile, numTiles);
  const tilesPerRow = (tiles.end - tiles.start) / rows;
  for (let row = 0; row < rows; row++) {
    const first = Math.floor(tiles.start + row * tilesPerRow);
    const end = Math.min(
      numTiles,
      Math.max(first + 1, Math.floor(tiles.start + (row + 1) * tilesPerRow + 1e-6)),
    );
    for (let tile = first; tile < end; tile++) result[row] = Math.max(result[row], byTile[tile] * runs);
  }
  return result;
}

/** Each column of pixels shows the phase at its middle, so the work follows the pixels, not the trace's length. */
export function drawTiles(
  surface: Surface,
  phases: readonly PhaseSpan[],
  view: Viewport,
  numTiles: number,
): void {
  const { context, colour } = surface;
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
  const cyclesPerPixel = (view.time.end - view.time.start) / width;
  for (let x = 0; x < width; ) {
    const span = phases[indexAt(phases, view.time.start + (x + 0.5) * cyclesPerPixel)];
    const columnAfter = (cycles: number): number =>
      Math.min(width, Math.ceil((span.start + cycles - view.time.start) / cyclesPerPixel - 0.5));
    const slowest = slowestByRow(span, view.tiles, numTiles, height);
    for (let y = 0; y < height; y++)
      pixels.fill(colours[span.phase.kind], y * width + x, y * width + Math.max(x, columnAfter(slowest[y])));
    x = Math.max(x + 1, columnAfter(span.end - span.start));
  }
  context.putImageData(image, 0, 0);
}

export function drawOutline(surface: Surface, span: Span, time: Span): void {
  const { context, height, colour } = surface;
  const place = placer(surface, time);
  context.strokeStyle = colour("text");
  context.lineWidth = 1.5;
  context.strokeRect(place(span.start), 0.75, place(span.end) - place(span.start), height - 1.5);
}

export function drawOperations(
  surface: Surface,
  spans: readonly (Span & { owner: Operation })[],
  time: Span,
): void {
  const { context, height, colour } = surface;
  const place = placer(surface, time);
  const [even, odd, text] = ["band", "band-alternate", "text"].map(colour);
  for (let i = indexAt(spans, time.start); i < spans.length && spans[i].start < time.end; i++) {
    const [left, right] = [place(spans[i].start), place(spans[i].end)];
    context.fillStyle = i % 2 === 0 ? even : odd;
    context.fillRect(left, 0, right - left, height);
    if (right - left < 30) continue;
    const { name, kind } = spans[i].owner;
    const fitting = [`${name} ${kind}`.trim(), name, kind].find(
      (label) => label !== "" && context.measureText(label).width < right - left - 8,
    );
    context.fillStyle = text;
    if (fitting) context.fillText(fitting, left + 5, height / 2 + 1);
  }
}
