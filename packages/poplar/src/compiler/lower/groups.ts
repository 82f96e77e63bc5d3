import { roundUp } from "../../base/arithmetic.js";
import { PoplarError, show } from "../../base/errors.js";
import { IntList } from "../../base/int-list.js";
import type { DebugInfo } from "../../debug/debug-info.js";
import { EDGE, SLOT_WORDS, UNSET, type VertexTable } from "../../state/vertex-table.js";
import { FLOAT } from "../../target/type.js";
import { isGenerated } from "../../vertex/codelet.js";
import { describeVertex } from "../../vertex/vertex-type.js";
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

/** Puts each scalar of state in its slot, in place of its index, and the vectors of state end to end. */
function packState(
  { type, values }: VertexTable,
  slots: Int32Array,
): Pick<LoweredGroup, "state" | "unsetSlots"> {
  let room = 0;
  for (const value of values) if (typeof value === "object") room += roundUp(value.length, STATE_ALIGN);
  const state = new Uint8Array(room);
  const view = new DataView(slots.buffer);
  const unset = new IntList();
  let top = 0;
  for (const field of type.fields.filter(({ access }) => access === "state")) {
    for (let slot = field.index * SLOT_WORDS; slot < slots.length; slot += type.fields.length * SLOT_WORDS) {
      const value = values[slots[slot]];
      if (slots[slot] === UNSET) {
        unset.push(slot);
        slots[slot] = 0;
      } else if (typeof value === "bigint") view.setBigUint64(slot * 4, value, true);
      else if (typeof value === "number" && field.type === FLOAT) view.setFloat32(slot * 4, value, true);
      else if (typeof value === "number") slots[slot] = value;
      else {
        state.set(value, top);
        slots[slot] = top;
        slots[slot + 1] = value.length;
        top += roundUp(value.length, STATE_ALIGN);
      }
    }
  }
  // A value that was set again leaves its old bytes in `values`.
  return { state: top === room ? state : state.slice(0, top), unsetSlots: unset.toArray().sort() };
}

/** Checks that every vertex has a tile and all its edges, and sorts the vertices by tile. */
export function lowerTable(table: VertexTable, computeSet: DebugInfo): LoweredGroup {
  const { type, length } = table;
  const unsorted = table.tiles.data;
  const order = new Int32Array(length);
  let sorted = true;
  for (let vertex = 0; vertex < length; vertex++) {
    checkComplete(table, vertex, computeSet);
    order[vertex] = vertex;
    sorted &&= vertex === 0 || unsorted[vertex - 1] <= unsorted[vertex];
  }
  if (!sorted) order.sort((a, b) => unsorted[a] - unsorted[b] || a - b);

  const words = type.fields.length * SLOT_WORDS;
  const edges = table.edges.toArray();
  const columnOf = (word: number): Int32Array => {
    const column = new Int32Array(edges.length / EDGE.words);
    for (let edge = 0; edge < column.length; edge++) column[edge] = edges[edge * EDGE.words + word];
    return column;
  };
  const tiles = new Int32Array(length);
  const slots = new Int32Array(length * words);
  const givenCycles = new Float64Array(length);
  const flops = new Float64Array(length);
  for (let i = 0; i < length; i++) {
    const vertex = order[i];
    tiles[i] = unsorted[vertex];
    givenCycles[i] = table.cycles[vertex] ?? -1;
    flops[i] = table.flops[vertex] ?? -1;
    for (let word = 0; word < words; word++)
      slots[i * words + word] = table.slots.data[vertex * words + word];
  }
  return {
    type,
    numFields: type.fields.length,
    tiles,
    slots,
    ...packState(table, slots),
    edges,
    edgeLengths: columnOf(EDGE.length),
    edgeRows: columnOf(EDGE.rows),
    views: table.views.slice(),
    givenCycles,
    flops,
  };
}
