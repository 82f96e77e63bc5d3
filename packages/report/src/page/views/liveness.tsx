import { largest, sum } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { describeStep } from "../../analysis/execution.js";
import { liveBytes, occupantsOf, overheadOf, stretchesOf } from "../../analysis/memory.js";
import { formatBytes } from "../../analysis/units.js";
import { Checkbox, TilePicker } from "../parts/controls.js";
import { drawLimit, LimitLegend, topFor } from "../parts/limit.js";
import { OperationLink, ShowIn } from "../parts/links.js";
import { OccupantTable } from "../parts/occupants.js";
import { drawColumns, Plot, type Point, type Surface, ticks, upward } from "../parts/plot.js";
import { Card, Swatch } from "../parts/widgets.js";
import { operationInTrace } from "../state/places.js";
import { clamp, usePage, useSetting } from "../state/report.js";

export function LivenessView(): JSX.Element {
  const page = usePage();
  const { profile, operations, training, settings } = page;
  const [tile] = useSetting(settings.tile);
  const [oneTile] = useSetting(settings.oneTile);
  const [withAlways] = useSetting(settings.alwaysLive);
  const [chosen, choose] = useSetting(settings.point);
  const points = profile.liveness.steps.length;
  const everything = useMemo(
    () => occupantsOf(profile, oneTile ? tile : undefined),
    [profile, oneTile, tile],
  );
  if (points === 0) return <p class="note">The programs have no steps.</p>;

  const occupants = everything.filter(({ variable }) => withAlways || variable.lifetime !== "always");
  const bytes = liveBytes(occupants, points);
  const always = sum(
    everything.map((occupant) => (occupant.variable.lifetime === "always" ? occupant.bytes : 0)),
  );
  const floor = withAlways ? always : 0;
  const peak = bytes.indexOf(largest(bytes));
  const point = chosen ?? peak;
  const backward = training?.kept.point;
  const limit = profile.target.bytesPerTile * (oneTile ? 1 : profile.memory.byTile.length);
  const room = Math.max(0, limit - overheadOf(profile, oneTile ? tile : undefined) - (always - floor));
  const top = topFor(bytes[peak], room);
  const step = profile.steps[profile.liveness.steps[point]];
  const pointAt = ({ x }: Point): number => Math.floor(x * points);
  const move = (by: number) => (): void => choose(clamp(point + by, 0, points - 1));
  const draw = (surface: Surface): void => {
    const { context, width, height, colour } = surface;
    const passing = colour("temporaries");
    drawColumns(surface, bytes, top, () => passing);
    context.fillStyle = colour("variables");
    context.fillRect(0, height, width, (-height * floor) / top);
    drawLimit(surface, room, top);
    context.fillStyle = colour("text");
    const x = (width * (point + 0.5)) / points;
    context.fillRect(x - 0.5, 0, 1, height);
    context.arc(x, height * (1 - bytes[point] / top), 4, 0, 2 * Math.PI);
    context.fill();
  };
  const tools = (
    <>
      <Checkbox label="With always-live" setting={settings.alwaysLive} />
      <Checkbox label="One tile only" setting={settings.oneTile} />
      {oneTile && <TilePicker />}
      {backward !== undefined && (
        <button type="button" disabled={point === backward} onClick={() => choose(backward)}>
          Go to the backward pass
        </button>
      )}
      <button type="button" disabled={point === peak} onClick={() => choose(undefined)}>
        Go to the peak
      </button>
    </>
  );
  const live = occupants.filter(({ variable }) =>
    stretchesOf(variable, points).some(([first, last]) => first <= point && point <= last),
  );
  return (
    <>
      <Card
        title={`Live bytes on ${oneTile ? `tile ${tile}` : "all tiles"}, along the points of the program`}
        tools={tools}
      >
        <Plot
          label="Live bytes along the program. The arrow keys choose a point."
          size={{ height: "280px" }}
          xTicks={ticks(-0.5, points - 0.5, 10, String)}
          yTicks={upward(ticks(0, top, 6, formatBytes, 2))}
          draw={draw}
          describe={(at) =>
            `${formatBytes(bytes[pointAt(at)])} at ${describeStep(profile.steps[profile.liveness.steps[pointAt(at)]])}`
          }
          onPick={(at) => choose(pointAt(at))}
          keys={{ ArrowLeft: move(-1), ArrowRight: move(1), Home: move(-points), End: move(points) }}
        />
        <p class="legend">
          <span>
            <Swatch colour="variables" /> Always live: {formatBytes(always)}
            {!withAlways && ", not plotted"}
          </span>
          <span>
            <Swatch colour="temporaries" /> Temporaries and exchange buffers:{" "}
            {formatBytes(bytes[peak] - floor)} at the peak
          </span>
          <LimitLegend limit={limit} top={top} room={room} />
        </p>
      </Card>
      <Card
        title={`${formatBytes(bytes[point])} live at point ${point}${point === peak ? ", the peak" : ""}`}
        tools={
          <>
            <OperationLink operation={operations.of(step.debugId)} text={describeStep(step)} />
            <ShowIn place={operationInTrace(page, operations.of(step.debugId))} />
          </>
        }
      >
        <OccupantTable id="liveness" occupants={live} />
      </Card>
    </>
  );
}
