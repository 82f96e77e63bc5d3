/**
 * A function's parameter that is only ever given weights need not be filled. In an unchecked run, each `Copy` lends the
 * parameter its weight instead, by pointing the vertices that read the parameter at the weight.
 */
import { product } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { COPY, copyBytes, type Gather, holdersOf, isOneRun } from "../compiled/copies.js";
import { forEachEdge, IN_PLACE, NO_PIECE } from "../compiled/groups.js";
import type { Pieces, Plan } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import type { Wholes } from "../compiled/wholes.js";
import { typeNamed } from "../target/type.js";
import { isGenerated } from "../vertex/codelet.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { Addresses, Layout } from "./layout.js";
import type { Partition } from "./partition.js";

/** Setting a pointer costs the host about as much, in time and in tables, as copying this many bytes. */
const MIN_BYTES_PER_POINTER = 256;

/** What one `Copy` lends to one variable: for each piece, bytes that never change and are the same. */
export class Loan implements Addresses {
  /** The variables that those bytes are part of. */
  readonly lenders = new Set<number>();
  /** The addresses of the records' words that the step sets, and then what the step sets each to. */
  readonly words: number[] = [];
  readonly values: number[] = [];
  readonly #addresses: Float64Array;
  /** For each piece, the bytes that have been found so far. */
  readonly #filled: Float64Array;

  /** A variable's pieces are numbered in a row. */
  constructor(
    readonly variable: number,
    private readonly firstPiece: number,
    numPieces: number,
  ) {
    this.#addresses = new Float64Array(numPieces);
    this.#filled = new Float64Array(numPieces);
  }

  addressOf(piece: number): number {
    return this.#addresses[piece - this.firstPiece];
  }

