import { isFloat } from "@emu/popart/internal";
import { describePeak, showShape } from "@emu/poplar/internal";
import { columns, counted, duration, grouped, percent, rounded } from "../terminal/format.js";
import { printable } from "../terminal/terminal.js";
import { describeComparison } from "./compare.js";
import type { JsonValue, OutputSummary, SessionSummary, TensorSummary } from "./summary.js";

/** A label, and its text. */
export type Row = readonly string[];

function heading({ name, type, dims }: TensorSummary): string {
  return `${printable(name)}: ${type} ${showShape(dims)}`;
}

function describeOutput({ type, values, statistics, argMax, file, comparison }: OutputSummary): string[] {
  const real = (value: JsonValue): string => (typeof value === "number" ? rounded(value) : value);
  const element = isFloat(type) ? real : String;
  const lines: string[] = [];
  if (argMax) lines.push(`arg-max ${argMax.join(", ")}`);
  if (values?.length) lines.push(`values ${values.map(element).join(", ")}`);
  if (statistics) {
    const { min, max, mean, nans } = statistics;
    lines.push(
      `min ${element(min)}, max ${element(max)}, mean ${real(mean)}${nans > 0 ? `, ${grouped(nans)} NaN` : ""}`,
    );
  }
  if (file !== undefined) lines.push(`written to ${printable(file)}`);
  if (comparison) lines.push(printable(describeComparison(comparison)));
  return lines;
}

export function outputRows(outputs: readonly OutputSummary[]): Row[] {
  return outputs.flatMap((output) => [
    ["Output", heading(output)],
    ...describeOutput(output).map((line) => ["", `  ${line}`]),
  ]);
}

/** The summary, for people. `results` follow the inputs, and `costs` the cycles. */
export function formatSummary(
  summary: SessionSummary,
  results: readonly Row[],
  costs: readonly Row[] = [],
): string {
  const { target, fullestTile, cycles } = summary;
  const host = summary.exchange.hostCycles;
  const parts = {
    compute: cycles.compute,
    exchange: cycles.exchange - host,
    "host transfer": host,
    sync: cycles.sync,
  };
  const shares = Object.entries(parts).map(([kind, part]) => `${kind} ${percent(part, cycles.total)}`);
  const { tolerated } = summary;
  const findings = tolerated
    ? `${grouped(tolerated)} finding${tolerated > 1 ? "s" : ""}, tolerated`
    : "no findings";
  const rows = [
    ["Model", printable(summary.model)],
    [
      "Target",
      `${target.numIPUs} × ${target.arch}, ${counted(target.tilesPerIPU, "tile")} each${target.replicas ? `, for each of ${target.replicas} replicas` : ""}`,
    ],
    ...summary.inputs.map((input) => ["Input", `${heading(input)}, ${printable(input.source)}`]),
    ...results,
    [
      "Fullest tile",
      `${describePeak(fullestTile)}: ${grouped(fullestTile.bytes)} of ${grouped(target.bytesPerTile)} bytes (${percent(fullestTile.bytes, target.bytesPerTile)})`,
    ],
    [
      "Tiles used",
      `${grouped(summary.tilesUsed)} of ${grouped(target.numIPUs * target.tilesPerIPU)}, by ${grouped(summary.vertices)} vertices`,
    ],
    [
      "Estimated cycles",
      `${grouped(cycles.total)}, or ${duration(cycles.total / target.clockHz)}: ${shares.join(", ")}`,
    ],
    ...costs,
    ...(summary.basis.length > 0 ? [["Vertex cycles", summary.basis.join(", ")]] : []),
    ...(summary.checked ? [["Sanitizer", findings]] : []),
    ...(summary.report === undefined ? [] : [["Report", printable(summary.report)]]),
  ];
  return columns(rows).join("\n");
}
