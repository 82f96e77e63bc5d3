/**
 * A vertex sees only its own tile. An operand that lies there in one run is used where it is; any other gets a
 * buffer, which the exchange fills before the compute set and empties after it.
 */
import { lastAtMost, roundUp } from "../../base/arithmetic.js";
import { addHolders, COPY, type Gather, isSingleRun } from "../../compiled/copies.js";
import { forEachEdge, IN_PLACE, NO_PIECE, type Operands, slotOf } from "../../compiled/groups.js";
import { holderOfBuffers } from "../../compiled/plan.js";
import type { Traffic } from "../../compiled/traffic.js";
import { EDGE, viewOfEdge } from "../../state/vertex-table.js";
import { ATOMIC_STORE_BYTES } from "../../target/architectures.js";
import { intervalAt } from "../../tensor/box-stack.js";
import type { Variable } from "../../tensor/variable.js";
import type { FieldInfo } from "../../vertex/vertex-type.js";
import type { LoweredComputeSet, LoweredGroup, Writes } from "../lower/lowered.js";
import type { CopyList } from "./copy-list.js";
import { GatherList, type OpenGather } from "./gather-list.js";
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

const BUFFER_ALIGN = 8;

function writesSubWords({ type, access }: FieldInfo): boolean {
  return type.size < ATOMIC_STORE_BYTES && (access === "output" || access === "inout");
}

function isConstrained({ type }: LoweredGroup, field: FieldInfo): boolean {
  return type.constraints.some(({ first, second }) => field === first || field === second);
}

/** Plans one compute set after another. */
export class OperandPlanner {
  readonly #pieces: PieceList;
  readonly #gathers: GatherList;
  /** For each tile, its latest piece of shared buffers. One from before `#firstPiece` is another compute set's. */
  readonly #bufferOnTile: Int32Array;
  #firstPiece = 0;
  /** For each tile, the vertices that write less than a word at a time. */
  readonly #narrowWriters: Int32Array;
  #holder = 0;
  #writes: Writes = new Map();
  #reads = new Set<number>();

  constructor(
    private readonly context: PlanningContext,
    numTiles: number,
  ) {
    this.#pieces = context.pieces;
    this.#gathers = new GatherList(context.copies);
    this.#bufferOnTile = new Int32Array(numTiles).fill(NO_PIECE);
    this.#narrowWriters = new Int32Array(numTiles);
  }

  plan({ id, groups, writes }: LoweredComputeSet): ComputeSetPlan {
    this.#firstPiece = this.#pieces.length;
    this.#holder = holderOfBuffers(this.#pieces, id);
    this.#writes = writes;
    this.#reads = new Set();
    const narrow = groups.filter(({ type }) => type.fields.some(writesSubWords));
    for (const { tiles } of narrow) this.#countNarrowWriters(tiles, 1);
    const operands = groups.map((group) => this.#planGroup(group));
    for (const { tiles } of narrow) this.#countNarrowWriters(tiles, -1);
    return {
      operands,
      gathers: this.#gathers.finish(),
      reads: this.#reads,
      before: this.context.inward.finish(),
      after: this.context.outward.finish(),
    };
  }

  #countNarrowWriters(tiles: Int32Array, each: number): void {
    for (let i = 0; i < tiles.length; i++) this.#narrowWriters[tiles[i]] += each;
  }

