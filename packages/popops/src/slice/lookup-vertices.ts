/** The vertices that read and write rows of tables at dynamic indices. */

import {
  Field,
  FLOAT,
  InOut,
  Input,
  Output,
  type Tensor,
  type Type,
  UNSIGNED_INT,
  Vector,
  VectorList,
  type VertexType,
} from "@emu/poplar";
import type { Span } from "@emu/poplar/internal";
import {
  type Count,
  cachedKernel,
  forLanes,
  forRange,
  type I32,
  i32,
  type KernelFields,
  type KernelSizes,
  type KernelTile,
  laneCount,
  when,
} from "@emu/poplar/internal/kernel";
import { type MonoidName, monoid } from "../reduce/monoid.js";
import { cyclesPerLookup, LOOKUP_CYCLES } from "./lookup-plan.js";
import { storeZeros } from "./zeros.js";

export interface LookupOptions {
  /** An index outside the table that a checked run accepts. */
  readonly paddingIndex?: number;
  readonly availableMemoryProportion?: number;
}

export interface UpdateOptions extends LookupOptions {
  /** How an update meets what the table holds. By default it replaces it. */
  readonly combine?: MonoidName;
  /** One element, by which updates are multiplied before they are combined. */
  readonly scale?: Tensor;
}

/** Rows up to this long get a kernel of their own, in which a copy is a move or two. */
const FIXED_ROW_BYTES = 16;

const LOOKUP_FIELDS = {
  offsets: Input(Vector(UNSIGNED_INT)),
  /** The offsets of each group. */
  numOffsets: Field(UNSIGNED_INT),
  /** The vertex has the rows from `baseOffset` on, `numBaseElements` of them, out of `numEntries`. */
  baseOffset: Field(UNSIGNED_INT),
  numBaseElements: Field(UNSIGNED_INT),
  numEntries: Field(UNSIGNED_INT),
  regionSize: Field(UNSIGNED_INT),
  /** An index outside the table that is no mistake. */
  paddingIndex: Field(UNSIGNED_INT),
};

type LookupVertex = KernelFields<typeof LOOKUP_FIELDS>;

/** Every lookup vertex's state, for `numOffsets` a group into a window of `rows` that is `columns` wide. */
export function lookupState(
  table: Tensor,
  numOffsets: number,
  rows: Span,
  columns: number,
  options: LookupOptions,
) {
  return {
    numOffsets,
    baseOffset: rows[0],
    numBaseElements: rows[1] - rows[0],
    numEntries: table.dim(1),
    regionSize: columns,
    paddingIndex: options.paddingIndex ?? 0,
  };
}

function fixedColumns(type: Type, columns: number): number | undefined {
  return columns * type.size <= FIXED_ROW_BYTES ? columns : undefined;
}

/** A vertex that `seesAll` rows finds every one. Another finds those of its window. */
function lookupCycles(
  type: Type,
  passes: number,
  seesAll = false,
): (sizes: KernelSizes<typeof LOOKUP_FIELDS>) => number {
  return ({ offsets, regionSize, numBaseElements, numEntries }) => {
    const each = cyclesPerLookup(passes * regionSize * type.size, seesAll ? 1 : numBaseElements / numEntries);
    return LOOKUP_CYCLES.fixed + Math.ceil(offsets.length * each);
  };
}

/** Visits every lookup with its position, its index, and the first row of its group's window. */
function forEachLookup(v: LookupVertex, visit: (at: I32, index: I32, groupRow: I32) => void): void {
  forRange(0, i32.div_u(v.offsets.length, v.numOffsets.int), 1, (group) => {
    const first = i32.mul(group, v.numOffsets.int);
    const groupRow = i32.mul(group, v.numBaseElements.int);
    forRange(first, i32.add(first, v.numOffsets.int), 1, (at) => {
      visit(at, v.offsets.plus(at).loadInt(), groupRow);
    });
  });
}

