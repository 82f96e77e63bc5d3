/** The lookups' whole forms: the same kernels, on tables that are cut neither into windows nor into columns. */

import type { Tensor } from "@emu/poplar";
import { ceilDiv, type Span, spansOf } from "@emu/poplar/internal";
import type { WholeContext, WholeSlice, WholeVertex } from "@emu/poplar/internal/kernel";
import { boxLength, forEachBox } from "@emu/poplar/internal/layout";
import type { LookupPlan } from "./lookup-plan.js";
import {
  type LookupOptions,
  lookupState,
  multiSliceVertex,
  multiUpdateVertex,
  type UpdateOptions,
} from "./lookup-vertices.js";

/** A vertex moves about this many elements, for threads to share. */
const VERTEX_ELEMENTS = 2 ** 15;
/** The host's time, roughly: for a tile's vertex, for each index that it tries, and for a copy's runs and bytes. */
const NANOSECONDS = { vertex: 20, lookup: 2, run: 1, byte: 0.05 };
/** A table that never changes is gathered once, while loading. A larger one would delay the first result too long. */
const MAX_KEPT_BYTES = 2 ** 27;

/** One turn's operands, as [groups, rows, columns], [groups, lookups] and [groups, lookups, columns]. */
export interface Lookups {
  readonly table: Tensor;
  readonly indices: Tensor;
  readonly slices: Tensor;
  readonly plan: LookupPlan;
}

function gatherTime(t: Tensor): number {
  let runs = 0;
  forEachBox(t, (_, box) => {
    runs += boxLength(box) / (box.dims.find(({ from, to }) => from === 1 && to === 1)?.size ?? 1);
  });
  return runs * NANOSECONDS.run + t.numElements() * t.type.size * NANOSECONDS.byte;
}

/** What the tiles' vertices take to try every index in every window and block of columns. */
function tilesTime({ table, indices, plan }: Lookups): number {
  const [groups, windows, columns] = plan.block.map((size, axis) => ceilDiv(table.dim(axis), size));
  return windows * columns * (groups * NANOSECONDS.vertex + indices.numElements() * NANOSECONDS.lookup);
}

/** What making the table dense adds. One that is not resident is gathered for the tiles too. */
function tableTime({ table, plan }: Lookups): number {
  return plan.resident ? gatherTime(table) : 0;
}

/** The fields of vertices that each make up to `lookupsEach` of a group's lookups, or all those of some groups. */
function fieldsOf(
  { table, indices, slices }: Lookups,
  lookupsEach: number,
  options: LookupOptions,
): WholeVertex["fields"][] {
  const [numGroups, rows, columns] = table.shape();
  const numLookups = indices.dim(1);
  const groupsEach = lookupsEach < numLookups ? 1 : ceilDiv(VERTEX_ELEMENTS, numLookups * columns);
  const part = (of: Tensor, [begin, end]: Span, each: number): WholeSlice => ({
    of,
    begin: begin * each,
    length: (end - begin) * each,
  });
  return spansOf(numGroups, groupsEach).flatMap((groups) =>
    spansOf(numLookups, lookupsEach).map(([first, end]) => {
      const lookups: Span = [groups[0] * numLookups + first, (groups[1] - 1) * numLookups + end];
      return {
        ...lookupState(table, end - first, [0, rows], columns, options),
        offsets: part(indices, lookups, 1),
        baseT: part(table, groups, rows * columns),
        subT: part(slices, lookups, columns),
      };
    }),
  );
}

/** None where the tiles' own vertices are quicker. */
export function wholeGather(lookups: Lookups, options: LookupOptions, context: WholeContext): WholeVertex[] {
  const { table } = lookups;
  const isKept = table.numElements() * table.type.size <= MAX_KEPT_BYTES && context.neverChanges(table);
  if ((isKept ? 0 : tableTime(lookups)) + gatherTime(lookups.slices) > tilesTime(lookups)) return [];
  const type = multiSliceVertex(table.type, table.dim(2), false);
  return fieldsOf(lookups, ceilDiv(VERTEX_ELEMENTS, table.dim(2)), options).map((fields) => ({
    type,
    fields,
  }));
}

/** A group's updates stay in one vertex, and so in order. */
export function wholeUpdate(lookups: Lookups, options: UpdateOptions): WholeVertex[] {
  if (2 * tableTime(lookups) > tilesTime(lookups)) return [];
  const { table, indices } = lookups;
  const { combine, scale } = options;
  const type = multiUpdateVertex(table.type, table.dim(2), combine, scale?.type);
  return fieldsOf(lookups, indices.dim(1), options).map((fields) => ({
    type,
    fields: { ...fields, ...(scale && { scale }) },
  }));
}
