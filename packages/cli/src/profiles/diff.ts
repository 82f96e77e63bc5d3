import { PoplarError } from "@emu/poplar";
import { NEEDS_RUN } from "@emu/poplar/internal";
import type { BasisChange, Change, ProfileDiff } from "@emu/report";
import { columns, grouped, rounded } from "../terminal/format.js";
import { printable, type Terminal } from "../terminal/terminal.js";
import { readProfile } from "./read.js";

export interface DiffOptions {
  maxRegression?: number;
  json?: boolean;
}

const TOTALS: Record<keyof ProfileDiff["totals"], string> = {
  runs: "Runs",
  cycles: "Estimated cycles",
  compute: "  compute",
  exchange: "  exchange",
  host: "    of which host transfer",
  sync: "  sync",
  exchangeBytes: "Bytes exchanged",
  fullestTileBytes: "Bytes on the fullest tile",
  memoryBytes: "Bytes on all tiles",
};
/** What `--max-regression` holds. */
const GUARDED = ["cycles", "fullestTileBytes"] as const;
const OPERATIONS_SHOWN = 30;

function percentage({ percent }: Change): string {
  return percent === null ? "up from 0" : `${percent > 0 ? "+" : ""}${rounded(percent, 3)}%`;
}

function describe(change: Change): string {
  const { before, after } = change;
  return before === after
    ? grouped(before)
    : `${grouped(before)} → ${grouped(after)} (${percentage(change)})`;
}

/** A figure, and where its vertices' cycles come from. */
function withBasis(change: Change, { before, after }: BasisChange): string {
  const basis = [...new Set([before, after])].filter((sources) => sources !== "").join(" → ");
  return basis === "" ? describe(change) : `${describe(change)}, ${basis}`;
}

function formatDiff({ totals, stepCycles, basis, operations }: ProfileDiff): string {
  const lines = columns(
    Object.entries(totals).map(([key, change]) => [
      TOTALS[key as keyof typeof TOTALS],
      key === "compute" ? withBasis(change, basis) : describe(change),
    ]),
  );
  if ((["before", "after"] as const).some((side) => stepCycles[side] > totals.cycles[side] + 0.5))
    lines.push(
      "",
      `IPUs work side by side, so the operations add up to more: ${describe(stepCycles)} cycles.`,
    );
  if (operations.length === 0) return [...lines, "", "No operation changed."].join("\n");
  const rows = operations
    .slice(0, OPERATIONS_SHOWN)
    .map(({ name, kind, status, cycles, basis, exchangeBytes, variableBytes }) => [
      printable(name === "" ? kind : `${name} (${kind})`),
      status,
      withBasis(cycles, basis),
      ...[exchangeBytes, variableBytes].map(describe),
    ]);
  lines.push(
    "",
    ...columns([["Operation", "", "Estimated cycles", "Bytes exchanged", "Bytes of variables"], ...rows]),
  );
  if (operations.length > rows.length)
    lines.push(`… and ${grouped(operations.length - rows.length)} more, which --json lists.`);
  return lines.join("\n");
}

/** Prints what changed from one profile file to another, then throws if that is a regression. */
export async function compareProfiles(
  before: string,
  after: string,
  options: DiffOptions,
  terminal: Terminal,
): Promise<void> {
  const { diffProfiles } = await import("@emu/report");
  const diff = diffProfiles(await readProfile(before), await readProfile(after));
  const { totals } = diff;
  terminal.print(options.json ? JSON.stringify(diff, null, 2) : formatDiff(diff));
  if (totals.runs.percent !== 0)
    terminal.tell("warning: the profiles hold different numbers of runs, and cycles add up over runs.");
  if (diff.needsRun) terminal.tell(`warning: ${NEEDS_RUN}`);
  const worse = GUARDED.filter(
    (key) => (totals[key].percent ?? Infinity) > (options.maxRegression ?? Infinity),
  );
  if (worse.length === 0) return;
  const rises = worse.map((key) => `${TOTALS[key]}: ${describe(totals[key])}.`);
  throw new PoplarError(
    "regression",
    `${rises.join(" ")} --max-regression allows ${options.maxRegression}%.`,
  );
}
