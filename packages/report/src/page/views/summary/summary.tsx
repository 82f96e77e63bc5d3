import { expandSeries } from "@emu/poplar";
import { describeSources, sum, vertexTotals, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { executionOf, PHASE_NAMES, type PhaseKind } from "../../analysis/execution.js";
import { fullestTile, seriesOf } from "../../analysis/memory.js";
import { observe } from "../../analysis/observations.js";
import { listSources } from "../../analysis/operations.js";
import { stepsOverlap } from "../../analysis/timeline.js";
import { counted, formatBytes, formatLarge, formatSeconds, formatShare } from "../../analysis/units.js";
import { TileBreakdown } from "../parts/occupants.js";
import { drawColumns, drawLimit, Plot, type Point, type Surface, ticks, upward } from "../parts/plot.js";
import { type Column, Table } from "../parts/table.js";
import { Breakdown, Card, CyclesBar, Figure, NotRunNote, OperationLink } from "../parts/widgets.js";
import { usePage } from "../report.js";
import { ONE_COLUMN, PodCards, PodFigures } from "./summary-pod.js";

const TOP_OPERATIONS = 8;
const TOP_VERTEX_TYPES = 8;

function MemoryVerdict(): JSX.Element {
  const { profile } = usePage();
  const { bytesPerTile } = profile.target;
  const { byTile } = profile.memory;
  const stacks = expandSeries(seriesOf(profile, "stacks"), byTile.length);
  const over = byTile.filter((needed) => needed > bytesPerTile).length;
  const tiles = counted(over, "tile");
  if (byTile.some((needed, tile) => needed - stacks[tile] > bytesPerTile))
    return <Figure label="Memory" value="Does not fit" tone="bad" detail={`${tiles} out of memory`} />;
  // Stacks are estimates, and the engine runs such a graph.
  if (over > 0)
    return <Figure label="Memory" value="May not fit" tone="bad" detail={`stacks overflow ${tiles}`} />;
  const detail = `${formatBytes(sum(byTile))} of ${formatBytes(bytesPerTile * byTile.length)}`;
  return <Figure label="Memory" value="Fits" tone="good" detail={detail} />;
}

function Figures(): JSX.Element {
  const { profile, operations, timeline, runs } = usePage();
  const { bytesPerTile, clockHz } = profile.target;
  const { tile, bytes } = fullestTile(profile);
  const { flops, exchangeBytes } = operations.total;
  const total = timeline.cycles;
  const seconds = total / clockHz;
  return (
    <div class="figures">
      <MemoryVerdict />
      <Figure
        label="Fullest tile"
        value={formatBytes(bytes)}
        detail={`tile ${tile}, ${formatShare(bytes, bytesPerTile)} of ${formatBytes(bytesPerTile)}`}
      />
      <Figure
        label="Estimated cycles"
        value={withCommas(total)}
        detail={`${formatBytes(exchangeBytes)} exchanged in ${runs > 0 ? counted(runs, "run") : "one pass"}`}
      />
      <Figure
        label="Estimated time"
        value={formatSeconds(seconds)}
        detail={
          flops > 0 && total > 0
            ? `${formatLarge(flops)} FLOPs, ${formatLarge(Math.round(flops / seconds))} a second`
            : `at ${clockHz / 1e9} GHz`
        }
      />
      <Figure
        label="Vertices"
        value={withCommas(profile.vertices)}
        detail={`${counted(profile.computeSets, "compute set")}, ${counted(profile.tilesUsed, "tile")}`}
      />
    </div>
  );
}

function MemoryByTile(): JSX.Element {
  const { profile, timeline, chooseTile } = usePage();
  const { lanes } = timeline;
  const { byTile } = profile.memory;
  const limit = profile.target.bytesPerTile;
  const top = 1.08 * fullestTile(profile).bytes || 1;
  const tileAt = ({ x }: Point): number => Math.floor(x * byTile.length);
  const draw = (surface: Surface): void => {
    const [within, over] = ["accent", "danger"].map(surface.colour);
    drawColumns(surface, byTile, top, (bytes) => (bytes > limit ? over : within));
    drawLimit(surface, limit, top);
    const { context, width, height, colour } = surface;
    context.fillStyle = colour("surface");
    for (const { index } of lanes.slice(1))
      context.fillRect((width * index) / lanes.length - 1, 0, 2, height);
  };
  return (
    <Plot
      label="The bytes that each tile needs"
      size={{ height: "190px" }}
      xTicks={
        lanes.length > 1
          ? ticks(-0.5, lanes.length - 0.5, 4, (ipu) => `IPU ${ipu}`)
          : ticks(-0.5, byTile.length - 0.5, 8, withCommas)
      }
      yTicks={upward(ticks(0, top, 5, formatBytes, 2))}
      draw={draw}
      describe={(point) => `Tile ${tileAt(point)}: ${formatBytes(byTile[tileAt(point)])}`}
      onPick={(point) => {
        chooseTile(tileAt(point));
        location.hash = "memory";
      }}
    />
  );
}

function VertexTypes(): JSX.Element | null {
  const { profile } = usePage();
  const types = useMemo(() => vertexTotals(executionOf(profile).steps, profile.phases), [profile]);
  if (types.length === 0) return null;
  const columns: Column<(typeof types)[number]>[] = [
    { heading: "Vertex", value: ({ name }) => name },
    { heading: "Instances", value: ({ count }) => count, cell: ({ count }) => withCommas(count) },
    { heading: "Estimated cycles", value: ({ cycles }) => cycles, cell: ({ cycles }) => withCommas(cycles) },
    { heading: "Cycles of", value: ({ kind }) => (kind === "vertex" ? "a worker" : "a tile") },
    { heading: "Basis", value: describeSources },
  ];
  return (
    <Card title="Vertex types, with their cycles summed over instances and runs">
      <Table
        label="Vertex types"
        columns={columns}
        rows={(compare) => types.toSorted(compare)}
        sortBy={2}
        pageRows={TOP_VERTEX_TYPES}
      />
    </Card>
  );
}

export function SummaryView(): JSX.Element {
  const { profile, operations, timeline, pipeline } = usePage();
  const observations = useMemo(
    () => observe({ profile, operations, timeline, pipeline }),
    [profile, operations, timeline, pipeline],
  );
  const overlaps = stepsOverlap(timeline, operations.total.total);
  const shares = Object.entries(PHASE_NAMES).map(([kind, name]) => ({
    name:
      kind === "compute" && operations.sources.size > 0
        ? `${name} (${listSources(operations.sources)})`
        : name,
    colour: kind,
    value: timeline.elapsed[kind as PhaseKind],
  }));
  const costliest = operations.roots
    .filter(({ measures }) => measures.total > 0)
    .sort((a, b) => b.measures.total - a.measures.total)
    .slice(0, TOP_OPERATIONS);
  const { tile } = fullestTile(profile);
  return (
    <>
      {profile.findings.length > 0 && (
        <p class="note bad">
          A run broke the hardware's rules: see{" "}
          <a href="#findings">{counted(profile.findings.length, "finding")}</a>.
        </p>
      )}
      <NotRunNote />
      <Figures />
      <PodFigures />
      {timeline.ipus.length <= ONE_COLUMN && <PodCards />}
      <div class="columns">
        <Card title="Observations">
          <ul class="observations">
            {observations.map((parts) => (
              <li key={parts}>
                {parts.map((part) =>
                  typeof part === "string" ? part : <OperationLink key={part} operation={part} />,
                )}
              </li>
            ))}
          </ul>
          {observations.length === 0 && <p class="muted empty">Nothing stands out.</p>}
        </Card>
        <Card title={`Estimated cycles by phase${overlaps ? ", on the critical path" : ""}`}>
          <Breakdown shares={shares} format={withCommas} />
        </Card>
        <Card title="Memory by tile">
          <MemoryByTile />
        </Card>
        <Card title={`What fills tile ${tile}`}>
          <TileBreakdown tile={tile} />
        </Card>
      </div>
      {timeline.ipus.length > ONE_COLUMN && <PodCards />}
      <Card
        title={`Costliest operations, in estimated cycles${overlaps ? " and as shares of the sum of all steps" : ""}`}
      >
        <ul class="ranking">
          {costliest.map((operation) => (
            <li key={operation}>
              <span class="name">
                <OperationLink operation={operation} />
                <span class="kind">
                  {[operation.kind, listSources(operation.sources)].filter(Boolean).join(" · ")}
                </span>
              </span>
              <CyclesBar measures={operation.measures} whole={costliest[0].measures.total} />
              <span class="number">{withCommas(operation.measures.total)}</span>
              <span class="number muted">
                {formatShare(operation.measures.total, operations.total.total)}
              </span>
            </li>
          ))}
        </ul>
      </Card>
      <VertexTypes />
    </>
  );
}
