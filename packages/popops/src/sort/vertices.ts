import { Field, Input, Output, type Type, UNSIGNED_INT, Vector, type VertexType } from "@emu/poplar";
import { NUM_WORKERS } from "@emu/poplar/internal";
import {
  block,
  cachedKernel,
  forRange,
  type I32,
  i32,
  loop,
  mutable,
  when,
  whileLoop,
} from "@emu/poplar/internal/kernel";
import { Entries, type Entry, entryWords, makeEntry, precedes, selectEntry } from "./entries.js";

/** Worker cycles. PopLibs publishes no figures for these, so they count the instructions of a scalar loop. */
const CYCLES = { fixed: 30, perKey: 8, perLevel: 12, perMerged: 10 };

/** Puts `entry` in the hole at `start` of a heap whose root is the last in order, and restores the heap. */
function siftDown(heap: Entries, size: I32, start: I32, entry: Entry): void {
  const hole = mutable(start);
  block((done) =>
    loop((again) => {
      const left = i32.add(i32.shl(hole, 1), 1);
      done(i32.ge_u(left, size));
      const right = i32.min_u(i32.add(left, 1), i32.sub(size, 1));
      const [a, b] = [heap.get(left), heap.get(right)];
      const takesRight = precedes(a, b);
      const child = selectEntry(takesRight, b, a);
      done(precedes(child, entry));
      heap.set(hole, child);
      hole.set(i32.add(left, takesRight));
      again();
    }),
  );
  heap.set(hole, entry);
}

/** `for (i = count - 1; i >= 0; i--) body(i)`. */
function countDown(count: I32, body: (i: I32) => void): void {
  const i = mutable(count);
  whileLoop(
    () => i,
    () => {
      i.set(i32.sub(i, 1));
      body(i);
    },
  );
}

/** For each line of `length` keys, the entries of its first `kept` in order. It needs no memory but its output. */
export function heapSortVertex(type: Type, descending: boolean): VertexType {
  const name = `popops::HeapSort<${type},${descending ? "descending" : "ascending"}>`;
  const words = entryWords(type);
  return cachedKernel(name, () => ({
    name,
    fields: {
      keys: Input(Vector(type)),
      out: Output(Vector(UNSIGNED_INT)),
      length: Field(UNSIGNED_INT),
      kept: Field(UNSIGNED_INT),
      firstIndex: Field(UNSIGNED_INT),
    },
    emit(v) {
      const [length, kept] = [v.length.int, v.kept.int];
      const root = i32.const(0);
      forRange(0, i32.div_u(v.keys.length, length), 1, (line) => {
        const keys = v.keys.plus(i32.mul(line, length));
        const heap = new Entries(v.out.plus(i32.mul(line, i32.mul(kept, words))), words);
        const entryAt = (i: I32): Entry => makeEntry(keys.plus(i), i32.add(i, v.firstIndex.int), descending);
        countDown(kept, (i) => siftDown(heap, kept, i, entryAt(i)));
        forRange(kept, length, 1, (i) => {
          const entry = entryAt(i);
          when(precedes(entry, heap.get(root)), () => siftDown(heap, kept, root, entry));
        });
        countDown(kept, (last) => {
          const [moved, top] = [heap.get(last), heap.get(root)];
          siftDown(heap, last, root, moved);
          heap.set(last, top);
        });
      });
    },
    cycles({ keys, length, kept }) {
      // Of keys in random order, about kept × ln(length / kept) enter the full heap.
      const sifts = kept * (1 + Math.log(length / kept));
      const line = CYCLES.fixed + length * CYCLES.perKey + sifts * Math.log2(kept + 1) * CYCLES.perLevel;
      return NUM_WORKERS * Math.ceil(keys.length / length / NUM_WORKERS) * Math.ceil(line);
    },
  }));
}

/** Merges two sorted runs of entries, and keeps as many as `out` holds: the first, or with `upper` the last. */
export function mergeVertex(words: number, upper: boolean): VertexType {
  const name = `popops::Merge<${words},${upper ? "upper" : "lower"}>`;
  const run = Vector(UNSIGNED_INT);
  return cachedKernel(name, () => ({
    name,
    fields: { a: Input(run), b: Input(run), out: Output(run) },
    emit(v) {
      const [a, b, out] = [v.a, v.b, v.out].map((edge) => new Entries(edge, words));
      const [lastA, lastB, lastOut] = [a, b, out].map((entries) => i32.sub(entries.length, 1));
      const place = (taken: I32, last: I32): I32 => (upper ? i32.sub(last, taken) : taken);
      const takenA = mutable(i32.const(0));
      forRange(0, out.length, 1, (taken) => {
        const takenB = i32.sub(taken, takenA);
        const x = a.get(place(i32.min_u(takenA, lastA), lastA));
        const y = b.get(place(i32.min_u(takenB, lastB), lastB));
        const wins = i32.and(upper ? precedes(y, x) : precedes(x, y), i32.le_u(takenA, lastA));
        const takesA = i32.or(wins, i32.gt_u(takenB, lastB));
        out.set(place(taken, lastOut), selectEntry(takesA, x, y));
        takenA.set(i32.add(takenA, takesA));
      });
    },
    cycles: ({ out }) => NUM_WORKERS * (CYCLES.fixed + (out.length / words) * CYCLES.perMerged),
  }));
}
