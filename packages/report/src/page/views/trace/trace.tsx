import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import type { Lane, Span } from "../../../analysis/lane.js";
import { describeOperation } from "../../../analysis/operations.js";
import { choiceAt } from "../../../analysis/steps.js";
import { counted, formatSeconds, formatShare } from "../../../analysis/units.js";
import { Checkbox } from "../../parts/controls.js";
import { Plot, type Point, type Surface, type Tick, ticks } from "../../parts/plot.js";
import { Card, NotRunNote, PhaseLegend, STAGE_COLOURS, Swatch, stageColour } from "../../parts/widgets.js";
import { usePage, useSetting } from "../../state/report.js";
import { drawBands, drawCut, drawOutline, drawTiles, labelsOf, spanAt } from "./drawing.js";
import { drawLanes, laneHeight, laneTicks, rowsOf } from "./lanes.js";
import { Moment } from "./moment.js";
import { type Navigation, useNavigation, within } from "./navigation.js";
import { StepCard } from "./step-card.js";
import { Tools } from "./tools.js";

interface Props {
  readonly navigation: Navigation;
}

const CHOOSING = {
  label: "N and P choose a step, or with Shift an operation, and Enter shows it in Operations.",
  hint: "N P for a step, with Shift an operation · Enter to open",
};

function timeTicks({ start, end }: Span): Tick[] {
  return ticks(start, end, innerWidth < 700 ? 3 : 9, withCommas);
}

function Heading({ what, time }: { what: string; time: Span }): JSX.Element {
  const inSight = time.end - time.start;
  return (
    <>
      {what} against estimated cycles: {withCommas(inSight)} in sight
      <span class="wide-only">, or {formatSeconds(inSight / usePage().profile.target.clockHz)}</span>
    </>
  );
}

function LanesCard({ navigation }: Props): JSX.Element {
  const { operations, timeline, pipeline, settings } = usePage();
  const { view, choice, selected, move, choose, cycleAt, keys } = navigation;
  const { lanes, cutAt } = timeline;
  const [showsStages] = useSetting(settings.stages);
  const shown = showsStages ? pipeline : undefined;
  const laneAt = ({ y }: Point): Lane => lanes[Math.floor(y * lanes.length)];
  const gestures = {
    onDrag: ({ x }: Point) => move({ shift: -x }),
    onZoom: ({ x }: Point, factor: number) => move({ factor, at: x }),
  };
  const draw = (surface: Surface): void => {
    drawLanes(surface, { timeline, operations, pipeline: shown }, view.time);
    drawCut(surface, cutAt, view.time);
    if (selected) drawOutline(surface, selected, view.time, rowsOf(choice.lane.index, lanes.length));
  };
  return (
    <Card
      title={<Heading what="IPUs" time={view.time} />}
      tools={
        <>
          <Tools navigation={navigation} />
          {pipeline && <Checkbox label="Stages" setting={settings.stages} />}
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
          onPick={(point) => {
            const period = spanAt(pipeline.periods, cycleAt(point));
            if (period) choose(choiceAt(timeline, choice.lane, period.start), period);
          }}
          {...gestures}
        />
      )}
      <div class="lanes">
        <Plot
          label={`IPUs against time. Plus and minus zoom, left and right pan, and up and down choose an IPU. ${CHOOSING.label}`}
          size={{ height: `${lanes.length * laneHeight(lanes.length)}px` }}
          xTicks={timeTicks(view.time)}
          yTicks={laneTicks(lanes)}
          draw={draw}
          describe={(point) => <Moment lane={laneAt(point)} cycle={cycleAt(point)} />}
          onPick={(point) => choose(choiceAt(timeline, laneAt(point), cycleAt(point)))}
          keys={{ ...keys.common, ...keys.lanes }}
          {...gestures}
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
      <PhaseLegend hint={`Scroll or + − to zoom · drag or ← → to pan · ↑ ↓ for an IPU · ${CHOOSING.hint}`} />
    </Card>
  );
}

function TilesCard({ navigation }: Props): JSX.Element {
  const { timeline } = usePage();
  const { view, choice, selected, bands, move, choose, chooseBand, cycleAt, keys } = navigation;
  const { lane, entry } = choice;
  const hasLanes = timeline.lanes.length > 1;
  const firstTile = lane.tiles.start - 0.5;
  const gestures = {
    onDrag: ({ x, y }: Point) => move({ shift: -x }, { shift: -y }),
    onZoom: ({ x, y }: Point, factor: number, vertical: boolean) =>
      vertical ? move({}, { factor, at: y }) : move({ factor, at: x }),
  };
  const drawOperations = (surface: Surface): void => {
    drawBands(surface, bands, view.time, ({ owner }) => labelsOf(owner));
    const own = bands.find(({ entries }) => entries.start <= entry && entry < entries.end);
    if (own) drawOutline(surface, own, view.time);
  };
  const draw = (surface: Surface): void => {
    drawTiles(surface, lane, view);
    drawCut(surface, timeline.cutAt, view.time);
    if (selected) drawOutline(surface, selected, view.time);
  };
  return (
    <Card
      title={hasLanes ? `Tiles of IPU ${lane.index}` : <Heading what="Tiles" time={view.time} />}
      tools={!hasLanes && <Tools navigation={navigation} />}
    >
      <Plot
        label="Operations. A click chooses one, and zooms to it."
        size={{ height: "24px" }}
        yTicks={[]}
        draw={drawOperations}
        describe={(point) => {
          const band = spanAt(bands, cycleAt(point));
          return band && describeOperation(band.owner);
        }}
        onPick={(point) => chooseBand(spanAt(bands, cycleAt(point)))}
        {...gestures}
      />
      <Plot
        label={`Tiles against time. Plus and minus zoom time, the brackets zoom tiles, and the arrow keys pan. ${CHOOSING.label}`}
        size={{ height: hasLanes ? "200px" : "var(--tiles-height)" }}
        xTicks={timeTicks(view.time)}
        yTicks={ticks(firstTile + view.tiles.start, firstTile + view.tiles.end, 9, (tile) => `tile ${tile}`)}
        draw={draw}
        describe={(point) => (
          <Moment
            lane={lane}
            cycle={cycleAt(point)}
            tile={lane.tiles.start + Math.floor(within(view.tiles, point.y))}
          />
        )}
        onPick={(point) => choose(choiceAt(timeline, lane, cycleAt(point)))}
        keys={{ ...keys.common, ...keys.tiles }}
        {...gestures}
      />
      {!hasLanes && (
        <PhaseLegend
          hint={`Scroll or + − to zoom · Shift-scroll or [ ] for tiles · drag or arrows to pan · ${CHOOSING.hint}`}
        />
      )}
    </Card>
  );
}

function Trace(): JSX.Element {
  const { steps, lanes, cycles, cutAt } = usePage().timeline;
  const navigation = useNavigation();
  return (
    <>
      <NotRunNote />
      {cutAt !== undefined && (
        <p class="note">
          The trace holds the first {counted(steps.length, "step")}, which take {formatShare(cutAt, cycles)}{" "}
          of the time. The other views count every run.
        </p>
      )}
      {lanes.length > 1 ? <LanesCard navigation={navigation} /> : <TilesCard navigation={navigation} />}
      <StepCard navigation={navigation} />
      {lanes.length > 1 && <TilesCard navigation={navigation} />}
    </>
  );
}

export function TraceView(): JSX.Element {
  return usePage().timeline.steps.length > 0 ? <Trace /> : <p class="note">No step has cost any cycles.</p>;
}
