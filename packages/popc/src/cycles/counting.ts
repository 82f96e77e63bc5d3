/** Turns the source's probes into additions to the running worker's count, which is in tile cycles. */
import { NUM_WORKERS } from "@emu/poplar/internal";
import { ADD_COUNT, ADD_COUNT_BY_LENGTH } from "../hooks.js";
import { type IrFunction, type Module, prepend, rewrite, terminatorOf } from "../ir/module.js";
import { argumentsOf, calleeOf, opcodeOf, valueIn } from "../ir/syntax.js";
import { probeOf, probesIn } from "../model/probes.js";
import { bulkCostPerByte } from "./instructions.js";
import type { Weights } from "./weights.js";

/** Counting after a recursive call would keep that call from becoming a jump. */
function countReturnOnEntry({ blocks }: IrFunction): void {
  const [last, ...others] = blocks.filter((block) => opcodeOf(terminatorOf(block)) === "ret");
  if (!last || others.length > 0 || probesIn(last).length !== 1) return;
  prepend(blocks[0], ...last.lines.splice(last.lines.findIndex(probeOf), 1));
}

/** `timed` are probes that must move the clock, because their loops would otherwise keep other workers from a turn. */
export function countCycles(
  source: Module,
  weights: Weights,
  recursive: ReadonlySet<string>,
  timed: ReadonlySet<number>,
): void {
  for (const fn of source.functions.values()) {
    if (recursive.has(fn.name)) countReturnOnEntry(fn);
    // A function with no probe is the library's.
    if (probesIn(fn.blocks[0]).length === 0) continue;
    rewrite(fn, (line) => {
      const probe = probeOf(line);
      if (probe) {
        const cycles = Math.round((weights.get(probe) ?? 0) * NUM_WORKERS) || Number(timed.has(probe));
        return cycles > 0 ? ADD_COUNT.call(cycles) : [];
      }
      const perByte = bulkCostPerByte(calleeOf(line));
      const length = perByte > 0 && valueIn(argumentsOf(line)[2] ?? "");
      return length ? [ADD_COUNT_BY_LENGTH.call(length, Math.round(perByte * 4 * NUM_WORKERS)), line] : line;
    });
  }
}
