import {
  BOOL,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  QUARTER,
  SHORT,
  SIGNED_CHAR,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { integerRange, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { tileBoxesOf } from "@emu/poputil/internal";
import { expectClose, Harness, randomFloats, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  argMax,
  cumulativeSum,
  maxAndArgMax,
  minAndArgMin,
  Operation,
  ReduceParams,
  reduce,
  reduceMany,
  reduceWithOutput,
  SingleReduceOp,
} from "../src/index.js";
import { reducePropagatingNaN } from "../src/internal.js";

const INTEGERS = [SIGNED_CHAR, UNSIGNED_CHAR, SHORT, INT, UNSIGNED_INT, LONGLONG, UNSIGNED_LONGLONG];

/** The elements that go into each output, in order. */
function linesOf<T>(values: readonly T[], shape: number[], dims: number[]): T[][] {
  const strides = rowMajorStrides(shape);
  const kept = range(shape.length).filter((axis) => !dims.includes(axis));
  const lines = range(product(kept.map((axis) => shape[axis]))).map((): T[] => []);
  for (const [i, value] of values.entries())
    lines[
      kept.reduce((at, axis) => at * shape[axis] + (Math.floor(i / strides[axis]) % shape[axis]), 0)
    ].push(value);
  return lines;
}

const wrap = (type: Type, value: bigint) =>
  (type.kind === "signed" ? BigInt.asIntN : BigInt.asUintN)(type.size * 8, value);
/** Multiples of 1/64, which halves hold exactly. */
const floats = (seed: number, length: number, low = -2, high = 2) =>
  Array.from(randomFloats(seed, length, low, high), (x) => Math.round(x * 64) / 64 + 0);
const integers = (seed: number, length: number, type: Type) =>
  Array.from(randomFloats(seed, length), (x, i) =>
    wrap(type, BigInt(Math.round(x * 2 ** 20)) * 0x9e3779b97f4a7c15n + BigInt(i % 2)),
  );
const host = (type: Type, values: bigint[]) => (type.size === 8 ? values : values.map(Number));

const layouts = fc.record({
  shape: fc.oneof(
    fc.array(fc.integer({ min: 0, max: 7 }), { minLength: 1, maxLength: 4 }),
    fc.array(fc.integer({ min: 1, max: 24 }), { minLength: 3, maxLength: 3 }),
    fc.tuple(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 500, max: 3000 })),
    fc.tuple(fc.integer({ min: 500, max: 3000 }), fc.integer({ min: 1, max: 6 })),
  ),
  mask: fc.nat(15),
  tiles: fc.constantFrom(...TILE_COUNTS),
  awkward: fc.boolean(),
  seed: fc.nat(),
});
type Layout = typeof layouts extends fc.Arbitrary<infer T> ? T : never;

function setUp({ shape, mask, tiles, awkward, seed }: Layout, type: Type, values: number[] | bigint[]) {
  const h = new Harness(tiles);
  const input = awkward ? h.awkwardInput(type, shape, values, seed) : h.input(type, shape, values);
  return { h, input, dims: range(shape.length).filter((axis) => mask & (1 << axis)) };
}

