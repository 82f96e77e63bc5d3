/** Runs this project's own codelets for the workloads that others measured on IPUs. */
import { Engine, FLOAT, HALF } from "@emu/poplar";
import { withCommas } from "@emu/poplar/internal";
import { line, medianError, percent, signedPercent, worstError } from "../errors.js";
import { blur } from "./blur.js";
import { heat } from "./heat.js";
import { pi, spin } from "./loops.js";
import { matrixVector } from "./matrix-vector.js";
import type { HardwareRow } from "./rows.js";
import { dot, elementwise } from "./stream.js";
import type { Workload } from "./workload.js";

/** By the name in a row's id: what the table calls it, and its program. */
const WORKLOADS: Readonly<Record<string, readonly [string, (row: HardwareRow) => Workload]>> = {
  pi_1000: ["π, 1,000 turns", pi],
  pi_2917776: ["π, 2,917,776 turns", pi],
  tut6_compute: ["matrix × vector", matrixVector],
  supervisor_spin: ["a supervisor's empty loop", spin],
  babelstream_copy: ["BabelStream copy", elementwise("Copy", ["a", "c"], ([a]) => a)],
  babelstream_mul: ["BabelStream mul", elementwise("Mul", ["c", "b"], ([c], alpha) => alpha * c, true)],
  babelstream_add: ["BabelStream add", elementwise("Add", ["a", "b", "c"], ([a, b]) => a + b)],
  babelstream_triad: [
    "BabelStream triad",
    elementwise("Triad", ["b", "c", "a"], ([b, c], alpha) => b + alpha * c, true),
  ],
  babelstream_dot: ["BabelStream dot", dot],
  blur_float: ["blur, float", blur("BlurFloat", FLOAT)],
  blur_float2: ["blur, float2", blur("BlurFloat2", FLOAT)],
  blur_half4: ["blur, half4", blur("BlurHalf4", HALF)],
  heat3d_simple: ["3-D heat, float", heat("Heat3d", [23, 8, 8], [2, 3, 1])],
  heat3d_float2: ["3-D heat, float2", heat("Heat3dFloat2", [23, 8, 8], [2, 3, 1])],
  heat2d_float2: ["2-D heat, float2", heat("Heat2dFloat2", [46, 32], [6, 1])],
};

/** Long sums of floats round. The other results are exact. */
const TOLERANCE = 1e-3;

export interface HardwareComparison {
  readonly row: HardwareRow;
  readonly name: string;
  readonly cycles: number;
  /** Ours over the measured, less 1. */
  readonly error: number;
}

/** Throws if the codelet's results are wrong. */
export function compareWithHardware(row: HardwareRow): HardwareComparison {
  const known = WORKLOADS[row.id.split("/")[1]];
  if (!known) throw new Error(`No workload is written for the row ${row.id}.`);
  const [name, build] = known;
  const workload = build(row);
  const engine = new Engine(workload.graph, workload.program);
  try {
    engine.run();
    const wrong = workload
      .results(engine)
      .find(([value, expected]) => !(Math.abs(value - expected) <= TOLERANCE * Math.abs(expected)));
    if (wrong) throw new Error(`The workload of ${row.id} gives ${wrong[0]} for ${wrong[1]}.`);
    const cycles = Math.round(workload.cycles(engine));
    return { row, name, cycles, error: cycles / row.cycles - 1 };
  } finally {
    engine.dispose();
  }
}

/** Markdown: every row, then the median and the worst. */
export function formatHardwareTable(comparisons: readonly HardwareComparison[]): string {
  return [
    line("workload", "target", "an IPU", "emu", "error"),
    "|---|---|--:|--:|--:|",
    ...comparisons.map(({ row, name, cycles, error }) =>
      line(name, row.target, withCommas(row.cycles), withCommas(cycles), signedPercent(error)),
    ),
    `| **median** | | | | **${percent(medianError(comparisons))}** |`,
    `| **worst** | | | | **${percent(worstError(comparisons))}** |`,
  ].join("\n");
}
