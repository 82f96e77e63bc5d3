/**
 * A probe marks a place in unoptimised code. LLVM carries probes through its passes, and copies them with the code, so
 * the probes in an optimised block tell which places in the source run once each time that block does.
 */
import type { CallGraph } from "../ir/calls.js";
import { type BasicBlock, type Module, prepend, rewrite } from "../ir/module.js";
import { calleeOf } from "../ir/syntax.js";

export const CLOCK = "__emu_clock";

const PROBE = /^ {2}(?:tail )?call void @llvm\.pseudoprobe\(i64 1, i64 (\d+),/;

/** The number of the probe that an instruction is, or 0. */
export const probeOf = (line: string): number => Number(PROBE.exec(line)?.[1] ?? 0);

export const probesIn = ({ lines }: Pick<BasicBlock, "lines">): number[] =>
  lines.map(probeOf).filter(Boolean);

/** Puts a probe at the start of each block, and after each reading of the clock, which must not see later work. */
export function placeProbes(module: Module, calls: CallGraph): void {
  const readsClock = calls.reaching([CLOCK]);
  let count = 0;
  const probe = (): string => `  call void @llvm.pseudoprobe(i64 1, i64 ${++count}, i32 0, i64 -1)`;
  for (const fn of module.functions.values()) {
    // The library has its own copy of such a function, which counts nothing, and either copy may run.
    if (fn.head.startsWith("define available_externally")) continue;
    for (const block of fn.blocks) prepend(block, probe());
    if (readsClock.has(fn.name))
      rewrite(fn, (line) => (readsClock.has(calleeOf(line)) ? [line, probe()] : line));
  }
  module.rest += "\ndeclare void @llvm.pseudoprobe(i64, i64, i32, i64)";
}
