import { range } from "../base/arithmetic.js";
import type { Phase } from "../compiled/costs.js";

export type CyclesByKind = Record<Phase["kind"], number>;

const KINDS = ["compute", "exchange", "link", "host", "sync"] as const;

export function noCycles(): CyclesByKind {
  return { compute: 0, exchange: 0, link: 0, host: 0, sync: 0 };
}

/** What a phase costs: `cyclesByIpu` where the IPUs go their own ways, and otherwise `cycles` for all together. */
export type Duration = Pick<Phase, "cycles" | "cyclesByIpu">;

/**
 * A clock for each IPU of one replica. Between two global syncs each runs on alone, and the stretch then costs what the
 * slowest spent.
 */
export class Clocks {
  /** Programs can read the time, so the clocks go on when nothing is counted. Change this only between runs. */
  isCounting = true;
  /** When the IPUs last met. */
  #met = 0;
  /** What each IPU has spent since then: in all, and the counted part by kind. */
  readonly #ahead: Float64Array;
  readonly #since: Float64Array[];
  #areApart = false;
  /** What was counted up to that meeting: by all together, by the slowest of each stretch, and by each IPU alone. */
  readonly #together = newTally();
  readonly #slowest = newTally();
  readonly #alone: Float64Array[];

  constructor(numIPUs: number) {
    this.#ahead = new Float64Array(numIPUs);
    this.#since = range(numIPUs).map(newTally);
    this.#alone = range(numIPUs).map(newTally);
  }

  /** The time on the IPU that is furthest on. */
  get now(): number {
    return this.timeOn(this.#leader());
  }

  timeOn(ipu: number): number {
    return this.#met + this.#ahead[ipu];
  }

  /** The counted cycles that have passed. */
  get elapsed(): CyclesByKind {
    return totalOf(this.#together, this.#slowest, this.#since[this.#leader()]);
  }

  /** For each IPU, the counted cycles of the phases that the IPU took part in. */
  get byIpu(): CyclesByKind[] {
    return this.#alone.map((alone, ipu) => totalOf(this.#together, alone, this.#since[ipu]));
  }

  spend(kind: Phase["kind"], { cycles, cyclesByIpu }: Duration): void {
    const column = columnOf(kind);
    if (!cyclesByIpu) {
      if (this.#areApart) this.meet();
      this.#met += cycles;
      if (this.isCounting) this.#together[column] += cycles;
      return;
    }
    this.#areApart = true;
    for (let ipu = 0; ipu < cyclesByIpu.length; ipu++) {
      this.#ahead[ipu] += cyclesByIpu[ipu];
      if (this.isCounting) this.#since[ipu][column] += cyclesByIpu[ipu];
    }
  }

  /** Every IPU waits for the slowest. */
  meet(): void {
    this.#areApart = false;
    const leader = this.#leader();
    this.#met += this.#ahead[leader];
    for (let ipu = 0; ipu < this.#ahead.length; ipu++) {
      const [since, alone] = [this.#since[ipu], this.#alone[ipu]];
      for (let column = 0; column < KINDS.length && this.#ahead[ipu] > 0; column++) {
        if (ipu === leader) this.#slowest[column] += since[column];
        alone[column] += since[column];
        since[column] = 0;
      }
      this.#ahead[ipu] = 0;
    }
  }

  /** Forgets what was counted. The time stays. */
  reset(): void {
    for (const tally of [this.#together, this.#slowest, ...this.#alone]) tally.fill(0);
  }

  #leader(): number {
    const ahead = this.#ahead;
    let leader = 0;
    for (let ipu = 1; ipu < ahead.length; ipu++) if (ahead[ipu] > ahead[leader]) leader = ipu;
    return leader;
  }
}

/** Cycles in the order of `KINDS`. Every step adds to one, so a tally is no object with keys. */
function newTally(): Float64Array {
  return new Float64Array(KINDS.length);
}

function columnOf(kind: Phase["kind"]): number {
  let column = 0;
  while (KINDS[column] !== kind) column++;
  return column;
}

function totalOf(...tallies: Float64Array[]): CyclesByKind {
  const total = noCycles();
  for (const tally of tallies) for (const [column, kind] of KINDS.entries()) total[kind] += tally[column];
  return total;
}
