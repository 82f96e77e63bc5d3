import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Step } from "../compiled/steps.js";
import { type Finding, keyOf } from "../debug/finding.js";
import { Clocks } from "./clocks.js";

/** What a step whose vertices report their cycles has cost, in one run or over all. */
export interface MeasuredCompute {
  /** The slowest tile's cycles in each run, summed. */
  cycles: number;
  /** The same for each IPU, if there are several. */
  readonly cyclesByIpu?: Float64Array;
  /** For each of the compute set's tiles. */
  readonly byTile: Float64Array;
  /** For each of its groups, summed over the vertices. */
  readonly byGroup: Float64Array;
  /** The same for what the vertices counted, even where a declared estimate wins. */
  readonly countedByGroup: Float64Array;
}

export function emptyMeasure(tiles: number, groups: number, numIPUs: number): MeasuredCompute {
  return {
    cycles: 0,
    ...(numIPUs > 1 && { cyclesByIpu: new Float64Array(numIPUs) }),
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
/** Runs that overlap on several IPUs can be laid out only one by one, so all have entries until the trace is this long. */
export const OVERLAPPING_ENTRIES = 2 ** 16;

/** Counts what one replica has run. Its size follows the program, not the length of the run. */
export class Counters {
  readonly clocks: Clocks;
  /** For each step, how often it ran; for a loop or a branch, how often its predicate was tested. */
  readonly runs: Float64Array;
  readonly programRuns: number[];
  readonly measured = new Map<Step, MeasuredCompute>();
  /** The cycles for which each exchange waited for slower replicas. */
  readonly waits = new Map<Step, number>();
  readonly trace: number[] = [];
  readonly runEnds: number[] = [];
  readonly #findings = new Map<string, Finding>();
  readonly #tracedInFull: number;

  constructor(
    private readonly compiled: CompiledGraph,
    readonly replica = 0,
  ) {
    const { machine, plan } = compiled;
    this.clocks = new Clocks(machine.numIPUs);
    this.runs = new Float64Array(plan.steps.length);
    this.programRuns = plan.programs.map(() => 0);
    this.#tracedInFull = machine.numIPUs > 1 ? OVERLAPPING_ENTRIES : 0;
  }

  get findings(): Finding[] {
    return [...this.#findings.values()];
  }

  countProgram(index: number): void {
    if (this.clocks.isCounting) this.programRuns[index]++;
  }

  /** Counts a run of a step, as far as its vertices if it has any. `finishCompute` counts the rest. */
  count({ id }: Step): void {
    const { clocks, trace } = this;
    const phases = this.compiled.costs.phasesByStep[id];
    for (let i = 0; i < phases.length && phases[i].kind !== "compute"; i++)
      clocks.spend(phases[i].kind, phases[i]);
    if (!clocks.isCounting) return;
    const isTraced = ++this.runs[id] <= TRACED_RUNS || trace.length < this.#tracedInFull;
    if (isTraced && phases.length > 0) trace.push(id);
  }

  /** `run` is what the vertices reported, if any do and all ended well. */
  finishCompute(step: Step, run: MeasuredCompute | undefined): void {
    const { clocks } = this;
    const { phasesByStep, computeSets } = this.compiled.costs;
    let isDue = false;
    for (const phase of phasesByStep[step.id]) {
      isDue ||= phase.kind === "compute";
      const isMeasured = run && phase.kind === "compute" && computeSets[phase.computeSet].followsData;
      if (isDue) clocks.spend(phase.kind, isMeasured ? run : phase);
    }
    if (!run || !clocks.isCounting) return;
    const total = getOrCreate(this.measured, step, () =>
      emptyMeasure(run.byTile.length, run.byGroup.length, this.compiled.machine.numIPUs),
    );
    total.cycles += run.cycles;
    if (total.cyclesByIpu && run.cyclesByIpu) addTo(total.cyclesByIpu, run.cyclesByIpu);
    addTo(total.byTile, run.byTile);
    addTo(total.byGroup, run.byGroup);
    addTo(total.countedByGroup, run.countedByGroup);
  }

  /** The IPUs wait for each other before the next run. */
  endRun(): void {
    const { length } = this.trace;
    this.clocks.meet();
    if (length < this.#tracedInFull && length > (this.runEnds.at(-1) ?? 0)) this.runEnds.push(length);
  }

  /** Waits for the slowest replica, at an exchange or at a program's end. */
  waitUntil(time: number, step: Step | undefined): void {
    const { clocks, waits } = this;
    const cycles = time - clocks.now;
    if (cycles === 0) return;
    clocks.spend("sync", { cycles });
    if (step && clocks.isCounting) waits.set(step, (waits.get(step) ?? 0) + cycles);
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
    this.waits.clear();
    this.clocks.reset();
    this.trace.length = this.runEnds.length = 0;
    this.#findings.clear();
  }
}
