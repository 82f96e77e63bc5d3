import type { TrainingSummary } from "@emu/report";
import type { Row } from "../run/format-summary.js";
import type { SessionSummary } from "../run/summary.js";
import { columns, counted, grouped, percent, rounded } from "../terminal/format.js";
import { printable } from "../terminal/terminal.js";
import type { Outcome } from "./epochs.js";

const LAYERS_SHOWN = 5;
const KEPT_SHOWN = 3;

/** What `emu train` prints at its end. With `--json`, it prints this. */
export interface TrainSummary extends SessionSummary, Outcome {
  optimizer: { name: string; learningRate: number; momentum: number };
  batchSize: number;
  accumulationFactor: number;
  replicas: number;
  saved: string;
  step: TrainingSummary;
}

/** What comes before the batch size in a step's count of samples, as in "4 × 2 replicas × ". */
export function batchFactors({
  accumulationFactor,
  replicas,
}: Pick<TrainSummary, "accumulationFactor" | "replicas">): string {
  return (
    (accumulationFactor > 1 ? `${accumulationFactor} × ` : "") +
    (replicas > 1 ? `${replicas} replicas × ` : "")
  );
}

export function resultRows(summary: TrainSummary): Row[] {
  const { optimizer, steps, batchSize, saved } = summary;
  const momentum = `${optimizer.name === "adam" ? "beta1" : "momentum"} ${rounded(optimizer.momentum)}`;
  return [
    ["Optimiser", `${optimizer.name}, learning rate ${rounded(optimizer.learningRate)}, ${momentum}`],
    ["Trained", `${counted(steps, "step")} of ${batchFactors(summary)}${counted(batchSize, "sample")}`],
    ["Saved", printable(saved)],
  ];
}

/** The first few of `items` as a table, and how many are left. */
function tableOf<T>(items: readonly T[], shown: number, cells: (item: T) => string[]): string[] {
  const lines = columns(items.slice(0, shown).map(cells));
  return items.length > shown ? [...lines, `and ${grouped(items.length - shown)} more`] : lines;
}

function labelled(label: string, lines: readonly string[]): Row[] {
  return lines.map((line, i) => [i === 0 ? label : "", line]);
}

export function stepRows({
  cycles: { total, transfers, ...passes },
  elapsedCycles,
  layers,
  kept,
}: TrainingSummary): Row[] {
  const parts = Object.entries({ ...passes, "inputs and outputs": transfers }).filter(
    ([, cycles]) => cycles > 0,
  );
  const shares = columns(
    parts.map(([name, cycles]) => [
      `  ${name}`,
      grouped(cycles).padStart(grouped(total).length),
      percent(cycles, total),
    ]),
  );
  const costliest = tableOf(layers, LAYERS_SHOWN, ({ name, cycles }) => [
    printable(name),
    Object.entries(cycles)
      .flatMap(([pass, part]) => (part > 0 ? `${pass} ${grouped(part)}` : []))
      .join(", "),
  ]);
  const largest = tableOf(kept.variables, KEPT_SHOWN, ({ name, layer, bytes }) => [
    printable(name),
    `${grouped(bytes)} bytes, made by ${printable(layer)}`,
  ]);
  const overlap = total > elapsedCycles + 0.5 ? `, in which the IPUs' work adds up to ${grouped(total)}` : "";
  return [
    ...labelled("Each step", [`${grouped(elapsedCycles)} cycles${overlap}`, ...shares]),
    ...labelled("Costliest layers", costliest),
    ...labelled("Kept for backward", [
      `${grouped(kept.bytes)} bytes in ${counted(kept.variables.length, "variable")}, ${grouped(kept.bytesOnFullestTile)} of them on the fullest tile`,
      ...largest.map((line) => `  ${line}`),
    ]),
  ];
}
