/** A compute set's thousands of vertices have a few shapes, and what follows from a shape is worked out once. */
import { SLOT_WORDS } from "../../state/vertex-table.js";
import type { LoweredGroup } from "./lowered.js";

type Columns = Pick<LoweredGroup, "type" | "tiles" | "slots" | "edgeLengths" | "edgeRows">;

/** Puts one field's sizes in place of its edge. A slot that stays as it was has no negative count, and equals no other. */
function putSizes({ edgeLengths, edgeRows }: Columns, rows: Int32Array, first: number, width: number): void {
  for (let slot = first; slot < rows.length; slot += width) {
    if (rows[slot + 1] !== 1) continue;
    const edge = rows[slot];
    rows[slot] = edgeLengths[edge];
    rows[slot + 1] = -edgeRows[edge];
  }
}

function sameRows(rows: Int32Array, a: number, b: number, width: number): boolean {
  for (let word = 0; word < width; word++)
    if (rows[a * width + word] !== rows[b * width + word]) return false;
  return true;
}

/** A row that is new is noted in `byHash`. */
function firstEqualRow(rows: Int32Array, row: number, width: number, byHash: Map<number, number>): number {
  let hash = 0;
  for (let at = row * width, end = at + width; at < end; at++) hash = Math.imul(hash ^ rows[at], 0x2c1b3c6d);
  const known = byHash.get(hash >> 2);
  if (known !== undefined && sameRows(rows, known, row, width)) return known;
  byHash.set(hash >> 2, row);
  return row;
}

function firstEqualRows(rows: Int32Array, width: number, count: number): Int32Array {
  const alike = new Int32Array(count);
  const byHash = new Map<number, number>();
  for (let row = 0; row < count; row++)
    alike[row] =
      row > 0 && sameRows(rows, row - 1, row, width)
        ? alike[row - 1]
        : firstEqualRow(rows, row, width, byHash);
  return alike;
}

/** For each vertex, an earlier one with the same state and edges of the same sizes, or else itself. */
export function findAlike(group: Columns): Int32Array {
  const { fields } = group.type;
  const width = fields.length * SLOT_WORDS;
  const rows = group.slots.slice();
  for (const { access, index } of fields)
    if (access !== "state") putSizes(group, rows, index * SLOT_WORDS, width);
  return firstEqualRows(rows, width, group.tiles.length);
}
