import type { Cold, Warm } from "./measure.js";

/** All that was measured of one benchmark at one thread count. */
export interface Measurement extends Warm {
  name: string;
  /** One for each side, or none. */
  cold: Cold[];
}

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** The first side's figure, then each other side's with the first as a multiple of it. */
function cells([ours, ...others]: number[]): string[] {
  return [figure(ours), ...others.map((other) => `${figure(other)} (${(ours / other).toFixed(2)}×)`)];
}

function markdown(rows: string[][]): string {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => (row[column] ?? "").length)));
  const line = (row: string[]): string =>
    `| ${widths.map((width, i) => (row[i] ?? "")[i === 0 ? "padEnd" : "padStart"](width)).join(" | ")} |`;
  const rule = widths.map((width, i) => "-".repeat(width - 1) + (i === 0 ? "-" : ":"));
  return [rows[0], rule, ...rows.slice(1)].map(line).join("\n");
}

/** Markdown tables of run time and, where they were measured, of time to a first result and peak memory. */
export function formatTables(labels: string[], measurements: Measurement[]): string {
  const runs = [
    ["run, ms", ...labels, "tiles in heaviest compute set"],
    ...measurements.map(({ name, runMs, tiles }) => [name, ...cells(runMs), String(tiles ?? "")]),
  ];
  if (measurements.length > 1) {
    const mean = (side: number): number =>
      measurements.reduce((product, { runMs }) => product * runMs[side] ** (1 / measurements.length), 1);
    runs.push(["geometric mean", ...cells(labels.map((_, side) => mean(side)))]);
  }
  const coldTable = (title: string, pick: (cold: Cold) => number): string[][] => [
    [title, ...labels],
    ...measurements.map(({ name, cold }) => [name, ...cells(cold.map(pick))]),
  ];
  const tables = [runs];
  if (measurements[0].cold.length > 0) {
    tables.push(coldTable("first result, ms", ({ firstMs }) => firstMs));
    tables.push(coldTable("peak memory, MiB", ({ peakBytes }) => peakBytes / 2 ** 20));
  }
  return tables.map(markdown).join("\n\n");
}
