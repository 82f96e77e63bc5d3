import { checkInteger, PoplarError, show } from "../base/errors.js";

/** The indices from `begin()` up to, but not including, `end()`. It also spreads as `[begin, end]`. */
export class Interval {
  constructor(
    private readonly from: number,
    private readonly to: number,
  ) {
    checkInteger("An interval's begin", from, 0, Number.MAX_SAFE_INTEGER);
    checkInteger("An interval's end", to, from, Number.MAX_SAFE_INTEGER);
  }

  begin(): number {
    return this.from;
  }
  end(): number {
    return this.to;
  }
  lower(): number {
    return this.from;
  }
  upper(): number {
    return this.to;
  }
  size(): number {
    return this.to - this.from;
  }

  *[Symbol.iterator](): Iterator<number> {
    yield this.from;
    yield this.to;
  }

  toJSON(): [number, number] {
    return [this.from, this.to];
  }
  toString(): string {
    return `[${this.from},${this.to})`;
  }
}

/** An `Interval`, or C++'s `{begin, end}` as a pair. */
export type IntervalLike = Interval | readonly [number, number];

/** Tells a list of intervals from a `[begin, end]` pair. */
export function isIntervalList(
  value: IntervalLike | readonly IntervalLike[],
): value is readonly IntervalLike[] {
  return Array.isArray(value) && (value.length === 0 || typeof value[0] === "object");
}

export function toInterval(value: IntervalLike): Interval {
  if (value instanceof Interval) return value;
  if (Array.isArray(value) && value.length === 2) return new Interval(value[0], value[1]);
  throw new PoplarError(
    "invalid-argument",
    `An interval must be an Interval or a [begin, end] pair, but is ${show(value)}.`,
  );
}
