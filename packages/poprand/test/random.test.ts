import { BOOL, FLOAT, HALF, INT, type Type, UNSIGNED_INT, VariableMappingMethod } from "@emu/poplar";
import { product, range, sum } from "@emu/poplar/internal";
import { Harness, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  bernoulli,
  dropout,
  logUniform,
  normal,
  setSeed,
  shapedDropout,
  truncatedNormal,
  uniform,
} from "../src/index.js";

const COUNT = 20_000;

function scene(tiles = 4, seedWords = [1, 2], count = COUNT) {
  const h = new Harness(tiles);
  const reference = h.graph.addVariable(FLOAT, [count], VariableMappingMethod.LINEAR);
  return { h, graph: h.graph, prog: h.prog, reference, seed: h.input(UNSIGNED_INT, [2], seedWords) };
}

/** Φ, by Simpson's rule. */
function normalCdf(z: number) {
  const steps = 64;
  const weighted = range(steps + 1).map(
    (i) => (i % steps === 0 ? 1 : 2 + 2 * (i % 2)) * Math.exp(-(((z * i) / steps) ** 2) / 2),
  );
  return 0.5 + (sum(weighted) * z) / (3 * steps * Math.sqrt(2 * Math.PI));
}

/** The Kolmogorov–Smirnov test at 200 quantiles, at a level of 0.1%. */
function expectDistribution(values: number[], cdf: (x: number) => number) {
  const sorted = Float64Array.from(values).sort();
  const distance = range(200).reduce((most, i) => {
    const at = Math.floor(((i + 0.5) * sorted.length) / 200);
    return Math.max(most, Math.abs(cdf(sorted[at]) - (at + 0.5) / sorted.length));
  }, 0);
  expect(distance).toBeLessThan(1.95 / Math.sqrt(values.length));
}

/** Of values with mean 0 and variance 1; within four standard errors of 0. */
function expectUncorrelated(a: number[], b: number[]) {
  expect(Math.abs(sum(a.map((x, i) => x * b[i])))).toBeLessThan(4 * Math.sqrt(a.length));
}

describe.each(TILE_COUNTS)("on %i tiles", (tiles) => {
  test.each([FLOAT, HALF])("values of $name follow their distributions", (type) => {
    const { h, graph, prog, reference, seed } = scene(tiles);
    const [flat, bell, cut, coin] = h.run([
      uniform(graph, seed, 0, reference, type, -1, 3, prog),
      normal(graph, null, 0, reference, type, 1, 2, prog),
      truncatedNormal(graph, seed, 1, reference, type, 0, 0.5, 1.5, prog),
      bernoulli(graph, seed, 2, reference, type, 0.2, prog),
    ]).outputs;
    expectDistribution(flat, (x) => (x + 1) / 4);
    expectDistribution(bell, (x) => normalCdf((x - 1) / 2));
    expectDistribution(cut, (x) => (normalCdf(2 * x) - normalCdf(-1.5)) / (1 - 2 * normalCdf(-1.5)));
    expect(flat.every((x) => x >= -1 && x <= 3) && cut.every((x) => Math.abs(x) <= 0.75)).toBe(true);
    expect(new Set(coin)).toEqual(new Set([0, 1]));
    expect(Math.abs(sum(coin) - 0.2 * COUNT)).toBeLessThan(4 * Math.sqrt(0.16 * COUNT));
  });

  test("dropout keeps the same elements of any view for one seed and reference", () => {
    const shapes = fc.array(fc.nat(9), { maxLength: 3 });
    const property = fc.property(shapes, fc.constantFrom<Type>(FLOAT, HALF), fc.nat(), (shape, type, n) => {
      const { h, graph, prog, seed } = scene(tiles, [3, 4], 0);
      const values = range(product(shape)).map((i) => i + 1);
      const [input, reference] = [n, n + 1].map((layout) => h.awkwardInput(type, shape, values, layout));
      const [dropped, mask] = h.run([
        dropout(graph, seed, n, input, reference, 0.75, 2, prog),
        bernoulli(graph, seed, n, reference, BOOL, 0.75, prog),
      ]).outputs;
      expect(dropped).toEqual(values.map((value, i) => 2 * value * mask[i]));
    });
    fc.assert(property, { seed: tiles, numRuns: 10 });
  });
});

test("the normal distribution has its tails", () => {
  const count = 200_000;
  const { h, graph, prog, reference, seed } = scene(16, [0, 0], count);
  const values = h.read(normal(graph, seed, 0, reference, FLOAT, 0, 1, prog));
  for (const z of [2, 3, 3.5]) {
    const expected = 2 * normalCdf(-z) * count;
    expect(Math.abs(values.filter((x) => Math.abs(x) > z).length - expected)).toBeLessThan(
      4 * Math.sqrt(expected),
    );
  }
});

test("uniform integers cover their whole range, and certain trials are certain", () => {
  const { h, graph, prog, reference, seed } = scene();
  const [small, whole, never, always] = h.run([
    uniform(graph, seed, 0, reference, INT, -2, 2, prog),
    uniform(graph, seed, 1, reference, UNSIGNED_INT, 0, 2 ** 32 - 1, prog),
    ...[0, 1].map((prob) => bernoulli(graph, seed, 2, reference, INT, prob, prog)),
  ]).outputs;
  expect(new Set(small)).toEqual(new Set([-2, -1, 0, 1, 2]));
  expectDistribution(whole, (x) => x / 2 ** 32);
  expect([sum(never), sum(always)]).toEqual([0, COUNT]);
});

