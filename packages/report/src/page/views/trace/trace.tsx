import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { describeStep, PHASE_NAMES } from "../../analysis/execution.js";
import type { Lane, Span } from "../../analysis/lane.js";
import { seriesAt } from "../../analysis/memory.js";
import { basisOf, describeOperation } from "../../analysis/operations.js";
import { describeStageSpan } from "../../analysis/pipeline.js";
import { groupSpans, type Timeline } from "../../analysis/timeline.js";
import { counted, formatSeconds, formatShare } from "../../analysis/units.js";
import { Plot, type Point, type Surface, ticks } from "../parts/plot.js";
import { StepDetails } from "../parts/step-details.js";
import {
  Card,
  NotRunNote,
  OperationLink,
  PhaseLegend,
  Source,
  STAGE_COLOURS,
  Swatch,
  stageColour,
} from "../parts/widgets.js";
import { clamp, usePage } from "../report.js";
import {
  drawBands,
  drawCut,
  drawOutline,
  drawTiles,
  labelsOf,
  spanAt,
  type Viewport,
} from "./trace-drawing.js";
import { drawLanes, laneHeight, laneTicks, rowsOf } from "./trace-lanes.js";

const LEAST_CYCLES = 20;
const KEY_PAN = 0.2;

/** A lane, and one of the timeline's steps. */
interface Choice {
  readonly lane: Lane;
  readonly entry: number;
}

function within({ start, end }: Span, fraction: number): number {
  return start + fraction * (end - start);
}

/** Scales a span about the fraction `at` of it, then moves it by `shift` of its length, inside 0 to `whole`. */
function adjust(span: Span, whole: number, least: number, { factor = 1, at = 0.5, shift = 0 }): Span {
  const length = Math.min(whole, Math.max(least, (span.end - span.start) * factor));
  const start = clamp(within(span, at) + (shift - at) * length, 0, whole - length);
  return { start, end: start + length };
}

/** The nearest step after `entry`, or before if `by` is -1, that the lane takes part in. */
function neighbour({ steps }: Timeline, { lane, entry }: Choice, by: 1 | -1): number | undefined {
  for (let next = entry + by; steps[next]; next += by) if (lane.spanOf(steps[next].phases)) return next;
  return undefined;
}

/** The step that a lane is in at `cycle` or is waiting for, or else its last. */
function choiceAt(timeline: Timeline, lane: Lane, cycle: number): Choice {
  const entry =
    lane.phaseFrom(cycle)?.entry ?? neighbour(timeline, { lane, entry: timeline.steps.length }, -1);
  return { lane, entry: entry ?? 0 };
}

function Button({ text, action }: { text: string; action(): void }): JSX.Element {
  return (
    <button type="button" onClick={action}>
      {text}
    </button>
  );
}

/** What a lane does at `cycle`, or one tile of the lane. */
function Moment({ lane, cycle, tile }: { lane: Lane; cycle: number; tile?: number }): JSX.Element {
  const { timeline, pipeline } = usePage();
  const who = timeline.lanes.length > 1 ? `IPU ${lane.index}` : "The replica";
  const span = lane.phaseFrom(cycle);
  if (cycle >= (timeline.cutAt ?? Infinity)) return <>The trace ends before this.</>;
  if (!span) return <>{who} waits for the end of the run.</>;
  const { phase, entry, runs, start } = span;
  const { step } = timeline.steps[entry];
  if (cycle < start)
    return (
      <>
        {who} waits until cycle {withCommas(start)}, for <b>{describeStep(step)}</b>
      </>
    );
  const cycles = lane.cyclesIn(phase);
  const busy = tile !== undefined && "cyclesByTile" in phase ? seriesAt(phase.cyclesByTile, tile) : cycles;
  const basis = basisOf([phase]);
  const stage = pipeline && spanAt(pipeline.spans[lane.index], cycle);
  return (
    <>
      {stage && (
        <div>
          {describeStageSpan(stage)}: {withCommas(stage.end - stage.start)} cycles
        </div>
      )}
      <b>{describeStep(step)}</b>
      <br />
      {PHASE_NAMES[phase.kind]}:{" "}
      {tile === undefined ? `${who} takes` : `tile ${tile} is busy for ${withCommas(busy)} of`}{" "}
      {withCommas(cycles)} estimated cycles{basis && ` (${basis})`}
      {runs > 1 && `, in each of ${withCommas(runs)} runs drawn as one`}
    </>
  );
}

