/** Decides which vertices take turns, and where. */
import type { VertexKind } from "@emu/poplar";
import { glueNames } from "../glue.js";
import type { CallGraph } from "../ir/calls.js";
import type { IrFunction } from "../ir/module.js";
import type { Model } from "../model/model.js";
import type { SourceLoop } from "../model/source-loops.js";
import { Waiting } from "./waiting.js";

export interface TurnPlan {
  /** For each entry: whether its workers, or its vertices on one tile, take turns. */
  readonly waits: readonly boolean[];
  /** The functions that become coroutines. */
  readonly coroutines: readonly string[];
  /** All that the coroutines can run. */
  readonly functions: ReadonlySet<IrFunction>;
  /** The loops of those functions that another worker may have to end. */
  readonly loops: readonly SourceLoop[];
  /** The loops of any vertex that only another worker can end. */
  readonly idleLoops: readonly SourceLoop[];
  /** The functions in which a `volatile` access is a handshake between the workers of one vertex. */
  readonly handshaking: ReadonlySet<string>;
}

/** `kinds` has one for each entry, and `calls` is the source's. */
export function planTurns(
  kinds: readonly (VertexKind | undefined)[],
  hasStatics: boolean,
  calls: CallGraph,
  model: Model,
  loops: readonly SourceLoop[],
): TurnPlan {
  const waiting = new Waiting(model);
  const waitingCopies = new Set(
    loops.flatMap(({ copies }) => copies.filter((copy) => waiting.mayWait(copy))),
  );
  const canWait = model.calls.reaching([...waitingCopies].map(({ fn }) => fn.name));
  // Plain vertices can share nothing but static variables, and a supervisor is alone.
  const waits = kinds.map(
    (kind, entry) =>
      canWait.has(glueNames(entry).compute) && (kind === "multi" || (kind === "vertex" && hasStatics)),
  );
  const rootsOf = (kind: VertexKind, part: "compute" | "run"): string[] =>
    kinds.flatMap((each, entry) => (each === kind && waits[entry] ? glueNames(entry)[part] : []));
  const coroutines = [...rootsOf("multi", "compute"), ...rootsOf("vertex", "run")];
  const functions = new Set(calls.functionsFrom(coroutines));
  return {
    waits,
    coroutines,
    functions,
    loops: loops.filter(
      ({ fn, copies }) => functions.has(fn) && copies.some((copy) => waitingCopies.has(copy)),
    ),
    idleLoops: loops.filter(({ copies }) => copies.every((copy) => waiting.onlyWaits(copy))),
    handshaking: new Set(calls.functionsFrom(rootsOf("multi", "compute")).map(({ name }) => name)),
  };
}
