/** Writes a compute set's vertex records, and the moves around it. */
import { lastAtMost, roundUp } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Gather } from "../compiled/copies.js";
import type { GroupCost } from "../compiled/costs.js";
import { IN_PLACE, NO_PIECE, sliceGroup, slotOf, type VertexGroup } from "../compiled/groups.js";
import type { CompiledComputeSet } from "../compiled/steps.js";
import { fieldOffset, type GeneratedCodelet, isGenerated, RECORD, recordBytes } from "../vertex/codelet.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import type { Image } from "./image.js";
import type { Layout } from "./layout.js";
import type { Table } from "./move-table.js";
import { MoveList, type Moves } from "./moves.js";
import type { Shortcuts } from "./shortcuts.js";

/** One record for each vertex that one IPU has of a group, in order. */
export interface VertexRecords extends Table {
  /** Just those vertices. They are the compute set's group `groupIndex`, from its vertex `first` on. */
  readonly group: VertexGroup;
  readonly groupIndex: number;
  readonly first: number;
  readonly type: VertexType;
  readonly scratchBytes: number;
}

/** The same for a whole form's vertices of one type. */
export interface WholeRecords extends Table {
  readonly codelet: GeneratedCodelet;
  readonly scratchBytes: number;
}

export interface LinkedComputeSet {
  readonly before: Moves;
  /** The vertices of a whole form, in place of the compute set's own. */
  readonly whole: readonly WholeRecords[];
  readonly vertices: readonly VertexRecords[];
  readonly after: Moves;
}

/** Nothing is known of the work in a compiler's vertex, so the guess for one leans towards using threads. */
const NANOSECONDS = { vertex: 10, compiledVertex: 2000, byte: 0.04, flop: 0.025 };
const ROW_BYTES = 8;

/** The bytes after a group's records: the rows of its lists, and its vectors of state. */
function trailerBytes(group: VertexGroup, { fields }: VertexType): number {
  let bytes = 0;
  for (const field of fields) {
    if (field.form !== "list" && !(field.form === "vector" && field.access === "state")) continue;
    for (let vertex = 0; vertex < group.tiles.length; vertex++) {
      const slot = slotOf(group, vertex, field);
      if (field.access === "state") bytes += roundUp(group.slots[slot + 1], ROW_BYTES);
      else
        for (let i = 0; i < group.slots[slot + 1]; i++)
          bytes += ROW_BYTES * group.edgeRows[group.slots[slot] + i];
    }
  }
  return bytes;
}

class GroupLinker {
  readonly address: number;
  readonly #words: Int32Array;
  readonly #bytes: Uint8Array;
  /** The next free byte of the trailer. */
  #trailer: number;

  constructor(
    private readonly set: ComputeSetLinker,
    private readonly group: VertexGroup,
    private readonly type: VertexType,
    private readonly shortcuts: Shortcuts | undefined,
  ) {
    this.#trailer = group.tiles.length * recordBytes(group.numFields);
    this.#words = new Int32Array((this.#trailer + trailerBytes(group, type)) / 4);
    this.#bytes = new Uint8Array(this.#words.buffer);
    this.address = set.image.add(this.#words);
  }

  link(): void {
    const { group } = this;
    const { fields } = this.type;
    for (let vertex = 0; vertex < group.tiles.length; vertex++) {
      const tile = group.tiles[vertex];
      const record = vertex * recordBytes(fields.length);
      this.#words[(record + RECORD.context) >> 2] = this.set.image.contextOf(tile);
      for (const field of fields) {
        const slot = slotOf(group, vertex, field);
        const first = group.slots[slot];
        const at = record + fieldOffset(field.index);
        if (field.access === "state") this.#state(at, field, first, group.slots[slot + 1]);
        else if (field.form === "list") this.#list(at, field, tile, first, group.slots[slot + 1]);
        else this.#pair(at, this.#operand(field, tile, first, at), group.edgeLengths[first]);
      }
    }
  }

  #pair(at: number, address: number, length: number): void {
    this.#words[at >> 2] = address;
    this.#words[(at >> 2) + 1] = length;
  }