describe("reduce", () => {
  const FLOAT_ORACLES = {
    ADD: (line: number[]) => line.reduce((a, b) => a + b, 0),
    SQUARE_ADD: (line: number[]) => line.reduce((a, b) => a + b * b, 0),
    MUL: (line: number[]) => line.reduce((a, b) => a * b, 1),
    MIN: (line: number[]) => Math.min(...line),
    MAX: (line: number[]) => Math.max(...line),
    LOG_ADD: (line: number[]) => Math.log(line.reduce((a, b) => a + Math.exp(b), 0)),
  };

  test("agrees with doubles on floats and halves", () => {
    const ops = fc.constantFrom(...(Object.keys(FLOAT_ORACLES) as (keyof typeof FLOAT_ORACLES)[]));
    const types = fc.constantFrom(FLOAT, HALF);
    fc.assert(
      fc.property(layouts, ops, types, types, (layout, op, type, outType) => {
        const values =
          op === "MUL"
            ? floats(layout.seed, product(layout.shape), 0.98, 1.02)
            : floats(layout.seed, product(layout.shape));
        const { h, input, dims } = setUp(layout, type, values);
        const out = reduce(h.graph, input, outType, dims, op, h.prog);
        expect(out.shape()).toEqual(layout.shape.filter((_, axis) => !dims.includes(axis)));
        expect(out.elementType()).toBe(outType);
        expectClose(
          h.read(out),
          linesOf(values, layout.shape, dims).map(FLOAT_ORACLES[op]),
          outType === HALF ? 6e-4 : 1e-4,
          1e-6,
        );
      }),
      { seed: 1, numRuns: 120 },
    );
  });

  test("is exact on integers, which wrap", () => {
    const ops = fc.constantFrom("ADD", "SQUARE_ADD", "MUL", "MIN", "MAX");
    fc.assert(
      fc.property(layouts, ops, fc.constantFrom(...INTEGERS), (layout, op, type) => {
        const values = integers(layout.seed, product(layout.shape), type).map((x) =>
          op === "MUL" ? x | 1n : x,
        );
        const [least, most] = integerRange(type);
        const [start, step] = {
          ADD: [0n, (a: bigint, b: bigint) => a + b],
          SQUARE_ADD: [0n, (a: bigint, b: bigint) => a + b * b],
          MUL: [1n, (a: bigint, b: bigint) => a * b],
          MIN: [most, (a: bigint, b: bigint) => (a < b ? a : b)],
          MAX: [least, (a: bigint, b: bigint) => (a > b ? a : b)],
        }[op] as [bigint, (a: bigint, b: bigint) => bigint];
        const { h, input, dims } = setUp(layout, type, host(type, values));
        const want = linesOf(values, layout.shape, dims).map((line) =>
          line.reduce((a, b) => wrap(type, step(a, b)), start),
        );
        expect(h.read(reduce(h.graph, input, dims, op, h.prog))).toEqual(host(type, want));
      }),
      { seed: 2, numRuns: 80 },
    );
  });

  test("combines bools, and counts them", () => {
    const h = new Harness();
    const t = h.input(
      BOOL,
      [3, 256],
      range(768).map((i) => (i < 256 || i === 300 ? 1 : 0)),
    );
    const outs = [
      reduce(h.graph, t, [1], Operation.LOGICAL_AND, h.prog),
      reduce(h.graph, t, [1], Operation.LOGICAL_OR, h.prog),
      reduce(h.graph, t, [1], Operation.ADD, h.prog),
      reduce(h.graph, t, INT, [1], Operation.ADD, h.prog),
    ];
    expect(h.run(outs).outputs).toEqual([
      [1, 0, 0],
      [1, 1, 0],
      [1, 1, 0],
      [256, 1, 0],
    ]);
  });

  test("accumulates in a wider output type", () => {
    const h = new Harness();
    const t = h.input(INT, [4], new Array(4).fill(2 ** 30));
    const outs = [LONGLONG, FLOAT].map((type) => reduce(h.graph, t, type, [0], Operation.ADD, h.prog));
    const ones = h.input(HALF, [8192], new Array(8192).fill(1));
    outs.push(
      reduce(h.graph, ones, [0], Operation.ADD, h.prog),
      reduce(h.graph, ones, INT, [0], Operation.ADD, h.prog),
    );
    expect(h.run(outs).outputs).toEqual([[2n ** 32n], [2 ** 32], [8192], [8192]]);
  });

  test("passes over NaNs unless asked not to, and adds huge logarithms", () => {
    const h = new Harness();
    const t = h.input(FLOAT, [3, 2], [Number.NaN, 1, 1000, 1000, -Infinity, -Infinity]);
    const { outputs } = h.run([
      reduce(h.graph, t, [1], Operation.MAX, h.prog),
      reducePropagatingNaN(h.graph, t, [1], Operation.MIN, h.prog),
      reduce(h.graph, t, [1], Operation.LOG_ADD, h.prog),
    ]);
    expectClose(
      outputs.flat(),
      [1, 1000, -Infinity, Number.NaN, 1000, -Infinity, Number.NaN, 1000 + Math.LN2, -Infinity],
      1e-7,
    );
  });

  test("scales and updates", () => {
    const h = new Harness();
    const t = h.input(FLOAT, [2, 3], [1, 2, 3, 4, 5, 6]);
    const scale = h.input(FLOAT, [], [0.5]);
    const outs = [h.input(HALF, [2, 1], [10, 20]), h.input(FLOAT, [2], [0, -Infinity])];
    reduceWithOutput(h.graph, t, outs[0], [1], new ReduceParams(Operation.SQUARE_ADD, true, scale), h.prog);
    reduceWithOutput(h.graph, t, outs[1], [1], new ReduceParams(Operation.LOG_ADD, true, scale), h.prog);
    const [squares, logs] = h.run(outs).outputs;
    expect(squares).toEqual([17, 58.5]);
    expectClose(
      logs,
      [FLOAT_ORACLES.LOG_ADD([0, 1.5, 2.5, 3.5]), FLOAT_ORACLES.LOG_ADD([4.5, 5.5, 6.5])],
      1e-6,
    );
  });

  test("reads an output that is part of its input as it was", () => {
    const h = new Harness();
    const t = h.input(INT, [2, 2], [1, 2, 3, 4]);
    reduceWithOutput(h.graph, t, t.at(0), [0], new ReduceParams(Operation.ADD, true), h.prog);
    expect(h.read(t)).toEqual([5, 8, 3, 4]);
  });

  test("reduceMany shares compute sets", () => {
    const h = new Harness();
    const t = h.input(FLOAT, [2, 3], [1, 2, 3, 4, 5, 6]);
    const outs = reduceMany(
      h.graph,
      [new SingleReduceOp(t, [0], Operation.MAX), new SingleReduceOp(t, [1], Operation.ADD)],
      [],
      h.prog,
    );
    expect(h.graph.getCounts().computeSets).toBe(1);
    expect(h.run(outs).outputs).toEqual([
      [4, 5, 6],
      [6, 15],
    ]);
  });

  test("reduces data where it lies", () => {
    const h = new Harness(1472);
    const t = h.input(FLOAT, [3, 200_000], new Float32Array(600_000).fill(1));
    const { outputs, profile } = h.run([reduce(h.graph, t, [1], Operation.ADD, h.prog)]);
    expect(outputs[0]).toEqual([200_000, 200_000, 200_000]);
    expect(profile.tilesUsed).toBeGreaterThan(1400);
    expect(profile.exchangeBytes).toBeLessThan(10_000);
  });

  test("stays inside a virtual graph", () => {
    const h = new Harness(16);
    const graph = h.graph.createVirtualGraph(8, 12);
    const out = reduce(graph, h.input(INT, [64, 64], new Array(4096).fill(1)), [1], Operation.ADD, h.prog);
    expect(tileBoxesOf(h.graph, out).every(({ tile }) => tile >= 8 && tile < 12)).toBe(true);
    expect(h.read(out)).toEqual(new Array(64).fill(64));
  });

  test("refuses bad arguments before it adds anything", () => {
    const { graph, prog } = new Harness();
    const t = graph.addVariable(FLOAT, [2, 3]);
    const variables = graph.getCounts().variables;
    const codes = [
      () => reduce(graph, t, [2], Operation.ADD, prog),
      () => reduce(graph, t, [0, 0], Operation.ADD, prog),
      () => reduce(graph, t, [0], "SUM" as Operation, prog),
      () => reduce(graph, t, [0], Operation.LOGICAL_OR, prog),
      () => reduce(graph, t, QUARTER, [0], Operation.ADD, prog),
      () => reduce(graph, t, [0], new ReduceParams(Operation.ADD, true), prog),
      () => reduceWithOutput(graph, t, t.at(0), [1], Operation.ADD, prog),
      () => new ReduceParams(Operation.MAX, true),
      () => argMax(graph, t.slice(0, 0, 1), prog),
      () => cumulativeSum(graph, t, 2, prog),
    ].map((call) => thrownBy(call).code);
    expect(codes).toEqual([
      "invalid-index",
      "invalid-argument",
      "invalid-argument",
      "type-mismatch",
      "unsupported-type",
      "invalid-argument",
      "shape-mismatch",
      "invalid-argument",
      "invalid-shape",
      "invalid-index",
    ]);
    expect(graph.getCounts().variables).toBe(variables);
  });
});

