import { largest } from "@emu/poplar/internal";
import type { ComponentChildren } from "preact";
import { CYCLES, type Figure, labelOf, PARTS } from "../../../analysis/operation-text.js";
import { listSources, type Operation } from "../../../analysis/operations.js";
import { formatLocation, formatShare } from "../../../analysis/units.js";
import type { Column } from "../../parts/table.js";
import { CyclesBar, Source } from "../../parts/widgets.js";
import type { Report } from "../../state/report.js";

function columnOf({ heading, of, format }: Figure): Column<Operation> {
  return {
    heading,
    value: ({ measures }) => of(measures),
    cell: ({ measures }) => (of(measures) > 0 ? format(of(measures)) : ""),
  };
}

/** Columns that would be empty are left out. */
export function columnsOf(
  { operations: { roots, total, sources }, hasSources }: Report,
  nameCell: (row: Operation, leads: boolean) => ComponentChildren,
): (Column<Operation> | false)[] {
  const most = largest(roots.map(({ measures }) => measures.total));
  const [compute, ...others] = PARTS.map((figure) => figure.of(total) > 0 && columnOf(figure));
  return [
    { heading: "Operation", value: (row) => labelOf(row) || row.kind, cell: nameCell },
    columnOf(CYCLES),
    {
      heading: "Share",
      value: ({ measures }) => measures.total,
      cell: ({ measures }) =>
        measures.total > 0 && (
          <span class="meter">
            <CyclesBar measures={measures} whole={most} />
            <span class="share">{formatShare(measures.total, total.total)}</span>
          </span>
        ),
    },
    compute,
    sources.size > 0 && { heading: "Basis", value: (row) => listSources(row.sources) },
    ...others,
    hasSources && {
      heading: "Source",
      value: ({ location }) => formatLocation(location),
      cell: ({ location }) => <Source location={location} />,
    },
  ];
}
