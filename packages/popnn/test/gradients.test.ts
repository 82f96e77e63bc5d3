/** Each gradient is held to central differences, in doubles, of its forward formula. */
import { FLOAT, HALF, INT, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, range, sum } from "@emu/poplar/internal";
import { expectClose, Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as popnn from "../src/index.js";
import { indicesOf, place, placements, valuesFor } from "./inputs.js";

/** The gradient of Σ weights · f(x). */
function differences(f: (x: number[]) => number[], x: number[], weights: number[]): number[] {
  const at = (i: number, step: number) => sum(f(x.with(i, x[i] + step)).map((y, j) => y * weights[j]));
  return x.map((_, i) => (at(i, 1e-5) - at(i, -1e-5)) / 2e-5);
}

const each = (f: (x: number) => number) => (xs: number[]) => xs.map(f);
const phi = (x: number) =>
  0.5 +
  (sum(range(400).map((i) => Math.exp(-0.5 * (((i + 0.5) * x) / 400) ** 2))) * x) /
    400 /
    Math.sqrt(2 * Math.PI);
const softmax = (scale: number) => (xs: number[]) =>
  xs.map((x, i) => (scale * Math.exp(x)) / sum(xs.slice(i - (i % 7), i - (i % 7) + 7).map(Math.exp)));

test.each<[popnn.NonLinearityType, (x: number[]) => number[]]>([
  ["RELU", each((x) => Math.max(x, 0))],
  ["SIGMOID", each((x) => 1 / (1 + Math.exp(-x)))],
  ["HARD_SIGMOID", each((x) => Math.min(1, Math.max(0, 0.2 * x + 0.5)))],
  ["TANH", each(Math.tanh)],
  ["GELU", each((x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))))],
  ["GELU_ERF", each((x) => x * phi(x))],
  ["SWISH", each((x) => x / (1 + Math.exp(-x)))],
  ["SOFTMAX", softmax(1)],
  ["SOFTMAX_STABLE", softmax(1)],
  ["SOFTMAX_SCALED", softmax(popnn.SOFTMAX_SCALING)],
])("the gradient of %s", (kind, f) => {
  const h = new Harness();
  const x = valuesFor(FLOAT, 28, 1).map((value) => value + 1 / 128);
  const g = valuesFor(FLOAT, 28, 2).map((value) => value / 4);
  const act = ["GELU", "GELU_ERF", "SWISH"].includes(kind) ? x : f(x);
  const { outputs } = h.run(
    [FLOAT, HALF].map((type) =>
      popnn.nonLinearityInputGradient(
        h.graph,
        kind,
        h.input(type, [4, 7], act),
        h.input(type, [4, 7], g),
        h.prog,
      ),
    ),
  );
  const want = differences(f, x, g);
  const scale = kind === "SOFTMAX_SCALED" ? popnn.SOFTMAX_SCALING : 1;
  expectClose(outputs[0], want, 1e-5, 2e-6 * scale);
  expectClose(outputs[1], want, 1e-3, 1e-3 * scale);
});

test("slopes saturate for huge inputs", () => {
  const h = new Harness();
  const [x, g] = [
    [-3e38, 3e38],
    [1, 1],
  ].map((values) => h.input(FLOAT, [2], values));
  const kinds = ["GELU", "GELU_ERF", "SWISH"] as const;
  for (const output of h.run(
    kinds.map((kind) => popnn.nonLinearityInputGradient(h.graph, kind, x, g, h.prog)),
  ).outputs)
    expectClose(output, [0, 1], 0, 1e-30);
});

