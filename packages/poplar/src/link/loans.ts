/**
 * A function's parameter that is only ever given weights need not be filled. In an unchecked run, each `Copy` lends the
 * parameter its weight instead, by pointing the vertices that read the parameter at the weight.
 */
import { product } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { COPY, copyBytes, type Gather, holdersOf, isOneRun } from "../compiled/copies.js";
import { forEachEdge, IN_PLACE, NO_PIECE } from "../compiled/groups.js";
import type { Plan } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import type { Wholes } from "../compiled/wholes.js";
import { typeNamed } from "../target/type.js";
import { isGenerated } from "../vertex/codelet.js";
import type { VertexType } from "../vertex/vertex-type.js";

/** Setting a pointer costs the host about as much, in time and in tables, as copying this many bytes. */
const MIN_BYTES_PER_POINTER = 256;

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
  readonly #plan: Plan;
  readonly #byStep = new Map<Step, Loan>();
  /** For each variable that borrows, a loan from each step that writes it. */
  readonly #byVariable = new Map<number, Loan[]>();

  /** `changes` says which variables anything writes. Each loan keeps its own gathers, which may take `maxBytes` in all. */
  constructor(
    { plan, allocation }: CompiledGraph,
    vertexTypes: readonly VertexType[],
    wholes: Wholes,
    addresses: Uint32Array,
    changes: Uint8Array,
    maxBytes: number,
  ) {
    this.#plan = plan;
    const refuse = (variables: Iterable<number>): void => {
      for (const variable of variables) this.#byVariable.delete(variable);
    };
    refuse(this.#offer(addresses, changes));
    // The host can reach such a variable, or a step may read it before any loan.
    refuse([...this.#byVariable.keys()].filter((variable) => allocation.liveness.alwaysLive[variable]));
    if (this.#byVariable.size === 0) return;
    const copied = plan.steps.flatMap(({ deliveries, fromTiles }) => [...deliveries, ...fromTiles]);
    refuse(holdersOf(plan.pieces, plan.copies, copied));
    refuse(this.#dearToPointAt(vertexTypes));
    const gathers = plan.computeSets.flatMap((computeSet) => computeSet.gathers);
    const inputs = wholes.forms.flatMap(({ operands }) => operands.filter(({ kind }) => kind === "input"));
    refuse(
      this.#dearToGather(
        [
          [plan.copies, gathers],
          [wholes.copies, inputs],
        ],
        maxBytes,
      ),
    );
    refuse(this.#lentInPieces(holdersOf(plan.pieces, wholes.copies, inputs), addresses));
  }

  /** The loans that stand for the variable of `piece`, if the variable borrows. */
  of(piece: number): readonly Loan[] | undefined {
    return this.#byVariable.get(this.#plan.pieces.holders[piece]);
  }

  by(step: Step): Loan | undefined {
    return this.#byStep.get(step);
  }

  /** Makes a loan for each copy step. Returns the variables that some step writes in another way. */
  #offer(addresses: Uint32Array, changes: Uint8Array): number[] {
    const { steps, pieces, variables } = this.#plan;
    const piecesOf = new Int32Array(variables.length);
    for (const holder of pieces.holders) piecesOf[holder]++;
    const refused: number[] = [];
    for (const step of steps) {
      const loan = { addresses: sourcesOf(this.#plan, step, addresses, changes), words: [], values: [] };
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

  /** The variables that have too many readers for their size, or one that is not a single pointer of a library's kernel. */
  #dearToPointAt(vertexTypes: readonly VertexType[]): number[] {
    const { computeSets, pieces, copies, variables } = this.#plan;
    const pointers = new Float64Array(variables.length);
    for (const { groups, gathers } of computeSets) {
      for (const group of groups) {
        const { codelet, fields } = vertexTypes[group.type];
        for (const field of fields.filter(({ access }) => access === "input")) {
          const weight = field.form === "list" || !isGenerated(codelet) ? Infinity : 1;
          const count = (edge: number): void => {
            const gather = group.operands.gathers[edge];
            const piece =
              gather === IN_PLACE
                ? group.operands.pieces[edge]
                : copies[gathers[gather].first * COPY.words + COPY.piece];
            if (piece !== NO_PIECE) pointers[pieces.holders[piece]] += weight;
          };
          for (let vertex = 0; vertex < group.tiles.length; vertex++)
            forEachEdge(group, vertex, field, count);
        }
      }
    }
    return [...this.#byVariable.keys()].filter((variable) => {
      const { shape, type } = variables[variable];
      return pointers[variable] * MIN_BYTES_PER_POINTER > product(shape) * typeNamed(type).size;
    });
  }

  /** The variables that are gathered together with others, or whose gathers would pass `maxBytes`. */
  *#dearToGather(tables: readonly [Int32Array, readonly Gather[]][], maxBytes: number): Generator<number> {
    let bytes = 0;
    for (const [copies, gathers] of tables) {
      for (const gather of gathers) {
        const variables = holdersOf(this.#plan.pieces, copies, [gather]);
        const [first] = variables;
        if (!isOneRun(copies, gather)) bytes += gather.bytes * (this.#byVariable.get(first)?.length ?? 0);
        if (variables.size > 1 || bytes > maxBytes) yield* variables;
      }
    }
  }

  /** A whole form reads on from one piece into the next, so a weight's pieces must lie as those of `variables` do. */
  *#lentInPieces(variables: ReadonlySet<number>, addresses: Uint32Array): Generator<number> {
    const { holders } = this.#plan.pieces;
    for (const loan of this.#byStep.values()) {
      const shifts = new Map<number, number>();
      for (const [piece, address] of loan.addresses) {
        const [variable, shift] = [holders[piece], address - addresses[piece]];
        if (variables.has(variable) && getOrCreate(shifts, variable, () => shift) !== shift) yield variable;
      }
    }
  }
}
