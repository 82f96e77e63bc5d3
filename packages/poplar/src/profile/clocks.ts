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
  /** What each IPU has spent since then, by kind and in all. */
  readonly #since: CyclesByKind[];
  readonly #ahead: Float64Array;
  #areApart = false;
  /** What was counted up to that meeting: by all together, by the slowest of each stretch, and by each IPU alone. */
  #together = noCycles();
  #slowest = noCycles();
  #alone: CyclesByKind[];

  constructor(numIPUs: number) {
    this.#since = range(numIPUs).map(noCycles);
    this.#alone = range(numIPUs).map(noCycles);
    this.#ahead = new Float64Array(numIPUs);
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
    return added(this.#together, this.#slowest, this.#counted(this.#leader()));
  }

  /** For each IPU, the counted cycles of the phases that the IPU took part in. */
  get byIpu(): CyclesByKind[] {
    return this.#alone.map((alone, ipu) => added(this.#together, alone, this.#counted(ipu)));
  }

  spend(kind: Phase["kind"], { cycles, cyclesByIpu }: Duration): void {
    if (!cyclesByIpu) {
      this.meet();
      this.#met += cycles;
      if (this.isCounting) this.#together[kind] += cycles;
      return;
    }
    this.#areApart = true;
    for (let ipu = 0; ipu < cyclesByIpu.length; ipu++) {
      this.#since[ipu][kind] += cyclesByIpu[ipu];
      this.#ahead[ipu] += cyclesByIpu[ipu];
    }
  }

  /** Every IPU waits for the slowest. */
  meet(): void {
    if (!this.#areApart) return;
    this.#areApart = false;
    const leader = this.#leader();
    this.#met += this.#ahead[leader];
    this.#slowest = added(this.#slowest, this.#counted(leader));
    for (let ipu = 0; ipu < this.#ahead.length; ipu++) {
      if (this.#ahead[ipu] === 0) continue;
      this.#alone[ipu] = added(this.#alone[ipu], this.#counted(ipu));
      this.#since[ipu] = noCycles();
      this.#ahead[ipu] = 0;
    }
  }

  /** Forgets what was counted. The time stays. */
  reset(): void {
    this.#together = noCycles();
    this.#slowest = noCycles();
    this.#alone = this.#alone.map(noCycles);
  }

  #leader(): number {
    const ahead = this.#ahead;
    let leader = 0;
    for (let ipu = 1; ipu < ahead.length; ipu++) if (ahead[ipu] > ahead[leader]) leader = ipu;
    return leader;
  }

  #counted(ipu: number): CyclesByKind {
    return this.isCounting ? this.#since[ipu] : noCycles();
  }
}

function added(...parts: CyclesByKind[]): CyclesByKind {
  const total = noCycles();
  for (const part of parts) for (const kind of KINDS) total[kind] += part[kind];
  return total;
}
