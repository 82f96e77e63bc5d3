/**
 * What an unchecked run may skip, because no program can observe it. A library vertex may use an operand on the
 * tile where it lies; what many tiles receive is gathered once, outside tile memory; and what never changes is
 * gathered once for all runs, even where it is a function's argument. The profile still counts every copy of the plan.
 */
import { largest, sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { COPY, type Gather, isOneRun } from "../compiled/copies.js";
import { changingVariables, type Plan } from "../compiled/plan.js";
import type { Wholes } from "../compiled/wholes.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { CACHE_LINE, type Image } from "./image.js";
import type { Layout } from "./layout.js";
import { KeptGathers } from "./loading.js";
import { type Loan, Loans } from "./loans.js";
import type { MoveList } from "./moves.js";
import { scratchBytesOf } from "./scratch.js";

/** Gathers that are kept for all runs double the data, so there is a limit to them. */
const MAX_KEPT_BYTES = 2 ** 30;
const MAX_IMAGE_WITH_KEPT = 3 * 2 ** 30;

/** What the images' shortcuts have in common. */
interface Shared {
  readonly plan: Plan;
  readonly layout: Layout;
  readonly kept: KeptGathers;
  readonly loans: Loans;
  /** For each variable, whether anything writes it. */
  readonly changes: Uint8Array;
}

export function takeShortcuts(
  compiled: CompiledGraph,
  vertexTypes: readonly VertexType[],
  wholes: Wholes,
  layout: Layout,
): Shared & { readonly byImage: readonly Shortcuts[] } {
  const { plan } = compiled;
  const changes = changingVariables(plan);
  // Many copies of one weight must not take more room than gathering the weights once would.
  const weights = sum(plan.initialValues.map(({ bytes }) => bytes));
  const fullest = largest(layout.images.map(({ size }) => size));
  const room = Math.min(2 * weights, MAX_KEPT_BYTES, (MAX_IMAGE_WITH_KEPT - fullest) / 2);
  const loans = new Loans(compiled, vertexTypes, wholes, layout, changes, room);
  const shared = { plan, layout, changes, loans, kept: new KeptGathers(plan, layout) };
  return { ...shared, byImage: layout.images.map((image) => new Shortcuts(shared, image)) };
}

/** For the vertices of one image. */
export class Shortcuts {
  #keptBytes = 0;
  /** The compute set in hand: its table of copies, what it writes, and where each of its gathers already is. */
  #copies: Int32Array;
  #written: ReadonlySet<number> = new Set();
  #gathered = new Map<Gather, number>();
  #lent = new Map<Gather, number[]>();
  #scratchTop = 0;

  constructor(
    private readonly shared: Shared,
    private readonly image: Image,
  ) {
    this.#copies = shared.plan.copies;
  }

  begin(copies: Int32Array, writes: ReadonlySet<number>): void {
    this.#copies = copies;
    this.#written = writes;
    this.#gathered = new Map();
    this.#lent = new Map();
    this.#scratchTop = this.image.scratch;
  }

  /** Where a vertex can read an input, adding to `moves` whatever must be gathered for that. */
  input(gather: Gather, moves: MoveList): number {
    if (isOneRun(this.#copies, gather) && this.#canReadInPlace(gather)) return this.#source(gather.first);
    let address = this.#gathered.get(gather);
    if (address === undefined) {
      const fits =
        this.#keptBytes + gather.bytes <= MAX_KEPT_BYTES &&
        this.image.size + gather.bytes <= MAX_IMAGE_WITH_KEPT;
      const keeps = fits && this.#all(gather, (variable) => !this.shared.changes[variable]);
      address = keeps ? this.#keep(gather) : this.takeScratch(gather);
      if (!keeps) moves.add(this.#copies, gather, this.image, address, "to-buffer");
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
    const loans = this.shared.loans.of(home);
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
    return this.shared.loans.of(this.#copies[first * COPY.words + COPY.piece]) !== undefined;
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
    if (!this.#canReadInPlace(gather)) return false;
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
    const { pieces } = this.shared.plan;
    const isRemote = pieces.tiles[copies[gather.first * COPY.words + COPY.piece]] !== tile;
    return isRemote ? this.asOneRun(gather) : undefined;
  }

  /** Where a gather's bytes lie, if they are one run of this image. */
  asOneRun(gather: Gather): number | undefined {
    return isOneRun(this.#copies, gather) && this.#isHere(gather) ? this.#source(gather.first) : undefined;
  }

  /** Room that lasts for the compute set in hand. */
  takeScratch(gather: Gather): number {
    const address = this.#scratchTop;
    this.#scratchTop += scratchBytesOf(gather);
    return address;
  }

  #inPlace(loan: Loan, piece: number): number {
    for (const lender of loan.lenders) this.shared.layout.reach(lender);
    return loan.addressOf(piece);
  }

  #keep(gather: Gather, loan?: Loan): number {
    this.#keptBytes += gather.bytes;
    const address = this.image.reserve(gather.bytes, CACHE_LINE);
    this.shared.kept.add(this.#copies, gather, this.image, address, loan);
    return address;
  }

  /** The compute set must leave a gather's variables alone, so that a late read sees what an early copy would. */
  #canReadInPlace(gather: Gather): boolean {
    return this.#isHere(gather) && this.#all(gather, (variable) => !this.#written.has(variable));
  }

  #isHere({ first, end }: Gather): boolean {
    const { layout } = this.shared;
    for (let copy = first; layout.partition.isSplit && copy < end; copy++)
      if (layout.imageOf(this.#copies[copy * COPY.words + COPY.piece]) !== this.image) return false;
    return true;
  }

  #all({ first, end }: Gather, test: (variable: number) => boolean): boolean {
    const copies = this.#copies;
    const { pieces } = this.shared.plan;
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
      this.shared.layout.addressOf(copies[copy * COPY.words + COPY.piece]) +
      copies[copy * COPY.words + COPY.from]
    );
  }
}
