import type { VertexType } from "@emu/poplar";
import { Field, InOut, Input, Output, type Type, UNSIGNED_INT, Vector, VectorList } from "@emu/poplar";
import { NUM_WORKERS } from "@emu/poplar/internal";
import {
  cachedKernel,
  forRange,
  type I32,
  i32,
  type KernelFields,
  type KernelTile,
  mutable,
  type Pointer,
  when,
} from "@emu/poplar/internal/kernel";
import { COPY_BYTES, WORD_BYTES } from "./blocks.js";
import { storeZeros } from "./zeros.js";

/** The state of an entry's `SequenceSliceCopy` workers in `tmpT`: where they read and write, and how many elements. */
export const WORKER_STATE = { src: 0, dst: 1, nAtoms: 2, words: 3 } as const;

const SUPERVISOR_CYCLES = { fixed: 20, perEntry: 30, perComparison: 6 };
const WORKER_FIXED_CYCLES = 12;
const MIN_SHARE_BYTES = 4096;

/** What becomes of the rows of a vertex's window that no entry writes. */
export type Unused = "kept" | "zeroed" | "undefined";

function fieldsOf(type: Type, unused: Unused) {
  const rows = Vector(type, { align: WORD_BYTES });
  return {
    dstT: unused === "kept" ? InOut(rows) : Output(rows),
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

type Vertex = KernelFields<ReturnType<typeof fieldsOf>>;

/** Emits a worker that fills `count` elements of `dstT` from `dst` on, with those of the source from `src` on. */
type Worker = (src: I32, dst: I32, count: I32) => void;

/** `a - b`, or 0 where that is negative. Clipping with it never wraps. */
function excess(a: I32, b: I32): I32 {
  return i32.sub(i32.max_u(a, b), b);
}

function stateOf(v: Vertex, entry: I32): Pointer {
  return v.tmpT.plus(i32.mul(entry, WORKER_STATE.words));
}

/**
 * Intersects an entry with both windows, and leaves the result as its worker's state. `dstT` starts `skipped`
 * elements into its first row, and may end within its last.
 */
function clip(v: Vertex, entry: I32, skipped: I32): void {
  const sides = [
    { offset: v.srcOffsetT.plus(entry).loadInt(), first: v.srcFirst.int, rows: v.numSrcElements.int },
    { offset: v.dstOffsetT.plus(entry).loadInt(), first: v.dstFirst.int, rows: v.numDstElements.int },
  ];
  const begin = sides.map(({ offset, first }) => excess(first, offset)).reduce((a, b) => i32.max_u(a, b));
  const end = sides.reduce(
    (least, { offset, first, rows }) => i32.min_u(least, excess(i32.add(first, rows), offset)),
    v.nElementsT.plus(entry).loadInt(),
  );
  const [src, dst] = sides.map(({ offset, first }) =>
    i32.mul(i32.sub(i32.add(offset, begin), first), v.regionSize.int),
  );
  const from = i32.max_u(dst, skipped);
  const to = i32.min_u(
    i32.add(dst, i32.mul(excess(end, begin), v.regionSize.int)),
    i32.add(skipped, v.dstT.length),
  );
  const state = stateOf(v, entry);
  state.store("i32", i32.add(src, i32.sub(from, dst)), WORKER_STATE.src);
  state.store("i32", i32.sub(from, skipped), WORKER_STATE.dst);
  state.store("i32", excess(to, from), WORKER_STATE.nAtoms);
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

/** The elements that one worker takes of an entry: all of a short one, and a sixth of a long one. */
function shareOf(v: Vertex, nAtoms: I32): I32 {
  const sixth = i32.and(i32.add(i32.div_u(nAtoms, NUM_WORKERS), 2 * WORD_BYTES), -WORD_BYTES);
  return i32.max_u(sixth, MIN_SHARE_BYTES / v.dstT.type.size);
}

/** Launches an entry's workers. They read its state, and their shares meet between words. */
function launchWorkers(v: Vertex, tile: KernelTile, entry: I32, share: I32, worker: Worker): void {
  const [begin, end] = destinationOf(v, entry);
  forRange(i32.and(begin, -WORD_BYTES), end, share, (first) =>
    tile.run(() => {
      const [dst, dstEnd] = destinationOf(v, entry);
      const from = i32.max_u(first, dst);
      const src = i32.add(stateOf(v, entry).loadInt(WORKER_STATE.src), i32.sub(from, dst));
      worker(src, from, i32.sub(i32.min_u(i32.add(first, share), dstEnd), from));
    }),
  );
}

function emitSupervisor(v: Vertex, tile: KernelTile, unused: Unused, skipped: I32, worker: Worker): void {
  const entries = v.nElementsT.length;
  const workerCycles = (count: I32): I32 =>
    i32.add(i32.div_u(v.dstT.bytes(count), COPY_BYTES), WORKER_FIXED_CYCLES);
  /** Visits each entry that has elements, with the cycles of all its workers and of its slowest. */
  const forEachCopy = (visit: (entry: I32, cycles: I32, slowest: I32, launch: () => void) => void): void =>
    forRange(0, entries, 1, (entry) => {
      const nAtoms = stateOf(v, entry).loadInt(WORKER_STATE.nAtoms);
      when(nAtoms, () => {
        const share = shareOf(v, nAtoms);
        const launch = (): void => launchWorkers(v, tile, entry, share, worker);
        visit(entry, workerCycles(nAtoms), workerCycles(i32.min_u(nAtoms, share)), launch);
      });
    });

  tile.addCycles(i32.add(i32.mul(entries, SUPERVISOR_CYCLES.perEntry), SUPERVISOR_CYCLES.fixed));
  forRange(0, entries, 1, (entry) => clip(v, entry, skipped));
  if (unused === "zeroed") {
    tile.run(() => storeZeros(v.dstT, v.dstT.length));
    tile.sync();
    tile.addCycles(workerCycles(v.dstT.length));
  }

  const subword = v.dstT.type.size < WORD_BYTES;
  const [total, longest, anyAlone] = [0, 0, 0].map((value) => mutable(i32.const(value)));
  forEachCopy((entry, cycles, slowest, launch) => {
    const alone = subword ? mustRunAlone(v, tile, entry) : i32.const(0);
    anyAlone.set(i32.or(anyAlone, alone));
    when(i32.eqz(alone), () => {
      launch();
      total.set(i32.add(total, cycles));
      longest.set(i32.max_u(longest, slowest));
    });
  });
  // A worker gets every sixth cycle, however many of the others are busy.
  tile.addCycles(i32.max_u(total, i32.mul(longest, NUM_WORKERS)));
  if (subword)
    when(anyAlone, () =>
      forEachCopy((entry, _, slowest, launch) =>
        when(mustRunAlone(v, tile, entry), () => {
          tile.sync();
          launch();
          tile.addCycles(i32.mul(slowest, NUM_WORKERS));
        }),
      ),
    );
  tile.sync();
}

/**
 * Copies runs of rows from a window of the source to a window of the destination. Offsets are absolute rows, and
 * `regionSize` is the length of a row.
 */
export function sequenceSliceVertex(type: Type, unused: Unused): VertexType {
  const name = `popops::SequenceSlice<${type}>`;
  return cachedKernel(`${name} ${unused}`, () => ({
    name,
    fields: { srcT: Input(Vector(type, { align: WORD_BYTES })), ...fieldsOf(type, unused) },
    constraints: ["elem(*srcT) != elem(*dstT)"],
    emit(v, tile) {
      // It stores whole words but at its two ends, and reads only its slice.
      const sequenceSliceCopy: Worker = (src, dst, count) =>
        v.dstT.plus(dst).copyFrom(v.srcT.plus(src), count);
      emitSupervisor(v, tile, unused, i32.const(0), sequenceSliceCopy);
    },
    cycles: "dynamic",
  }));
}

/**
 * Finishes what `sequenceSliceVertex` has done for each source window of `windowSize` elements. Each row of
 * `partials` is one window's version of `dstT`, and each element is taken from the window that its source is in.
 */
export function sequencePickVertex(type: Type, unused: Unused): VertexType {
  const name = `popops::SequenceSlicePick<${type}>`;
  return cachedKernel(`${name} ${unused}`, () => ({
    name,
    fields: {
      ...fieldsOf(type, unused),
      partials: Input(VectorList(type)),
      windowSize: Field(UNSIGNED_INT),
      skipped: Field(UNSIGNED_INT),
    },
    emit: (v, tile) =>
      emitSupervisor(v, tile, unused, v.skipped.int, (src, dst, count) => {
        const size = v.windowSize.int;
        const end = i32.add(src, count);
        forRange(i32.div_u(src, size), i32.add(i32.div_u(i32.sub(end, 1), size), 1), 1, (window) => {
          const first = i32.mul(window, size);
          const from = i32.max_u(src, first);
          const at = i32.add(dst, i32.sub(from, src));
          v.dstT
            .plus(at)
            .copyFrom(v.partials.row(window).plus(at), i32.sub(i32.min_u(end, i32.add(first, size)), from));
        });
      }),
    cycles: "dynamic",
  }));
}
