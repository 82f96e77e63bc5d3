/** Finds stretches of a schedule that recur at even distances, as a model's layers do. */
import { range, sum } from "@emu/poplar/internal";
import type { Schedule, Stretch } from "./schedule.js";

/** Each period that is tried costs a pass over the nodes. */
const MAX_PERIODS = 32;

/** The distances from nodes to the next of their kind, that with the most value at stake first. */
function likelyPeriods({ kinds, values }: Schedule): number[] {
  const latest = new Map<number, number>();
  const votes = new Map<number, number>();
  for (const [at, kind] of kinds.entries()) {
    const period = at - (latest.get(kind) ?? at);
    if (period > 0) votes.set(period, (votes.get(period) ?? 0) + values[at]);
    latest.set(kind, at);
  }
  const stake = (period: number): number => sum(values.filter((_, at) => kinds[at] === kinds[at + period]));
  return [...votes]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_PERIODS)
    .map(([period]) => [period, stake(period)])
    .sort((a, b) => b[1] - a[1])
    .map(([period]) => period);
}

class RepeatFinder {
  readonly found: Stretch[][] = [];
  readonly #isTaken: Uint8Array;

  constructor(
    private readonly schedule: Schedule,
    private readonly threshold: number,
  ) {
    this.#isTaken = new Uint8Array(schedule.nodes.length);
  }

  search(period: number): void {
    const { kinds } = this.schedule;
    const recurs = (at: number): boolean =>
      kinds[at] === kinds[at + period] && !this.#isTaken[at] && !this.#isTaken[at + period];
    for (let begin = 0, end = 0; begin + period < kinds.length; ) {
      for (end = Math.max(begin, end); end + period < kinds.length && recurs(end); ) end++;
      const first = this.#firstIn(begin, end, period);
      const isTaken = first && this.#take(first, period);
      // A model's first layer is often connected in a way of its own, so the next gets its turn.
      begin = isTaken ? this.#endOfLast() : first && first.length === period ? begin + period : end + 1;
    }
  }

  /** Where to look for the next repeat. Between the stretches of the last one there may be room for others. */
  #endOfLast(): number {
    const stretches = this.found[this.found.length - 1];
    const [first, second] = stretches;
    const { begin, length } =
      first.begin + first.length < second.begin ? first : stretches[stretches.length - 1];
    return begin + length;
  }

  /** The best first stretch, given that each node from `begin` up to `end` recurs `period` later. */
  #firstIn(begin: number, end: number, period: number): Stretch | undefined {
    const { cuts } = this.schedule;
    const costOf = (at: number): number => cuts[at] + cuts[at + period];
    // A start more than `slack` nodes in leaves room for one repeat fewer.
    const slack = (end - begin) % period;
    const starts = range(Math.max(0, Math.min(period, end - begin - period + 1))).map((i) => begin + i);
    const [start] = starts
      .filter((at) => costOf(at) < Infinity)
      .sort((a, b) => Number(a > begin + slack) - Number(b > begin + slack) || costOf(a) - costOf(b));
    if (start !== undefined) return { begin: start, length: period };
    const places = range(Math.min(period, end - begin) + 1).filter((i) => costOf(begin + i) < Infinity);
    const length = places[places.length - 1] - places[0];
    return length > 0 ? { begin: begin + places[0], length } : undefined;
  }

  /** Takes `first` and its equals, if there are some and they are worth a function. */
  #take(first: Stretch, period: number): boolean {
    const { schedule } = this;
    const { length } = first;
    const suits = (begin: number): boolean =>
      schedule.canBeFunction({ begin, length }) &&
      !this.#isTaken.subarray(begin, begin + length).includes(1) &&
      schedule.areEqual(first, { begin, length });
    if (sum(schedule.values.slice(first.begin, first.begin + length)) < this.threshold) return false;
    const stretches: Stretch[] = [];
    for (let begin = first.begin; suits(begin); begin += period) stretches.push({ begin, length });
    if (stretches.length < 2) return false;
    for (const { begin } of stretches) this.#isTaken.fill(1, begin, begin + length);
    this.found.push(stretches);
    return true;
  }
}

/** Lists of equal stretches, each worth at least `threshold`. No node is in two stretches. */
export function findRepeats(schedule: Schedule, threshold: number): Stretch[][] {
  const finder = new RepeatFinder(schedule, threshold);
  for (const period of likelyPeriods(schedule)) finder.search(period);
  return finder.found;
}
