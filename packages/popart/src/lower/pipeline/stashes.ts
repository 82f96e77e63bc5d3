/**
 * The rings in which a micro-batch's tensors wait for later stages. An entry goes back into the memory that it came
 * from. So views and outlined bodies still hold, and every node has the steps and the layouts of a plain step.
 */

import {
  type DebugContextLike,
  type DebugInfo,
  type Graph,
  type Program,
  Sequence,
  Switch,
  type Tensor,
  UNSIGNED_INT,
  WriteUndef,
} from "@emu/poplar";
import { getOrCreate, range } from "@emu/poplar/internal";
import {
  forEachBox,
  joinFlat,
  type Variable,
  viewBox,
  viewVariable,
  wholeVariablesOf,
  withoutRepeats,
} from "@emu/poplar/internal/layout";
import { expr, mapInPlace, zero } from "@emu/popops";
import { mapOnNextTiles } from "@emu/poputil/internal";
import { byType } from "../by-type.js";
import { copyAll } from "./copy-all.js";

/** A place in the cycle that sees each micro-batch once, in order, on one IPU. */
export class Station {
  readonly #counters = new Map<number, Tensor>();

  constructor(
    readonly graph: Graph,
    /** Micro-batch `m` is here in cycle `m + stage`. Tensors that arrive between stages do so at a half. */
    readonly stage: number,
    readonly debug: DebugInfo,
  ) {}

  /** Runs `cases[m % cases.length]` for micro-batch `m`. */
  inTurn(cases: readonly Program[], debug: DebugContextLike): Program {
    const counter = getOrCreate(this.#counters, cases.length, () => {
      const tensor = this.graph.addVariable(UNSIGNED_INT, [], this.debug.child("entry"));
      mapOnNextTiles(this.graph, tensor);
      return tensor;
    });
    return Switch.switchWithUnreachableDefault(counter, [...cases.entries()], debug);
  }

  /** Adds to `start` what precedes the first micro-batch, and to `end` what follows each. Comes after every `inTurn`. */
  count(start: Sequence, end: Sequence): void {
    for (const [size, counter] of this.#counters) {
      const debug = this.debug.child("entry");
      zero(this.graph, counter, start, debug);
      mapInPlace(this.graph, expr.Rem(expr.Add(expr._1, 1), size), [counter], end, debug);
    }
  }
}

/** What one station keeps of one variable. */
interface Kept {
  readonly whole: Tensor;
  readonly parts: Tensor[];
  readonly readers: Set<Station>;
  readonly debug: DebugInfo;
}

interface Ring {
  readonly tensor: Tensor;
  readonly entries: readonly Tensor[];
  readonly readers: ReadonlySet<Station>;
}

/** Visits the parts of the variables behind a tensor. */
function forEachPart(tensor: Tensor, visit: (variable: Variable, part: Tensor) => void): void {
  const plain = withoutRepeats(tensor);
  const variables = wholeVariablesOf(plain);
  if (variables) for (const variable of variables) visit(variable, viewVariable(plain, variable));
  else forEachBox(plain, (variable, box) => visit(variable, viewBox(plain, variable, box)));
}

function ringOf(from: Station, { whole, parts, readers, debug }: Kept): Ring {
  const joined = joinFlat(parts);
  // Views of one variable share a ring. Most of a variable is quicker to copy whole.
  const tensor = 2 * joined.numElements() > whole.numElements() || joined.containsAliases() ? whole : joined;
  const size = Math.floor(Math.max(...Array.from(readers, ({ stage }) => stage)) - from.stage) + 1;
  return {
    tensor,
    readers,
    entries: range(size).map((i) => from.graph.clone(tensor, debug.child(`stash/${i}`))),
  };
}

/** One program for the rings of each size. */
function moving(at: Station, rings: readonly Ring[], name: "stash" | "restore"): Program[] {
  const bySize = new Map<number, Ring[]>();
  for (const ring of rings) getOrCreate(bySize, ring.entries.length, (): Ring[] => []).push(ring);
  return Array.from(bySize, ([size, own]) => {
    const debug = at.debug.child(name);
    const cases = range(size).map((i) =>
      copyAll(
        own.map(({ tensor, entries }) => (name === "stash" ? [tensor, entries[i]] : [entries[i], tensor])),
        debug,
      ),
    );
    return at.inTurn(cases, debug);
  });
}

export class Stashes {
  readonly #weights = new Set<Variable>();
  readonly #kept = new Map<Station, Map<Variable, Kept>>();
  #rings: Map<Station, Ring[]> | undefined;

  /** A view may show some of the `weights`, which need no ring. */
  constructor(weights: readonly Tensor[]) {
    for (const weight of weights) forEachPart(weight, (variable) => this.#weights.add(variable));
  }

  /** Has `tensor`, as `from` leaves it, be there again for each of `readers`. All calls come before any program is asked for. */
  keep(tensor: Tensor, from: Station, readers: readonly Station[], debug: DebugInfo): void {
    if (readers.length === 0) return;
    const own = getOrCreate(this.#kept, from, () => new Map<Variable, Kept>());
    forEachPart(tensor, (variable, part) => {
      if (variable.isConstant || this.#weights.has(variable)) return;
      const kept = getOrCreate(
        own,
        variable,
        (): Kept => ({ whole: viewVariable(part, variable), parts: [], readers: new Set(), debug }),
      );
      kept.parts.push(part);
      for (const reader of readers) kept.readers.add(reader);
    });
  }

  /** Says that the rings hold nothing yet, so that their memory is free outside the pipeline. */
  emptying(debug: DebugInfo): Program {
    const entries = [...this.#allRings().values()].flat().flatMap((ring) => ring.entries);
    return new Sequence(byType(entries).map((tensor) => new WriteUndef(tensor, debug)));
  }

  stashing(at: Station): Program {
    return new Sequence(moving(at, this.#allRings().get(at) ?? [], "stash"));
  }

  /** A stage may have overwritten part of what an earlier one kept, so the later ring comes last. */
  restoring(at: Station): Program {
    const own = [...this.#allRings().values()].map((rings) => rings.filter(({ readers }) => readers.has(at)));
    return new Sequence(own.flatMap((rings) => moving(at, rings, "restore")));
  }

  #allRings(): Map<Station, Ring[]> {
    this.#rings ??= new Map(
      [...this.#kept]
        .sort(([a], [b]) => a.stage - b.stage)
        .map(([from, own]) => [from, Array.from(own.values(), (kept) => ringOf(from, kept))]),
    );
    return this.#rings;
  }
}
