/** Costs the straight stretches of an optimised function. */
import { sum } from "@emu/poplar/internal";
import type { Loop } from "../ir/loops.js";
import { type BasicBlock, terminatorOf } from "../ir/module.js";
import { calleeOf, resultOf } from "../ir/syntax.js";
import type { Model, ModelFunction } from "../model/model.js";
import { CLOCK, probesIn } from "../model/probes.js";
import { foldedValues } from "./addressing.js";
import { costOf } from "./instructions.js";

/** A block, or the part of one between readings of the clock. */
export interface Stretch {
  /** A worker's cycles. */
  cycles: number;
  /** In order, and as often as each occurs. */
  readonly probes: readonly number[];
  /** How many loops enclose the stretch. */
  readonly depth: number;
}

function splitAtClock({ lines }: BasicBlock): string[][] {
  const parts: string[][] = [[]];
  for (const line of lines) {
    parts[parts.length - 1].push(line);
    if (calleeOf(line) === CLOCK) parts.push([]);
  }
  return parts;
}

/** Every stretch has a probe: code that the optimiser moved to a block of its own joins a neighbour in its loop. */
export function stretchesOf(fn: ModelFunction, isDefined: (name: string) => boolean): Stretch[] {
  const { order, loops } = fn;
  const folded = foldedValues(fn);
  const cyclesOf = (line: string): number => (folded.has(resultOf(line)) ? 0 : costOf(line, isDefined));
  const latches = new Set(loops.flatMap(({ loop }) => loop.latches));
  const enclosing = new Map<BasicBlock, { loop: Loop; depth: number }>();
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
      const cycles = sum(lines.map(cyclesOf)) + jump + (unclaimed.get(loop) ?? 0);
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

export function allStretches({ functions, module }: Model): Stretch[] {
  return functions.flatMap((fn) => stretchesOf(fn, (name) => module.functions.has(name)));
}
