/** Adds to the source's IR all that the fast and the checked form share: counting, limits and turns. */
import type { VertexKind } from "@emu/poplar";
import { countCycles } from "./cycles/counting.js";
import { glueNames } from "./glue.js";
import { CallGraph } from "./ir/calls.js";
import { locatorFor, Sites } from "./ir/lines.js";
import { type IrFunction, Module, setLinkage } from "./ir/module.js";
import { noteLines } from "./limits/lines.js";
import { guardStack, stackEstimates } from "./limits/stack.js";
import { pollAtEnd, pollLoop } from "./limits/time.js";
import { Model } from "./model/model.js";
import { placeProbes, probesIn } from "./model/probes.js";
import { type Call, callsOf } from "./model/reach.js";
import { sourceLoops } from "./model/source-loops.js";
import type { Passes } from "./passes.js";
import { planTurns, type TurnPlan } from "./workers/plan.js";
import { placeTurns } from "./workers/turns.js";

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
  readonly stackBytes: number;
  /** The calls of some functions that the entry can come to, nearest first. */
  callsOf(callees: ReadonlySet<string>): Call[];
}

export interface Prepared {
  readonly module: Module;
  readonly sites: Sites;
  readonly entries: readonly EntryFacts[];
  readonly turns: TurnPlan;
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
  const turns = planTurns(kinds, source.isStateful, calls, model, loops);

  countCycles(module, costed, recursive, new Set(turns.loops.map(({ loop }) => probesIn(loop.header)[0])));
  loops.forEach(pollLoop);
  placeTurns(turns);
  guardStack(module, recursive, sites);
  for (const root of roots) {
    const fn = module.functions.get(root) as IrFunction;
    pollAtEnd(fn, sites.of(...calls.functionsFrom([root]).map(({ head }) => head)));
    // With one caller, the function is inlined, and the vertex's fields can stay in registers.
    setLinkage(fn, "internal");
  }
  noteLines(module, calls, sites);
  module.setVariables(
    new Map(names.map(({ waits }, entry) => [waits, `internal constant i8 ${+turns.waits[entry]}`])),
  );

  const stacks = stackEstimates(costed);
  const locate = locatorFor(model.module.rest, userFiles);
  const entries = roots.map(
    (root): EntryFacts => ({
      stackBytes: stacks.get(root) ?? 0,
      callsOf: (callees) => callsOf(model, locate, root, callees),
    }),
  );
  return { module, sites, entries, turns };
}
