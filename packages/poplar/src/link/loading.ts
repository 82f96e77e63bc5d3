/**
 * What an engine does once: it writes the initial values, and makes the gathers that are kept for all runs. A weight
 * that only such gathers read needs no home. Each in turn passes through one area, so the host holds it only once.
 */
import { largest } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { type Gather, holdersOf } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import type { Image } from "./image.js";
import type { Loan } from "./loans.js";
import { MoveList, type Table } from "./moves.js";

/** Where one initial value goes. */
export interface Passage {
  /** What to add to each address of the variable. */
  readonly base: number;
  /** The gathers that read the variable, with that base. */
  readonly gathers: Table;
}

export interface Loading {
  /** For each initial value that has no home. */
  readonly passages: readonly (Passage | undefined)[];
  /** The gathers to make once every initial value is in. */
  readonly gathers: readonly Table[];
}

const SEVERAL = -1;

export class KeptGathers {
  /** By the one variable that they read, or `SEVERAL`. */
  readonly #moves = new Map<number, MoveList>();
  readonly #readWithOthers = new Set<number>();

  constructor(
    private readonly plan: Plan,
    private readonly image: Image,
  ) {}

  /** With a `loan`, the gather reads what is lent to its variable. */
  add(copies: Int32Array, gather: Gather, address: number, loan?: Loan): void {
    const moves = this.#movesFor(loan?.lenders ?? holdersOf(this.plan.pieces, copies, [gather]));
    moves.add(copies, gather, address, "to-buffer", loan ?? this.image.atLoad);
  }

  /** To be called when all else is linked. */
  finish(): Loading {
    const { plan, image } = this;
    const valuesOf = new Map<number, number>();
    const variables = plan.initialValues.map((transfer) => {
      const given = holdersOf(plan.pieces, plan.copies, [transfer]);
      for (const variable of given) valuesOf.set(variable, (valuesOf.get(variable) ?? 0) + 1);
      return given.size === 1 ? [...given][0] : SEVERAL;
    });
    const spans = variables.map((variable, i) => {
      const isAlone = valuesOf.get(variable) === 1 && !this.#readWithOthers.has(variable);
      const span = isAlone && this.#moves.has(variable) ? image.unreachedSpan(variable) : undefined;
      return span?.bytes === plan.initialValues[i].bytes ? span : undefined;
    });
    const area = image.reserve(largest(spans.map((span) => span?.bytes ?? 0)));
    const passages = spans.map((span, i) => {
      if (!span) return undefined;
      const gathers = (this.#moves.get(variables[i]) as MoveList).finish();
      this.#moves.delete(variables[i]);
      return { base: area - span.address, gathers };
    });
    return { passages, gathers: Array.from(this.#moves.values(), (moves) => moves.finish()) };
  }

  #movesFor(variables: ReadonlySet<number>): MoveList {
    if (variables.size > 1) for (const variable of variables) this.#readWithOthers.add(variable);
    const key = variables.size === 1 ? [...variables][0] : SEVERAL;
    return getOrCreate(this.#moves, key, () => new MoveList(this.image));
  }
}
