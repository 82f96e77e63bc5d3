import { sum } from "@emu/poplar/internal";
import type { JSX } from "preact";
import {
  type Category,
  CODE_AND_STATE,
  categoryOf,
  MEMORY_CATEGORIES,
  nameOf,
  type Occupant,
  seriesAt,
  seriesOf,
  stretchesOf,
} from "../../../analysis/memory.js";
import { formatBytes } from "../../../analysis/units.js";
import { drawLimit, LimitLegend, topFor } from "../../parts/limit.js";
import { cutInMiddle } from "../../parts/name.js";
import { formatAddress } from "../../parts/occupants.js";
import { Plot, type Point, type Surface, ticks, upward } from "../../parts/plot.js";
import { go } from "../../state/address.js";
import { inOperations } from "../../state/places.js";
import { usePage } from "../../state/report.js";

/** The least room for a name, in pixels. */
const LABEL = { height: 14, width: 70 };

/** Addresses against the program's points, since variables that are never live together share addresses. */
export function AddressMap({
  tile,
  occupants,
}: {
  tile: number;
  occupants: readonly Occupant[];
}): JSX.Element {
  const page = usePage();
  const { profile, operations } = page;
  const limit = profile.target.bytesPerTile;
  const points = Math.max(1, profile.liveness.steps.length);
  const top = topFor(profile.memory.byTile[tile], limit);
  const bytesOf = (category: Category): number => seriesAt(seriesOf(profile, category), tile);
  const stacks = bytesOf("stacks");
  /** What is there all along, below the data and above. */
  const bands = [
    {
      name: "Code and vertex state",
      colour: "vertexState",
      offset: 0,
      bytes: sum(CODE_AND_STATE.map(bytesOf)),
    },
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
      if (down >= LABEL.height) context.fillText(name, 5, y + down / 2);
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
      if (down < LABEL.height || across < LABEL.width) continue;
      context.globalAlpha = 1;
      context.fillStyle = surface.colour(unused ? "text" : "on-colour");
      const fits = (text: string): boolean => context.measureText(text).width <= across - 10;
      context.fillText(cutInMiddle(variable.name, fits), x + 5, y + down / 2);
    }
    context.globalAlpha = 1;
    drawLimit(surface, limit, top);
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
    <>
      <Plot
        label="Each variable's addresses along the program"
        size={{ height: "300px" }}
        xTicks={ticks(-0.5, points - 0.5, 10, String)}
        yTicks={upward(ticks(0, top, 7, (offset) => formatAddress(profile, offset), 2))}
        draw={draw}
        describe={describe}
        onPick={(point) => {
          const block = blockAt(point);
          if (block) go(inOperations(page, operations.of(block.variable.debugId)));
        }}
      />
      <p class="legend">
        <LimitLegend limit={limit} top={top} />
      </p>
    </>
  );
}
