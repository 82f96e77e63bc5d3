/** Where, in the user's own lines, the vertices call functions that the module does not define. */
import type { SourceLocation } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import type { Locator } from "../ir/lines.js";
import { linesOf } from "../ir/module.js";
import { calleeOf } from "../ir/syntax.js";
import type { Model } from "./model.js";

export interface Call {
  readonly callee: string;
  /** The user's last line along the chain of calls. */
  readonly location: SourceLocation | undefined;
}

/** Each call of any of `callees` that the function `root` can come to, nearest first. */
export function callsOf(model: Model, locate: Locator, root: string, callees: ReadonlySet<string>): Call[] {
  if (callees.size === 0) return [];
  const callers = new Map<string, SourceLocation | undefined>([[root, undefined]]);
  const calls: Call[] = [];
  for (const [name, outer] of callers) {
    const fn = model.module.functions.get(name);
    const places = new Map<string, (SourceLocation | undefined)[]>();
    for (const line of fn ? linesOf(fn) : []) {
      const callee = calleeOf(line);
      if (callee) getOrCreate(places, callee, () => []).push(locate(line) ?? outer);
    }
    for (const callee of model.calls.uses(name)) {
      // A variable, or a function whose address is taken, has no call here.
      const locations = places.get(callee) ?? [outer];
      if (callees.has(callee)) calls.push(...locations.map((location) => ({ callee, location })));
      else if (!callers.has(callee)) callers.set(callee, locations[0]);
    }
  }
  return calls;
}
