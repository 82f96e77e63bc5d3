import { markdownTable } from "@emu/conformance/markdown";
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
  return tables.map((rows) => markdownTable(rows, "right")).join("\n\n");
}
