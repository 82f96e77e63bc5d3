import type { Profile } from "@emu/poplar";
import type { JSX } from "preact";
import {
  type Category,
  categoryOf,
  MEMORY_CATEGORIES,
  nameOf,
  type Occupant,
  seriesAt,
  seriesOf,
  typeAndShapeOf,
} from "../../analysis/memory.js";
import { formatBytes } from "../../analysis/units.js";
import { usePage } from "../report.js";
import { type Column, Table } from "./table.js";
import { Breakdown, OperationLink, Source, Swatch } from "./widgets.js";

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

export function OccupantTable({ occupants }: { occupants: readonly Occupant[] }): JSX.Element {
  const { profile, operations } = usePage();
  const columns: Column<Occupant>[] = [
    {
      heading: "Variable",
      value: ({ variable }) => nameOf(variable),
      cell: ({ variable }) => (
        <span class="name">
          <Swatch colour={categoryOf(variable)} />
          <OperationLink operation={operations.of(variable.debugId)} text={nameOf(variable)} />
        </span>
      ),
    },
    { heading: "Size", value: ({ bytes }) => bytes, cell: ({ bytes }) => formatBytes(bytes) },
    {
      heading: "Type and shape",
      value: ({ variable }) => typeAndShapeOf(variable),
    },
    {
      heading: "Live at points",
      value: ({ variable: { lifetime } }) => {
        if (lifetime === "always") return "all";
        if (lifetime.length === 0) return "none";
        return (
          [...new Set([lifetime[0], lifetime.at(-1)])].join("–") +
          (lifetime.length > 2 ? ", with breaks" : "")
        );
      },
    },
    {
      heading: "Source",
      value: ({ variable }) => Object.values(operations.of(variable.debugId).location).join(),
      cell: ({ variable }) => <Source location={operations.of(variable.debugId).location} />,
    },
  ];
  if (occupants[0]?.offset !== undefined)
    columns.splice(2, 0, {
      heading: "Address",
      value: ({ offset = 0 }) => -offset,
      cell: ({ offset = 0 }) => <code>{formatAddress(profile, offset)}</code>,
    });
  return (
    <Table
      label="Variables"
      columns={columns}
      rows={(compare) => occupants.toSorted(compare)}
      sortBy={1}
      pageRows={20}
    />
  );
}
