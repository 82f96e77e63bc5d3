import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { seriesAt } from "../../analysis/memory.js";
import { basisOf, describeOperation } from "../../analysis/operations.js";
import { describeStep, groupSpans, PHASE_NAMES, type Span } from "../../analysis/timeline.js";
import { counted, formatSeconds } from "../../analysis/units.js";
import { Plot, type Point, type Surface, ticks } from "../parts/plot.js";
import { StepDetails } from "../parts/step-details.js";
import { Card, NotRunNote, OperationLink, Source, Swatch } from "../parts/widgets.js";
import { clamp, usePage } from "../report.js";
import { drawOperations, drawOutline, drawTiles, indexAt, type Viewport } from "./trace-drawing.js";

const LEAST_CYCLES = 20;
const KEY_PAN = 0.2;

function within({ start, end }: Span, fraction: number): number {
  return start + fraction * (end - start);
}

/** Scales a span about the fraction `at` of it, then moves it by `shift` of its length, inside 0 to `whole`. */
function adjust(span: Span, whole: number, least: number, { factor = 1, at = 0.5, shift = 0 }): Span {
  const length = Math.min(whole, Math.max(least, (span.end - span.start) * factor));
  const start = clamp(within(span, at) + (shift - at) * length, 0, whole - length);
  return { start, end: start + length };
}

export function TraceView(): JSX.Element {
  const { profile, operations, timeline } = usePage();
  const { steps, phases, cycles } = timeline;
  const numTiles = profile.memory.byTile.length;
  const whole: Viewport = { time: { start: 0, end: cycles }, tiles: { start: 0, end: numTiles } };
  const [view, setView] = useState(whole);
  const [chosen, choose] = useState(0);
  const bands = useMemo(
    () => groupSpans(steps, (step) => operations.rootOf(step.debugId)),
    [steps, operations],
  );
  if (steps.length === 0) return <p class="note">No step has cost any cycles.</p>;

  type Change = Parameters<typeof adjust>[3];
  const change = (time: Change, tiles: Change = {}): void =>
    setView((now) => ({
      time: adjust(now.time, cycles, LEAST_CYCLES, time),
      tiles: adjust(now.tiles, numTiles, 1, tiles),
    }));
  const zoomTo = (span: Span): void =>
    setView({ ...view, time: adjust(span, cycles, LEAST_CYCLES, { factor: 1.2 }) });
  const advance = (by: number) => (): void => {
    const next = clamp(chosen + by, 0, steps.length - 1);
    choose(next);
    if (steps[next].end <= view.time.start || steps[next].start >= view.time.end) zoomTo(steps[next]);
  };
  const actions = {
    "+": () => change({ factor: 0.5 }),
    "=": () => change({ factor: 0.5 }),
    "-": () => change({ factor: 2 }),
    "]": () => change({}, { factor: 0.5, at: 0 }),
    "[": () => change({}, { factor: 2, at: 0 }),
    0: () => setView(whole),
    ArrowLeft: () => change({ shift: -KEY_PAN }),
    ArrowRight: () => change({ shift: KEY_PAN }),
    ArrowUp: () => change({}, { shift: -KEY_PAN }),
    ArrowDown: () => change({}, { shift: KEY_PAN }),
  };
  const gestures = {
    onDrag: ({ x, y }: Point) => change({ shift: -x }, { shift: -y }),
    onZoom: ({ x, y }: Point, factor: number, vertical: boolean) =>
      vertical ? change({}, { factor, at: y }) : change({ factor, at: x }),
  };
  const spanAt = <T extends Span>(spans: readonly T[], { x }: Point): T =>
    spans[indexAt(spans, within(view.time, x))];
  const describe = (point: Point): JSX.Element => {
    const { phase, step, runs } = spanAt(phases, point);
    const tile = Math.floor(within(view.tiles, point.y));
    const busy = "cyclesByTile" in phase ? seriesAt(phase.cyclesByTile, tile) : phase.cycles;
    const basis = basisOf([phase]);
    return (
      <>
        <b>{describeStep(step)}</b>
        <br />
        {PHASE_NAMES[phase.kind]}: tile {tile} is busy for {withCommas(busy)} of {withCommas(phase.cycles)}{" "}
        estimated cycles{basis && ` (${basis})`}
        {runs > 1 && `, in each of ${withCommas(runs)} runs drawn as one`}
      </>
    );
  };
  const selected = steps[chosen];
  const draw = (surface: Surface): void => {
    drawTiles(surface, phases, view, numTiles);
    drawOutline(surface, selected, view.time);
  };
  const button = (text: string, action: () => void): JSX.Element => (
    <button type="button" onClick={action}>
      {text}
    </button>
  );
  const inSight = view.time.end - view.time.start;
  const row = operations.of(selected.step.debugId);
  return (
    <>
      <NotRunNote />
      <Card
        title={`Tiles against estimated cycles: ${withCommas(inSight)} in sight, or ${formatSeconds(inSight / profile.target.clockHz)}`}
        tools={[
          button("Zoom in", actions["+"]),
          button("Zoom out", actions["-"]),
          button("Reset", actions[0]),
        ]}
      >
        <Plot
          label="Operations. A click zooms to one."
          size={{ height: "24px" }}
          yTicks={[]}
          draw={(surface) => drawOperations(surface, bands, view.time)}
          describe={(point) => describeOperation(spanAt(bands, point).owner)}
          onPick={(point) => zoomTo(spanAt(bands, point))}
          {...gestures}
        />
        <Plot
          label="Tiles against time. Plus and minus zoom time, the brackets zoom tiles, and the arrow keys pan."
          size={{ height: "clamp(260px, 100vh - 470px, 740px)" }}
          xTicks={ticks(view.time.start, view.time.end, 9, withCommas)}
          yTicks={ticks(view.tiles.start - 0.5, view.tiles.end - 0.5, 9, (tile) => `tile ${tile}`)}
          draw={draw}
          describe={describe}
          onPick={({ x }) => choose(indexAt(steps, within(view.time, x)))}
          keys={actions}
          {...gestures}
        />
        <p class="legend">
          {Object.entries({ ...PHASE_NAMES, idle: "Waiting" }).map(([kind, name]) => (
            <span key={kind}>
              <Swatch colour={kind} /> {name}
            </span>
          ))}
          <span class="hint">
            Scroll or + − to zoom · Shift-scroll or [ ] for tiles · drag or arrows to pan
          </span>
        </p>
      </Card>
      <Card
        title={
          <span class="name">
            <OperationLink operation={row} text={describeStep(selected.step)} />
            <span class="kind">{counted(selected.step.runs, "run")}</span>
            <Source location={row.location} />
          </span>
        }
        tools={[
          button("Previous step", advance(-1)),
          button("Next step", advance(1)),
          button("Zoom to step", () => zoomTo(selected)),
        ]}
      >
        <StepDetails step={selected.step} />
      </Card>
    </>
  );
}