/** Visits every lookup with where its row starts in the slices and, if the window has it, in the table. */
function forEachRow(
  v: LookupVertex,
  tile: KernelTile,
  columns: Count,
  hit: (slice: I32, base: I32) => void,
  miss?: (slice: I32) => void,
): void {
  const emitLoop = (checks: boolean): void =>
    forEachLookup(v, (at, index, groupRow) => {
      const row = i32.sub(index, v.baseOffset.int);
      const slice = i32.mul(at, columns);
      when(
        i32.lt_u(row, v.numBaseElements.int),
        () => hit(slice, i32.mul(i32.add(groupRow, row), columns)),
        () => {
          if (checks) tile.checkIndex(index, v.numEntries.int, v.paddingIndex.int);
          miss?.(slice);
        },
      );
    });
  // Every window sees every index, so only the first checks them, and only those that it misses.
  when(
    v.baseOffset.int,
    () => emitLoop(false),
    () => emitLoop(true),
  );
}

/**
 * Copies the named rows of `baseT` to `subT`. A row that is not in its window becomes zeros or, in a `partial`
 * result, stays undefined: `pickVertex` then takes it from another window.
 */
export function multiSliceVertex(type: Type, columns: number, partial: boolean): VertexType {
  const name = `popops::MultiSlice<${type}${partial ? ",partial" : ""}>`;
  const fixed = fixedColumns(type, columns);
  return cachedKernel(`${name} ${fixed}`, () => ({
    name,
    fields: { ...LOOKUP_FIELDS, baseT: Input(Vector(type)), subT: Output(Vector(type)) },
    emit(v, tile) {
      const count = fixed ?? v.regionSize.int;
      forEachRow(
        v,
        tile,
        count,
        (slice, base) => v.subT.plus(slice).copyFrom(v.baseT.plus(base), count),
        partial ? undefined : (slice) => storeZeros(v.subT.plus(slice), count),
      );
    },
    cycles: lookupCycles(type, 1),
  }));
}

/** Takes each row from the partial result of the window that has it, or makes it zeros if none does. */
export function pickVertex(type: Type, columns: number): VertexType {
  const name = `popops::MultiSlicePick<${type}>`;
  const fixed = fixedColumns(type, columns);
  return cachedKernel(`${name} ${fixed}`, () => ({
    name,
    fields: { ...LOOKUP_FIELDS, partials: Input(VectorList(type)), subT: Output(Vector(type)) },
    emit(v) {
      const count = fixed ?? v.regionSize.int;
      forEachLookup(v, (at, index) => {
        const slice = i32.mul(at, count);
        const to = v.subT.plus(slice);
        when(
          i32.lt_u(index, v.numEntries.int),
          () => to.copyFrom(v.partials.row(i32.div_u(index, v.numBaseElements.int)).plus(slice), count),
          () => storeZeros(to, count),
        );
      });
    },
    cycles: lookupCycles(type, 1, true),
  }));
}

/** Combines each row of `subT`, in order, with the row of `baseT` that it names. `scaleType` adds a `scale`. */
export function multiUpdateVertex(
  type: Type,
  columns: number,
  combine: MonoidName | undefined,
  scaleType: Type | undefined,
): VertexType {
  const name = `popops::${scaleType ? "Scaled" : ""}MultiUpdate<${type}${combine ? `,${combine}` : ""}>`;
  const fixed = fixedColumns(type, columns);
  const scale = { scale: Input(scaleType ?? FLOAT) };
  return cachedKernel(`${name} ${fixed} ${scaleType}`, () => ({
    name,
    fields: {
      ...LOOKUP_FIELDS,
      baseT: InOut(Vector(type)),
      subT: Input(Vector(type)),
      ...((scaleType ? scale : {}) as typeof scale),
    },
    emit(v, tile) {
      const count = fixed ?? v.regionSize.int;
      const factor = scaleType && v.scale.loadSplat();
      forEachRow(v, tile, count, (slice, base) => {
        const [from, to] = [v.subT.plus(slice), v.baseT.plus(base)];
        if (!combine) to.copyFrom(from, count);
        else
          forLanes(count, laneCount(type), (at, lanes) => {
            const given = from.plus(at).loadLanes(lanes);
            const update = factor ? monoid("mul", type).combine(given, factor) : given;
            to.plus(at).storeLanes(
              monoid(combine, type).combine(to.plus(at).loadLanes(lanes), update),
              lanes,
            );
          });
      });
    },
    cycles: lookupCycles(type, combine ? 3 : 1),
    flops: ({ subT }) => (combine && type.isFloatingPoint() ? subT.length * (scaleType ? 2 : 1) : 0),
  }));
}