  #planGroup(group: LoweredGroup): Operands {
    const count = group.edges.length / EDGE.words;
    const operands = {
      pieces: new Int32Array(count).fill(NO_PIECE),
      offsets: new Int32Array(count),
      gathers: new Int32Array(count).fill(IN_PLACE),
    };
    for (let vertex = 0; vertex < group.tiles.length; vertex++) this.#planVertex(group, operands, vertex);
    return operands;
  }

  #planVertex(group: LoweredGroup, operands: Operands, vertex: number): void {
    const { fields, constraints } = group.type;
    const tile = group.tiles[vertex];
    let readsWhatIsWritten = false;
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      if (field.access === "state") continue;
      const slot = slotOf(group, vertex, field);
      for (let edge = group.slots[slot], end = edge + group.slots[slot + 1]; edge < end; edge++) {
        if (group.edgeLengths[edge] === 0) continue;
        if (this.#useInPlace(group, operands, edge, field, tile))
          readsWhatIsWritten ||= field.access === "input" && this.#isWritten(operands.pieces[edge]);
        else
          this.#buffer(
            group,
            operands,
            edge,
            field,
            tile,
            constraints.length > 0 && isConstrained(group, field),
          );
      }
    }
    if (readsWhatIsWritten) this.#copyShiftedInputs(group, operands, vertex);
    if (constraints.length > 0) this.#constrain(group, operands, vertex);
  }

  #isWritten(piece: number): boolean {
    return this.#writes.has(this.#pieces.variableOf(piece) as Variable);
  }

  #useInPlace(
    group: LoweredGroup,
    operands: Operands,
    edge: number,
    field: FieldInfo,
    tile: number,
  ): boolean {
    const pieces = this.#pieces;
    const variable = group.edges[edge * EDGE.words + EDGE.variable];
    let piece: number;
    let offset: number;
    if (variable >= 0) {
      // Most edges are runs, and one search settles them.
      const { packing, firstPiece } = pieces.place(pieces.variables[variable]);
      const begin = group.edges[edge * EDGE.words + EDGE.offset];
      const interval = intervalAt(packing.cuts, begin);
      if (begin + group.edgeLengths[edge] > packing.cuts[interval + 1]) return false;
      piece = firstPiece + packing.pieces[interval];
      offset = (begin + packing.shifts[interval]) * field.type.size;
    } else {
      const { first, end } = this.#gather(group, operands, edge, field);
      const { data } = this.context.copies;
      piece = data[first * COPY.words + COPY.piece];
      offset = data[first * COPY.words + COPY.from];
      if (!isSingleRun(data, first) || end > first + 1) return false;
    }
    if (pieces.tiles[piece] !== tile || offset % field.align !== 0) return false;
    // A store rewrites its whole word, so of two vertices that meet within one, the second works on a copy.
    const sharesWord = field.access !== "input" && offset % ATOMIC_STORE_BYTES !== 0;
    if (sharesWord && this.#narrowWriters[tile] > 1) return false;
    if (field.access !== "output") this.#reads.add(pieces.holders[piece]);
    this.#locate(operands, edge, field, piece, offset);
    operands.gathers[edge] = IN_PLACE;
    return true;
  }

  #locate(operands: Operands, edge: number, field: FieldInfo, piece: number, offset: number): void {
    operands.pieces[edge] = piece;
    operands.offsets[edge] = offset;
    this.#pieces.align(piece, field.align);
  }

  #gather(group: LoweredGroup, operands: Operands, edge: number, field: FieldInfo): OpenGather {
    if (operands.gathers[edge] === IN_PLACE) {
      const view = viewOfEdge(group.edges, group.views, edge, this.#pieces.variables);
      operands.gathers[edge] = this.#gathers.numberOf(view, field.type.size);
    }
    return this.#gathers.at(operands.gathers[edge]);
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
    const gather = this.#gather(group, operands, edge, field);
    const shareable = field.access === "input" && !isolated;
    const isAligned = gather.offset % field.align === 0;
    const pieces = this.#pieces;
    let { piece, offset } = gather;
    if (!shareable || gather.tile !== tile || !isAligned) {
      piece = isolated ? NO_PIECE : this.#bufferOnTile[tile];
      if (piece < this.#firstPiece) piece = pieces.add(this.#holder, tile, 0);
      if (!isolated) this.#bufferOnTile[tile] = piece;
      offset = roundUp(pieces.bytes[piece], Math.max(field.align, BUFFER_ALIGN));
      pieces.bytes[piece] = offset + gather.bytes;
      // Tiles 2n and 2n + 1 share a bus, and a group's vertices come in order of tile.
      const isPaired = shareable && tile % 2 === 1 && gather.tile === tile - 1;
      this.#countTraffic(gather, field, tile, isPaired);
    }
    this.#locate(operands, edge, field, piece, offset);
    if (!shareable) return;
    gather.tile = tile;
    gather.piece = piece;
    gather.offset = offset;
  }

  #countTraffic(gather: OpenGather, { access }: FieldInfo, tile: number, isPaired: boolean): void {
    const { inward, outward, copies } = this.context;
    const { first, end } = gather;
    if (isPaired) inward.countPaired(first, end, tile - 1, tile);
    if (access !== "input") outward.count(first, end, tile, "from-tile", false);
    if (access === "output") return;
    inward.count(first, end, tile, "to-tile", gather.isRead);
    if (!gather.isRead) addHolders(this.#reads, this.#pieces.holders, copies.data, first, end);
    gather.isRead = true;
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
