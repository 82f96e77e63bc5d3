/** Finds the loops of the model in which a worker may be waiting for another. */
import { symbolsIn } from "../ir/calls.js";
import { reachable } from "../ir/graphs.js";
import { type IrFunction, linesOf } from "../ir/module.js";
import {
  type Access,
  accessOf,
  calleeOf,
  isFence,
  opcodeOf,
  operandsOf,
  resultOf,
  usesOf,
  valueIn,
} from "../ir/syntax.js";
import type { Model, ModelLoop } from "../model/model.js";

const HARMLESS = /^llvm\.(?!mem)|^__emu_(?:tile|worker)$/;

/** Whether an access of `fn` may be to memory that other workers see. Not if its pointer comes from an `alloca`. */
export function sharedAccesses(fn: IrFunction): (access: Access) => boolean {
  const definitions = new Map(linesOf(fn).map((line) => [resultOf(line), line]));
  const lineOf = (value: string): string => (value && definitions.get(value)) || "";
  const baseOf = (value: string): string[] =>
    opcodeOf(lineOf(value)) === "getelementptr" ? [valueIn(operandsOf(lineOf(value))[1])] : [];
  return ({ pointer }) =>
    ![...reachable([pointer], baseOf)].some((value) => opcodeOf(lineOf(value)) === "alloca");
}

export class Waiting {
  /** The functions that can look at what another worker signals. */
  readonly #watching: ReadonlySet<string>;
  /** Whether a call through a pointer can be to one of those. */
  readonly #isAnyPointedAt: boolean;
  /** The functions that can change memory, or give another result for the same memory. */
  readonly #impure: ReadonlySet<string>;

  constructor(model: Model) {
    const functions = model.functions.map(({ fn }) => fn);
    const reaching = (test: (fn: IrFunction) => boolean, more: string[] = []): Set<string> =>
      model.calls.reaching([...functions.filter(test).map(({ name }) => name), ...more]);
    this.#watching = reaching((fn) => watches(fn, linesOf(fn)));
    const texts = [...model.module.variables().values(), ...functions.flatMap(linesOf)];
    this.#isAnyPointedAt = texts.some((text) =>
      symbolsIn(text).some((name) => name !== calleeOf(text) && this.#watching.has(name)),
    );
    this.#impure = reaching(
      (fn) => linesOf(fn).some((line) => accessOf(line)?.writes || calleeOf(line).startsWith("%")),
      model.module.declarations().filter((name) => !HARMLESS.test(name)),
    );
  }

  /** Whether a loop does nothing but wait: unless another worker changes memory, each turn is like the last. */
  onlyWaits({ values }: ModelLoop): boolean {
    const repeats = (line: string): boolean => {
      const callee = calleeOf(line);
      if (callee) return !callee.startsWith("%") && !this.#impure.has(callee);
      const access = accessOf(line);
      if (!access?.writes) return true;
      // A lock's `exchange` writes the same value each time. Its `fetch_add` does not.
      return (
        !/ atomicrmw (?:volatile )?(?:add|sub|xor)/.test(line) &&
        values.isSteadyAddress(access.pointer) &&
        usesOf(line).every((value) => value === access.pointer || !values.varies(value))
      );
    };
    return values.lines.every(repeats) && !values.isSteeredByState();
  }

  /** Whether how long a loop runs may be up to another worker. */
  mayWait(loop: ModelLoop): boolean {
    const { fn, values } = loop;
    if (values.countingTest() && values.loop.leaving.length === 1) return false;
    const callsWatcher = (line: string): boolean => {
      const callee = calleeOf(line);
      return callee.startsWith("%") ? this.#isAnyPointedAt : this.#watching.has(callee);
    };
    // A loop that moves on through memory each turn looks at nothing twice.
    const moving = values.moving();
    const staying = values.lines.filter((line) => !moving.has(accessOf(line)?.pointer ?? ""));
    return watches(fn, staying) || values.lines.some(callsWatcher) || this.onlyWaits(loop);
  }
}

function watches(fn: IrFunction, lines: readonly string[]): boolean {
  const signals = lines
    .filter((line) => / volatile |atomic|cmpxchg/.test(line))
    .flatMap((line) => accessOf(line) ?? []);
  const reads = signals.filter((access) => access.reads);
  return lines.some(isFence) || (reads.length > 0 && reads.some(sharedAccesses(fn)));
}
