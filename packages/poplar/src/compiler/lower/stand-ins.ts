/** A call may run a function's code in its own name, so that the profile and the findings tell calls apart. */
import { getOrCreate } from "../../base/memo.js";
import { DebugInfo } from "../../debug/debug-info.js";
import type { StandIns } from "../../program/node.js";
import type { LoweredProgram } from "./lowered.js";

/**
 * Adds to `programs` a twin of the program `id` and of all that it runs, which has the same code, and returns the twin's id. What was made
 * under one of the contexts in `standIns` is, in the twins, under its stand-in.
 */
export function addTwins(programs: LoweredProgram[], id: number, standIns: StandIns): number {
  const contexts = new Map(standIns);
  const moved = (info: DebugInfo): DebugInfo =>
    getOrCreate(contexts, info, () => {
      const parent = info.parent && moved(info.parent);
      if (!parent || parent === info.parent) return info;
      const copy = new DebugInfo(parent.child(info.name), info.layer);
      for (const [key, value] of info.values) copy.setValue(key, value);
      return copy;
    });
  const twins = new Map<number, number>();
  const twinOf = (original: number): number =>
    getOrCreate(twins, original, () => {
      const program = programs[original];
      const children = program.children.map(twinOf);
      const [debug, computeSetDebug] = [program.debug, program.computeSetDebug].map(
        (info) => info && moved(info),
      );
      return programs.push({ ...program, id: programs.length, children, debug, computeSetDebug }) - 1;
    });
  return twinOf(id);
}
