/**
 * What an engine does once: it writes the initial values, and makes the gathers that are kept for all runs. A weight
 * that only such gathers read needs no home. Each in turn passes through one area, so the host holds it only once.
 */
import { largest } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { type Gather, holdersOf } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import type { Image } from "./image.js";
import type { Layout } from "./layout.js";
import type { Loan } from "./loans.js";
import { MoveList, type Moves } from "./moves.js";

/**
 * Where one initial value goes. `base` is added to each address of the variable, also by the `gathers` that read the
 * variable. If the one gather would only put the value together again, as for an embedding, the value goes straight `to` there.
 */
export type Passage = { readonly base: number; readonly gathers: Moves } | Destination;

interface Destination {
  readonly image: number;
  readonly to: number;
}

export interface Loading {
  /** For each initial value that has no home. */
  readonly passages: readonly (Passage | undefined)[];
  /** The gathers to make once every initial value is in. */
  readonly gathers: readonly Moves[];
}

/** In place of a variable, for what reads or writes more than one. */
const SEVERAL = -1;

export class KeptGathers {
  /** By the one variable that they read, or `SEVERAL`. */
  readonly #moves = new Map<number, MoveList>();
  readonly #readWithOthers = new Set<number>();
  /** By variable, the place of its only gather, if that has the order of the initial value. */
  readonly #asGiven = new Map<number, Destination>();

  constructor(
    private readonly plan: Plan,
    private readonly layout: Layout,
  ) {}

  /** With a `loan`, the gather reads what is lent to its variable. */
  add(
    copies: Int32Array,
    gather: Gather & { readonly isInitialValue?: boolean },
    image: Image,
    address: number,
    loan?: Loan,
  ): void {
    const variables = loan?.lenders ?? holdersOf(this.plan.pieces, copies, [gather]);
    if (variables.size > 1) for (const variable of variables) this.#readWithOthers.add(variable);
    const key = variables.size === 1 ? [...variables][0] : SEVERAL;
    if (gather.isInitialValue && !loan && !this.#moves.has(key))
      this.#asGiven.set(key, { image: image.index, to: address });
    else this.#asGiven.delete(key);
    const moves = getOrCreate(this.#moves, key, () => new MoveList(this.layout));
    moves.add(copies, gather, image, address, "to-buffer", loan ?? this.layout.atLoad);
  }

  /** To be called when all else is linked. */
  finish(): Loading {
    const { plan, layout } = this;
    const valuesOf = new Map<number, number>();
    const variables = plan.initialValues.map((transfer) => {
      const given = holdersOf(plan.pieces, plan.copies, [transfer]);
      for (const variable of given) valuesOf.set(variable, (valuesOf.get(variable) ?? 0) + 1);
      return given.size === 1 ? [...given][0] : SEVERAL;
    });
    const spans = variables.map((variable, i) => {
      const isAlone = valuesOf.get(variable) === 1 && !this.#readWithOthers.has(variable);
      const span = isAlone && this.#moves.has(variable) ? layout.unreachedSpan(variable) : undefined;
      return span?.bytes === plan.initialValues[i].bytes ? span : undefined;
    });
    const areas = layout.images.map((image) =>
      image.reserve(largest(spans.map((span) => (span?.image === image ? span.bytes : 0)))),
    );
    const passages = spans.map((span, i): Passage | undefined => {
      if (!span) return undefined;
      const [moves, to] = [this.#moves.get(variables[i]) as MoveList, this.#asGiven.get(variables[i])];
      this.#moves.delete(variables[i]);
      return to ?? { base: areas[span.image.index] - span.address, gathers: moves.finish() };
    });
    return { passages, gathers: Array.from(this.#moves.values(), (moves) => moves.finish()) };
  }
}
