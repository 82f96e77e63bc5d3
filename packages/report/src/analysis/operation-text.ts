/** What the page says of an operation. The table, the panel and the search all take their words from here. */
import { expandSeries, type Profile, type VariableRecord } from "@emu/poplar";
import { describePeak, peakOf, withCommas } from "@emu/poplar/internal";
import { describeLifetime, nameOf } from "./memory.js";
import { cyclesByKindOf, type Measures, type Operation, pathOf } from "./operations.js";
import { counted, formatBytes, formatLarge, formatLocation, formatShortLocation } from "./units.js";

export interface Subject {
  readonly profile: Profile;
  typeAndShapeOf(variable: VariableRecord): string;
}

export interface Figure {
  readonly heading: string;
  of(measures: Measures): number;
  format(value: number): string;
}

export const CYCLES: Figure = { heading: "Estimated cycles", of: ({ total }) => total, format: withCommas };
export const PARTS: readonly Figure[] = [
  { heading: "Compute", of: ({ compute }) => compute, format: withCommas },
  { heading: "Exchange", of: (measures) => cyclesByKindOf(measures).exchange, format: withCommas },
  { heading: "IPU-Link", of: ({ link }) => link, format: withCommas },
  { heading: "Host", of: ({ host }) => host, format: withCommas },
  { heading: "Received", of: ({ exchangeBytes }) => exchangeBytes, format: formatBytes },
  { heading: "FLOPs", of: ({ flops }) => flops, format: formatLarge },
  { heading: "Variables", of: ({ variableBytes }) => variableBytes, format: formatBytes },
];

export type Fact = readonly [label: string, text: string];

/**
 * What stands before a row's kind. With no name, an outermost row is known by its source line, and a variable or
 * a step by the call or the tensor whose name it takes.
 */
export function labelOf(operation: Operation): string {
  const { name, parent, children, location } = operation;
  if (name !== "") return name;
  if (!parent) return formatShortLocation(location);
  return children.length === 0 ? pathOf(operation) : "";
}

/** Names a row where no kind stands beside it. */
export function titleOf(operation: Operation): string {
  const label = labelOf(operation);
  return operation.name || (label === "" ? operation.kind : `${operation.kind} at ${label}`);
}

function factsOfVariable(variable: VariableRecord, { profile, typeAndShapeOf }: Subject): Fact[] {
  const byTile = expandSeries(variable.bytesByTile, profile.memory.byTile.length);
  const tiles = byTile.filter((bytes) => bytes > 0).length;
  const peak = peakOf(byTile);
  const most = formatBytes(peak.value);
  const split = peak.ties === tiles ? `, ${most} on each` : `; the most is ${most}, on ${describePeak(peak)}`;
  const where = tiles === 1 ? describePeak(peak) : counted(tiles, "tile") + split;
  return [
    ["Name", nameOf(variable)],
    ["Type and shape", typeAndShapeOf(variable)],
    ["Size", tiles > 0 ? `${formatBytes(variable.bytes)} on ${where}` : formatBytes(0)],
    ["Live at points", describeLifetime(variable)],
  ];
}

/** An operation's own variables, its source line, and what its contexts recorded. */
export function factsOf({ variables, location, contexts }: Operation, subject: Subject): Fact[] {
  const facts: Fact[] = [
    ...variables.flatMap((variable) => factsOfVariable(variable, subject)),
    ["Source", formatLocation(location)],
    ...contexts.flatMap(({ layer, values }) =>
      Object.entries(values).map(
        ([key, value]): Fact => [
          `${layer} ${key}`,
          typeof value === "string" ? value : JSON.stringify(value),
        ],
      ),
    ),
  ];
  return facts.filter(([, text]) => text !== "");
}
