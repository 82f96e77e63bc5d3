import { readFileSync } from "node:fs";
import type { Arch } from "@emu/poplar";

interface Published {
  readonly id: string;
  readonly target: Arch;
  readonly cycles: number;
  /** `model` for an estimate of Graphcore's IPUModel. */
  readonly kind: "model" | "hardware";
}

export interface MatMulRow extends Published {
  readonly what: "matmul";
  readonly parameters: Record<"m" | "k" | "n" | "tiles", number> &
    Record<"type" | "partialsType", "half" | "float">;
}

export interface ReduceRow extends Published {
  readonly what: "reduce";
  readonly parameters: {
    readonly shape: number[];
    readonly dims: number[];
    readonly op: "ADD" | "MAX" | "SQUARE_ADD";
    readonly type: "half" | "float";
    readonly tiles: number;
  };
}

export type Row = MatMulRow | ReduceRow;

/** The rows of calibration.json that time one forward pass of a PopLibs call. The others include training. */
export function readRows(path: string): Row[] {
  const rows: Row[] = JSON.parse(readFileSync(path, "utf8"));
  return rows.filter(({ what, kind }) => kind === "model" && (what === "matmul" || what === "reduce"));
}
