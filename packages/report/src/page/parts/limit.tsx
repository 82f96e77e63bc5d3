/** The line that marks how many bytes there is room for. */
import type { JSX } from "preact";
import { formatBytes } from "../../analysis/units.js";
import type { Surface } from "./plot.js";

/** The top of an axis for up to `most` bytes. It takes in the limit unless that would flatten the plot. */
export function topFor(most: number, limit: number): number {
  return 1.06 * (most >= limit / 2 ? Math.max(most, limit) : most) || 1;
}

/** Dashes on a strip of the background, so that the line shows on any colour. */
export function drawLimit({ context, width, height, colour }: Surface, limit: number, top: number): void {
  if (limit > top) return;
  const y = Math.round(height * (1 - limit / top));
  context.fillStyle = colour("surface");
  context.fillRect(0, y - 2, width, 4);
  context.fillStyle = colour("text");
  for (let x = 0; x < width; x += 9) context.fillRect(x, y - 1, 6, 2);
}

interface LegendProps {
  readonly limit: number;
  readonly top: number;
  /** Where the line is, if the plot leaves out something that takes memory. */
  readonly room?: number;
}

export function LimitLegend({ limit, top, room = limit }: LegendProps): JSX.Element {
  return (
    <span>
      {room <= top && <span class="dashes" />} The limit is {formatBytes(limit)}
      {room < limit && `, and what is not plotted leaves ${formatBytes(room)}`}
      {room > top && ", above the plot"}
    </span>
  );
}
