/** Marks the places in the source where workers that wait for each other take turns. */
import { COUNT_WAIT, TAKE_TURNS } from "../hooks.js";
import { append, type IrFunction, prepend, rewrite } from "../ir/module.js";
import { accessOf, isFence } from "../ir/syntax.js";
import type { SourceLoop } from "../model/source-loops.js";
import type { TurnPlan } from "./plan.js";
import { sharedAccesses } from "./waiting.js";

/** Before each signal that `fn` gives or looks for, every worker whose clock is behind runs. So signals come in order of time. */
function takeTurnsAtSignals(fn: IrFunction): void {
  const isShared = sharedAccesses(fn);
  rewrite(fn, (line) => {
    const access = accessOf(line);
    return isFence(line) || (access?.isVolatile && isShared(access)) ? [TAKE_TURNS.call(), line] : line;
  });
}

/** Has a loop that only waits tell the runtime when it goes on and on. `index` is unique in the function. */
function reportWaiting({ fn, loop, site }: SourceLoop, index: number): void {
  const turns = `%emu.turns.${index}`;
  fn.blocks[0].lines.unshift(`  ${turns} = alloca i64`);
  for (const entry of loop.entries) append(entry, `  store i64 0, ptr ${turns}, align 8`);
  prepend(loop.header, COUNT_WAIT.call(turns, site));
}

export function placeTurns({ functions, loops, idleLoops }: TurnPlan): void {
  idleLoops.forEach(reportWaiting);
  for (const { loop } of loops) prepend(loop.header, TAKE_TURNS.call());
  for (const fn of functions) takeTurnsAtSignals(fn);
}
