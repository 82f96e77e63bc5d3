import { expandSeries } from "@emu/poplar";
import { ceilDiv, largest, range, sum } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import {
  type Category,
  categoryOf,
  MEMORY_CATEGORIES,
  nameOf,
  type Occupant,
  occupantsOf,
  seriesAt,
  seriesOf,
  stretchesOf,
} from "../../analysis/memory.js";
import { counted, formatBytes, formatShare } from "../../analysis/units.js";
import { formatAddress, OccupantTable, TileBreakdown } from "../parts/occupants.js";
import { drawLimit, Plot, type Point, type Surface, ticks, upward } from "../parts/plot.js";
import { Card, TilePicker } from "../parts/widgets.js";
import { clamp, usePage } from "../report.js";

const SHADES = 32;
const LABEL_HEIGHT = 14;
/** The allocator puts these at the bottom of a tile, in no particular order. */
const OVERHEADS = ["vertexState", "vertexCode", "exchangeCode", "controlCode"] as const;

interface HeatMapProps {
  readonly ipu: number;
  readonly values: readonly number[];
  /** The values at the two ends of the colour scale. */
  readonly scale: readonly [number, number];
}

function HeatMap({ ipu, values, scale: [least, most] }: HeatMapProps): JSX.Element {
  const { profile, tile, chooseTile } = usePage();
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

/** Addresses against the program's points, since variables that are never live together share addresses. */
function AddressMap({ occupants }: { occupants: readonly Occupant[] }): JSX.Element {
  const { profile, tile, operations, chooseOperation } = usePage();
  const points = Math.max(1, profile.liveness.steps.length);
  const top = 1.03 * profile.memory.byTile[tile] || 1;
  const bytesOf = (category: Category): number => seriesAt(seriesOf(profile, category), tile);
  const stacks = bytesOf("stacks");
  /** What is there all along, below the data and above. */
  const bands = [
    { name: "Code and vertex state", colour: "vertexState", offset: 0, bytes: sum(OVERHEADS.map(bytesOf)) },
    { name: "Stacks", colour: "stacks", offset: profile.memory.byTile[tile] - stacks, bytes: stacks },
  ];
  const blocks = occupants.flatMap(({ variable, bytes, offset = 0 }) => {
    const stretches = stretchesOf(variable, points);
    const unused = stretches.length === 0;
    return (unused ? [[0, points - 1]] : stretches).map(([first, last]) => ({
      variable,
      bytes,
      offset,
      first,
      last,
      unused,
    }));
  });
  const blockAt = ({ x, y }: Point): (typeof blocks)[number] | undefined => {
    const [point, byte] = [Math.floor(x * points), (1 - y) * top];
    return blocks.findLast(
      ({ first, last, offset, bytes }) =>
        first <= point && point <= last && offset <= byte && byte < offset + bytes,
    );
  };
  const draw = (surface: Surface): void => {
    const { context, width, height } = surface;
    const colours = Object.fromEntries(
      Object.keys(MEMORY_CATEGORIES).map((key) => [key, surface.colour(key)]),
    );
    for (const { name, colour, offset, bytes } of bands) {
      const [y, down] = [height * (1 - (offset + bytes) / top), (height * bytes) / top];
      context.fillStyle = colours[colour];
      context.fillRect(0, y, width, down);
      context.fillStyle = surface.colour("on-colour");
      if (down >= LABEL_HEIGHT) context.fillText(name, 5, y + down / 2);
    }
    for (const { variable, bytes, offset, first, last, unused } of blocks) {
      const [x, y] = [(width * first) / points, height * (1 - (offset + bytes) / top)];
      const [across, down] = [(width * (last + 1 - first)) / points, (height * bytes) / top];
      context.globalAlpha = unused ? 0.35 : 1;
      context.fillStyle = colours[categoryOf(variable)];
      context.fillRect(
        x,
        y,
        Math.max(1, across - (across > 4 ? 1 : 0)),
        Math.max(0.6, down - (down > 4 ? 1 : 0)),
      );
      if (down < LABEL_HEIGHT || context.measureText(nameOf(variable)).width > across - 10) continue;
      context.globalAlpha = 1;
      context.fillStyle = surface.colour(unused ? "text" : "on-colour");
      context.fillText(nameOf(variable), x + 5, y + down / 2);
    }
    context.globalAlpha = 1;
    drawLimit(surface, profile.target.bytesPerTile, top);
  };
  const describe = (point: Point): string | undefined => {
    const byte = (1 - point.y) * top;
    const band = bands.find(({ offset, bytes }) => offset <= byte && byte < offset + bytes);
    if (band) return `${band.name}: ${formatBytes(band.bytes)}`;
    const block = blockAt(point);
    return (
      block &&
      `${nameOf(block.variable)}: ${formatBytes(block.bytes)} at ${formatAddress(profile, block.offset)}`
    );
  };
  return (
    <Plot
      label="Each variable's addresses along the program"
      size={{ height: "300px" }}
      xTicks={ticks(-0.5, points - 0.5, 10, String)}
      yTicks={upward(ticks(0, top, 7, (offset) => formatAddress(profile, offset), 2))}
      draw={draw}
      describe={describe}
      onPick={(point) => {
        const block = blockAt(point);
        if (block) chooseOperation(operations.of(block.variable.debugId));
      }}
    />
  );
}

export function MemoryView(): JSX.Element {
  const { profile, tile } = usePage();
  const { byTile } = profile.memory;
  const { numIPUs, tilesPerIPU, bytesPerTile } = profile.target;
  const [category, setCategory] = useState<Category | "">("");
  const values = category === "" ? byTile : [...expandSeries(seriesOf(profile, category), byTile.length)];
  const scale = [values.reduce((a, b) => Math.min(a, b)), largest(values)] as const;
  const occupants = useMemo(() => occupantsOf(profile, tile), [profile, tile]);
  const headingOf = (ipu: number): string => {
    if (!profile.ipus) return `IPU ${ipu}`;
    const own = values.slice(ipu * tilesPerIPU, (ipu + 1) * tilesPerIPU);
    return `IPU ${ipu}: ${formatBytes(sum(own))}, up to ${formatBytes(largest(own))} a tile`;
  };
  const categories = (
    <label>
      Show{" "}
      <select onChange={({ currentTarget }) => setCategory(currentTarget.value as Category)}>
        <option value="">All bytes</option>
        {Object.entries(MEMORY_CATEGORIES).map(([key, name]) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <div class="columns">
        <Card title="Memory on each tile" tools={categories}>
          <div class={profile.ipus && numIPUs > 2 ? "heat-maps" : ""}>
            {range(numIPUs).map((ipu) => (
              <div key={ipu}>
                {numIPUs > 1 && <h3>{headingOf(ipu)}</h3>}
                <HeatMap ipu={ipu} values={values} scale={scale} />
              </div>
            ))}
          </div>
          <p class="legend">
            <span>
              {formatBytes(scale[0])} <span class="scale" /> {formatBytes(scale[1])}
            </span>
            {largest(byTile) > bytesPerTile && (
              <span>
                <span class="scale over" /> Out of memory
              </span>
            )}
          </p>
        </Card>
        <Card
          title={`Tile ${tile}${profile.ipus ? `, on IPU ${Math.floor(tile / tilesPerIPU)}` : ""}`}
          tools={<TilePicker />}
        >
          <p class={`figure ${byTile[tile] > bytesPerTile ? "bad" : ""}`} aria-live="polite">
            <strong>{formatBytes(byTile[tile])}</strong>
            <span class="muted">
              {counted(byTile[tile], "byte")}, {formatShare(byTile[tile], bytesPerTile)} of the tile
            </span>
          </p>
          <TileBreakdown tile={tile} />
        </Card>
      </div>
      <Card title={`Address map of tile ${tile}, along the points of the program`}>
        <AddressMap occupants={occupants} />
      </Card>
      <Card title={`Variables on tile ${tile}`}>
        <OccupantTable occupants={occupants} />
      </Card>
    </>
  );
}
