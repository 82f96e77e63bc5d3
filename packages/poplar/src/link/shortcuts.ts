/**
 * What an unchecked run may skip, because no program can observe it. A library vertex may use an operand on the
 * tile where it lies; what many tiles receive is gathered once, outside tile memory; and what never changes is
 * gathered once for all runs, even where it is a function's argument. The profile still counts every copy of the plan.
 */
import { roundUp, sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { COPY, type Gather, isOneRun } from "../compiled/copies.js";
import { changingVariables } from "../compiled/plan.js";
import type { Wholes } from "../compiled/wholes.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { Image } from "./image.js";
import { KeptGathers } from "./loading.js";
import { type Loan, Loans } from "./loans.js";
import type { MoveList } from "./moves.js";

/** Gathers that are kept for all runs double the data, so there is a limit to them. */
const MAX_KEPT_BYTES = 2 ** 30;
const MAX_IMAGE_WITH_KEPT = 3 * 2 ** 30;
/** A cache line, which is also the widest vector. */
const ALIGN = 64;

export function scratchBytesOf({ bytes }: Gather): number {
  return roundUp(bytes, ALIGN);
}

/** The most that one compute set puts in the scratch area. */
export function scratchBytesNeeded({ plan }: CompiledGraph): number {
  return plan.computeSets.reduce((most, { gathers }) => Math.max(most, sum(gathers.map(scratchBytesOf))), 0);
}

export class Shortcuts {
  readonly kept: KeptGathers;
  readonly loans: Loans;
  /** For each variable, whether anything writes it. */
  readonly #changes: Uint8Array;
  #keptBytes = 0;
  /** The compute set in hand: its table of copies, what it writes, and where each of its gathers already is. */
  #copies: Int32Array;
  #written = new Set<number>();
  #gathered = new Map<Gather, number>();
  #lent = new Map<Gather, number[]>();
  #scratchTop = 0;

  constructor(
    private readonly compiled: CompiledGraph,
    vertexTypes: readonly VertexType[],
    wholes: Wholes,
    private readonly image: Image,
    private readonly scratch: number,
  ) {
    const { plan } = compiled;
    this.#copies = plan.copies;
    this.kept = new KeptGathers(plan, image);
    this.#changes = changingVariables(plan);
    // Many copies of one weight must not take more room than gathering the weights once would.
    const weights = sum(plan.initialValues.map(({ bytes }) => bytes));
    const room = Math.min(2 * weights, MAX_KEPT_BYTES, (MAX_IMAGE_WITH_KEPT - image.size) / 2);
    this.loans = new Loans(compiled, vertexTypes, wholes, image.atLoad, this.#changes, room);
  }

  begin(copies: Int32Array, writes: Iterable<number>): void {
    this.#copies = copies;
    this.#written = new Set(writes);
    this.#gathered = new Map();
    this.#lent = new Map();
    this.#scratchTop = this.scratch;
  }

  /** Where a vertex can read an input, adding to `moves` whatever must be gathered for that. */
  input(gather: Gather, moves: MoveList): number {
    if (isOneRun(this.#copies, gather) && this.#isSteady(gather)) return this.#source(gather.first);
    let address = this.#gathered.get(gather);
    if (address === undefined) {
      const fits =
        this.#keptBytes + gather.bytes <= MAX_KEPT_BYTES &&
        this.image.size + gather.bytes <= MAX_IMAGE_WITH_KEPT;
      const keeps = fits && this.#all(gather, (variable) => !this.#changes[variable]);
      address = keeps ? this.#keep(gather) : this.takeScratch(gather);
      if (!keeps) moves.add(this.#copies, gather, address, "to-buffer");
      this.#gathered.set(gather, address);
    }
    return address;
  }

  /**
   * If an input borrows its bytes, has each loan point `word` at that loan's own, and returns true. The input lies at
   * `offset` in `gather`, or else in `piece`.
   */
  borrow(word: number, gather: Gather | undefined, piece: number, offset: number): boolean {
    const copies = this.#copies;
    const at = (gather?.first ?? 0) * COPY.words;
    const [home, from] = gather ? [copies[at + COPY.piece], copies[at + COPY.from]] : [piece, 0];
    const loans = this.loans.of(home);
    if (!loans) return false;
    const values =
      gather && !isOneRun(copies, gather)
        ? getOrCreate(this.#lent, gather, () => loans.map((loan) => this.#keep(gather, loan)))
        : loans.map((loan) => this.#inPlace(loan, home) + from);
    for (const [i, loan] of loans.entries()) {
      loan.words.push(word);
      loan.values.push(values[i] + offset);
    }
    return true;
  }

  borrows({ first }: Gather): boolean {
    return this.loans.of(this.#copies[first * COPY.words + COPY.piece]) !== undefined;
  }

  /** If each row of an input lies in one run, tells `visit` where, and returns true. */
  inputRows(gather: Gather, rowBytes: number, visit: (row: number, address: number) => void): boolean {
    const copies = this.#copies;
    for (let at = gather.first * COPY.words; at < gather.end * COPY.words; at += COPY.words) {
      const aligned = copies[at + COPY.run] % rowBytes === 0 && copies[at + COPY.to] % rowBytes === 0;
      if (
        !aligned ||
        copies[at + COPY.innerTo] % rowBytes !== 0 ||
        copies[at + COPY.outerTo] % rowBytes !== 0
      )
        return false;
    }
    if (!this.#isSteady(gather)) return false;
    for (let copy = gather.first; copy < gather.end; copy++) {
      const at = copy * COPY.words;
      for (let outer = 0; outer < copies[at + COPY.outer]; outer++) {
        for (let inner = 0; inner < copies[at + COPY.inner]; inner++) {
          const from =
            this.#source(copy) + outer * copies[at + COPY.outerFrom] + inner * copies[at + COPY.innerFrom];
          const to =
            copies[at + COPY.to] + outer * copies[at + COPY.outerTo] + inner * copies[at + COPY.innerTo];
          for (let byte = 0; byte < copies[at + COPY.run]; byte += rowBytes)
            visit((to + byte) / rowBytes, from + byte);
        }
      }
    }
    return true;
  }

  /**
   * Where a vertex on `tile` can write an operand with no copy, if anywhere. An operand on the vertex's own tile
   * keeps its buffer, because another edge of the vertex may be the same bytes.
   */
  outputInPlace(gather: Gather, tile: number): number | undefined {
    const copies = this.#copies;
    const { pieces } = this.compiled.plan;
    const isRemote = pieces.tiles[copies[gather.first * COPY.words + COPY.piece]] !== tile;
    return isRemote ? this.asOneRun(gather) : undefined;
  }

  /** Where a gather's bytes lie, if they are one run. */
  asOneRun(gather: Gather): number | undefined {
    return isOneRun(this.#copies, gather) ? this.#source(gather.first) : undefined;
  }

  /** Room that lasts for the compute set in hand. */
  takeScratch(gather: Gather): number {
    const address = this.#scratchTop;
    this.#scratchTop += scratchBytesOf(gather);
    return address;
  }

  #inPlace(loan: Loan, piece: number): number {
    for (const lender of loan.lenders) this.image.reach(lender);
    return loan.addressOf(piece);
  }

  #keep(gather: Gather, loan?: Loan): number {
    this.#keptBytes += gather.bytes;
    const address = this.image.reserve(gather.bytes, ALIGN);
    this.kept.add(this.#copies, gather, address, loan);
    return address;
  }

  /** Whether the compute set leaves a gather's variables alone, so that a late read sees what an early copy would. */
  #isSteady(gather: Gather): boolean {
    return this.#all(gather, (variable) => !this.#written.has(variable));
  }

  #all({ first, end }: Gather, test: (variable: number) => boolean): boolean {
    const copies = this.#copies;
    const { pieces } = this.compiled.plan;
    for (let copy = first, last = -1; copy < end; copy++) {
      const variable = pieces.holders[copies[copy * COPY.words + COPY.piece]];
      if (variable !== last && !test(variable)) return false;
      last = variable;
    }
    return true;
  }

  #source(copy: number): number {
    const copies = this.#copies;
    return (
      this.image.addressOf(copies[copy * COPY.words + COPY.piece]) + copies[copy * COPY.words + COPY.from]
    );
  }
}
