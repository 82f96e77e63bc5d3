import { largest, sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { CompiledComputeSet, Step } from "../compiled/steps.js";
import { scheduleTiles } from "../compiler/cost/vertices.js";
import { type Finding, keyOf } from "../debug/finding.js";

/** What a step whose cycles follow the data has cost, over all its runs. */
export interface MeasuredCompute {
  /** The slowest tile's cycles in each run, summed. */
  cycles: number;
  /** For each of the compute set's tiles. */
  readonly byTile: Float64Array;
  /** For each of its groups, summed over the vertices. */
  readonly byGroup: Float64Array;
}

/** How many of a step's runs get an entry of their own in the trace. */
const TRACED_RUNS = 16;

/** Counts what has run. Its size follows the program, not the length of the run. */
export class Counters {
  /** The estimated cycles so far. Programs can read it, so it goes on when nothing else is counted. */
  clock = 0;
  enabled = true;
  /** For each step, how often it ran; for a loop or a branch, how often its predicate was tested. */
  readonly runs: Float64Array;
  readonly programRuns: number[];
  readonly measured = new Map<Step, MeasuredCompute>();
  readonly trace: number[] = [];
  readonly #findings = new Map<string, Finding>();

  constructor(private readonly compiled: CompiledGraph) {
    this.runs = new Float64Array(compiled.plan.steps.length);
    this.programRuns = compiled.plan.programs.map(() => 0);
  }

  get findings(): Finding[] {
    return [...this.#findings.values()];
  }

  countProgram(index: number): void {
    if (this.enabled) this.programRuns[index]++;
  }

  count({ id }: Step): void {
    const { total, phases } = this.compiled.costs.steps[id];
    this.clock += total;
    if (this.enabled && ++this.runs[id] <= TRACED_RUNS && phases.length > 0) this.trace.push(id);
  }

  /** Adds one run of a compute set whose vertices, group by group, took `cycles`. */
  measure(step: Step, { id, groups }: CompiledComputeSet, cycles: readonly Float64Array[]): void {
    const { tiles } = this.compiled.costs.computeSets[id];
    const byTile = scheduleTiles(this.compiled.plan, tiles, groups, cycles);
    const slowest = largest(byTile);
    this.clock += slowest;
    if (!this.enabled) return;
    const total = getOrCreate(this.measured, step, () => ({
      cycles: 0,
      byTile: new Float64Array(tiles.length),
      byGroup: new Float64Array(cycles.length),
    }));
    total.cycles += slowest;
    for (let i = 0; i < tiles.length; i++) total.byTile[i] += byTile[i];
    for (let i = 0; i < cycles.length; i++) total.byGroup[i] += sum(cycles[i]);
  }

  /** Keeps a step's findings. One that an earlier step made too only raises its count. */
  keep(findings: readonly Finding[]): void {
    for (const finding of findings) {
      const key = keyOf(finding);
      const earlier = this.#findings.get(key);
      this.#findings.set(key, earlier ? { ...earlier, count: earlier.count + finding.count } : finding);
    }
  }

  reset(): void {
    this.runs.fill(0);
    this.programRuns.fill(0);
    this.measured.clear();
    this.trace.length = 0;
    this.#findings.clear();
  }
}
