/** The vertices of one type in one compute set, in columns that are sorted by tile. */
import { SLOT_WORDS } from "../state/vertex-table.js";
import type { FieldInfo } from "../vertex/vertex-type.js";

export interface VertexColumns {
  readonly numFields: number;
  readonly tiles: Int32Array;
  /**
   * Two words for each field of each vertex. Edges have (first edge, count), and a vector of state has (offset in
   * `state`, bytes). A scalar of state has its own bytes.
   */
  readonly slots: Int32Array;
  readonly state: Uint8Array;
  /** For each edge: its elements, and how many rows of a list it stands for. */
  readonly edgeLengths: Int32Array;
  readonly edgeRows: Int32Array;
  /** What `setPerfEstimate` gave each vertex, or −1. */
  readonly givenCycles: Float64Array;
  /** The slots of state that was given no value, in order. Such a scalar is 0, and such a vector is empty. */
  readonly unsetSlots: Int32Array;
}

/** For each edge of a group: where the vertex sees the edge, and the gather that fills that place, or `IN_PLACE`. */
export interface Operands {
  readonly pieces: Int32Array;
  readonly offsets: Int32Array;
  readonly gathers: Int32Array;
}

export const IN_PLACE = -1;
/** The piece of an edge with no elements. */
export const NO_PIECE = -1;

export interface VertexGroup extends VertexColumns {
  /** An index into the plan's `vertexTypes`. */
  readonly type: number;
  readonly operands: Operands;
}

/** The vertices from `first` up to `end`. Their edges keep their numbers. */
export function sliceGroup(group: VertexGroup, first: number, end: number): VertexGroup {
  if (first === 0 && end === group.tiles.length) return group;
  const [low, high] = [first, end].map((vertex) => vertex * group.numFields * SLOT_WORDS);
  return {
    ...group,
    tiles: group.tiles.subarray(first, end),
    slots: group.slots.subarray(low, high),
    givenCycles: group.givenCycles.subarray(first, end),
    unsetSlots: group.unsetSlots.filter((slot) => slot >= low && slot < high).map((slot) => slot - low),
  };
}

export function slotOf(group: VertexColumns, vertex: number, field: FieldInfo): number {
  return (vertex * group.numFields + field.index) * SLOT_WORDS;
}

/** Visits a vertex's edges of one field: one, or one for each row or matrix of a list. */
export function forEachEdge(
  group: VertexColumns,
  vertex: number,
  field: FieldInfo,
  visit: (edge: number) => void,
): void {
  const slot = slotOf(group, vertex, field);
  for (let edge = group.slots[slot], end = edge + group.slots[slot + 1]; edge < end; edge++) visit(edge);
}
