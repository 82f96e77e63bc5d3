import { roundUp } from "../../base/arithmetic.js";
import { PoplarError, show } from "../../base/errors.js";
import { IntList } from "../../base/int-list.js";
import { columnOf, orderOf, pickRows } from "../../base/order.js";
import type { DebugInfo } from "../../debug/debug-info.js";
import { EDGE, SLOT_WORDS, type StateValue, UNSET, type VertexTable } from "../../state/vertex-table.js";
import { FLOAT } from "../../target/type.js";
import { isGenerated } from "../../vertex/codelet.js";
import { describeVertex, type FieldInfo } from "../../vertex/vertex-type.js";
import { findAlike } from "./alike.js";
import type { LoweredGroup } from "./lowered.js";

/** Each vector of state starts at a multiple of this, so that an array of any type can view it. */
const STATE_ALIGN = 8;

function checkComplete(table: VertexTable, vertex: number, computeSet: DebugInfo): void {
  const describe = (): string =>
    `${describeVertex(table.type, computeSet)}, number ${vertex} of its type there,`;
  if (table.tiles.data[vertex] === UNSET)
    throw new PoplarError("unmapped", `The ${describe()} is on no tile. Call setTileMapping on it.`);
  for (const field of table.type.fields) {
    // The sanitizer finds a read of state that has no value, except in a library's kernel.
    if (field.access === "state" && !isGenerated(table.type.codelet)) continue;
    const slot = table.slotOf(vertex, field.index);
    const first = table.slots.data[slot];
    let complete = first !== UNSET;
    for (let i = 0; complete && i < table.slots.data[slot + 1]; i++)
      complete = table.edges.data[(first + i) * EDGE.words + EDGE.length] !== UNSET;
    if (complete) continue;
    const remedy = field.access === "state" ? "has no value for" : "is not fully connected at";
    const call = field.access === "state" ? "setInitialValue" : "connect";
    throw new PoplarError(
      "unconnected",
      `The ${describe()} ${remedy} its field ${show(field.name)}. Call ${call}.`,
    );
  }
}

/** Packs a table's state into the sorted copy of its `slots`, field by field. */
class StatePacker {
  readonly unset = new IntList();
  readonly #view: DataView;
  readonly #vectors: Uint8Array[] = [];
  #top = 0;

  constructor(
    private readonly table: VertexTable,
    private readonly slots: Int32Array,
  ) {
    this.#view = new DataView(slots.buffer);
  }

  /** Puts each scalar in its slot, in place of its index, and gives each vector a place after the others. */
  pack({ index, type }: FieldInfo): void {
    const { slots } = this;
    const { values } = this.table;
    const width = this.table.type.fields.length * SLOT_WORDS;
    for (let slot = index * SLOT_WORDS; slot < slots.length; slot += width) {
      const value = slots[slot] === UNSET ? undefined : values[slots[slot]];
      if (typeof value === "number" && type !== FLOAT) slots[slot] = value;
      else this.#packOther(slot, value);
    }
  }

  /** The vectors, end to end. */
  vectors(): Uint8Array {
    const state = new Uint8Array(this.#top);
    let at = 0;
    for (const vector of this.#vectors) {
      state.set(vector, at);
      at += roundUp(vector.length, STATE_ALIGN);
    }
    return state;
  }

  #packOther(slot: number, value: StateValue | undefined): void {
    if (value === undefined) {
      this.unset.push(slot);
      this.slots[slot] = 0;
    } else if (typeof value === "bigint") this.#view.setBigUint64(slot * 4, value, true);
    else if (typeof value === "number") this.#view.setFloat32(slot * 4, value, true);
    else {
      this.#vectors.push(value);
      this.slots[slot] = this.#top;
      this.slots[slot + 1] = value.length;
      this.#top += roundUp(value.length, STATE_ALIGN);
    }
  }
}

/** What `setPerfEstimate` gave each vertex, or −1. */
function estimatesIn(order: Int32Array, given: readonly (number | undefined)[]): Float64Array {
  if (given.length === 0) return new Float64Array(order.length).fill(-1);
  return Float64Array.from(order, (vertex) => given[vertex] ?? -1);
}

/** Checks that every vertex has a tile and all its edges, and sorts the vertices by tile. */
export function lowerTable(table: VertexTable, computeSet: DebugInfo): LoweredGroup {
  const { type, length } = table;
  const unsorted = table.tiles.toArray();
  const edges = table.edges.toArray();
  const edgeLengths = columnOf(edges, EDGE.words, EDGE.length, edges.length / EDGE.words);
  const edgeRows = columnOf(edges, EDGE.words, EDGE.rows, edgeLengths.length);
  const columns = [unsorted, edgeLengths, table.slots.data.subarray(0, table.slots.length)];
  if (columns.some((column) => column.includes(UNSET)))
    for (let vertex = 0; vertex < length; vertex++) checkComplete(table, vertex, computeSet);

  const order = orderOf(unsorted);
  const tiles = pickRows(unsorted, 1, order);
  const slots = pickRows(table.slots.data, type.fields.length * SLOT_WORDS, order);
  const packer = new StatePacker(table, slots);
  for (const field of type.fields) if (field.access === "state") packer.pack(field);
  return {
    type,
    numFields: type.fields.length,
    tiles,
    slots,
    state: packer.vectors(),
    unsetSlots: packer.unset.toArray().sort(),
    edges,
    edgeLengths,
    edgeRows,
    views: table.views.slice(),
    givenCycles: estimatesIn(order, table.cycles),
    flops: estimatesIn(order, table.flops),
    alike: findAlike({ type, tiles, slots, edgeLengths, edgeRows }),
  };
}