  /** `low` and `high` are the words of the field's slot. */
  #state(at: number, field: FieldInfo, low: number, high: number): void {
    if (field.form === "scalar") this.#pair(at, low, high);
    else {
      this.#bytes.set(this.group.state.subarray(low, low + high), this.#trailer);
      this.#pair(at, this.address + this.#trailer, high / field.type.size);
      this.#trailer += roundUp(high, ROW_BYTES);
    }
  }

  #list(at: number, field: FieldInfo, tile: number, first: number, count: number): void {
    const begin = this.#trailer;
    for (let edge = first; edge < first + count; edge++) {
      const rows = this.group.edgeRows[edge];
      const length = this.group.edgeLengths[edge] / rows;
      const rowBytes = length * field.type.size;
      const table = this.#trailer;
      const setRow = (row: number, address: number): void =>
        this.#pair(table + row * ROW_BYTES, address, length);
      const gather = this.group.operands.gathers[edge];
      if (
        rows === 1 ||
        gather === IN_PLACE ||
        !this.shortcuts?.inputRows(this.set.gathers[gather], rowBytes, setRow)
      ) {
        const address = this.#operand(field, tile, edge, table);
        for (let row = 0; row < rows; row++) setRow(row, address + row * rowBytes);
      }
      this.#trailer += rows * ROW_BYTES;
    }
    this.#pair(at, this.address + begin, (this.#trailer - begin) / ROW_BYTES);
  }

  /** Where the vertex finds an edge, with the moves that put it there and take it back. The record holds that address `at`. */
  #operand(field: FieldInfo, tile: number, edge: number, at: number): number {
    const { set, shortcuts } = this;
    const { operands } = this.group;
    if (operands.pieces[edge] === NO_PIECE) return 0;
    const address = set.layout.addressOf(operands.pieces[edge]) + operands.offsets[edge];
    const gather = operands.gathers[edge] === IN_PLACE ? undefined : set.gathers[operands.gathers[edge]];
    if (
      shortcuts?.borrow(
        this.address + at,
        gather,
        operands.pieces[edge],
        gather ? 0 : operands.offsets[edge],
      ) ||
      !gather
    )
      return address;
    const shortcut =
      field.access === "input"
        ? shortcuts?.input(gather, set.before)
        : shortcuts?.outputInPlace(gather, tile);
    if (shortcut !== undefined) return shortcut;
    if (field.access !== "output" && !set.filled.has(address))
      set.before.add(set.copies, gather, set.image, address, "to-buffer");
    if (field.access === "input") set.filled.add(address);
    else set.after.add(set.copies, gather, set.image, address, "from-buffer");
    return address;
  }
}

/** What the groups of a compute set share in one image. */
interface ComputeSetLinker {
  readonly layout: Layout;
  readonly image: Image;
  readonly copies: Int32Array;
  readonly gathers: readonly Gather[];
  readonly before: MoveList;
  readonly after: MoveList;
  /** Buffers that several vertices may share. */
  readonly filled: Set<number>;
}

export function estimateWork(
  count: number,
  type: VertexType,
  { edgeBytes, flops }: Pick<GroupCost, "edgeBytes" | "flops">,
): number {
  const isCompiled = type.codelet.language === "wasm" && type.codelet.binary;
  return (
    count * (isCompiled ? NANOSECONDS.compiledVertex : NANOSECONDS.vertex) +
    edgeBytes * NANOSECONDS.byte +
    flops * NANOSECONDS.flop
  );
}

/** The (first, end) of each run of a group's vertices that share an image, and an IPU, whose clock they may read. */
function* runsOf(tiles: Int32Array, layout: Layout, tilesPerIPU: number): Generator<[number, number]> {
  for (let first = 0; first < tiles.length; ) {
    const nextIpu = (Math.floor(tiles[first] / tilesPerIPU) + 1) * tilesPerIPU;
    const end = lastAtMost(tiles, Math.min(nextIpu, layout.imageOfTile(tiles[first]).endTile) - 1) + 1;
    yield [first, end];
    first = end;
  }
}

export function linkComputeSet(
  { plan, costs, machine }: CompiledGraph,
  vertexTypes: readonly VertexType[],
  layout: Layout,
  computeSet: CompiledComputeSet,
  shortcutsByImage: readonly Shortcuts[] | undefined,
): LinkedComputeSet {
  const [before, after] = [new MoveList(layout), new MoveList(layout)];
  const writes = new Set(computeSet.writes);
  const linkers = new Map<Image, ComputeSetLinker>();
  const linkerOf = (image: Image): ComputeSetLinker =>
    getOrCreate(linkers, image, () => {
      shortcutsByImage?.[image.index].begin(plan.copies, writes);
      return {
        layout,
        image,
        copies: plan.copies,
        gathers: computeSet.gathers,
        before,
        after,
        filled: new Set(),
      };
    });
  const vertices = computeSet.groups.flatMap((all, groupIndex) => {
    const type = vertexTypes[all.type];
    const cost = costs.computeSets[computeSet.id].groups[groupIndex];
    const workEach = estimateWork(all.tiles.length, type, cost) / all.tiles.length;
    return Array.from(runsOf(all.tiles, layout, machine.tilesPerIPU), ([first, end]): VertexRecords => {
      const group = sliceGroup(all, first, end);
      const image = layout.imageOfTile(group.tiles[0]);
      const shortcuts = isGenerated(type.codelet) ? shortcutsByImage?.[image.index] : undefined;
      const linker = new GroupLinker(linkerOf(image), group, type, shortcuts);
      linker.link();
      return {
        group,
        groupIndex,
        first,
        type,
        image: image.index,
        address: linker.address,
        count: end - first,
        recordBytes: recordBytes(group.numFields),
        work: workEach * (end - first),
        scratchBytes: cost.scratchBytes,
      };
    });
  });
  return { before: before.finish(), whole: [], vertices, after: after.finish() };
}