export function TraceView(): JSX.Element {
  const { profile, operations, timeline, pipeline } = usePage();
  const { steps, lanes, cycles, cutAt } = timeline;
  const numTiles = lanes[0].tiles.end;
  const whole: Viewport = { time: { start: 0, end: cutAt ?? cycles }, tiles: { start: 0, end: numTiles } };
  const [view, setView] = useState(whole);
  const [choice, choose] = useState<Choice>(() => ({
    lane: lanes.find((lane) => steps[0] && lane.spanOf(steps[0].phases)) ?? lanes[0],
    entry: 0,
  }));
  const [showsStages, setShowsStages] = useState(true);
  const { lane } = choice;
  const bands = useMemo(
    () => groupSpans(steps, lane, (step) => operations.rootOf(step.debugId)),
    [steps, lane, operations],
  );
  if (steps.length === 0) return <p class="note">No step has cost any cycles.</p>;

  const { step, phases } = steps[choice.entry];
  const selected = lane.spanOf(phases);
  type Change = Parameters<typeof adjust>[3];
  const change = (time: Change, tiles: Change = {}): void =>
    setView((now) => ({
      time: adjust(now.time, cycles, LEAST_CYCLES, time),
      tiles: adjust(now.tiles, numTiles, 1, tiles),
    }));
  const zoomTo = (span: Span | undefined): void =>
    span && setView({ ...view, time: adjust(span, cycles, LEAST_CYCLES, { factor: 1.2 }) });
  const advance = (by: 1 | -1) => (): void => {
    const entry = neighbour(timeline, choice, by) ?? choice.entry;
    const span = lane.spanOf(steps[entry].phases);
    choose({ lane, entry });
    if (span && (span.end <= view.time.start || span.start >= view.time.end)) zoomTo(span);
  };
  const changeLane = (by: number) => (): void => {
    const next = lanes[clamp(lane.index + by, 0, lanes.length - 1)];
    choose(choiceAt(timeline, next, selected ? within(selected, 0.5) : view.time.start));
  };
  const timeKeys = {
    "+": () => change({ factor: 0.5 }),
    "=": () => change({ factor: 0.5 }),
    "-": () => change({ factor: 2 }),
    0: () => setView(whole),
    ArrowLeft: () => change({ shift: -KEY_PAN }),
    ArrowRight: () => change({ shift: KEY_PAN }),
    n: advance(1),
    p: advance(-1),
  };
  const tileKeys = {
    "]": () => change({}, { factor: 0.5, at: 0 }),
    "[": () => change({}, { factor: 2, at: 0 }),
    ArrowUp: () => change({}, { shift: -KEY_PAN }),
    ArrowDown: () => change({}, { shift: KEY_PAN }),
  };
  const gestures = {
    onDrag: ({ x, y }: Point) => change({ shift: -x }, { shift: -y }),
    onZoom: ({ x, y }: Point, factor: number, vertical: boolean) =>
      vertical ? change({}, { factor, at: y }) : change({ factor, at: x }),
  };
  const timeGestures = {
    onDrag: ({ x }: Point) => change({ shift: -x }),
    onZoom: ({ x }: Point, factor: number) => change({ factor, at: x }),
  };
  const cycleAt = ({ x }: Point): number => within(view.time, x);
  const laneAt = ({ y }: Point): Lane => lanes[Math.floor(y * lanes.length)];
  const inSight = view.time.end - view.time.start;
  const heading = `against estimated cycles: ${withCommas(inSight)} in sight, or ${formatSeconds(inSight / profile.target.clockHz)}`;
  const xTicks = ticks(view.time.start, view.time.end, innerWidth < 700 ? 3 : 9, withCommas);
  const zooms = (
    <>
      <Button text="Zoom in" action={timeKeys["+"]} />
      <Button text="Zoom out" action={timeKeys["-"]} />
      <Button text="Reset" action={timeKeys[0]} />
    </>
  );
  const hasLanes = lanes.length > 1;
  const shown = showsStages ? pipeline : undefined;
  const drawIpus = (surface: Surface): void => {
    drawLanes(surface, { timeline, operations, pipeline: shown }, view.time);
    drawCut(surface, cutAt, view.time);
    if (selected) drawOutline(surface, selected, view.time, rowsOf(lane.index, lanes.length));
  };
  const drawChosen = (surface: Surface): void => {
    drawTiles(surface, lane, view);
    drawCut(surface, cutAt, view.time);
    if (selected) drawOutline(surface, selected, view.time);
  };
  const row = operations.of(step.debugId);
  const firstTile = lane.tiles.start - 0.5;
  return (
    <>
      <NotRunNote />
      {cutAt !== undefined && (
        <p class="note">
          The trace holds the first {counted(steps.length, "step")}, which take {formatShare(cutAt, cycles)}{" "}
          of the time. The other views count every run.
        </p>
      )}
      {hasLanes && (
        <Card
          title={`IPUs ${heading}`}
          tools={
            <>
              {pipeline && (
                <label>
                  <input
                    type="checkbox"
                    checked={showsStages}
                    onChange={() => setShowsStages(!showsStages)}
                  />{" "}
                  Stages
                </label>
              )}
              {zooms}
            </>
          }
        >
          {pipeline && (
            <Plot
              label="The pipeline filling, full and draining. A click zooms to one of those."
              size={{ height: "24px" }}
              yTicks={[]}
              draw={(surface) => drawBands(surface, pipeline.periods, view.time, ({ name }) => [name])}
              describe={(point) => {
                const period = spanAt(pipeline.periods, cycleAt(point));
                return period && `${period.name}: ${withCommas(period.end - period.start)} estimated cycles`;
              }}
              onPick={(point) => zoomTo(spanAt(pipeline.periods, cycleAt(point)))}
              {...timeGestures}
            />
          )}
          <div class="lanes">
            <Plot
              label="IPUs against time. Plus and minus zoom, left and right pan, up and down choose an IPU, and N and P a step."
              size={{ height: `${lanes.length * laneHeight(lanes.length)}px` }}
              xTicks={xTicks}
              yTicks={laneTicks(lanes)}
              draw={drawIpus}
              describe={(point) => <Moment lane={laneAt(point)} cycle={cycleAt(point)} />}
              onPick={(point) => choose(choiceAt(timeline, laneAt(point), cycleAt(point)))}
              keys={{ ...timeKeys, ArrowUp: changeLane(-1), ArrowDown: changeLane(1) }}
              {...timeGestures}
            />
          </div>
          {shown && shown.stages.length <= STAGE_COLOURS && (
            <p class="legend">
              {shown.stages.map((stage) => (
                <span key={stage}>
                  <Swatch colour={stageColour(stage)} /> {stage.name}
                </span>
              ))}
            </p>
          )}
          <PhaseLegend hint="Scroll or + − to zoom · drag or ← → to pan · click or ↑ ↓ for an IPU · N P for a step" />
        </Card>
      )}
      <Card title={hasLanes ? `Tiles of IPU ${lane.index}` : `Tiles ${heading}`} tools={!hasLanes && zooms}>
        <Plot
          label="Operations. A click zooms to one."
          size={{ height: "24px" }}
          yTicks={[]}
          draw={(surface) => drawBands(surface, bands, view.time, ({ owner }) => labelsOf(owner))}
          describe={(point) => {
            const band = spanAt(bands, cycleAt(point));
            return band && describeOperation(band.owner);
          }}
          onPick={(point) => zoomTo(spanAt(bands, cycleAt(point)))}
          {...gestures}
        />
        <Plot
          label="Tiles against time. Plus and minus zoom time, the brackets zoom tiles, and the arrow keys pan."
          size={{ height: hasLanes ? "200px" : "clamp(260px, 100vh - 470px, 740px)" }}
          xTicks={xTicks}
          yTicks={ticks(
            firstTile + view.tiles.start,
            firstTile + view.tiles.end,
            9,
            (tile) => `tile ${tile}`,
          )}
          draw={drawChosen}
          describe={(point) => (
            <Moment
              lane={lane}
              cycle={cycleAt(point)}
              tile={lane.tiles.start + Math.floor(within(view.tiles, point.y))}
            />
          )}
          onPick={(point) => choose(choiceAt(timeline, lane, cycleAt(point)))}
          keys={{ ...timeKeys, ...tileKeys }}
          {...gestures}
        />
        {!hasLanes && (
          <PhaseLegend hint="Scroll or + − to zoom · Shift-scroll or [ ] for tiles · drag or arrows to pan" />
        )}
      </Card>
      <Card
        title={
          <span class="name">
            <OperationLink operation={row} text={describeStep(step)} />
            <span class="kind">{counted(step.runs, "run")}</span>
            <Source location={row.location} />
          </span>
        }
        tools={
          <>
            <Button text="Previous step" action={advance(-1)} />
            <Button text="Next step" action={advance(1)} />
            <Button text="Zoom to step" action={() => zoomTo(selected)} />
          </>
        }
      >
        <StepDetails step={step} />
      </Card>
    </>
  );
}
