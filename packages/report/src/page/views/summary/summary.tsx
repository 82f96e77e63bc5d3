import { describePeak, describeSources, vertexTotals, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { executionOf } from "../../../analysis/execution.js";
import { fullestTile } from "../../../analysis/memory.js";
import { observe } from "../../../analysis/observations.js";
import { listSources } from "../../../analysis/operations.js";
import { stepsOverlap } from "../../../analysis/timeline.js";
import { counted, formatBytes, formatShare } from "../../../analysis/units.js";
import { drawLimit, LimitLegend, topFor } from "../../parts/limit.js";
import { Link, OperationLink, OperationName, ShowIn } from "../../parts/links.js";
import { Name } from "../../parts/name.js";
import { TileBreakdown } from "../../parts/occupants.js";
import { drawColumns, Plot, type Point, type Surface, ticks, upward } from "../../parts/plot.js";
import { type Column, Table } from "../../parts/table.js";
import { Breakdown, Card, CyclesBar, NotRunNote, phaseShares } from "../../parts/widgets.js";
import { go } from "../../state/address.js";
import { searchFor, tileInMemory } from "../../state/places.js";
import { usePage } from "../../state/report.js";
import { Figures } from "./figures.js";
import { ONE_COLUMN, PodCards, PodFigures } from "./pod.js";

const TOP_OPERATIONS = 8;
const TOP_VERTEX_TYPES = 8;

function MemoryByTile(): JSX.Element {
  const page = usePage();
  const { profile, timeline } = page;
  const { lanes } = timeline;
  const { byTile } = profile.memory;
  const limit = profile.target.bytesPerTile;
  const top = topFor(fullestTile(profile).value, limit);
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
    <>
      <Plot
        label="The bytes that each tile needs"
        size={{ height: "190px" }}
        xTicks={
          lanes.length > 1
            ? ticks(-0.5, lanes.length - 0.5, 4, (ipu) => `IPU ${ipu}`)
            : ticks(-0.5, byTile.length - 0.5, innerWidth < 700 ? 4 : 8, String)
        }
        yTicks={upward(ticks(0, top, 5, formatBytes, 2))}
        draw={draw}
        describe={(point) => `Tile ${tileAt(point)}: ${formatBytes(byTile[tileAt(point)])}`}
        onPick={(point) => go(tileInMemory(page, tileAt(point)))}
      />
      <p class="legend">
        <LimitLegend limit={limit} top={top} />
      </p>
    </>
  );
}

function VertexTypes(): JSX.Element | null {
  const page = usePage();
  const { profile } = page;
  const types = useMemo(() => vertexTotals(executionOf(profile).steps, profile.phases), [profile]);
  if (types.length === 0) return null;
  const columns: Column<(typeof types)[number]>[] = [
    {
      heading: "Vertex",
      value: ({ name }) => name,
      cell: ({ name }) => (
        <span class="name">
          <Link to={searchFor(page, name)}>
            <Name text={name} />
          </Link>
        </span>
      ),
    },
    { heading: "Estimated cycles", value: ({ cycles }) => cycles, cell: ({ cycles }) => withCommas(cycles) },
    { heading: "Instances", value: ({ count }) => count, cell: ({ count }) => withCommas(count) },
    { heading: "Cycles of", value: ({ kind }) => (kind === "vertex" ? "a worker" : "a tile") },
    { heading: "Basis", value: describeSources },
  ];
  return (
    <Card title="Vertex types, with their cycles summed over instances and runs">
      <Table
        id="vertices"
        label="Vertex types"
        columns={columns}
        rows={(compare) => types.toSorted(compare)}
        sortBy="Estimated cycles"
        pageRows={TOP_VERTEX_TYPES}
      />
    </Card>
  );
}

export function SummaryView(): JSX.Element {
  const page = usePage();
  const { profile, operations, timeline, pipeline } = page;
  const observations = useMemo(
    () => observe({ profile, operations, timeline, pipeline }),
    [profile, operations, timeline, pipeline],
  );
  const overlaps = stepsOverlap(timeline, operations.total.total);
  const shares = phaseShares(timeline.elapsed).map((share) =>
    share.colour === "compute" && operations.sources.size > 0
      ? { ...share, name: `${share.name} (${listSources(operations.sources)})` }
      : share,
  );
  const costliest = operations.roots
    .filter(({ measures }) => measures.total > 0)
    .sort((a, b) => b.measures.total - a.measures.total)
    .slice(0, TOP_OPERATIONS);
  const fullest = fullestTile(profile);
  return (
    <>
      {profile.findings.length > 0 && (
        <p class="note bad">
          A run broke the hardware's rules: see{" "}
          <Link to={{ view: "findings" }}>{counted(profile.findings.length, "finding")}</Link>.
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
        <Card title="Memory by tile" tools={<ShowIn place={tileInMemory(page, fullest.tile)} />}>
          <MemoryByTile />
        </Card>
        <Card title={`What fills ${fullest.near > 1 ? "one of " : ""}${describePeak(fullest)}`}>
          <TileBreakdown tile={fullest.tile} />
        </Card>
      </div>
      {timeline.ipus.length > ONE_COLUMN && <PodCards />}
      <Card
        title={`Costliest operations, in estimated cycles${overlaps ? " and as shares of the sum of all steps" : ""}`}
      >
        <ul class="ranking">
          {costliest.map((operation) => (
            <li key={operation}>
              <OperationName operation={operation} remark={listSources(operation.sources)} />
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
