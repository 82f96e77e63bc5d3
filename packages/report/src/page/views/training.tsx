import { describePeak, largest, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { fullestTile } from "../../analysis/memory.js";
import type { Operation } from "../../analysis/operations.js";
import { PASS_NAMES, type Pass } from "../../analysis/passes.js";
import {
  cyclesOf,
  type KeptVariable,
  type TrainingLayer,
  type TrainingSummary,
} from "../../analysis/training.js";
import { counted, formatBytes, formatLocation, formatShare } from "../../analysis/units.js";
import { OperationLink } from "../parts/links.js";
import { Name } from "../parts/name.js";
import { type Column, Table } from "../parts/table.js";
import {
  Bar,
  Breakdown,
  Card,
  Figure,
  NotRunNote,
  OverlapNote,
  type Share,
  Source,
} from "../parts/widgets.js";
import { usePage } from "../state/report.js";

const PAGE_ROWS = 12;
const PASSES = Object.keys(PASS_NAMES) as Pass[];

function sharesOf(cycles: TrainingLayer["cycles"]): Share[] {
  return PASSES.map((pass) => ({ name: PASS_NAMES[pass], colour: pass, value: cycles[pass] }));
}

function Layers({ training: { layers, cycles } }: { training: TrainingSummary }): JSX.Element {
  const { operations } = usePage();
  const most = largest(layers.map(cyclesOf));
  const measure = (
    heading: string,
    value: (layer: TrainingLayer) => number,
    format: (value: number) => string,
  ): Column<TrainingLayer> => ({
    heading,
    value,
    cell: (layer) => (value(layer) > 0 ? format(value(layer)) : ""),
  });
  const columns: Column<TrainingLayer>[] = [
    {
      heading: "Layer",
      value: ({ name }) => name,
      cell: ({ name, kind, debugId }) => (
        <span class="name">
          <OperationLink operation={operations.of(debugId)} text={name} />
          {kind !== "" && <span class="kind">{kind}</span>}
        </span>
      ),
    },
    {
      heading: "Share",
      value: cyclesOf,
      cell: (layer) =>
        cyclesOf(layer) > 0 && (
          <span class="meter">
            <Bar shares={sharesOf(layer.cycles)} whole={most} />
            <span class="share">{formatShare(cyclesOf(layer), cycles.total)}</span>
          </span>
        ),
    },
    ...PASSES.filter((pass) => cycles[pass] > 0).map((pass) =>
      measure(PASS_NAMES[pass], (layer) => layer.cycles[pass], withCommas),
    ),
    measure("Kept", ({ keptBytes }) => keptBytes, formatBytes),
  ];
  return (
    <Table
      id="layers"
      label="Layers"
      columns={columns}
      rows={(compare) => layers.toSorted(compare)}
      sortBy="Share"
      pageRows={PAGE_ROWS}
    />
  );
}

function KeptVariables({ kept }: Pick<TrainingSummary, "kept">): JSX.Element {
  const { profile, operations, hasSources, typeAndShapeOf } = usePage();
  const operationOf = ({ variable }: KeptVariable): Operation =>
    operations.of(profile.variables[variable].debugId);
  const columns: (Column<KeptVariable> | false)[] = [
    {
      heading: "Variable",
      value: ({ name }) => name,
      cell: (each) => (
        <span class="name">
          <OperationLink operation={operationOf(each)} text={each.name} />
        </span>
      ),
    },
    { heading: "Size", value: ({ bytes }) => bytes, cell: ({ bytes }) => formatBytes(bytes) },
    {
      heading: "Made by",
      value: ({ layer }) => layer,
      cell: ({ layer }) => (
        <span class="name later">
          <Name text={layer} />
        </span>
      ),
    },
    {
      heading: "On the fullest tile",
      value: ({ bytesOnFullestTile }) => bytesOnFullestTile,
      cell: ({ bytesOnFullestTile }) => (bytesOnFullestTile > 0 ? formatBytes(bytesOnFullestTile) : ""),
    },
    {
      heading: "Type and shape",
      value: ({ variable }) => typeAndShapeOf(profile.variables[variable]),
    },
    hasSources && {
      heading: "Source",
      value: (each) => formatLocation(operationOf(each).location),
      cell: (each) => <Source location={operationOf(each).location} />,
    },
  ];
  return (
    <Table
      id="kept"
      label="Kept variables"
      columns={columns}
      rows={(compare) => kept.variables.toSorted(compare)}
      sortBy="Size"
      pageRows={PAGE_ROWS}
    />
  );
}

export function TrainingView(): JSX.Element | null {
  const { profile, training, pipeline, runs } = usePage();
  if (!training) return null;
  const { cycles, kept } = training;
  const fullest = fullestTile(profile);
  const transfers = {
    name: pipeline ? "Inputs, outputs and copies between stages" : "Inputs and outputs",
    colour: "host",
    value: cycles.transfers,
  };
  return (
    <>
      <NotRunNote />
      <OverlapNote />
      <div class="figures">
        <Figure
          label="Estimated cycles of a step"
          value={withCommas(training.elapsedCycles)}
          detail={runs > 1 ? `the mean of ${counted(runs, "run")}` : runs > 0 ? "one run" : "one pass"}
        />
        <Figure
          label="Kept for the backward pass"
          value={formatBytes(kept.bytes)}
          detail={`in ${counted(kept.variables.length, "variable")}`}
        />
        <Figure
          label="Kept on the fullest tile"
          value={formatBytes(kept.bytesOnFullestTile)}
          detail={`${formatShare(kept.bytesOnFullestTile, fullest.value)} of the ${formatBytes(fullest.value)} on ${fullest.near > 1 ? "one of " : ""}${describePeak(fullest)}`}
        />
      </div>
      <Card title="Estimated cycles of a step, by pass">
        <Breakdown shares={[...sharesOf(cycles), transfers]} format={withCommas} />
      </Card>
      <Card title="Layers and weights, in estimated cycles of a step">
        <Layers training={training} />
      </Card>
      <Card
        title={`${pipeline ? "Stashed or born" : "Born"} in the forward pass, and still live when the backward pass starts`}
      >
        <KeptVariables kept={kept} />
      </Card>
    </>
  );
}
