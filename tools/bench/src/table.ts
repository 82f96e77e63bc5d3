import { markdownTable } from "@emu/conformance/markdown";
import type { Cold, Warm } from "./measure.js";

/** All that was measured of one benchmark at one thread count. */
export interface Measurement extends Warm {
  name: string;
  /** One for each side, or none. */
  cold: Cold[];
}

export function geometricMean(values: number[]): number {
  return values.reduce((product, value) => product * value ** (1 / values.length), 1);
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
    const mean = (side: number): number => geometricMean(measurements.map(({ runMs }) => runMs[side]));
    runs.push(["geometric mean", ...cells(labels.map((_, side) => mean(side)))]);
  }
  const tables = [runs];
  const addIfMeasured = (title: string, pick: (measurement: Measurement) => number[]): void => {
    if (pick(measurements[0]).length > 0)
      tables.push([[title, ...labels], ...measurements.map((each) => [each.name, ...cells(pick(each))])]);
  };
  addIfMeasured("estimated cycles, thousands", ({ cycles = [] }) => cycles.map((count) => count / 1000));
  addIfMeasured("first result, ms", ({ cold }) => cold.map(({ firstMs }) => firstMs));
  addIfMeasured("peak memory, MiB", ({ peakBytes, cold }) =>
    (peakBytes ?? cold.map((each) => each.peakBytes)).map((bytes) => bytes / 2 ** 20),
  );
  return tables.map((rows) => markdownTable(rows, "right")).join("\n\n");
}
