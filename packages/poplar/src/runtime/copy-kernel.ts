/** The exchange itself: `run(moves, count, fromBase, toBase)` makes a table of moves, each base added to its end. */

import { type I32, mutable } from "../ir/builder.js";
import { NARROW_LANES, WIDE_LANES } from "../ir/code.js";
import { block, forRange, loop, when } from "../ir/control.js";
import { copyBytes } from "../ir/copy-bytes.js";
import { defineFunction, recordKernel } from "../ir/functions.js";
import { memory } from "../ir/memory.js";
import { i32 } from "../ir/scalar.js";
import { i32x4, i64x2 } from "../ir/vector.js";
import { MOVE } from "../link/move-table.js";
import { printWasm } from "../wasm/print.js";
import type { KernelSource } from "./kernel-table.js";

type Column = (name: keyof typeof MOVE) => I32;

function columnsOf(move: I32): Column {
  return (name) => memory.load("i32", move, MOVE[name] * 4);
}

/** Runs `body` `count` times, at least once, stepping both addresses. */
function stepping(
  from: I32,
  to: I32,
  count: I32,
  fromStride: I32,
  toStride: I32,
  body: (from: I32, to: I32) => void,
): void {
  const [source, destination, left] = [from, to, count].map(mutable);
  loop((again) => {
    body(source, destination);
    source.set(i32.add(source, fromStride));
    destination.set(i32.add(destination, toStride));
    left.set(i32.sub(left, 1));
    again(left);
  });
}

function stridedCopy(
  name: string,
  copyRun: (from: I32, to: I32, run: I32) => void,
): (move: I32, from: I32, to: I32) => void {
  return defineFunction(name, ["i32", "i32", "i32"], undefined, (move, from, to) => {
    const [run, inner, innerFrom, innerTo, outer, outerFrom, outerTo] = (
      ["run", "inner", "innerFrom", "innerTo", "outer", "outerFrom", "outerTo"] as const
    ).map(columnsOf(move));
    stepping(from, to, outer, outerFrom, outerTo, (rowFrom, rowTo) =>
      stepping(rowFrom, rowTo, inner, innerFrom, innerTo, (a, b) => copyRun(a, b, run)),
    );
  });
}

const NARROW = { 1: ["u8", "i8"], 2: ["u16", "i16"], 4: ["i32", "i32"], 8: ["i64", "i64"] } as const;

/** Short runs are common, and deserve loops with no test of the length. */
const FIXED_RUNS = ([32, 4, 16, 2, 8, 64, 1] as const).map((bytes) => ({
  bytes,
  copy: stridedCopy(`copy ${bytes}`, (from, to) => {
    const [load, store] =
      bytes in NARROW ? NARROW[bytes as keyof typeof NARROW] : (["v128", "v128"] as const);
    for (let at = 0; at < bytes; at += 16) memory.store(store, to, memory.load(load, from, at) as never, at);
  }),
}));

const anyRun = stridedCopy("copy runs", (from, to, run) => copyBytes(to, from, run));

/** Moves 4 × 4 words, exchanging rows and columns. */
function transposeSquare(from: I32, fromStride: I32, to: I32, toStride: I32): void {
  const [a, b, c, d] = [0, 1, 2, 3].map((i) => memory.load("v128", i32.add(from, i32.mul(fromStride, i))));
  for (const half of [0, 2]) {
    const lanes = [half, half + 4, half + 1, half + 5];
    const [upper, lower] = [i32x4.shuffle(a, b, lanes), i32x4.shuffle(c, d, lanes)];
    for (const i of [0, 1])
      memory.store("v128", i32.add(to, i32.mul(toStride, half + i)), i64x2.shuffle(upper, lower, [i, 2 + i]));
  }
}

/** Rows are taken in bands, so that a cache line on either side is used up while it is there. */
const BAND_ROWS = 16;

/** The last square along each side overlaps the one before, so there are no tails. */
const transpose = defineFunction(
  "transpose",
  ["i32", "i32", "i32", "i32", "i32", "i32"],
  undefined,
  (from, to, rows, fromStride, columns, toStride) => {
    const [lastRow, lastColumn] = [i32.sub(rows, 4), i32.sub(columns, 4)];
    forRange(0, rows, BAND_ROWS, (band) =>
      forRange(0, columns, 4, (nextColumn) => {
        const column = i32.min_s(nextColumn, lastColumn);
        const sources = i32.add(from, i32.shl(column, 2));
        const destinations = i32.add(to, i32.mul(column, toStride));
        forRange(band, i32.min_s(i32.add(band, BAND_ROWS), rows), 4, (nextRow) => {
          const row = i32.min_s(nextRow, lastRow);
          transposeSquare(
            i32.add(sources, i32.mul(row, fromStride)),
            fromStride,
            i32.add(destinations, i32.shl(row, 2)),
            toStride,
          );
        });
      }),
    );
  },
);

const all = (...conditions: I32[]): I32 => conditions.reduce((a, b) => i32.and(a, b));

// A function of its own, so that the host can swap in optimised code between two moves.
const copyMove = defineFunction("move", ["i32", "i32", "i32"], undefined, (move, fromBase, toBase) => {
  const column = columnsOf(move);
  const [from, to, run, inner] = [
    i32.add(column("from"), fromBase),
    i32.add(column("to"), toBase),
    column("run"),
    column("inner"),
  ];
  block((done) => {
    const choose = (condition: I32, copy: () => void): void =>
      when(condition, () => {
        copy();
        done();
      });
    choose(i32.eq(inner, 1), () => copyBytes(to, from, run));
    when(all(i32.eq(run, 4), i32.ge_s(inner, 4), i32.ge_s(column("outer"), 4)), () => {
      const isWord = (name: keyof typeof MOVE): I32 => i32.eq(column(name), 4);
      choose(all(isWord("innerTo"), isWord("outerFrom")), () =>
        transpose(from, to, inner, column("innerFrom"), column("outer"), column("outerTo")),
      );
      choose(all(isWord("outerTo"), isWord("innerFrom")), () =>
        transpose(from, to, column("outer"), column("outerFrom"), inner, column("innerTo")),
      );
    });
    for (const { bytes, copy } of FIXED_RUNS) choose(i32.eq(run, bytes), () => copy(move, from, to));
    anyRun(move, from, to);
  });
});

const run = defineFunction("run", ["i32", "i32", "i32", "i32"], undefined, (moves, count, fromBase, toBase) =>
  forRange(0, count, 1, (i) => copyMove(i32.add(moves, i32.mul(i, MOVE.words * 4)), fromBase, toBase)),
);

let binary: Uint8Array | undefined;

export function copyKernel(): KernelSource {
  binary ??= printWasm(recordKernel(run, NARROW_LANES));
  return { binary, wideCode: () => recordKernel(run, WIDE_LANES) };
}
