/** Python as a language of the server: finds what each of the `popart` package's names stands for. */
import * as popdist from "@emu/popdist";
import { PoplarError } from "@emu/poplar";
import type { Callable, Language } from "../bridge/server.js";
import { tableOf } from "../common/bindings.js";
import { ARRAYS } from "./bindings/arrays.js";
import { BUILDER, builderMethod } from "./bindings/builder.js";
import { DEVICES } from "./bindings/devices.js";
import { describeError } from "./bindings/exceptions.js";
import { OPERATORS } from "./bindings/operators.js";
import { OPTIMIZERS } from "./bindings/optimizers.js";
import { POPDIST } from "./bindings/popdist.js";
import { SESSIONS, sessionMethod } from "./bindings/sessions.js";
import { STEPS } from "./bindings/steps.js";
import { SUPPORT } from "./bindings/support.js";

const BINDINGS = tableOf([
  ARRAYS,
  BUILDER,
  DEVICES,
  OPERATORS,
  OPTIMIZERS,
  POPDIST,
  SESSIONS,
  STEPS,
  SUPPORT,
]);

/** For each owner, the TypeScript method or function that has a call's own name. */
const NAMESAKES: Readonly<Record<string, (name: string) => Callable | undefined>> = {
  Builder: builderMethod,
  Session: sessionMethod,
  popdist: (name) => (popdist as unknown as Record<string, Callable>)[name],
};

function resolve(name: string): Callable {
  const [owner, member] = name.split(".");
  const callable = BINDINGS.calls.get(name) ?? NAMESAKES[owner]?.(member);
  if (callable) return callable;
  throw new PoplarError("not-emulated", `The emulator has no ${name}. Do without it.`);
}

export const PYTHON: Language = {
  resolve,
  describe: describeError,
  revive: BINDINGS.revive,
  flatten: (object) => (object instanceof Set ? [...object] : object),
  // Python's callbacks only return.
  assign() {},
  finish: popdist.finalizeBackend,
};
