/** Costs the straight stretches of an optimised function. */
import type { Loop } from "../ir/loops.js";
import { type Block, terminatorOf } from "../ir/module.js";
import { calleeOf, resultOf, usesOf } from "../ir/syntax.js";
import type { ModelFunction } from "../model/model.js";
import { CLOCK, probesIn } from "../model/probes.js";
import { costOf, FREE } from "./instructions.js";

/** A block, or the part of one between readings of the clock. */
export interface Stretch {
  /** A worker's cycles. */
  cycles: number;
  /** In order, and as often as each occurs. */
  readonly probes: readonly number[];
  /** How many loops enclose the stretch. */
  readonly depth: number;
}

/** In order, with a clock for each pipeline: an operation starts when its pipeline and its operands are ready. */
function issue(
  lines: readonly string[],
  free: ReadonlySet<string>,
  isDefined: (name: string) => boolean,
): number {
  const clocks = { main: 0, aux: 0 };
  const ready = new Map<string, number>();
  for (const line of lines) {
    const result = resultOf(line);
    const cost = free.has(result) ? FREE : costOf(line, isDefined);
    // A phi's operands are from the turn before.
    let time = line.includes(" = phi ")
      ? 0
      : Math.max(0, ...usesOf(line).map((value) => ready.get(value) ?? 0));
    for (const pipeline of ["main", "aux"] as const)
      if (cost[pipeline] > 0) time = clocks[pipeline] = Math.max(time, clocks[pipeline]) + cost[pipeline];
    ready.set(result, time);
  }
  return Math.max(clocks.main, clocks.aux);
}

function splitAtClock({ lines }: Block): string[][] {
  const parts: string[][] = [[]];
  for (const line of lines) {
    parts[parts.length - 1].push(line);
    if (calleeOf(line) === CLOCK) parts.push([]);
  }
  return parts;
}

/** Every stretch has a probe: code that the optimiser moved to a block of its own joins a neighbour in its loop. */
export function stretchesOf(
  { order, loops }: ModelFunction,
  isDefined: (name: string) => boolean,
): Stretch[] {
  // The step, the comparison and the branch of a counted loop are one `brnzdec`.
  const free = new Set(loops.flatMap((values) => Object.values(values.counter() ?? {})));
  const latches = new Set(loops.flatMap(({ loop }) => loop.latches));
  const enclosing = new Map<Block, { loop: Loop; depth: number }>();
  for (const { loop } of loops) {
    const depth = (enclosing.get(loop.header)?.depth ?? 0) + 1;
    for (const block of loop.blocks) enclosing.set(block, { loop, depth });
  }

  const stretches: Stretch[] = [];
  const latest = new Map<Loop | undefined, Stretch>();
  const unclaimed = new Map<Loop | undefined, number>();
  for (const block of order) {
    const { loop, depth = 0 } = enclosing.get(block) ?? {};
    // The layout of blocks saves any other plain jump.
    let jump = Number(latches.has(block) && terminatorOf(block).startsWith("  br label"));
    for (const lines of splitAtClock(block)) {
      const cycles = issue(lines, free, isDefined) + jump + (unclaimed.get(loop) ?? 0);
      const probes = probesIn({ lines });
      const before = latest.get(loop);
      jump = 0;
      unclaimed.delete(loop);
      if (probes.length > 0) {
        stretches.push({ cycles, probes, depth });
        latest.set(loop, stretches[stretches.length - 1]);
      } else if (before) before.cycles += cycles;
      else unclaimed.set(loop, cycles);
    }
  }
  return stretches;
}
