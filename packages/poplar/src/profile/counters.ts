import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Step } from "../compiled/steps.js";
import { type Finding, keyOf } from "../debug/finding.js";

/** What a step whose vertices report their cycles has cost, in one run or over all. */
export interface MeasuredCompute {
  /** The slowest tile's cycles in each run, summed. */
  cycles: number;
  /** For each of the compute set's tiles. */
  readonly byTile: Float64Array;
  /** For each of its groups, summed over the vertices. */
  readonly byGroup: Float64Array;
  /** The same for what the vertices counted, even where a declared estimate wins. */
  readonly countedByGroup: Float64Array;
}

export function emptyMeasure(tiles: number, groups: number): MeasuredCompute {
  return {
    cycles: 0,
    byTile: new Float64Array(tiles),
    byGroup: new Float64Array(groups),
    countedByGroup: new Float64Array(groups),
  };
}

function addTo(totals: Float64Array, values: Float64Array): void {
  for (let i = 0; i < totals.length; i++) totals[i] += values[i];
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

  /** The clock when the vertices of a step start, once `count` has moved it past all the step's phases. */
  startOfCompute({ id }: Step): number {
    const { phases } = this.compiled.costs.steps[id];
    let start = this.clock;
    for (let i = phases.length - 1; i >= 0; i--) {
      start -= phases[i].cycles;
      if (phases[i].kind === "compute") break;
    }
    return start;
  }

  /** Adds one run of a compute set. Where no cycles follow the data, `count` has already moved the clock. */
  measure(step: Step, computeSet: number, run: MeasuredCompute): void {
    if (this.compiled.costs.computeSets[computeSet].followsData) this.clock += run.cycles;
    if (!this.enabled) return;
    const total = getOrCreate(this.measured, step, () => emptyMeasure(run.byTile.length, run.byGroup.length));
    total.cycles += run.cycles;
    addTo(total.byTile, run.byTile);
    addTo(total.byGroup, run.byGroup);
    addTo(total.countedByGroup, run.countedByGroup);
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
