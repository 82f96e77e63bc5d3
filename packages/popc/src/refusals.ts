/** Code that only an IPU can run. It refuses the vertices that can reach it, and no others. */
import type { Call } from "./reach.js";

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

/** The rest of a sentence that starts with the vertex. */
export function refusalFor({ callee, location }: Call): string {
  const builtin = builtinIn(callee);
  const what =
    callee === ASSEMBLY
      ? "inline assembly (asm)"
      : builtin
        ? `the builtin ${builtin}`
        : `the function ${callee}, which only assembly defines,`;
  const place = location ? ` at ${location.file}:${location.line}` : "";
  return `reaches ${what}${place}, but the IPU's instructions are not emulated. ${REMEDY}`;
}
