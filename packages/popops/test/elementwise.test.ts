import {
  BOOL,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  QUARTER,
  QuarterMetadata,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, randomFloats, TILE_COUNTS, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import * as popops from "../src/index.js";

const { cast, fill, iota, pad, padding, scaledAddTo, scaledSubtractFrom, zero } = popops;

test("an operand may have more dimensions than the output, if those are 1", () => {
  const h = new Harness();
  const counts = h.input(INT, [3], [1, 2, 3]);
  const out = h.input(INT, [3], [0, 0, 0]);
  popops.addInPlace(h.graph, counts.at(1), h.input(INT, [1], [10]), h.prog);
  popops.mulWithOutput(h.graph, counts.expand([0, 0]), counts, out, h.prog);
  const tall = counts.expand([1]);
  expect(thrownBy(() => popops.addInPlace(h.graph, counts, tall, h.prog)).code).toBe("shape-mismatch");
  expect(h.read(out)).toEqual([1, 144, 9]);
});

test("a named function has three forms, and takes values on either side", () => {
  const h = new Harness();
  const { graph, prog } = h;
  popops.addCodelets(graph);
  const [a, b, out] = range(3).map((i) => h.input(FLOAT, [2], [i + 1, 10 * (i + 1)]));
  const fromTen = popops.sub(graph, 10, a, prog, "from ten");
  popops.subWithOutput(graph, a, b, out, prog);
  popops.subInPlace(graph, a, 0.5, prog);
  const picked = popops.select(
    graph,
    popops.neg(graph, a, prog),
    popops.clamp(graph, b, 3, 4, prog),
    popops.gt(graph, a, 1, prog),
    prog,
  );
  const { outputs, profile } = h.run([fromTen, out, a, picked]);
  expect(outputs).toEqual([
    [9, 0],
    [-1, -10],
    [0.5, 9.5],
    [3, -9.5],
  ]);
  expect(profile.debug.find(({ name }) => name === "from ten").values.api).toBe("sub");
});

describe("casts of quarter", () => {
  const values = [...randomFloats(1, 200, -3, 3).map((x) => x ** 7), 0, -0, 1e9, Infinity, Number.NaN].map(
    Math.fround,
  );

  test.each([
    ["F143", 0],
    ["F143", 5],
    ["F152", -7],
  ])("%s with scale %d agree with the host's", (format, scale) => {
    const h = new Harness();
    const [metadata, other] = [new QuarterMetadata(format, scale), new QuarterMetadata("F152", 1)];
    const quarters = cast(h.graph, h.input(FLOAT, [values.length], values), QUARTER, metadata, h.prog);
    const recoded = cast(h.graph, quarters, QUARTER, other, h.prog);
    const again = cast(h.graph, recoded, QUARTER, quarters.getMetadata(), h.prog);
    const bits = values.map((value) => metadata.encode(value));
    const otherBits = bits.map((code) => other.encode(metadata.decode(code)));
    expect(h.run([quarters, cast(h.graph, quarters, FLOAT, h.prog), recoded, again]).outputs).toEqual([
      bits,
      bits.map((code) => metadata.decode(code)),
      otherBits,
      otherBits.map((code) => metadata.encode(other.decode(code))),
    ]);
  });
});

test("cast into a tensor gives a program", () => {
  const h = new Harness();
  const dst = h.input(INT, [2, 2], [0, 0, 0, 0]);
  h.prog.add(cast(h.graph, h.input(HALF, [4], [1.5, -1.5, 2, 3]), dst));
  expect(h.read(dst)).toEqual([1, -1, 2, 3]);
});

test("fill and zero write just the view", () => {
  const h = new Harness();
  const t = h.input(HALF, [3, 3], range(9));
  const flags = h.input(BOOL, [2], [0, 0]);
  fill(h.graph, t.transpose().at(1), h.prog, -2.5);
  zero(h.graph, t.at(2), h.prog);
  fill(h.graph, flags, h.prog, true);
  expect(h.run([t, flags]).outputs).toEqual([
    [0, -2.5, 2, 3, -2.5, 5, 0, 0, 0],
    [1, 1],
  ]);
});

test.each(TILE_COUNTS)("iota counts in row-major order on %d tiles", (tiles) => {
  const h = new Harness(tiles);
  const [ints, longs, offset] = [INT, LONGLONG, UNSIGNED_INT].map((type, seed) =>
    h.awkwardInput(type, [5, 7, 3], new Array(105).fill(9), seed),
  );
  iota(h.graph, ints, -4, h.prog);
  iota(h.graph, longs, 2n ** 40n, h.prog);
  iota(h.graph, offset, offset.index([1, 1, 1]), h.prog);
  expect(h.run([ints, longs, offset]).outputs).toEqual([
    range(105).map((i) => i - 4),
    range(105).map((i) => 2n ** 40n + BigInt(i)),
    range(105).map((i) => i + 9),
  ]);
});

test("scaled adds take values or tensors as scales, and mix half with float", () => {
  const h = new Harness();
  const [a, c] = [h.input(HALF, [2], [1, 2]), h.input(INT, [2], [5, 6])];
  scaledAddTo(h.graph, a, h.input(FLOAT, [2], [1e6, 2e6]), 1e-6, h.prog);
  scaledSubtractFrom(h.graph, c, h.input(INT, [], [10]), h.input(INT, [2], [1, 2]), 3, h.prog);
  expect(h.run([a, c]).outputs).toEqual([
    [2, 4],
    [47, 54],
  ]);
});

test("pad adds values, edges or reflections, and cuts where an amount is negative", () => {
  const h = new Harness();
  const t = h.input(INT, [2, 3], [1, 2, 3, 4, 5, 6]);
  const views = [
    pad(h.graph, t, [1, -1], [0, 1], 9),
    pad(h.graph, t, 0, 1, 1),
    pad(t, [0, 2], [-1, 1], padding.Type.EDGE),
    pad(t.at(0), 2, 1, 0, padding.Type.REFLECT),
  ];
  expect(h.run(views).outputs).toEqual([
    [9, 9, 9, 2, 3, 9, 5, 6, 9],
    [1, 2, 3, 0, 4, 5, 6, 0],
    [1, 1, 1, 2, 3, 3],
    [3, 2, 1, 2, 3, 2],
  ]);
});

describe("wrong calls", () => {
  const h = new Harness();
  const { graph, prog } = h;
  const [floats, ints] = [FLOAT, INT].map((type) => h.input(type, [2], [0, 1]));

  test.each([
    ["invalid-argument", () => popops.add(graph, 1, 2, prog)],
    ["invalid-argument", () => popops.add(graph, floats, prog)],
    ["invalid-argument", () => cast(graph, floats, "half", prog)],
    ["value-out-of-range", () => fill(graph, ints, prog, 2 ** 31)],
    ["type-mismatch", () => iota(graph, floats, 0, prog)],
    ["value-out-of-range", () => iota(graph, ints, 2 ** 31 - 1, prog)],
    ["shape-mismatch", () => scaledAddTo(graph, floats, floats, floats, prog)],
    ["invalid-shape", () => pad(floats, [2], [0], padding.Type.REFLECT)],
    ["invalid-argument", () => pad(graph, floats, [1, 1], [1, 1])],
  ])("%s: %s", (code, action) => {
    expect(thrownBy(action).code).toBe(code);
  });
});

test("a value may be as large as an unsigned long long", () => {
  const h = new Harness();
  const t = h.input(UNSIGNED_LONGLONG, [1], [0n]);
  fill(h.graph, t, h.prog, 2n ** 64n - 1n);
  expect(h.read(popops.sub(h.graph, t, 2n ** 63n, h.prog))).toEqual([2n ** 63n - 1n]);
});

test("reduceMany refuses an output that is no tensor", () => {
  const h = new Harness();
  const op = new popops.SingleReduceOp(h.input(FLOAT, [1], [1]), [0], "ADD");
  expect(thrownBy(() => popops.reduceMany(h.graph, [op], [0], h.prog)).code).toBe("invalid-argument");
});