  /** Counts `bytes` of a piece as found, if they agree with the others on where the piece lies. */
  find(piece: number, address: number, bytes: number): void {
    const i = piece - this.firstPiece;
    if (this.#filled[i] === 0) this.#addresses[i] = address;
    if (this.#addresses[i] === address) this.#filled[i] += bytes;
  }

  isComplete({ bytes }: Pieces): boolean {
    return this.#filled.every((filled, i) => filled === bytes[this.firstPiece + i]);
  }

  /** Whether the lent pieces lie as the variable's own do. */
  keepsLayout(own: Addresses): boolean {
    const shift = this.#addresses[0] - own.addressOf(this.firstPiece);
    return this.#addresses.every((address, i) => address - own.addressOf(this.firstPiece + i) === shift);
  }
}

function keepsOrder(copies: Int32Array, at: number): boolean {
  return (
    (copies[at + COPY.inner] === 1 || copies[at + COPY.innerFrom] === copies[at + COPY.innerTo]) &&
    (copies[at + COPY.outer] === 1 || copies[at + COPY.outerFrom] === copies[at + COPY.outerTo])
  );
}

/** For each variable that a step copies bytes to that never change, what could be lent of those. A pointer stays in its image. */
function offersOf(
  { copies, pieces: { holders } }: Plan,
  { deliveries }: Step,
  layout: Layout,
  changes: Uint8Array,
): Map<number, Loan> {
  const offers = new Map<number, Loan>();
  const newLoan = (piece: number): Loan => {
    let [first, end] = [piece, piece];
    while (first > 0 && holders[first - 1] === holders[piece]) first--;
    while (end < holders.length && holders[end] === holders[piece]) end++;
    return new Loan(holders[piece], first, end - first);
  };
  let loan: Loan | undefined;
  for (let i = 0; i < deliveries.length; i++) {
    const { first, end, piece } = deliveries[i];
    for (let copy = first, at = first * COPY.words; copy < end; copy++, at += COPY.words) {
      const home = copies[at + COPY.piece];
      if (changes[holders[home]] || !keepsOrder(copies, at)) continue;
      if (layout.partition.homes[holders[piece]] !== layout.imageOf(home).index) continue;
      if (loan?.variable !== holders[piece]) loan = getOrCreate(offers, holders[piece], () => newLoan(piece));
      loan.lenders.add(holders[home]);
      loan.find(
        piece,
        layout.atLoad.addressOf(home) + copies[at + COPY.from] - copies[at + COPY.to],
        copyBytes(copies, copy),
      );
    }
  }
  return offers;
}

export class Loans {
  readonly #plan: Plan;
  readonly #byStep = new Map<Step, Loan[]>();
  /** For each variable that borrows, a loan from each step that writes it. */
  readonly #byVariable = new Map<number, Loan[]>();

  /** `changes` says which variables anything writes. Each loan keeps its own gathers, which may take `maxBytes` in all. */
  constructor(
    { plan, allocation }: CompiledGraph,
    vertexTypes: readonly VertexType[],
    wholes: Wholes,
    layout: Layout,
    changes: Uint8Array,
    maxBytes: number,
  ) {
    this.#plan = plan;
    const refuse = (variables: Iterable<number>): void => {
      for (const variable of variables) this.#byVariable.delete(variable);
    };
    refuse(this.#offer(layout, changes));
    // The host can reach such a variable, or a step may read it before any loan.
    refuse([...this.#byVariable.keys()].filter((variable) => allocation.liveness.alwaysLive[variable]));
    if (this.#byVariable.size === 0) return;
    const copied = plan.steps.flatMap(({ deliveries, fromTiles }) => [...deliveries, ...fromTiles]);
    refuse(holdersOf(plan.pieces, plan.copies, copied));
    refuse(this.#dearToPointAt(vertexTypes, layout.partition));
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
    // A whole form reads on from one piece into the next.
    const readWhole = [...holdersOf(plan.pieces, wholes.copies, inputs)];
    refuse(
      readWhole.filter((variable) =>
        this.#byVariable.get(variable)?.some((loan) => !loan.keepsLayout(layout.atLoad)),
      ),
    );
    const { partition } = layout;
    for (const form of partition.isSplit ? wholes.forms : []) {
      const variables = [...holdersOf(plan.pieces, wholes.copies, form.operands)];
      refuse(variables.filter((variable) => partition.homes[variable] !== partition.imageOfForm(form)));
    }
  }

  /** The loans that stand for the variable of `piece`, if the variable borrows. */
  of(piece: number): readonly Loan[] | undefined {
    return this.#byVariable.get(this.#plan.pieces.holders[piece]);
  }

  by(step: Step): readonly Loan[] | undefined {
    return this.#byStep.get(step);
  }

  /** Makes the loans of each copy step. Returns the variables that some step writes in another way. */
  #offer(layout: Layout, changes: Uint8Array): number[] {
    const refused: number[] = [];
    for (const step of this.#plan.steps) {
      const offers = offersOf(this.#plan, step, layout, changes);
      for (const variable of step.writes) {
        const loan = offers.get(variable);
        if (loan?.isComplete(this.#plan.pieces)) {
          getOrCreate(this.#byVariable, variable, () => []).push(loan);
          getOrCreate(this.#byStep, step, () => []).push(loan);
        } else refused.push(variable);
      }
    }
    return refused;
  }

  /** The variables that have too many readers for their size, or one that is not a single pointer of a library's kernel in their image. */
  #dearToPointAt(vertexTypes: readonly VertexType[], { homes, imageOfTile }: Partition): number[] {
    const { computeSets, pieces, copies, variables } = this.#plan;
    const pointers = new Float64Array(variables.length);
    for (const { groups, gathers } of computeSets) {
      for (const group of groups) {
        const { codelet, fields } = vertexTypes[group.type];
        for (const field of fields.filter(({ access }) => access === "input")) {
          const weight = field.form === "list" || !isGenerated(codelet) ? Infinity : 1;
          let image = 0;
          const count = (edge: number): void => {
            const gather = group.operands.gathers[edge];
            const piece =
              gather === IN_PLACE
                ? group.operands.pieces[edge]
                : copies[gathers[gather].first * COPY.words + COPY.piece];
            if (piece === NO_PIECE) return;
            const variable = pieces.holders[piece];
            pointers[variable] += homes[variable] === image ? weight : Infinity;
          };
          for (let vertex = 0; vertex < group.tiles.length; vertex++) {
            image = imageOfTile[group.tiles[vertex]];
            forEachEdge(group, vertex, field, count);
          }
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
}
