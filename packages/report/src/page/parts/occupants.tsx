import type { Profile } from "@emu/poplar";
import type { JSX } from "preact";
import {
  type Category,
  categoryOf,
  describeLifetime,
  MEMORY_CATEGORIES,
  nameOf,
  type Occupant,
  seriesAt,
  seriesOf,
} from "../../analysis/memory.js";
import { formatBytes, formatLocation } from "../../analysis/units.js";
import { usePage, useSetting } from "../state/report.js";
import { OperationLink } from "./links.js";
import { type Column, Table } from "./table.js";
import { Breakdown, Source, Swatch } from "./widgets.js";

export function formatAddress({ memory }: Profile, offset: number): string {
  return `0x${(memory.baseAddress + offset).toString(16).toUpperCase()}`;
}

/** What one tile's bytes are for. */
export function TileBreakdown({ tile }: { tile: number }): JSX.Element {
  const { profile } = usePage();
  const shares = Object.entries(MEMORY_CATEGORIES).map(([key, name]) => ({
    name,
    colour: key,
    value: seriesAt(seriesOf(profile, key as Category), tile),
  }));
  return <Breakdown shares={shares} format={formatBytes} />;
}

/** Highlights the variable whose row is chosen in Operations. */
export function OccupantTable({
  id,
  occupants,
}: {
  id: string;
  occupants: readonly Occupant[];
}): JSX.Element {
  const { profile, operations, settings, hasSources, typeAndShapeOf } = usePage();
  const [chosen] = useSetting(settings.operation);
  const columns: (Column<Occupant> | false)[] = [
    {
      heading: "Variable",
      value: ({ variable }) => nameOf(variable),
      cell: ({ variable }) => (
        <span class="name">
          <Swatch colour={categoryOf(variable)} />
          <OperationLink operation={operations.of(variable.debugId)} text={variable.name || "<unnamed>"} />
          {variable.kind === "buffers" && <span class="kind">exchange buffers</span>}
        </span>
      ),
    },
    { heading: "Size", value: ({ bytes }) => bytes, cell: ({ bytes }) => formatBytes(bytes) },
    occupants[0]?.offset !== undefined && {
      heading: "Address",
      value: ({ offset = 0 }) => offset,
      rises: true,
      cell: ({ offset = 0 }) => <code>{formatAddress(profile, offset)}</code>,
    },
    { heading: "Type and shape", value: ({ variable }) => typeAndShapeOf(variable) },
    { heading: "Live at points", value: ({ variable }) => describeLifetime(variable) },
    hasSources && {
      heading: "Source",
      value: ({ variable }) => formatLocation(operations.of(variable.debugId).location),
      cell: ({ variable }) => <Source location={operations.of(variable.debugId).location} />,
    },
  ];
  return (
    <Table
      id={id}
      label="Variables"
      columns={columns}
      rows={(compare) => occupants.toSorted(compare)}
      sortBy="Size"
      pageRows={20}
      chosen={occupants.find(({ variable }) => operations.of(variable.debugId) === chosen)}
    />
  );
}
