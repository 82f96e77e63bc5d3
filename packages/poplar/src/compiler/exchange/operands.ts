/**
 * A vertex sees only its own tile. An operand that lies there in one run is used where it is; any other gets a
 * buffer, which the exchange fills before the compute set and empties after it.
 */
import { lastAtMost, roundUp } from "../../base/arithmetic.js";
import { COPY, type CopyRange, type Gather, isSingleRun } from "../../compiled/copies.js";
import { forEachEdge, IN_PLACE, NO_PIECE, type Operands, slotOf } from "../../compiled/groups.js";
import { holderOfBuffers } from "../../compiled/plan.js";
import type { Traffic } from "../../compiled/traffic.js";
import { EDGE, viewOfEdge } from "../../state/vertex-table.js";
import { ATOMIC_STORE_BYTES } from "../../target/architectures.js";
import { lineBox } from "../../tensor/box.js";
import type { Variable } from "../../tensor/variable.js";
import { hashView, sameView, type View } from "../../tensor/view.js";
import type { FieldInfo } from "../../vertex/vertex-type.js";
import type { LoweredComputeSet, LoweredGroup } from "../lower/lowered.js";
import type { CopyList } from "./copy-list.js";
import type { PieceList } from "./piece-list.js";
import type { TrafficCounter } from "./traffic.js";

export interface ComputeSetPlan {
  readonly operands: readonly Operands[];
  readonly gathers: readonly Gather[];
  /** The ids of the variables that the vertices read. */
  readonly reads: ReadonlySet<number>;
  readonly before: Traffic;
  readonly after: Traffic;
}

export interface PlanningContext {
  readonly pieces: PieceList;
  readonly copies: CopyList;
  readonly inward: TrafficCounter;
  readonly outward: TrafficCounter;
}

interface OpenGather extends Gather {
  readonly view: View;
  /** The next gather with the same hash, or −1. */
  readonly next: number;
  isRead: boolean;
  /** The tile that last received it, or −1, and where: vertices of one tile share a buffer. */
  tile: number;
  piece: number;
  offset: number;
}

const BUFFER_ALIGN = 8;
/** Bounds the search among gathers that share a hash. Past it, an equal view is resolved again. */
const MAX_PROBES = 8;

class OperandPlanner {
  readonly gathers: OpenGather[] = [];
  readonly reads = new Set<number>();
  readonly #byHash = new Map<number, number>();
  readonly #bufferOnTile = new Map<number, number>();
  readonly #verticesOnTile = new Map<number, number>();
  readonly #pieces: PieceList;

  constructor(
    private readonly context: PlanningContext,
    private readonly computeSet: LoweredComputeSet,
  ) {
    this.#pieces = context.pieces;
    const writesSubWords = (field: FieldInfo): boolean =>
      field.type.size < ATOMIC_STORE_BYTES && (field.access === "output" || field.access === "inout");
    for (const { tiles } of computeSet.groups.filter(({ type }) => type.fields.some(writesSubWords))) {
      for (const tile of tiles) this.#verticesOnTile.set(tile, (this.#verticesOnTile.get(tile) ?? 0) + 1);
    }
  }

