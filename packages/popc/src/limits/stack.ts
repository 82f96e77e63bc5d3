/** Guards the stack that codelets run on here, and estimates the one that they would need on an IPU. */
import { largest, roundUp, sum } from "@emu/poplar/internal";
import { CHECK_STACK, POLL } from "../hooks.js";
import { depthFirst } from "../ir/graphs.js";
import type { Sites } from "../ir/lines.js";
import { type IrFunction, isDynamicAlloca, linesOf, type Module, prepend, rewrite } from "../ir/module.js";
import { calleeOf, opcodeOf, operandsOf } from "../ir/syntax.js";
import { TypeSizes } from "../ir/types.js";
import type { Model } from "../model/model.js";

/** Functions with smaller frames make no test, unless they recurse. They, and the C library, may run on into the guard. */
const UNTESTED_FRAME_BYTES = 2 ** 12;
export const GUARD_BYTES = 2 ** 18;

/** The registers that a function saves on an IPU before it calls another. */
const SAVED_REGISTER_BYTES = 32;
const FRAME_ALIGN = 8;

function frameBytes(fn: IrFunction, sizes: TypeSizes): number {
  return sum(
    linesOf(fn)
      .filter((line) => opcodeOf(line) === "alloca")
      .map((line) => {
        // A length that is not constant counts as 1.
        const [type, count = ""] = operandsOf(line);
        return sizes.bytesOf(type) * Number(/^i\d+ (\d+)$/.exec(count)?.[1] ?? 1);
      }),
  );
}

export function guardStack(source: Module, recursive: ReadonlySet<string>, sites: Sites): void {
  const sizes = new TypeSizes(source);
  const test = (site: number): string => `  call void @${CHECK_STACK}(i32 ${site})`;
  for (const fn of source.functions.values()) {
    const isLarge = frameBytes(fn, sizes) > UNTESTED_FRAME_BYTES;
    // Once inlined, the frame would be the caller's, and in use before the test.
    if (isLarge) source.setInlining(fn, "noinline");
    const mayRecurse = recursive.has(fn.name) || linesOf(fn).some((line) => calleeOf(line).startsWith("%"));
    if (mayRecurse) prepend(fn.blocks[0], POLL.call(sites.of(fn.head)));
    if (mayRecurse || isLarge) prepend(fn.blocks[0], test(sites.of(fn.head)));
    rewrite(fn, (line) => (isDynamicAlloca(line) ? [line, test(sites.of(line, fn.head))] : line));
  }
}

/** For each function of the model, with the deepest calls that it can make. Recursion counts once. */
export function stackEstimates({ module, calls, functions }: Model): Map<string, number> {
  const sizes = new TypeSizes(module);
  const bytes = new Map<string, number>();
  const { postorder } = depthFirst(
    functions.map(({ fn }) => fn.name),
    calls.uses,
  );
  for (const name of postorder) {
    const fn = module.functions.get(name);
    const used = [...calls.uses(name)];
    const saved = fn && used.some((other) => module.functions.has(other)) ? SAVED_REGISTER_BYTES : 0;
    const own = fn ? roundUp(frameBytes(fn, sizes), FRAME_ALIGN) : 0;
    bytes.set(name, own + saved + largest(used.map((other) => bytes.get(other) ?? 0)));
  }
  return bytes;
}