test("the norms' gradients, from the activations and from the whitened ones", () => {
  const property = fc.property(
    placements,
    fc.constantFrom("batch", "instance", "layer", "group"),
    fc.constantFrom([3, 6, 5], [2, 4, 2, 3], [5, 6], [1, 2, 9]),
    fc.constantFrom(FLOAT, FLOAT, HALF),
    fc.boolean(),
    (placement, kind, shape, type, isStrided) => {
      const { h, input: acts, values: x } = place(placement, type, shape);
      const channels = shape[1];
      const [g, gamma] = [x.length, channels].map((length, i) =>
        valuesFor(type, length, i).map((v) => v / 4),
      );
      const indices = indicesOf(shape);
      const keys = indices.map(([n, c]) => {
        const group = isStrided ? c % 2 : Math.floor((2 * c) / channels);
        return { batch: c, instance: n * channels + c, layer: n, group: 2 * n + group }[kind];
      });
      const statistics = (xs: number[]) =>
        range(Math.max(...keys) + 1).map((key) => {
          const own = xs.filter((_, i) => keys[i] === key);
          const mean = sum(own) / own.length;
          return [mean, (sum(own.map((v) => (v - mean) ** 2)) / own.length + 0.5) ** -0.5];
        });
      const whiten = (xs: number[], found = statistics(xs)) =>
        xs.map((v, i) => (v - found[keys[i]][0]) * found[keys[i]][1]);
      const scale = (xs: number[], by: number[]) => xs.map((v, i) => v * by[indices[i][1]]);
      const want = [
        differences((xs) => scale(whiten(xs), gamma), x, g),
        differences((by) => scale(whiten(x), by), gamma, g),
        differences((by) => indices.map(([, c]) => by[c]), gamma, g),
      ];

      const vector = (values: number[]) => h.input(type, [values.length], values);
      const [mean, inverse] = [0, 1].map((i) => vector(statistics(x).map((pair) => pair[i])));
      const [grads, whitened, scales] = [
        h.input(type, shape, g),
        h.input(type, shape, whiten(x)),
        vector(gamma),
      ];
      const tail = [h.prog, FLOAT, "norm", { groupNormStridedChannelGrouping: isStrided }] as const;
      const { [`${kind}NormGradients` as const]: ofInput, [`${kind}NormParamGradients` as const]: ofParams } =
        popnn;
      const { outputs } = h.run([
        ofInput(h.graph, acts, grads, mean, inverse, scales, ...tail),
        ...ofParams(h.graph, acts, grads, mean, inverse, ...tail),
        ofInput(h.graph, whitened, grads, inverse, scales, ...tail),
        ...ofParams(h.graph, whitened, grads, ...tail),
      ]);
      const tolerance = type === HALF ? 5e-3 : 1e-5;
      for (const [i, output] of outputs.entries()) expectClose(output, want[i % 3], tolerance, tolerance);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a norm's update adds scaled deltas", () => {
  const h = new Harness();
  const [gammaDelta, betaDelta, gamma, beta] = range(4).map((i) => h.input(HALF, [2], [i, i + 1]));
  popnn.batchNormParamUpdate(h.graph, gammaDelta, betaDelta, -0.5, gamma, beta, h.prog);
  popnn.groupNormParamUpdate(h.graph, gammaDelta, betaDelta, h.input(FLOAT, [], [2]), gamma, beta, h.prog);
  expect(h.run([gamma, beta]).outputs).toEqual([
    [2, 4.5],
    [4.5, 7],
  ]);
});

test.each([
  ["SUM_SQUARED_LOSS", FLOAT, 1],
  ["CROSS_ENTROPY_LOSS", FLOAT, 1],
  ["CROSS_ENTROPY_LOSS", HALF, 1024],
] as const)("calcLoss: %s of %s", (lossType, type, scaling) => {
  const h = new Harness();
  const shape = [4, 3];
  const p = [0.5, 0.25, 0.25, 0, 0.125, 0.875, 0.25, 0.75, 0, 0.625, 0.25, 0.125];
  const labels = [0, 1, 0xffffffff, 0];
  const zeros = (dims: number[]) => h.input(type, dims, Array(product(dims)).fill(0));
  const [loss, deltas, count] = [zeros([4]), zeros(shape), h.input(UNSIGNED_INT, [], [10])];
  const batch = [
    h.input(
      type,
      shape,
      p.map((v) => v * scaling),
    ),
    h.input(UNSIGNED_INT, [4], labels),
    loss,
    deltas,
  ] as const;
  const deltasScale = scaling > 1 ? 8 : 1;
  h.prog.add(
    scaling > 1
      ? popnn.calcLoss(
          h.graph,
          ...batch,
          h.input(type, [], [deltasScale]),
          h.input(type, [], [scaling]),
          count,
          lossType,
        )
      : popnn.calcLoss(h.graph, ...batch, count, lossType),
  );
  h.prog.add(popnn.calcAccuracy(h.graph, batch[0], batch[1], count));
  const rows = labels.map((label, row) =>
    range(3).map((c) => (label > 2 ? 0 : p[3 * row + c] - Number(c === label))),
  );
  const losses = rows.map((row, i) =>
    lossType === "SUM_SQUARED_LOSS" ? sum(row.map((v) => v * v)) / 2 : -Math.log(p[3 * i + labels[i]] ?? 1),
  );
  const { outputs } = h.run([loss, deltas, count]);
  expectClose(outputs[0], losses, type === HALF ? 1e-3 : 1e-6);
  expectClose(
    outputs[1],
    rows.flat().map((v) => v * deltasScale),
    0,
  );
  expect(outputs[2]).toEqual([14]);
});

test("bad arguments are refused", () => {
  const { graph, prog } = new Harness();
  const [matrix, two, three] = [[2, 3], [2], [3]].map((shape): Tensor => graph.addVariable(FLOAT, shape));
  const labels = two.reinterpret(INT);
  const codes = [
    () => popnn.nonLinearityInputGradient(graph, "RELU", two, three, prog),
    () => popnn.batchNormGradients(graph, matrix, matrix, two, three, prog),
    () => popnn.layerNormParamGradients(graph, matrix, two, prog),
    () => popnn.layerNormParamUpdate(graph, two, two, 1, three, three, prog),
    () => popnn.calcLoss(graph, matrix, labels, three, matrix, "SUM_SQUARED_LOSS"),
    () => popnn.calcAccuracy(graph, matrix, two, labels),
    () => popnn.calcLoss(graph, matrix, labels, two, matrix, "MSE" as never),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([...Array(5).fill("shape-mismatch"), "type-mismatch", "invalid-argument"]);
});
