import type { PhaseRecord, StepRecord } from "@emu/poplar";

/** A stretch of estimated cycles, or of tiles. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One run of a step, or all its later runs folded into one. */
export interface StepRun {
  readonly step: StepRecord;
  /** The step's index in the profile. */
  readonly id: number;
  readonly runs: number;
  /** As indices in the timeline's `phases`. */
  readonly phases: Span;
}

export interface PhaseRun {
  readonly phase: PhaseRecord;
  readonly runs: number;
  /** The index of its run in the timeline's `steps`. */
  readonly entry: number;
}

export type PhaseSpan = PhaseRun & Span;

/** The first of `count` rising ends that is past `cycle`, or `count`. */
export function firstPast(count: number, endOf: (index: number) => number, cycle: number): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (endOf(middle) > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** What the tiles on one clock do, and when. Spans are made on demand, since 64 lanes can hold millions. */
export class Lane {
  constructor(
    /** The IPU's number, or 0 where all the tiles share a clock. */
    readonly index: number,
    readonly tiles: Span,
    private readonly phases: readonly PhaseRun[],
    /** For each of `phases`, when this lane ended that one, or else the last one that it took part in. */
    private readonly ends: Float64Array,
    private readonly scale: number,
  ) {}

  /** This lane's part of one run of a phase. */
  cyclesIn({ cycles, cyclesByIpu }: PhaseRecord): number {
    return cyclesByIpu?.[this.index] ?? cycles;
  }

  /** Undefined if the lane takes no part in the timeline's phase at `index`. */
  phase(index: number): PhaseSpan | undefined {
    if (index >= this.phases.length) return undefined;
    const { phase, runs, entry } = this.phases[index];
    const [cycles, end] = [this.cyclesIn(phase) * runs, this.ends[index]];
    if (cycles === 0) return undefined;
    const start = Math.max(end - cycles, this.ends[index - 1] ?? 0);
    return { phase, runs, entry, start: start * this.scale, end: end * this.scale };
  }

  /** The phase that the lane is in at `cycle`, or is waiting to start. Undefined after its last. */
  phaseFrom(cycle: number): PhaseSpan | undefined {
    return this.phase(firstPast(this.ends.length, (index) => this.ends[index] * this.scale, cycle));
  }

  /** From the lane's start on some of the timeline's phases to its end. Undefined if it takes part in none. */
  spanOf(phases: Span): Span | undefined {
    for (let index = phases.start; index < phases.end; index++) {
      const first = this.phase(index);
      if (first) return { start: first.start, end: this.ends[phases.end - 1] * this.scale };
    }
    return undefined;
  }
}
