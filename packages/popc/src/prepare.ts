/** Adds to the source's IR all that the fast and the checked form share: counting, limits and turns. */
import type { VertexKind } from "@emu/poplar";
import { miscountedFunctions, withInlined } from "./cycles/contexts.js";
import { countCycles } from "./cycles/counting.js";
import { allStretches } from "./cycles/stretches.js";
import { type Weights, weighProbes } from "./cycles/weights.js";
import { glueNames } from "./glue.js";
import { CallGraph } from "./ir/calls.js";
import { orderConstructors } from "./ir/constructors.js";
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

/** Each round settles one more level of calls, at the price of another model. */
const INLINING_ROUNDS = 2;

interface Modelled {
  /** With its probes. */
  readonly module: Module;
  readonly calls: CallGraph;
  readonly recursive: ReadonlySet<string>;
  readonly costed: Model;
  readonly weights: Weights;
}

function modelled(
  ir: string,
  roots: readonly string[],
  level: string,
  passes: Passes,
  rounds: number,
): Modelled {
  const module = new Module(ir);
  orderConstructors(module);
  const calls = new CallGraph(module);
  placeProbes(module, calls);
  const costed = new Model(module, roots, level, passes);
  const recursive = calls.recursive();
  const stretches = allStretches(costed);
  const weights = weighProbes(stretches);
  const inlined = (rounds > 0 ? miscountedFunctions(module, stretches, weights) : [])
    .filter((fn) => !recursive.has(fn.name) && !module.isNoInline(fn))
    .map(({ name }) => name);
  if (inlined.length === 0) return { module, calls, recursive, costed, weights };
  return modelled(withInlined(ir, inlined, passes), roots, level, passes, rounds - 1);
}

export function prepare(source: Source, passes: Passes): Prepared {
  const { userFiles, kinds, optimisation } = source;
  const names = kinds.map((_, entry) => glueNames(entry));
  const roots = names.map(({ compute }) => compute);
  const { module, calls, recursive, costed, weights } = modelled(
    source.ir,
    roots,
    optimisation,
    passes,
    INLINING_ROUNDS,
  );
  // At -O0 a loop's values are all in memory, where nothing can be told of them.
  const model = optimisation === "-O0" ? new Model(module, roots, "-O1", passes) : costed;
  const sites = new Sites(locatorFor(module.rest, userFiles));
  const loops = sourceLoops(module, model, sites);
  const turns = planTurns(kinds, source.isStateful, calls, model, loops);

  countCycles(module, weights, recursive, new Set(turns.loops.map(({ loop }) => probesIn(loop.header)[0])));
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
