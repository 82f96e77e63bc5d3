/** Code that only an IPU can run. It refuses the vertices that can reach it, and no others. */
import type { SourceLocation } from "@emu/poplar";
import type { Locator } from "./ir/lines.js";
import { linesOf } from "./ir/module.js";
import { calleeOf } from "./ir/syntax.js";
import type { Model } from "./model.js";

/** The front end puts a call of this function in the place of each `asm` statement. */
const ASSEMBLY = "__emu_assembly";
const BUILTIN = /(\d*)(__builtin_\w+)/;
const REMEDY = "Put it under #ifdef __IPU__, with C++ in the #else, and compile without -D__IPU__.";

/** A function's name as it was written, if it is a builtin's. C++ mangles one as its length and its letters. */
function builtinIn(symbol: string): string | undefined {
  const [, length, name] = BUILTIN.exec(symbol) ?? [];
  return name?.slice(0, Number(length) || undefined);
}

export function isForIpuOnly(symbol: string): boolean {
  return symbol === ASSEMBLY || builtinIn(symbol) !== undefined;
}

function describe(symbol: string, location: SourceLocation | undefined): string {
  const builtin = builtinIn(symbol);
  const what =
    symbol === ASSEMBLY
      ? "inline assembly (asm)"
      : builtin
        ? `the builtin ${builtin}`
        : `the function ${symbol}, which only assembly defines`;
  const place = location ? ` at ${location.file}:${location.line}` : "";
  return `reaches ${what}${place}, but the IPU's instructions are not emulated. ${REMEDY}`;
}

/** The rest of a sentence that starts with the vertex, if the function `root` can call any of `missing`. */
export function refusalOf(
  model: Model,
  root: string,
  missing: ReadonlySet<string>,
  locate: Locator,
): string | undefined {
  const path = model.calls.pathFrom(root, missing);
  if (path.length === 0) return undefined;
  // The user's last line along the chain of calls.
  let location: SourceLocation | undefined;
  path.slice(1).forEach((callee, i) => {
    const caller = model.module.functions.get(path[i]);
    const call = caller && linesOf(caller).find((line) => calleeOf(line) === callee);
    location = (call && locate(call)) || location;
  });
  return describe(path[path.length - 1], location);
}