  planGroup(group: LoweredGroup): Operands {
    const count = group.edges.length / EDGE.words;
    const operands = {
      pieces: new Int32Array(count).fill(NO_PIECE),
      offsets: new Int32Array(count),
      gathers: new Int32Array(count).fill(IN_PLACE),
    };
    const { constraints } = group.type;
    const fields = group.type.fields.filter((field) => field.access !== "state");
    const isolated = fields.map((field) =>
      constraints.some(({ first, second }) => field === first || field === second),
    );
    for (let vertex = 0; vertex < group.tiles.length; vertex++) {
      const tile = group.tiles[vertex];
      let readsWhatIsWritten = false;
      for (let i = 0; i < fields.length; i++) {
        const slot = slotOf(group, vertex, fields[i]);
        for (let edge = group.slots[slot], end = edge + group.slots[slot + 1]; edge < end; edge++) {
          if (group.edgeLengths[edge] === 0) continue;
          if (this.#useInPlace(group, operands, edge, fields[i], tile))
            readsWhatIsWritten ||= fields[i].access === "input" && this.#isWritten(operands.pieces[edge]);
          else this.#buffer(group, operands, edge, fields[i], tile, isolated[i]);
        }
      }
      if (readsWhatIsWritten) this.#copyShiftedInputs(group, operands, vertex);
      if (constraints.length > 0) this.#constrain(group, operands, vertex);
    }
    return operands;
  }

  #isWritten(piece: number): boolean {
    return this.computeSet.writes.has(this.#pieces.variableOf(piece) as Variable);
  }

  #useInPlace(
    group: LoweredGroup,
    operands: Operands,
    edge: number,
    field: FieldInfo,
    tile: number,
  ): boolean {
    const at = edge * EDGE.words;
    const variable = group.edges[at + EDGE.variable];
    if (variable >= 0) {
      // Most edges are runs, and one search settles them.
      const { packing, firstPiece } = this.#pieces.place(this.#pieces.variables[variable]);
      const begin = group.edges[at + EDGE.offset];
      const interval = lastAtMost(packing.cuts, begin);
      if (packing.tiles[interval] !== tile || begin + group.edgeLengths[edge] > packing.cuts[interval + 1])
        return false;
      return this.#accept(
        operands,
        edge,
        field,
        firstPiece + packing.pieces[interval],
        (begin + packing.shifts[interval]) * field.type.size,
      );
    }
    const { first, end } = this.gathers[this.#gather(group, operands, edge, field)];
    const { data } = this.context.copies;
    const piece = data[first * COPY.words + COPY.piece];
    if (end > first + 1 || !isSingleRun(data, first) || this.#pieces.tiles[piece] !== tile) return false;
    return this.#accept(operands, edge, field, piece, data[first * COPY.words + COPY.from]);
  }

  #accept(operands: Operands, edge: number, field: FieldInfo, piece: number, offset: number): boolean {
    if (offset % field.align !== 0) return false;
    // A store rewrites its whole word, so of two vertices that meet within one, the second works on a copy.
    const sharesWord = field.access !== "input" && offset % ATOMIC_STORE_BYTES !== 0;
    if (sharesWord && (this.#verticesOnTile.get(this.#pieces.tiles[piece]) ?? 0) > 1) return false;
    if (field.access !== "output") this.reads.add(this.#pieces.holders[piece]);
    this.#locate(operands, edge, field, piece, offset);
    operands.gathers[edge] = IN_PLACE;
    return true;
  }

  #locate(operands: Operands, edge: number, field: FieldInfo, piece: number, offset: number): void {
    operands.pieces[edge] = piece;
    operands.offsets[edge] = offset;
    if (field.align > this.#pieces.aligns[piece]) this.#pieces.aligns[piece] = field.align;
  }

  #gather(group: LoweredGroup, operands: Operands, edge: number, field: FieldInfo): number {
    if (operands.gathers[edge] !== IN_PLACE) return operands.gathers[edge];
    const view = viewOfEdge(group.edges, group.views, edge, this.#pieces.variables);
    const hash = hashView(view);
    const next = this.#byHash.get(hash) ?? -1;
    let found = next;
    for (let probes = 0; found >= 0 && !sameView(this.gathers[found].view, view); probes++)
      found = probes < MAX_PROBES ? this.gathers[found].next : -1;
    if (found < 0) {
      const { first, end } = this.context.copies.add(view, lineBox(0, 0, view.length), field.type.size);
      found =
        this.gathers.push({
          first,
          end,
          bytes: view.length * field.type.size,
          view,
          next,
          isRead: false,
          tile: -1,
          piece: 0,
          offset: 0,
        }) - 1;
      this.#byHash.set(hash, found);
    }
    operands.gathers[edge] = found;
    return found;
  }

  /** An `isolated` buffer is a piece of its own, so that the allocator can keep it apart from another. */
  #buffer(
    group: LoweredGroup,
    operands: Operands,
    edge: number,
    field: FieldInfo,
    tile: number,
    isolated: boolean,
  ): void {
    const gather = this.gathers[this.#gather(group, operands, edge, field)];
    const shareable = field.access === "input" && !isolated;
    if (shareable && gather.tile === tile && gather.offset % field.align === 0) {
      this.#locate(operands, edge, field, gather.piece, gather.offset);
      return;
    }
    const pieces = this.#pieces;
    let piece = isolated ? undefined : this.#bufferOnTile.get(tile);
    if (piece === undefined) {
      piece = pieces.add(holderOfBuffers(pieces, this.computeSet.id), tile, 0);
      if (!isolated) this.#bufferOnTile.set(tile, piece);
    }
    const offset = roundUp(pieces.bytes[piece], Math.max(field.align, BUFFER_ALIGN));
    pieces.bytes[piece] = offset + gather.bytes;
    this.#locate(operands, edge, field, piece, offset);
    if (shareable) {
      // Tiles 2n and 2n + 1 share a bus, and a group's vertices come in order of tile.
      if (tile % 2 === 1 && gather.tile === tile - 1) this.context.inward.countPaired(gather, tile - 1, tile);
      gather.tile = tile;
      gather.piece = piece;
      gather.offset = offset;
    }

    if (field.access !== "input") this.context.outward.count(gather, tile, "from-tile");
    if (field.access === "output") return;
    this.context.inward.count(gather, tile, "to-tile", gather.isRead);
    if (!gather.isRead) this.#noteReads(gather);
    gather.isRead = true;
  }

  #noteReads({ first, end }: CopyRange): void {
    const { data } = this.context.copies;
    for (let copy = first, last = -1; copy < end; copy++) {
      const holder = this.#pieces.holders[data[copy * COPY.words + COPY.piece]];
      if (holder !== last) this.reads.add(holder);
      last = holder;
    }
  }

  /** An input that overlaps its vertex's output, out of step, would on this tile alone see what is written. */
  #copyShiftedInputs(group: LoweredGroup, operands: Operands, vertex: number): void {
    const inPlace = (isInput: boolean): { field: FieldInfo; edge: number; begin: number; end: number }[] => {
      const found: ReturnType<typeof inPlace> = [];
      for (const field of group.type.fields) {
        if (field.access === "state" || (field.access === "input") !== isInput) continue;
        forEachEdge(group, vertex, field, (edge) => {
          if (operands.gathers[edge] !== IN_PLACE || operands.pieces[edge] === NO_PIECE) return;
          const begin = operands.pieces[edge] * 2 ** 31 + operands.offsets[edge];
          found.push({ field, edge, begin, end: begin + group.edgeLengths[edge] * field.type.size });
        });
      }
      return found;
    };
    const written = inPlace(false).sort((a, b) => a.begin - b.begin);
    const begins = written.map(({ begin }) => begin);
    for (const { field, edge, begin, end } of inPlace(true)) {
      const last = written[lastAtMost(begins, end - 1)];
      if (last && last.begin < end && last.end > begin && last.begin !== begin)
        this.#buffer(group, operands, edge, field, group.tiles[vertex], false);
    }
  }

  #constrain(group: LoweredGroup, operands: Operands, vertex: number): void {
    const pairs = (
      visit: (field: FieldInfo, a: number, b: number, unit: "elem" | "region") => void,
    ): void => {
      for (const { first, second, unit } of group.type.constraints) {
        // If one of the two must be copied, an input is cheaper: it need not be copied back.
        const [moved, kept] =
          second.access === "input" && first.access !== "input" ? [second, first] : [first, second];
        forEachEdge(group, vertex, moved, (a) =>
          forEachEdge(group, vertex, kept, (b) => {
            if (operands.pieces[a] !== NO_PIECE && operands.pieces[b] !== NO_PIECE) visit(moved, a, b, unit);
          }),
        );
      }
    };
    pairs((field, a, b) => {
      if (operands.pieces[a] === operands.pieces[b])
        this.#buffer(group, operands, a, field, group.tiles[vertex], true);
    });
    pairs((_, a, b, unit) => this.#pieces.keepApart(operands.pieces[a], operands.pieces[b], unit));
  }
}

export function planComputeSet(context: PlanningContext, computeSet: LoweredComputeSet): ComputeSetPlan {
  const planner = new OperandPlanner(context, computeSet);
  const operands = computeSet.groups.map((group) => planner.planGroup(group));
  const gathers = planner.gathers.map(({ first, end, bytes }) => ({ first, end, bytes }));
  return {
    operands,
    gathers,
    reads: planner.reads,
    before: context.inward.finish(),
    after: context.outward.finish(),
  };
}