test("a seed repeats its values at any thread count; seeds, modifiers, tiles and neighbours differ", () => {
  const draw = (words: number[], modifier: number, threads = 1) => {
    const { h, graph, prog, reference, seed } = scene(4, words);
    return h.read(normal(graph, seed, modifier, reference, FLOAT, 0, 1, prog), { threads });
  };
  const values = draw([1, 2], 0);
  expect(draw([1, 2], 0, 2)).toEqual(values);
  for (const other of [draw([0, 2], 0), draw([1, 3], 0), draw([1, 2], 1)]) expectUncorrelated(values, other);
  for (const shift of [1, 4, COUNT / 4]) expectUncorrelated(values.slice(shift), values);
});

test("setSeed restarts the tiles' generators, which a seeded call leaves alone", () => {
  const { h, graph, prog, reference, seed } = scene();
  const next = () => normal(graph, null, 0, reference, FLOAT, 0, 1, prog);
  setSeed(graph, seed, 7, prog);
  const tensors = [next(), next()];
  setSeed(graph, seed, 7, prog);
  normal(graph, seed, 0, reference, FLOAT, 0, 1, prog);
  tensors.push(next());
  setSeed(graph, seed, 8, prog);
  const [first, second, again, other] = h.run([...tensors, next()]).outputs;
  expect(again).toEqual(first);
  for (const values of [second, other, first.slice(COUNT / 4)]) expectUncorrelated(values, first);
});

test("wrong arguments are refused before a step is added", () => {
  const { graph, prog, reference, seed } = scene();
  const calls: [string, () => unknown][] = [
    ["shape-mismatch", () => setSeed(graph, seed.slice(0, 1), 0, prog)],
    ["type-mismatch", () => normal(graph, reference.slice(0, 2), 0, reference, FLOAT, 0, 1, prog)],
    ["unsupported-type", () => normal(graph, seed, 0, reference, INT, 0, 1, prog)],
    ["invalid-argument", () => normal(graph, seed, 0, reference, FLOAT, 0, -1, prog)],
    ["invalid-argument", () => uniform(graph, seed, 0, reference, FLOAT, 1, 0, prog)],
    ["invalid-argument", () => uniform(graph, seed, 0, reference, INT, 0, 0.5, prog)],
    ["invalid-argument", () => bernoulli(graph, seed, 0, reference, FLOAT, Number.NaN, prog)],
    ["unmapped", () => bernoulli(graph, seed, 0, graph.addVariable(FLOAT, [2]), FLOAT, 0.5, prog)],
    ["shape-mismatch", () => dropout(graph, seed, 0, reference.slice(0, 2), reference, 0.5, 2, prog)],
  ];
  expect(calls.map(([, call]) => thrownBy(call).code)).toEqual(calls.map(([code]) => code));
  expect(prog.isEmpty()).toBe(true);
});

test("logUniform's logarithms are spread evenly, within bounds that its type may lack", () => {
  const { h, graph, prog, reference, seed } = scene();
  const [floats, halves, ints, narrow, large] = h.run([
    logUniform(graph, seed, 0, reference, FLOAT, 2, 5000, prog),
    logUniform(graph, null, 0, reference, HALF, 2, 5000, prog, 10),
    logUniform(graph, seed, 0, reference, INT, 2, 5000, prog),
    logUniform(graph, seed, 1, reference, HALF, 2048.5, 2053.5, prog),
    logUniform(graph, seed, 1, reference, INT, 2 ** 31 - 300, 2 ** 31 - 1, prog),
  ]).outputs;
  for (const values of [floats, halves]) expectDistribution(values, (x) => Math.log(x / 2) / Math.log(2500));
  expect(ints).toEqual(floats.map(Math.floor));
  expect(new Set(narrow)).toEqual(new Set([2050, 2052]));
  expect(large.every((x) => x >= 2 ** 31 - 300 && x < 2 ** 31)).toBe(true);
  for (const [type, min, max] of [
    [FLOAT, 0.5, 2],
    [FLOAT, 2, 2],
    [INT, 1.5, 3],
    [HALF, 2048.5, 2049],
  ] as const)
    expect(thrownBy(() => logUniform(graph, seed, 0, reference, type, min, max, prog)).code).toBe(
      "invalid-argument",
    );
});

test("outputClonesRef chooses dropout's layout, and not its values", () => {
  const { h, graph, prog, reference, seed } = scene(4, [1, 2], 300);
  const input = h.awkwardInput(FLOAT, [300], range(300), 3);
  const results = [true, false].map((clonesRef) =>
    dropout(graph, seed, 0, input, reference, 0.5, 2, clonesRef, prog),
  );
  const plain = dropout(graph, seed, 0, input, reference, 0.5, 2, prog);
  expect(results.map((t) => graph.getTileMapping(t))).toEqual(
    [reference, input].map((t) => graph.getTileMapping(t)),
  );
  const [expected, ...others] = h.run([plain, ...results]).outputs;
  expect(others).toEqual([expected, expected]);
});

test.each([FLOAT, HALF])("shapedDropout keeps the rows of $name at which bernoulli gives 1", (type) => {
  const { h, graph, prog, reference, seed } = scene(4, [1, 2], 40);
  const [input, rows] = [h.input(type, [40, 3], range(120)), reference.expand([1])];
  const [dropped, keeps] = h.run([
    shapedDropout(graph, seed, 7, input, rows, 0.6, 1.5, prog),
    bernoulli(graph, seed, 7, rows, INT, 0.6, prog),
  ]).outputs;
  expect(new Set(keeps)).toEqual(new Set([0, 1]));
  expect(dropped).toEqual(range(120).map((i) => 1.5 * i * keeps[Math.floor(i / 3)]));
  const tooLarge = () => shapedDropout(graph, seed, 7, input.slice(0, 1), rows, 0.6, 1.5, prog);
  expect(thrownBy(tooLarge).code).toBe("shape-mismatch");
});
