import { PoplarError, show } from "../base/errors.js";
import { withCommas } from "./text.js";

/** A moment, as `engine.getTimeStamp` returns it. */
export interface TimerTimePoint {
  readonly hostSeconds: number;
  /** The engine's estimated cycles until then, profiled or not. */
  readonly cycles: number;
}

export function describeTiming(start: TimerTimePoint, end: TimerTimePoint, clockHz: number): string {
  for (const stamp of [start, end])
    if (!Number.isFinite(stamp?.hostSeconds) || !Number.isFinite(stamp.cycles))
      throw new PoplarError(
        "invalid-argument",
        `reportTiming takes two results of getTimeStamp, not ${show(stamp)}.`,
      );
  const cycles = end.cycles - start.cycles;
  const host = `Host: ${(end.hostSeconds - start.hostSeconds).toFixed(6)} s`;
  return `${host}; IPU (estimated): ${withCommas(cycles)} cycles, ${(cycles / clockHz).toFixed(9)} s`;
}
