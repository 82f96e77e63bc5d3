/** Adds to the source's IR all that the fast and the checked form share: counting, limits and turns. */
import type { VertexKind } from "@emu/poplar";
import { countCycles } from "./cycles/counting.js";
import { placeProbes, probesIn } from "./cycles/probes.js";
import { glueNames } from "./glue.js";
import { CallGraph } from "./ir/calls.js";
import { locatorFor, Sites } from "./ir/lines.js";
import { type IrFunction, Module, setLinkage } from "./ir/module.js";
import { noteLines } from "./limits/lines.js";
import { guardStack, stackEstimates } from "./limits/stack.js";
import { pollAtEnd, pollLoop } from "./limits/time.js";
import { Model } from "./model.js";
import type { Passes } from "./passes.js";
import { type Call, callsOf } from "./reach.js";
import { sourceLoops } from "./source-loops.js";
import { reportWaiting, takeTurnsAtSignals, takeTurnsInLoop } from "./workers/turns.js";
import { Waiting } from "./workers/waiting.js";

export interface Source {
  readonly ir: string;
  readonly userFiles: ReadonlySet<string>;
  /** For each entry. A base class has none. */
  readonly kinds: readonly (VertexKind | undefined)[];
  readonly optimisation: string;
  readonly isStateful: boolean;
}

/** What the model says of one entry. */
export interface EntryFacts {
  /** Whether the entry's workers, or its vertices on one tile, take turns. */
  readonly waits: boolean;
  readonly stackBytes: number;
  /** The calls of some functions that the entry can come to, nearest first. */
  callsOf(callees: ReadonlySet<string>): Call[];
}

export interface Prepared {
  readonly module: Module;
  readonly sites: Sites;
  readonly entries: readonly EntryFacts[];
  /** The functions that become coroutines. */
  readonly coroutines: readonly string[];
  /** The functions in which a `volatile` access is a handshake between the workers of one vertex. */
  readonly handshaking: ReadonlySet<string>;
}

/** At -O0 a loop's values are all in memory, where nothing can be told of them. */
function modelsOf(
  module: Module,
  roots: readonly string[],
  optimisation: string,
  passes: Passes,
): [Model, Model] {
  const costed = new Model(module, roots, optimisation, passes);
  return [costed, optimisation === "-O0" ? new Model(module, roots, "-O1", passes) : costed];
}

export function prepare(source: Source, passes: Passes): Prepared {
  const { userFiles, kinds } = source;
  const module = new Module(source.ir);
  const calls = new CallGraph(module);
  const recursive = calls.recursive();
  const sites = new Sites(locatorFor(module.rest, userFiles));
  const names = kinds.map((_, entry) => glueNames(entry));
  const roots = names.map(({ compute }) => compute);

  placeProbes(module, calls);
  const [costed, model] = modelsOf(module, roots, source.optimisation, passes);
  const loops = sourceLoops(module, model, sites);
  const waiting = new Waiting(model);
  const waitingLoops = loops.filter(({ copies }) => copies.some((copy) => waiting.mayWait(copy)));
  const canWait = waiting.reaching(
    waitingLoops.flatMap(({ copies }) => copies.filter((copy) => waiting.mayWait(copy))),
  );
  // Plain vertices can share nothing but static variables, and a supervisor is alone.
  const waits = kinds.map(
    (kind, entry) =>
      canWait.has(roots[entry]) && (kind === "multi" || (kind === "vertex" && source.isStateful)),
  );
  const coroutines = names.flatMap(({ compute, run }, i) =>
    waits[i] ? (kinds[i] === "multi" ? compute : run) : [],
  );
  const takingTurns = new Set(calls.functionsFrom(coroutines));
  const turningLoops = waitingLoops.filter(({ fn }) => takingTurns.has(fn));

  const timed = new Set(waitingLoops.map(({ loop }) => probesIn(loop.header)[0]));
  countCycles(module, costed, recursive, timed);
  loops.forEach((loop, index) => {
    pollLoop(loop);
    if (loop.copies.every((copy) => waiting.onlyWaits(copy))) reportWaiting(loop, index);
  });
  turningLoops.forEach(takeTurnsInLoop);
  takingTurns.forEach(takeTurnsAtSignals);
  guardStack(module, recursive, sites);
  names.forEach(({ compute, waits: flag }, entry) => {
    const fn = module.functions.get(compute) as IrFunction;
    pollAtEnd(fn, sites.of(...calls.functionsFrom([compute]).map(({ head }) => head)));
    // With one caller, the function is inlined, and the vertex's fields can stay in registers.
    setLinkage(fn, "internal");
    module.setVariable(flag, `internal constant i8 ${Number(waits[entry])}`);
  });
  noteLines(module, calls, sites);

  const stacks = stackEstimates(costed);
  const locate = locatorFor(model.module.rest, userFiles);
  const multis = roots.filter((_, entry) => waits[entry] && kinds[entry] === "multi");
  return {
    module,
    sites,
    entries: roots.map((root, entry) => ({
      waits: waits[entry],
      stackBytes: stacks.get(root) ?? 0,
      callsOf: (callees) => callsOf(model, locate, root, callees),
    })),
    coroutines,
    handshaking: new Set(calls.functionsFrom(multis).map(({ name }) => name)),
  };
}
