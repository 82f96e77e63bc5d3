import { FLOAT, HALF, INT } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { expectClose, Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as popnn from "../src/index.js";
import {
  logSoftmax,
  logSoftmaxInPlace,
  NonLinearityType,
  nonLinearity,
  nonLinearityInPlace,
  SOFTMAX_SCALING,
  softmax,
} from "../src/index.js";
import { place, placements, valuesFor } from "./inputs.js";

/** The normal distribution, by the midpoint rule. */
const phi = (x: number) =>
  0.5 +
  (sum(range(2000).map((i) => Math.exp(-0.5 * (((i + 0.5) * x) / 2000) ** 2))) * x) /
    2000 /
    Math.sqrt(2 * Math.PI);

test.each<[NonLinearityType, (x: number) => number]>([
  ["RELU", (x) => Math.max(x, 0)],
  ["SIGMOID", (x) => 1 / (1 + Math.exp(-x))],
  ["HARD_SIGMOID", (x) => Math.min(1, Math.max(0, 0.2 * x + 0.5))],
  ["TANH", Math.tanh],
  ["GELU", (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))],
  ["GELU_ERF", (x) => x * phi(x)],
  ["SWISH", (x) => x / (1 + Math.exp(-x))],
])("%s follows its formula", (kind, formula) => {
  const h = new Harness();
  const values = valuesFor(FLOAT, 101, 1);
  const halves = h.input(HALF, [101], values);
  nonLinearityInPlace(h.graph, kind, halves, h.prog);
  const { outputs } = h.run([nonLinearity(h.graph, kind, h.input(FLOAT, [101], values), h.prog), halves]);
  expectClose(outputs[0], values.map(formula), 1e-5, 1e-7);
  expectClose(outputs[1], values.map(formula), 5e-4, 1e-7);
});

test("softmax agrees with doubles, whether rows are whole or cut", () => {
  const shapes = fc.oneof(
    { weight: 4, arbitrary: fc.array(fc.integer({ min: 0, max: 19 }), { minLength: 1, maxLength: 3 }) },
    fc.tuple(fc.integer({ min: 1, max: 2 }), fc.integer({ min: 5000, max: 9000 })),
  );
  fc.assert(
    fc.property(
      placements,
      shapes,
      fc.constantFrom(FLOAT, HALF),
      fc.constantFrom("plain", "log", "scaled"),
      (placement, shape, type, kind) => {
        const { h, input, values } = place(placement, type, shape);
        const length = shape[shape.length - 1];
        const want = range(values.length / length || 0).flatMap((row) => {
          const powers = values.slice(row * length, (row + 1) * length).map(Math.exp);
          const total = sum(powers);
          return powers.map((power) =>
            kind === "log"
              ? Math.log(power / total)
              : (power / total) * (kind === "scaled" ? SOFTMAX_SCALING : 1),
          );
        });
        const out =
          kind === "scaled"
            ? nonLinearity(h.graph, NonLinearityType.SOFTMAX_SCALED, input, h.prog)
            : (kind === "log" ? logSoftmax : softmax)(h.graph, input, h.prog);
        expect(out.shape()).toEqual(shape);
        expectClose(
          h.read(out),
          want,
          type === HALF ? 5e-4 : 1e-5,
          kind === "log" ? 3e-7 : type === HALF ? 3e-8 : 0,
        );
      },
    ),
    { seed: 1, numRuns: 80 },
  );
});

test("softmax neither overflows nor minds a mask", () => {
  const h = new Harness();
  const [a, b] = [0, 1].map(() => h.input(FLOAT, [2, 3], [1e4, 1e4, -Infinity, -1e4, -2e4, -3e4]));
  nonLinearityInPlace(h.graph, NonLinearityType.SOFTMAX, a, h.prog);
  logSoftmaxInPlace(h.graph, b, h.prog);
  expectClose(
    h.run([a, b]).outputs.flat(),
    [0.5, 0.5, 0, 1, 0, 0, -Math.LN2, -Math.LN2, -Infinity, 0, -1e4, -2e4],
    1e-7,
  );
});

test("bad arguments are refused", () => {
  const { graph, prog } = new Harness();
  const t = graph.addVariable(FLOAT, [2]);
  const codes = [
    () => nonLinearity(graph, "ELU" as NonLinearityType, t, prog),
    () => nonLinearity(graph, NonLinearityType.RELU, t.reinterpret(INT), prog),
    () => nonLinearityInPlace(graph, NonLinearityType.SOFTMAX, t.broadcast(2, 0), prog),
    () => softmax(graph, t.at(0), prog),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual(["invalid-argument", "type-mismatch", "not-writable", "invalid-index"]);
});

test.each<[string, NonLinearityType]>([
  ["sigmoid", "SIGMOID"],
  ["relu", "RELU"],
  ["tanh", "TANH"],
  ["gelu", "GELU"],
  ["swish", "SWISH"],
  ["softmaxStable", "SOFTMAX_STABLE"],
  ["scaledSoftmaxStable", "SOFTMAX_SCALED"],
  ["softmax", "SOFTMAX"],
])("%s and its in-place form are %s", (name, kind) => {
  const h = new Harness();
  const t = h.input(FLOAT, [3], [-1, 0.5, 2]);
  const byName = { ...popnn };
  const results = [nonLinearity(h.graph, kind, t, h.prog), byName[name](h.graph, t, h.prog), t];
  byName[`${name}InPlace`](h.graph, t, h.prog);
  const [want, ...forms] = h.run(results).outputs;
  expect(forms).toEqual([want, want]);
});

test("a certain class of the scaled softmax is 62,000", () => {
  const h = new Harness();
  expect(h.read(popnn.scaledSoftmaxStable(h.graph, h.input(FLOAT, [1], [3]), h.prog))).toEqual([62000]);
});
