import { FLOAT, HALF } from "@emu/poplar";
import { product, range, sum } from "@emu/poplar/internal";
import { expectClose, Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as popnn from "../src/index.js";
import { normalise } from "../src/internal.js";
import { indicesOf, place, placements, valuesFor } from "./inputs.js";

const EPS = 0.01;
const functions = { ...popnn };

/** `groupOf[i]` says which statistics element i shares. */
function oracle(values: number[], groupOf: number[], unbiased = false) {
  const groups: number[][] = [];
  for (const [i, value] of values.entries()) {
    groups[groupOf[i]] ??= [];
    groups[groupOf[i]].push(value);
  }
  const mean = groups.map((group) => sum(group) / group.length);
  const invStdDev = groups.map((group, g) => {
    const count = unbiased ? Math.max(1, group.length - 1) : group.length;
    return 1 / Math.sqrt(sum(group.map((x) => (x - mean[g]) ** 2)) / count + EPS);
  });
  return { mean, invStdDev, whitened: values.map((x, i) => (x - mean[groupOf[i]]) * invStdDev[groupOf[i]]) };
}

test("each of PopLibs' norms agrees with doubles", () => {
  const kinds = fc.constantFrom("batch", "instance", "layer", "group", "strided");
  const fields = fc.array(fc.integer({ min: 1, max: 7 }), { maxLength: 2 });
  fc.assert(
    fc.property(
      placements,
      kinds,
      fields,
      fc.boolean(),
      fc.boolean(),
      (placement, kind, field, unbiased, stable) => {
        const shape = [3, 6, ...field];
        const { h, input, values } = place(placement, FLOAT, shape);
        const { graph, prog } = h;
        const [gamma, beta] = [1, 2].map((seed) => valuesFor(FLOAT, 6, seed));
        const indices = indicesOf(shape);
        const groupOf = indices.map(
          ([n, c]) =>
            ({
              batch: c,
              instance: n * 6 + c,
              layer: n,
              group: n * 2 + Math.floor(c / 3),
              strided: n * 2 + (c % 2),
            })[kind],
        );
        const want = oracle(values, groupOf, unbiased);

        const options = { groupNormStridedChannelGrouping: kind === "strided" };
        const name = kind === "strided" ? "group" : kind;
        const statistics =
          name === "group"
            ? popnn.groupNormStatistics(
                graph,
                input,
                EPS,
                prog,
                2,
                unbiased,
                stable,
                FLOAT,
                "statistics",
                options,
              )
            : functions[`${name}NormStatistics`](graph, input, EPS, prog, unbiased, stable);
        const apply: typeof popnn.groupNormalise = functions[`${name}Normalise`];
        const results = apply(
          graph,
          input,
          h.input(FLOAT, [6], gamma),
          h.input(FLOAT, [6], beta),
          ...statistics,
          prog,
          "norm",
          options,
        );
        const alone = functions[`${name}NormWhiten`](graph, input, ...statistics, prog, "whiten", options);
        const [mean, invStdDev, normalised, whitened, again] = h.run([
          ...statistics,
          ...results,
          alone,
        ]).outputs;
        expectClose(mean, want.mean, 1e-6);
        expectClose(invStdDev, want.invStdDev, 1e-4);
        expectClose(whitened, want.whitened, 1e-4, 1e-5);
        expect(again).toEqual(whitened);
        expectClose(
          normalised,
          whitened.map((x, i) => x * gamma[indices[i][1]] + beta[indices[i][1]]),
          1e-6,
          1e-6,
        );
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test("normalise agrees with doubles over any dimensions, fused or in stages", () => {
  const shapes = fc.oneof(
    { weight: 5, arbitrary: fc.array(fc.integer({ min: 1, max: 13 }), { minLength: 3, maxLength: 3 }) },
    fc.constant([2, 50, 90]),
  );
  const axes = fc.subarray([0, 1, 2]);
  fc.assert(
    fc.property(
      placements,
      shapes,
      axes,
      axes,
      fc.constantFrom(FLOAT, HALF),
      (placement, shape, dims, varying, type) => {
        const { h, input, values } = place(placement, type, shape);
        const sizes = shape.map((size, axis) => (varying.includes(axis) ? size : 1));
        const [gamma, beta] = [1, 2].map((seed) => valuesFor(type, product(sizes), seed));
        const numbered = (along: number[]) =>
          indicesOf(shape).map((at) => along.reduce((i, axis) => i * shape[axis] + at[axis], 0));
        const want = oracle(values, numbered(range(3).filter((axis) => !dims.includes(axis))));
        const affine = { gamma: h.input(type, sizes, gamma), beta: h.input(type, sizes, beta) };
        const { output, mean, invStdDev } = normalise(h.graph, input, dims, EPS, affine, h.prog, "norm");
        const { outputs } = h.run([output, mean, invStdDev]);
        expectClose(
          outputs[0],
          numbered(varying).map((at, i) => want.whitened[i] * gamma[at] + beta[at]),
          ...((type === HALF ? [1e-3, 2e-3] : [1e-5, 2e-5]) as [number, number]),
        );
        expectClose(outputs[1], want.mean, 1e-6);
        expectClose(outputs[2], want.invStdDev, 1e-5);
      },
    ),
    { seed: 2, numRuns: 70 },
  );
});

test("layerNorm is one compute set, and keeps its digits beside a large mean", () => {
  const h = new Harness();
  const acts = h.input(FLOAT, [2, 2], [10_000, 10_002, 7, 3]);
  const out = popnn.layerNorm(
    h.graph,
    acts,
    h.input(FLOAT, [2], [2, 3]),
    h.input(FLOAT, [2], [10, 20]),
    0,
    h.prog,
  );
  expect(h.graph.getCounts().computeSets).toBe(1);
  expect(h.read(out)).toEqual([8, 23, 12, 17]);
});

test("a vector's spare lanes report no half overflow", () => {
  const h = new Harness();
  const { output } = normalise(
    h.graph,
    h.input(HALF, [1, 3], [1000, 1000, 1000]),
    [1],
    1e-5,
    {},
    h.prog,
    "norm",
  );
  expect(h.read(output, { floatingPointChecks: true })).toEqual([0, 0, 0]);
});

test("batchNormalise takes folded statistics", () => {
  const h = new Harness();
  const [acts, multiplicand, addend] = [
    h.input(HALF, [1, 2, 2], [1, 2, 3, 4]),
    h.input(HALF, [2], [2, 3]),
    h.input(HALF, [2], [10, 20]),
  ];
  expect(h.read(popnn.batchNormalise(h.graph, acts, multiplicand, addend, h.prog))).toEqual([12, 14, 29, 32]);
});

test("bad arguments are refused", () => {
  const { graph, prog } = new Harness();
  const acts = graph.addVariable(FLOAT, [2, 6]);
  const five = graph.addVariable(FLOAT, [5]);
  const codes = [
    () => popnn.groupNormStatistics(graph, acts, EPS, prog, 4, false),
    () => popnn.batchNormStatistics(graph, five, EPS, prog, false),
    () => popnn.batchNormStatistics(graph, acts, -1, prog, false),
    () => popnn.batchNormWhiten(graph, acts, five, five, prog),
    () => popnn.layerNorm(graph, acts, five, five, EPS, prog),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "shape-mismatch",
    "invalid-shape",
    "invalid-argument",
    "shape-mismatch",
    "shape-mismatch",
  ]);
});

test.each([[["name"]], [[false, "name"]], [[false, true, "name"]]])(
  "a debug context is not taken for a setting: %j",
  (settings) => {
    const { graph, prog } = new Harness();
    const acts = graph.addVariable(FLOAT, [2, 6]);
    expect(thrownBy(() => popnn.batchNormStatistics(graph, acts, EPS, prog, ...settings)).code).toBe(
      "invalid-argument",
    );
  },
);

test.each([[[0, 3, 0]], [[1, 3, 0]], [[1, 0, 3]], [[3, 3, 0]], [[0, 5]]])(
  "the empty groups of %j have a mean and a variance of 0",
  (shape) => {
    const h = new Harness(1);
    const acts = h.graph.addVariable(FLOAT, shape);
    const results = [true, false].flatMap((stable) =>
      popnn.groupNormStatistics(h.graph, acts, 0.25, h.prog, 1, false, stable),
    );
    expect(h.run(results).outputs).toEqual([0, 2, 0, 2].map((x) => new Array(shape[0]).fill(x)));
  },
);

test("createNormParams makes mapped operands for a norm", () => {
  const h = new Harness(4);
  const acts = h.input(HALF, [2, 3], range(6));
  const [gamma, beta] = popnn.createNormParams(h.graph, acts);
  const options = { groupNormStridedChannelGrouping: "false" };
  const [scales, shifts] = [h.feed(gamma, [1, 2, 3]), h.feed(beta, [10, 20, 30])];
  const result = popnn.batchNormalise(h.graph, acts, scales, shifts, h.prog, "norm", options);
  expect(h.read(result)).toEqual([10, 22, 36, 13, 28, 45]);
  const singles = [
    popnn.createNormGamma(h.graph, acts, FLOAT, "g"),
    popnn.createNormBeta(h.graph, acts, "b"),
  ];
  expect(singles.map((t) => [t.elementType(), t.shape()])).toEqual([
    [FLOAT, [3]],
    [HALF, [3]],
  ]);
  expect(thrownBy(() => popnn.createNormParams(h.graph, gamma)).code).toBe("shape-mismatch");
});
