import { readFileSync } from "node:fs";
import type { Arch } from "@emu/poplar";

/** A measurement of a C++ codelet on an IPU. */
export interface HardwareRow {
  /** The target, a slash, and the workload's name. */
  readonly id: string;
  readonly target: Arch;
  readonly what: string;
  readonly cycles: number;
  /** Each workload has only some of these. */
  readonly parameters: Record<
    "n" | "rows" | "cols" | "colSplit" | "channels" | "tiles" | "workers",
    number
  > & {
    readonly grid: readonly number[];
    /** For popc, or `default`. */
    readonly flags: string;
  };
}

/** The rows of hardware.json that time C++: alone, or in a whole step with its exchange. */
export function readHardwareRows(path: string): HardwareRow[] {
  const rows: HardwareRow[] = JSON.parse(readFileSync(path, "utf8"));
  return rows.filter(({ what }) => what === "codelet" || what === "codeletStep");
}
