import { ceilDiv, range } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { formatBytes } from "../../../analysis/units.js";
import { Plot, type Point, type Surface } from "../../parts/plot.js";
import { clamp, usePage, useSetting } from "../../state/report.js";

const SHADES = 32;

interface HeatMapProps {
  readonly ipu: number;
  readonly values: readonly number[];
  /** The values at the two ends of the colour scale. */
  readonly scale: readonly [number, number];
}

export function HeatMap({ ipu, values, scale: [least, most] }: HeatMapProps): JSX.Element {
  const { profile, settings } = usePage();
  const [tile, chooseTile] = useSetting(settings.tile);
  const { tilesPerIPU, bytesPerTile } = profile.target;
  const columns = clamp(2 ** Math.ceil(Math.log2(Math.sqrt(2 * tilesPerIPU))), 16, 256);
  const rows = ceilDiv(tilesPerIPU, columns);
  const first = ipu * tilesPerIPU;
  const tileAt = ({ x, y }: Point): number =>
    first + Math.min(tilesPerIPU - 1, Math.floor(y * rows) * columns + Math.floor(x * columns));
  const move = (by: number) => (): void => chooseTile(clamp(tile + by, first, first + tilesPerIPU - 1));
  const draw = ({ context, width, colour }: Surface): void => {
    const shadesOf = (low: string, high: string): string[] =>
      range(SHADES + 1).map(
        (i) => `color-mix(in oklch, ${colour(low)}, ${colour(high)} ${(100 * i) / SHADES}%)`,
      );
    const [within, over, empty] = [
      shadesOf("heat-low", "heat-high"),
      shadesOf("danger-low", "danger"),
      colour("idle"),
    ];
    const cell = width / columns;
    const outline = (i: number): void => {
      context.beginPath();
      context.roundRect(
        (i % columns) * cell + 1,
        Math.floor(i / columns) * cell + 1,
        cell - 1.5,
        cell - 1.5,
        cell / 6,
      );
    };
    for (let i = 0; i < tilesPerIPU; i++) {
      const value = values[first + i];
      const shades = profile.memory.byTile[first + i] > bytesPerTile ? over : within;
      const shade = most > least ? Math.round((SHADES * (value - least)) / (most - least)) : SHADES;
      context.fillStyle = value === 0 && shades === within ? empty : shades[shade];
      outline(i);
      context.fill();
    }
    if (tile < first || tile >= first + tilesPerIPU) return;
    outline(tile - first);
    for (const [name, thickness] of [
      ["surface", 5],
      ["text", 2],
    ] as const) {
      context.strokeStyle = colour(name);
      context.lineWidth = thickness;
      context.stroke();
    }
  };
  return (
    <Plot
      label={`The tiles of IPU ${ipu}. The arrow keys choose one.`}
      size={{ aspectRatio: `${columns} / ${rows}` }}
      draw={draw}
      describe={(point) => `Tile ${tileAt(point)}: ${formatBytes(values[tileAt(point)])}`}
      onPick={(point) => chooseTile(tileAt(point))}
      keys={{ ArrowLeft: move(-1), ArrowRight: move(1), ArrowUp: move(-columns), ArrowDown: move(columns) }}
    />
  );
}
