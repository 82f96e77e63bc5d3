import { FLOAT, HALF, INT, UNSIGNED_INT } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { histogram } from "../src/index.js";

function oracle(values: number[], levels: number[]): number[] {
  const counts = range(levels.length + 1).map(() => 0);
  for (const value of values) counts[levels.filter((level) => !(value < level)).length]++;
  return counts;
}

test("each element is counted in its bin", () => {
  const small = fc.integer({ min: -8, max: 8 });
  const anyCall = fc.record({
    tiles: fc.constantFrom(...TILE_COUNTS),
    type: fc.constantFrom(FLOAT, HALF),
    outType: fc.constantFrom(FLOAT, UNSIGNED_INT),
    values: fc.array(fc.oneof(small, small, fc.constantFrom(Number.NaN, Infinity, -Infinity)), {
      maxLength: 300,
      size: "max",
    }),
    levels: fc.array(small, { maxLength: 6 }).map((levels) => levels.toSorted((a, b) => a - b)),
    absolute: fc.boolean(),
    update: fc.boolean(),
  });
  const property = fc.property(anyCall, ({ tiles, type, outType, values, levels, absolute, update }) => {
    const h = new Harness(tiles);
    const input = h.awkwardInput(type, [2, values.length], [...values, ...values], values.length);
    const bounds = h.input(type, [levels.length], levels);
    const out = h.input(outType, [levels.length + 1], range(levels.length + 1));
    const made = histogram(h.graph, input, bounds, absolute, h.prog, "", {
      useFloatArithmetic: outType === FLOAT,
    });
    histogram(h.graph, input, out, update, bounds, absolute, h.prog);
    const want = oracle(absolute ? values.map(Math.abs) : values, levels).map((count) => 2 * count);
    expect(made.elementType()).toBe(outType);
    expect(h.run([made, out]).outputs).toEqual([want, want.map((count, i) => count + (update ? i : 0))]);
  });
  fc.assert(property, {
    seed: 1,
    numRuns: 25,
    examples: [
      [{ tiles: 4, type: HALF, outType: FLOAT, values: [], levels: [1], absolute: false, update: false }],
    ],
  });
});

test("comparisons that would not fit together are made in passes", () => {
  const h = new Harness(2);
  const [values, levels] = [range(20_000).map((i) => (i * i) % 1009), range(100).map((i) => 10 * i)];
  const counts = histogram(
    h.graph,
    h.input(FLOAT, [20_000], values),
    h.input(FLOAT, [100], levels),
    false,
    h.prog,
  );
  expect(h.read(counts)).toEqual(oracle(values, levels));
});

test("wrong arguments are refused", () => {
  const h = new Harness(1);
  const { graph, prog } = h;
  const [t, ints, out] = [
    h.input(FLOAT, [2], [1, 2]),
    h.input(INT, [2], [1, 2]),
    h.input(FLOAT, [3], [0, 0, 0]),
  ];
  const [asFloat, asUnsigned] = [
    { useFloatArithmetic: true },
    { useFloatArithmeticWithUnsignedIntOutput: true },
  ];
  const calls = {
    "type-mismatch": [
      () => histogram(graph, ints, ints, false, prog),
      () => histogram(graph, t, ints, false, prog),
      () => histogram(graph, t, out, false, t, false, prog, "", asUnsigned),
    ],
    "shape-mismatch": [() => histogram(graph, t, t, false, t, false, prog)],
    "invalid-argument": [() => histogram(graph, t, t, 1 as never, prog)],
    "invalid-option": [
      () => histogram(graph, t, out, false, t, false, prog, "", asFloat),
      () => histogram(graph, t, t, false, prog, "", { ...asFloat, ...asUnsigned }),
    ],
  };
  for (const [code, list] of Object.entries(calls))
    for (const call of list) expect(thrownBy(call).code).toBe(code);
});