test("arg-min and arg-max find the first extreme", () => {
  fc.assert(
    fc.property(layouts, fc.constantFrom(FLOAT, HALF, ...INTEGERS), fc.boolean(), (layout, type, isMax) => {
      fc.pre(layout.shape.at(-1) !== 0);
      const values = floats(layout.seed, product(layout.shape), 0, 1).map(
        (x) => x * 64 - (type.kind === "unsigned" ? 0 : 32),
      );
      const { h, input } = setUp(layout, type, values);
      const lines = linesOf(values, layout.shape, [layout.shape.length - 1]);
      const best = lines.map((line) => (isMax ? Math.max : Math.min)(...line));
      const { outputs } = h.run((isMax ? maxAndArgMax : minAndArgMin)(h.graph, input, h.prog));
      expect(outputs[0].map(Number)).toEqual(best);
      expect(outputs[1]).toEqual(lines.map((line, i) => line.indexOf(best[i])));
    }),
    { seed: 3, numRuns: 60 },
  );
  const h = new Harness();
  expect(
    h.read(
      argMax(h.graph, h.input(FLOAT, [2, 3], [1, Number.NaN, 2, -Infinity, -Infinity, -Infinity]), h.prog),
    ),
  ).toEqual([1, 0]);
});

test("cumulativeSum agrees with a loop", () => {
  const options = fc.record({ exclusive: fc.boolean(), reverse: fc.boolean() });
  fc.assert(
    fc.property(
      layouts,
      fc.constantFrom(FLOAT, HALF, INT, LONGLONG),
      options,
      (layout, type, { exclusive, reverse }) => {
        const { shape } = layout;
        const dim = layout.mask % shape.length;
        const values = floats(layout.seed, product(shape)).map((x) => Math.round(x) + 0);
        const want: number[] = [];
        for (const line of linesOf(range(values.length), shape, [dim])) {
          let total = 0;
          for (const i of reverse ? line.toReversed() : line) {
            want[i] = exclusive ? total : total + values[i];
            total += values[i];
          }
        }
        const { h, input } = setUp(layout, type, values);
        expect(
          h.read(cumulativeSum(h.graph, input, dim, h.prog, "sums", { exclusive, reverse })).map(Number),
        ).toEqual(want);
      },
    ),
    { seed: 4, numRuns: 50 },
  );
});
