import { PoplarError, show } from "../../base/errors.js";
import type { DebugInfo } from "../../debug/debug-info.js";
import { describeVertex } from "../../graph/compute-set.js";
import { EDGE, SLOT_WORDS, UNSET, type VertexTable } from "../../graph/vertex-table.js";
import type { FieldInfo } from "../../vertex/vertex-type.js";
import type { VertexGroup } from "./steps.js";

/** Visits a vertex's edges of one field: one, or one for each row or matrix of a list. */
export function forEachEdge(
  group: VertexGroup,
  vertex: number,
  field: FieldInfo,
  visit: (edge: number) => void,
): void {
  const slot = slotOf(group, vertex, field);
  for (let edge = group.slots[slot], end = edge + group.slots[slot + 1]; edge < end; edge++) visit(edge);
}

export function slotOf(group: VertexGroup, vertex: number, field: FieldInfo): number {
  return (vertex * group.type.fields.length + field.index) * SLOT_WORDS;
}

export function edgeLength(group: VertexGroup, edge: number): number {
  return group.edges[edge * EDGE.words + EDGE.length];
}

export function edgeRows(group: VertexGroup, edge: number): number {
  return group.edges[edge * EDGE.words + EDGE.rows];
}

function checkComplete(table: VertexTable, vertex: number, computeSet: DebugInfo): void {
  const describe = (): string =>
    `${describeVertex(table.type, computeSet)}, number ${vertex} of its type there,`;
  if (table.tiles.data[vertex] === UNSET)
    throw new PoplarError("unmapped", `The ${describe()} is on no tile. Call setTileMapping on it.`);
  for (const field of table.type.fields) {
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

/** Checks that every vertex has a tile and all its fields, and sorts them by tile. */
export function lowerTable(table: VertexTable, computeSet: DebugInfo): VertexGroup {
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
  const group = {
    type,
    tiles: new Int32Array(length),
    slots: new Int32Array(length * words),
    edges: table.edges.toArray(),
    views: table.views.slice(),
    values: table.values.slice(),
    cycles: new Float64Array(length),
    flops: new Float64Array(length),
  };
  for (let i = 0; i < length; i++) {
    const vertex = order[i];
    group.tiles[i] = unsorted[vertex];
    group.cycles[i] = table.cycles[vertex] ?? -1;
    group.flops[i] = table.flops[vertex] ?? -1;
    for (let word = 0; word < words; word++)
      group.slots[i * words + word] = table.slots.data[vertex * words + word];
  }
  return group;
}
