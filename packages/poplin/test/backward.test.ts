import { FLOAT, HALF, INT } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { expectClose, Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  ConvParams,
  calculateWeightDeltas,
  convolution,
  convolutionBiasUpdate,
  convolutionWeightUpdate,
  getGradientParams,
  getWeightUpdateParams,
  weightsTransposeChansFlipXY,
} from "../src/index.js";
import { anyParams, shapesOf } from "./any-params.js";
import { convolve, gradients } from "./oracle.js";
import { integers } from "./support.js";

const floatParams = anyParams.filter(({ params }) => params.inputType.isFloatingPoint());
const SAME = { paddingLower: [1, 1], paddingUpper: [1, 1] };

function setUp(params: ConvParams, tiles: number, awkward = false) {
  const h = new Harness(tiles);
  const shapes = shapesOf(params);
  const values = shapes.map((shape, i) => integers(i + 1, shape, -2, 2));
  const [x, w, z] = shapes.map((shape, i) =>
    awkward
      ? h.awkwardInput(params.inputType, shape, values[i], i)
      : h.input(params.inputType, shape, values[i]),
  );
  return { h, x, w, z, values, expected: gradients(params, values[0], values[1], values[2]) };
}

function check(params: ConvParams, tiles: number, awkward = false, options = {}) {
  const { h, x, w, z, expected } = setUp(params, tiles, awkward);
  const back = getGradientParams(params);
  const dx = convolution(h.graph, z, w, back, true, h.prog, "dx", { ...options, pass: "TRAINING_BWD" });
  const dw = calculateWeightDeltas(h.graph, z, x, params, h.prog, "dw", { ...options, pass: "TRAINING_WU" });
  expect([dx.shape(), dw.shape()]).toEqual([x.shape(), w.shape()]);
  expect([dw.elementType(), dw.isParallelWriteable()]).toEqual([params.outputType, true]);
  const { outputs } = h.run([dx, dw]);
  expectClose(outputs[0], expected.input, 0);
  expectClose(outputs[1], expected.weights, 0);
}

test("both gradients agree with the oracle for every transform and type", () => {
  fc.assert(
    fc.property(
      floatParams,
      fc.constantFrom(1, 4, 4, 64),
      fc.boolean(),
      ({ params, partialsType }, tiles, awkward) => check(params, tiles, awkward, { partialsType }),
    ),
    { seed: 2, numRuns: 40 },
  );
});

test("and for depthwise layers, which sum row by row", () => {
  const depthwise = { inputChannelsPerConvGroup: 1, outputChannelsPerConvGroup: 1, numConvGroups: 5 };
  fc.assert(
    fc.property(floatParams, ({ params }) => check(Object.assign(params, depthwise), 4)),
    { seed: 4, numRuns: 25 },
  );
});

test.each([
  ["3×3 on the whole chip", new ConvParams(HALF, 2, [13, 11], [3, 3], 40, 24, 1, SAME), 1472],
  ["depthwise", new ConvParams(FLOAT, 2, [12, 11], [3, 3], 1, 1, 20, SAME, {}, { stride: [2, 1] }), 64],
  ["strided 1×1", new ConvParams(HALF, 2, [8, 7], [1, 1], 9, 17, 1, {}, {}, { stride: [2, 2] }), 64],
  ["no field", new ConvParams(FLOAT, 5, [], [], 3, 4, 2), 4],
  ["no outputs", new ConvParams(FLOAT, 2, [2], [5], 3, 4, 1), 4],
  ["no inputs", new ConvParams(FLOAT, 2, [0], [2], 3, 4, 1, { paddingLower: [3] }), 4],
])("%s", (_, params, tiles) => check(params, tiles));

/** [a, groups, b, rest] as [b, groups, a, rest]. */
function exchanged(values: number[], a: number, groups: number, b: number): number[] {
  const rest = values.length / (a * groups * b);
  return range(b).flatMap((j) =>
    range(groups).flatMap((g) =>
      range(a).flatMap((i) => values.slice(((i * groups + g) * b + j) * rest).slice(0, rest)),
    ),
  );
}

test("getWeightUpdateParams describes the convolution that gives the weights' gradient", () => {
  fc.assert(
    fc.property(anyParams, ({ params }) => {
      params.numConvGroups = 1;
      const { batchSize, inputChannelsPerConvGroup: ins, outputChannelsPerConvGroup: outs } = params;
      const [x, w, z] = shapesOf(params).map((shape, i) => integers(i, shape));
      const update = getWeightUpdateParams(params);
      update.validate();
      expect(update.getOutputFieldShape()).toEqual(params.kernelShape);
      const found = convolve(update, exchanged(x, batchSize, 1, ins), exchanged(z, batchSize, 1, outs));
      expectClose(exchanged(found, ins, 1, outs), gradients(params, x, w, z).weights, 0);
    }),
    { seed: 3, numRuns: 100 },
  );
});

test("the updates add scaled gradients, and weights can be transposed apart", () => {
  const params = new ConvParams(HALF, 2, [5, 4], [3, 2], 3, 4, 2, SAME);
  const { h, x, w, z, values, expected } = setUp(params, 4);
  const back = getGradientParams(params);
  const transposed = h.input(HALF, shapesOf(back)[1], values[1]);
  weightsTransposeChansFlipXY(h.graph, w, transposed, h.prog);
  const dx = convolution(h.graph, z, transposed, back, false, h.prog);
  const biases = h.input(HALF, [8], range(8));
  convolutionWeightUpdate(h.graph, z, w, x, params, -0.5, h.prog);
  convolutionBiasUpdate(h.graph, z, biases, h.input(FLOAT, [], [2]), {}, h.prog);
  const pixels = product(params.getOutputFieldShape());
  const sums = range(8);
  for (const [i, value] of values[2].entries()) sums[Math.floor(i / pixels) % 8] += 2 * value;
  const { outputs } = h.run([dx, w, biases]);
  expectClose(outputs[0], expected.input, 0);
  expectClose(
    outputs[1],
    values[1].map((value, i) => value - 0.5 * expected.weights[i]),
    0,
  );
  expectClose(outputs[2], sums, 0);
});

test("bad arguments are refused", () => {
  const params = new ConvParams(FLOAT, 2, [5], [3], 3, 4, 1);
  const { h, x, w, z } = setUp(params, 4);
  const { graph, prog } = h;
  const codes = [
    () => calculateWeightDeltas(graph, x, z, params, prog),
    () => calculateWeightDeltas(graph, z.reinterpret(INT), x, params, prog),
    () => convolutionWeightUpdate(graph, z, x, x, params, 1, prog),
    () => convolutionWeightUpdate(graph, z, w, x, params, w, prog),
    () => convolutionBiasUpdate(graph, z, w, 1, {}, prog),
    () => weightsTransposeChansFlipXY(graph, w, w, prog),
    () => getGradientParams({} as ConvParams),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "shape-mismatch",
    "type-mismatch",
    ...Array(4).fill("shape-mismatch"),
    "invalid-argument",
  ]);
});
