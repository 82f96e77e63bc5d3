import { largest } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiler/compile.js";
import { scheduleTiles } from "../compiler/cost/vertices.js";
import type { Step } from "../compiler/lower/steps.js";

/** What a step whose cycles follow the data has cost, over all its runs. */
export interface MeasuredCompute {
  /** The slowest tile's cycles in each run, summed. */
  cycles: number;
  /** For each of the compute set's tiles. */
  readonly byTile: Float64Array;
}

/** Counts what has run. Its size follows the program, not the length of the run. */
export class Counters {
  /** The estimated cycles so far. */
  clock = 0;
  /** For each step, how often it ran; for a loop or a branch, how often its predicate was tested. */
  readonly runs: Float64Array;
  readonly measured = new Map<Step, MeasuredCompute>();

  constructor(private readonly compiled: CompiledGraph) {
    this.runs = new Float64Array(compiled.lowered.steps.length);
  }

  count(step: Step): void {
    this.runs[step.id]++;
    this.clock += this.compiled.costs.steps[step.id].total;
  }

  /** Adds one run of a compute set whose vertices, group by group, took `cycles`. */
  measure(step: Step & { kind: "execute" }, cycles: readonly Float64Array[]): void {
    const { tiles } = this.compiled.costs.computeSets[step.computeSet.id];
    const byTile = scheduleTiles(tiles, step.computeSet.groups, cycles);
    const total = this.measured.get(step) ?? { cycles: 0, byTile: new Float64Array(tiles.length) };
    for (let i = 0; i < tiles.length; i++) total.byTile[i] += byTile[i];
    total.cycles += largest(byTile);
    this.clock += largest(byTile);
    this.measured.set(step, total);
  }
}
