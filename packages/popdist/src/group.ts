/** The instances that take part in the host's collectives: all, but for inside `executeOnInstances`. */
import type { AsyncLocalStorage } from "node:async_hooks";
import { PoplarError } from "@emu/poplar";
import { CallSite, checkInteger, describeLocation, range, show } from "@emu/poplar/internal";
import { joinedJob } from "./backend.js";
import { getInstanceIndex, getNumInstances } from "./context.js";

let scope: AsyncLocalStorage<readonly number[]> | undefined;

export function members(): readonly number[] {
  return scope?.getStore() ?? range(getNumInstances());
}

/** Sends each member its message, and returns what each sent. The members must agree on `what` they are doing. */
export function exchange(
  what: string,
  messageFor: (member: number, position: number) => Uint8Array,
): Uint8Array[] {
  const group = members();
  const messages = group.map(messageFor);
  const description = `${what}${describeLocation(new CallSite().location)}`;
  return joinedJob()?.exchange({ key: what, description }, messages, group) ?? messages;
}

/**
 * Calls `work` on these instances, and returns `undefined` on the others. Inside it, `synchronize`, `run` and the host's
 * collectives involve only these instances.
 */
export function executeOnInstances<Args extends unknown[], Result>(
  instances: Iterable<number>,
  work: (...args: Args) => Result,
  ...args: Args
): Result | undefined {
  if (typeof instances?.[Symbol.iterator] !== "function" || typeof work !== "function")
    throw new PoplarError(
      "invalid-argument",
      `executeOnInstances takes an array or a set of instances and then a function, not ${show(instances)} and ${show(work)}.`,
    );
  const chosen = new Set(instances);
  for (const instance of chosen)
    checkInteger("executeOnInstances: an instance", instance, 0, getNumInstances() - 1);
  if (!chosen.has(getInstanceIndex())) return undefined;
  if (getNumInstances() === 1) return work(...args);
  scope ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  return scope.run(
    members().filter((member) => chosen.has(member)),
    work,
    ...args,
  );
}
