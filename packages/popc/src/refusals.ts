/** Code that only an IPU can run. It refuses the vertices that can reach it, and no others. */
import type { Call } from "./model/reach.js";

/** The front end puts a call of this function in the place of each `asm` statement. */
const ASSEMBLY = "__emu_assembly";
const BUILTIN = /(\d*)(__builtin_\w+)/;
const MANGLED_COMPUTE = /^_ZN.*7computeE[vj]$/;
const NOT_EMULATED =
  "the IPU's instructions are not emulated. Put it under #ifdef __IPU__, with C++ in the #else, and leave __IPU__ undefined.";

/** A function's name as it was written, if it is a builtin's. C++ mangles one as its length and its letters. */
function builtinIn(symbol: string): string | undefined {
  const [, length, name] = BUILTIN.exec(symbol) ?? [];
  return name?.slice(0, Number(length) || undefined);
}

/** Whether the name of a function that no file defines says that only an IPU has the function. */
export function isForIpuOnly(symbol: string): boolean {
  return symbol === ASSEMBLY || MANGLED_COMPUTE.test(symbol) || builtinIn(symbol) !== undefined;
}

/** The rest of a sentence that starts with the vertex. */
export function refusalFor({ callee, location }: Call): string {
  const place = location ? ` at ${location.file}:${location.line}` : "";
  if (callee === ASSEMBLY) return `reaches inline assembly (asm)${place}, but ${NOT_EMULATED}`;
  const builtin = builtinIn(callee);
  if (builtin) return `reaches the builtin ${builtin}${place}, but ${NOT_EMULATED}`;
  const what = MANGLED_COMPUTE.test(callee) ? "a compute" : callee;
  return `reaches ${what}${place}, which no C++ or C file defines. Compile it with the file that does: assembly cannot be run.`;
}
