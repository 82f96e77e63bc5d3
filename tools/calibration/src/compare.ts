import { largest, withCommas } from "@emu/poplar/internal";
import { cyclesOfOneRun, engineFor } from "./benchmarks.js";
import { line, medianError, percent, signedPercent, worstError } from "./errors.js";
import type { Row } from "./rows.js";

export interface Comparison {
  readonly row: Row;
  readonly cycles: number;
  /** Ours over the published, less 1. */
  readonly error: number;
  readonly fits: boolean;
}

export function compare(row: Row): Comparison {
  const engine = engineFor(row);
  const profile = engine.getProfile();
  engine.dispose();
  const cycles = cyclesOfOneRun(profile);
  const fits = largest(profile.memory.byTile) <= profile.target.bytesPerTile;
  return { row, cycles, error: cycles / row.cycles - 1, fits };
}

function describe({ what, parameters: p }: Row): string {
  if (what === "matmul") return `${p.m} × ${p.k} × ${p.n}`;
  return `${p.op} of [${p.shape.join(", ")}] over ${p.dims.join(", ")}`;
}

/** Markdown: the medians for each target and operation, then every row. */
export function formatTables(comparisons: readonly Comparison[]): string {
  const groupOf = ({ row }: Comparison): string => `${row.target} ${row.what}`;
  const medians = [...new Set(comparisons.map(groupOf))].map((name) => {
    const group = comparisons.filter((comparison) => groupOf(comparison) === name);
    return line(name, group.length, percent(medianError(group)), percent(worstError(group)));
  });
  const rows = comparisons.map(({ row, cycles, error, fits }) =>
    line(
      row.target,
      `${row.what} ${describe(row)}${fits ? "" : " (does not fit here)"}`,
      withCommas(row.parameters.tiles),
      withCommas(row.cycles),
      withCommas(cycles),
      signedPercent(error),
    ),
  );
  return [
    line("rows", "count", "median error", "worst"),
    "|---|--:|--:|--:|",
    ...medians,
    "",
    line("target", "operation", "tiles", "IPUModel", "emu", "error"),
    "|---|---|--:|--:|--:|--:|",
    ...rows,
  ].join("\n");
}
