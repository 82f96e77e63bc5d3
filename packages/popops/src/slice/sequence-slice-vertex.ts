import type { VertexType } from "@emu/poplar";
import { Field, InOut, Input, Output, type Type, UNSIGNED_INT, Vector } from "@emu/poplar";
import {
  cachedKernel,
  forRange,
  type I32,
  i32,
  type KernelFields,
  type KernelTile,
  mutable,
  NUM_WORKERS,
  type Pointer,
  when,
} from "@emu/poplar/internal";
import { COPY_BYTES, WORD_BYTES } from "./blocks.js";
import { storeZeros } from "./zeros.js";

/** The state of one `SequenceSliceCopy` worker in `tmpT`: where it reads and writes, and how many elements. */
export const WORKER_STATE = { src: 0, dst: 1, nAtoms: 2, words: 3 } as const;

const SUPERVISOR_CYCLES = { fixed: 20, perEntry: 30, perComparison: 6 };
const WORKER_FIXED_CYCLES = 12;

function fieldsOf(type: Type, zeroUnused: boolean) {
  const rows = Vector(type, { align: WORD_BYTES });
  return {
    srcT: Input(rows),
    dstT: zeroUnused ? Output(rows) : InOut(rows),
    srcOffsetT: Input(Vector(UNSIGNED_INT)),
    dstOffsetT: Input(Vector(UNSIGNED_INT)),
    nElementsT: Input(Vector(UNSIGNED_INT)),
    tmpT: Output(Vector(UNSIGNED_INT)),
    srcFirst: Field(UNSIGNED_INT),
    dstFirst: Field(UNSIGNED_INT),
    numSrcElements: Field(UNSIGNED_INT),
    numDstElements: Field(UNSIGNED_INT),
    regionSize: Field(UNSIGNED_INT),
  };
}

type SequenceSliceFields = ReturnType<typeof fieldsOf>;
type Vertex = KernelFields<SequenceSliceFields>;

/** `a - b`, or 0 where that is negative. Clipping with it never wraps. */
function excess(a: I32, b: I32): I32 {
  return i32.sub(i32.max_u(a, b), b);
}

function stateOf(v: Vertex, entry: I32): Pointer {
  return v.tmpT.plus(i32.mul(entry, WORKER_STATE.words));
}

/** Intersects an entry with both windows, and leaves the result as its worker's state. */
function clip(v: Vertex, entry: I32): void {
  const sides = [
    { offset: v.srcOffsetT.plus(entry).loadInt(), first: v.srcFirst.int, rows: v.numSrcElements.int },
    { offset: v.dstOffsetT.plus(entry).loadInt(), first: v.dstFirst.int, rows: v.numDstElements.int },
  ];
  const begin = sides.map(({ offset, first }) => excess(first, offset)).reduce((a, b) => i32.max_u(a, b));
  const end = sides.reduce(
    (least, { offset, first, rows }) => i32.min_u(least, excess(i32.add(first, rows), offset)),
    v.nElementsT.plus(entry).loadInt(),
  );
  const [src, dst] = sides.map(({ offset, first }) => i32.sub(i32.add(offset, begin), first));
  const state = stateOf(v, entry);
  state.store("i32", i32.mul(src, v.regionSize.int), WORKER_STATE.src);
  state.store("i32", i32.mul(dst, v.regionSize.int), WORKER_STATE.dst);
  state.store("i32", i32.mul(excess(end, begin), v.regionSize.int), WORKER_STATE.nAtoms);
}

/** The `SequenceSliceCopy` worker. It stores whole words but at its two ends, and reads only its slice. */
function sequenceSliceCopy(v: Vertex, state: Pointer): void {
  v.dstT
    .plus(state.loadInt(WORKER_STATE.dst))
    .copyFrom(v.srcT.plus(state.loadInt(WORKER_STATE.src)), state.loadInt(WORKER_STATE.nAtoms));
}

