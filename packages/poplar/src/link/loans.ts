/**
 * A function's parameter that is only ever given weights need not be filled. In an unchecked run, each `Copy` lends the
 * parameter its weight instead, by pointing the vertices that read the parameter at the weight.
 */
import { getOrCreate } from "../base/memo.js";
import { COPY, copyBytes, type Gather, holdersOf } from "../compiled/copies.js";
import { forEachEdge, IN_PLACE, NO_PIECE } from "../compiled/groups.js";
import type { Plan } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import { isGenerated } from "../vertex/codelet.js";
import type { VertexType } from "../vertex/vertex-type.js";

/** What one `Copy` lends. */
export interface Loan {
  /** For each piece that the step would fill, the address of bytes that never change and are the same. */
  readonly addresses: Map<number, number>;
  /** The addresses of the records' words that the step sets, and then what the step sets each to. */
  readonly words: number[];
  readonly values: number[];
}

/** Where the bytes lie that a copy step gives to each piece, if they lie there in the same order and never change. */
function sourcesOf(
  { copies, pieces }: Plan,
  { deliveries }: Step,
  addresses: Uint32Array,
  changes: Uint8Array,
): Map<number, number> {
  const sources = new Map<number, number>();
  const filled = new Map<number, number>();
  for (const { first, end, piece } of deliveries) {
    for (let copy = first, at = first * COPY.words; copy < end; copy++, at += COPY.words) {
      const home = copies[at + COPY.piece];
      const address = addresses[home] + copies[at + COPY.from] - copies[at + COPY.to];
      const keepsOrder =
        (copies[at + COPY.inner] === 1 || copies[at + COPY.innerFrom] === copies[at + COPY.innerTo]) &&
        (copies[at + COPY.outer] === 1 || copies[at + COPY.outerFrom] === copies[at + COPY.outerTo]);
      if (
        keepsOrder &&
        !changes[pieces.holders[home]] &&
        getOrCreate(sources, piece, () => address) === address
      )
        filled.set(piece, (filled.get(piece) ?? 0) + copyBytes(copies, copy));
    }
  }
  for (const piece of sources.keys()) if (filled.get(piece) !== pieces.bytes[piece]) sources.delete(piece);
  return sources;
}

export class Loans {
  readonly #byStep = new Map<Step, Loan>();
  /** For each variable that borrows, a loan from each step that writes it. */
  readonly #byVariable = new Map<number, Loan[]>();

  /** `changes` says which variables anything writes. Each loan keeps its own gathers, which may take `maxBytes` in all. */
  constructor(
    private readonly plan: Plan,
    vertexTypes: readonly VertexType[],
    addresses: Uint32Array,
    changes: Uint8Array,
    maxBytes: number,
  ) {
    const refused = this.#offer(addresses, changes);
    const refuse = (variables: Iterable<number>): void => {
      for (const variable of variables) this.#byVariable.delete(variable);
    };
    refuse(refused);
    if (this.#byVariable.size === 0) return;
    const others = plan.steps.flatMap(({ deliveries, fromTiles }) => [...deliveries, ...fromTiles]);
    const outsideRuns = [...plan.hostReads.values(), ...plan.hostWrites.values(), ...plan.initialValues];
    refuse(holdersOf(plan.pieces, plan.copies, [...others, ...outsideRuns]));
    refuse(this.#readOtherwise(vertexTypes, maxBytes));
  }

  /** The loans that stand for the variable of `piece`, if the variable borrows. */
  of(piece: number): readonly Loan[] | undefined {
    return this.#byVariable.get(this.plan.pieces.holders[piece]);
  }

  by(step: Step): Loan | undefined {
    return this.#byStep.get(step);
  }

  /** Makes a loan for each copy step. Returns the variables that some step writes in another way. */
  #offer(addresses: Uint32Array, changes: Uint8Array): number[] {
    const { steps, pieces, variables } = this.plan;
    const piecesOf = new Int32Array(variables.length);
    for (const holder of pieces.holders) piecesOf[holder]++;
    const refused: number[] = [];
    for (const step of steps) {
      const loan = { addresses: sourcesOf(this.plan, step, addresses, changes), words: [], values: [] };
      const lent = new Map<number, number>();
      for (const piece of loan.addresses.keys())
        lent.set(pieces.holders[piece], (lent.get(pieces.holders[piece]) ?? 0) + 1);
      if (lent.size > 0) this.#byStep.set(step, loan);
      for (const variable of step.writes) {
        if (lent.get(variable) === piecesOf[variable])
          getOrCreate(this.#byVariable, variable, () => []).push(loan);
        else refused.push(variable);
      }
    }
    return refused;
  }

  /** The variables that a vertex reads other than by one pointer of a library's kernel, to that variable alone. */
  *#readOtherwise(vertexTypes: readonly VertexType[], maxBytes: number): Generator<number> {
    const { computeSets, pieces, copies } = this.plan;
    let bytes = 0;
    for (const { groups, gathers } of computeSets) {
      const readBy = (gather: Gather): Set<number> => holdersOf(pieces, copies, [gather]);
      for (const gather of gathers) {
        const variables = readBy(gather);
        const [first] = variables;
        bytes += gather.bytes * (this.#byVariable.get(first)?.length ?? 0);
        if (variables.size > 1 || bytes > maxBytes) yield* variables;
      }
      for (const group of groups) {
        const { codelet, fields } = vertexTypes[group.type];
        const { operands } = group;
        const read = new Set<number>();
        const note = (edge: number): void => {
          if (operands.gathers[edge] !== IN_PLACE)
            for (const variable of readBy(gathers[operands.gathers[edge]])) read.add(variable);
          else if (operands.pieces[edge] !== NO_PIECE) read.add(pieces.holders[operands.pieces[edge]]);
        };
        for (const field of fields.filter(
          ({ access, form }) => access === "input" && (form === "list" || !isGenerated(codelet)),
        ))
          for (let vertex = 0; vertex < group.tiles.length; vertex++) forEachEdge(group, vertex, field, note);
        yield* read;
      }
    }
  }
}
