/** The libraries and whole models, against what others measured on IPUs. */
import { readFileSync } from "node:fs";
import { InferenceSession } from "@emu/popart";
import {
  type Arch,
  Copy,
  compileGraph,
  FLOAT,
  Graph,
  HALF,
  type Profile,
  Sequence,
  Target,
} from "@emu/poplar";
import { largest, withCommas } from "@emu/poplar/internal";
import { createMatMulInputLHS, createMatMulInputRHS, matMul } from "@emu/poplin";
import { sharedPath } from "@emu/testing";
import { cyclesOfOneRun } from "../benchmarks.js";
import { line, signedPercent } from "../errors.js";

/** A row of hardware.json that times a matrix product or a model, or says that a model fits. */
export interface NetworkRow {
  readonly id: string;
  readonly target: Arch;
  readonly what: "matmul" | "model" | "fits";
  readonly cycles: number | null;
  /** Each kind of row has only some of these. */
  readonly parameters: Record<"m" | "k" | "n" | "batch", number> & {
    readonly model: string;
    readonly type: "half" | "float";
  };
}

export interface NetworkComparison {
  readonly row: NetworkRow;
  /** Without the host's transfers. */
  readonly cycles: number;
  /** Ours over the measured, less 1. */
  readonly error: number | undefined;
  readonly fullestTile: number;
  readonly fits: boolean;
}

const MODELS = ["resnet50", "bert-base", "bert-large"];
const OPTIONS = { "debug.allowOutOfMemory": true };

/** The rows whose models are in ../shared/networks. */
export function readNetworkRows(path: string): NetworkRow[] {
  const rows: NetworkRow[] = JSON.parse(readFileSync(path, "utf8"));
  return rows.filter(({ what, parameters }) => what === "matmul" || MODELS.includes(parameters.model));
}

/** One turn of a loop that multiplies a weight by `x`, and leaves the product in `x`. */
function profileProduct(target: Target, { m, k, n, type }: NetworkRow["parameters"]): Profile {
  const graph = new Graph(target);
  const prog = new Sequence();
  const options = { partialsType: type };
  const planned = [graph, type === "half" ? HALF : FLOAT, [m, k], [k, n]] as const;
  const weight = createMatMulInputLHS(...planned, "weight", options);
  const x = createMatMulInputRHS(...planned, "x", options);
  prog.add(new Copy(matMul(graph, weight, x, prog, "product", options), x));
  return compileGraph(graph, prog, OPTIONS).getProfile();
}

function profileModel(target: Target, { model, batch }: NetworkRow["parameters"]): Profile {
  const session = new InferenceSession({
    fnModel: sharedPath("networks", `${model}.onnx`),
    target,
    dims: { batch },
    userOptions: { partialsTypeMatMuls: "half", convolutionOptions: { partialsType: "half" } },
    engineOptions: OPTIONS,
    onWarning() {},
  });
  try {
    return session.getProfile();
  } finally {
    session.dispose();
  }
}

export function compareNetwork(row: NetworkRow): NetworkComparison {
  const target = Target.createIPUTarget(1, row.target);
  const profile = (row.what === "matmul" ? profileProduct : profileModel)(target, row.parameters);
  const cycles = cyclesOfOneRun(profile, ({ kind }) => kind !== "host");
  const fullestTile = largest(profile.memory.byTile);
  const error = row.cycles === null ? undefined : cycles / row.cycles - 1;
  return { row, cycles, error, fullestTile, fits: fullestTile <= profile.target.bytesPerTile };
}

function describe({ what, parameters: p }: NetworkRow): string {
  return what === "matmul" ? `${p.type} product, ${p.m} × ${p.k} × ${p.n}` : `${p.model}, batch ${p.batch}`;
}

export function formatNetworkTable(comparisons: readonly NetworkComparison[]): string {
  return [
    line("workload", "target", "an IPU", "emu", "error", "fullest tile, KiB"),
    "|---|---|--:|--:|--:|--:|",
    ...comparisons.map(({ row, cycles, error, fullestTile, fits }) =>
      line(
        describe(row),
        row.target,
        row.cycles === null ? "fits" : withCommas(row.cycles),
        withCommas(cycles),
        error === undefined ? "" : signedPercent(error),
        `${Math.ceil(fullestTile / 1024)}${fits ? "" : " (does not fit)"}`,
      ),
    ),
  ].join("\n");
}