function destinationOf(v: Vertex, entry: I32): [I32, I32] {
  const state = stateOf(v, entry);
  const begin = state.loadInt(WORKER_STATE.dst);
  return [begin, i32.add(begin, state.loadInt(WORKER_STATE.nAtoms))];
}

/**
 * Whether an entry starts or ends inside a word, which a neighbour may share. One that overlaps another entry is
 * not counted: it keeps its place in the order, and races as it would at any other width.
 */
function mustRunAlone(v: Vertex, tile: KernelTile, entry: I32): I32 {
  const [begin, end] = destinationOf(v, entry);
  const ragged = i32.and(i32.or(begin, end), WORD_BYTES / v.dstT.type.size - 1);
  const overlaps = mutable(i32.const(0));
  when(ragged, () => {
    forRange(0, v.nElementsT.length, 1, (other) => {
      const [otherBegin, otherEnd] = destinationOf(v, other);
      overlaps.set(i32.add(overlaps, i32.lt_u(i32.max_u(begin, otherBegin), i32.min_u(end, otherEnd))));
    });
    tile.addCycles(i32.mul(v.nElementsT.length, SUPERVISOR_CYCLES.perComparison));
  });
  return i32.eq(overlaps, 1);
}

function emitSupervisor(v: Vertex, tile: KernelTile, zeroUnused: boolean): void {
  const entries = v.nElementsT.length;
  const workerCycles = (count: I32): I32 =>
    i32.add(i32.div_u(v.dstT.bytes(count), COPY_BYTES), WORKER_FIXED_CYCLES);
  const forEachCopy = (visit: (entry: I32, cycles: I32, launch: () => void) => void): void =>
    forRange(0, entries, 1, (entry) => {
      const state = stateOf(v, entry);
      const nAtoms = state.loadInt(WORKER_STATE.nAtoms);
      when(nAtoms, () =>
        visit(entry, workerCycles(nAtoms), () => tile.run(() => sequenceSliceCopy(v, state))),
      );
    });

  tile.addCycles(i32.add(i32.mul(entries, SUPERVISOR_CYCLES.perEntry), SUPERVISOR_CYCLES.fixed));
  forRange(0, entries, 1, (entry) => clip(v, entry));
  if (zeroUnused) {
    tile.run(() => storeZeros(v.dstT, v.dstT.length));
    tile.sync();
    tile.addCycles(workerCycles(v.dstT.length));
  }

  const subword = v.dstT.type.size < WORD_BYTES;
  const [total, longest, anyAlone] = [0, 0, 0].map((value) => mutable(i32.const(value)));
  forEachCopy((entry, cycles, launch) => {
    const alone = subword ? mustRunAlone(v, tile, entry) : i32.const(0);
    anyAlone.set(i32.or(anyAlone, alone));
    when(i32.eqz(alone), () => {
      launch();
      total.set(i32.add(total, cycles));
      longest.set(i32.max_u(longest, cycles));
    });
  });
  // A worker gets every sixth cycle, however many of the others are busy.
  tile.addCycles(i32.max_u(total, i32.mul(longest, NUM_WORKERS)));
  if (subword)
    when(anyAlone, () =>
      forEachCopy((entry, cycles, launch) =>
        when(mustRunAlone(v, tile, entry), () => {
          tile.sync();
          launch();
          tile.addCycles(i32.mul(cycles, NUM_WORKERS));
        }),
      ),
    );
  tile.sync();
}

/**
 * Copies runs of rows from a window of the source to a window of the destination. Offsets are absolute rows, and
 * `regionSize` is the length of a row. With `zeroUnused`, it clears its window first.
 */
export function sequenceSliceVertex(type: Type, zeroUnused: boolean): VertexType<SequenceSliceFields> {
  const name = `popops::SequenceSlice<${type}${zeroUnused ? ",zeroUnused" : ""}>`;
  return cachedKernel(name, () => ({
    name,
    fields: fieldsOf(type, zeroUnused),
    constraints: ["elem(*srcT) != elem(*dstT)"],
    emit: (v, tile) => emitSupervisor(v, tile, zeroUnused),
    cycles: "dynamic",
  }));
}
