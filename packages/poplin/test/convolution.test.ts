import { FLOAT, HALF, Sequence } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { expectClose, Harness, randomFloats, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  addBias,
  ConvParams,
  convolution,
  convolutionWithOutput,
  createBiases,
  createInput,
  createWeights,
  getDilatedSize,
  getInputIndex,
  getKernelIndex,
  multiconv,
  reportPlanInfo,
} from "../src/index.js";
import { fusedConvolution } from "../src/internal.js";
import { anyParams, shapesOf } from "./any-params.js";
import { convolve, pairsAlong } from "./oracle.js";
import { integers, LAYOUTS, operand, planValue } from "./support.js";

function check(params: ConvParams, tiles: number, layout: (typeof LAYOUTS)[number], options = {}) {
  const h = new Harness(tiles);
  const [inShape, weightsShape, outShape] = shapesOf(params);
  const [x, w] = [integers(1, inShape), integers(2, weightsShape, -2, 2)];
  const input = operand(h, layout, params.inputType, inShape, x, () =>
    createInput(h.graph, params, "x", options),
  );
  const weights = operand(h, layout, params.inputType, weightsShape, w, () =>
    createWeights(h.graph, params, "w", options),
  );
  const out = convolution(h.graph, input, weights, params, false, h.prog, "conv", options);
  expect(out.shape()).toEqual(outShape);
  expect(out.elementType()).toBe(params.outputType);
  expectClose(h.read(out), convolve(params, x, w), 0);
}

test("every transform, type and layout agrees with the oracle", () => {
  const setting = [
    fc.constantFrom(1, 4, 4, 64, 1472),
    fc.constantFrom(...LAYOUTS),
    fc.constantFrom(0.6, 0),
  ] as const;
  fc.assert(
    fc.property(anyParams, ...setting, ({ params, partialsType }, tiles, layout, availableMemoryProportion) =>
      check(params, tiles, layout, { partialsType, availableMemoryProportion }),
    ),
    { seed: 1, numRuns: 80 },
  );
});

const SAME = { paddingLower: [1, 1], paddingUpper: [1, 1] };

test.each([
  ["dense", 40, 24, 1],
  ["depthwise", 1, 1, 44],
  ["no input channels", 0, 5, 2],
])("a padded 3×3 layer on the whole chip: %s", (_, ins, outs, groups) => {
  check(new ConvParams(FLOAT, 2, [13, 11], [3, 3], ins, outs, groups, SAME), 1472, "created");
});

test("the weights of the opposite pass give the transpose of the convolution", () => {
  // For a linear map C, y · Cx = Cᵀy · x.
  const forward = new ConvParams(FLOAT, 1, [7, 7], [3, 3], 3, 5, 2, SAME, {}, { stride: [2, 2] });
  const backward = new ConvParams(FLOAT, 1, [4, 4], [3, 3], 5, 3, 2, { ...SAME, dilation: [2, 2] });
  const [inShape, weightsShape, outShape] = shapesOf(forward);
  const [x, w, y] = [integers(1, inShape), integers(2, weightsShape), integers(3, outShape)];
  const h = new Harness();
  const back = convolution(
    h.graph,
    h.input(FLOAT, outShape, y),
    h.input(FLOAT, weightsShape, w),
    backward,
    true,
    h.prog,
  );
  const dot = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  expect(dot(h.read(back), x)).toBe(dot(y, convolve(forward, x, w)));
});

test.each([
  [4, 0.6, 6, false],
  [1472, 0.6, 6, true],
  [64, 0.6, 1, true],
  [2, 0, 6, true],
])(
  "fused work is done once, on %i tiles with %d of their memory",
  (tiles, availableMemoryProportion, size, reduces) => {
    const params = new ConvParams(FLOAT, 1, [size, size], [3, 3], reduces ? 96 : 8, 75, 2, SAME);
    const options = { availableMemoryProportion };
    const h = new Harness(tiles);
    const plan = reportPlanInfo(h.graph, params, options);
    expect(planValue(plan, "ways") * planValue(plan, "steps") > 1).toBe(reduces);
    const shapes = [...shapesOf(params), [150]];
    const [x, w, r, b] = shapes.map((shape, i) => integers(i, shape));
    const [input, weights, residual, bias] = [x, w, r, b].map((values, i) =>
      h.input(FLOAT, shapes[i], values),
    );
    const fused = { bias, residual, clamp: [0, 60] as const };
    const out = fusedConvolution(h.graph, input, weights, params, false, fused, h.prog, "conv", options);
    const want = convolve(params, x, w).map((sum, i) =>
      Math.min(60, Math.max(0, sum + b[Math.floor(i / size ** 2)] + r[i])),
    );
    expectClose(h.read(out), want, 0);
  },
);

test("biases are added to their channels", () => {
  const params = new ConvParams(FLOAT, 2, [5], [2], 3, 4, 1);
  const h = new Harness();
  const [x, w, b] = [randomFloats(1, 30), randomFloats(2, 24), [1, 2, 3, 4]];
  const out = convolution(
    h.graph,
    h.feed(createInput(h.graph, params), x),
    h.feed(createWeights(h.graph, params), w),
    params,
    false,
    h.prog,
  );
  addBias(h.graph, out, h.feed(createBiases(h.graph, out), b), h.prog);
  expectClose(
    h.read(out),
    convolve(params, x, w).map((sum, i) => sum + b[(i >> 2) % 4]),
    0,
    1e-6,
  );
});

test("bad arguments are refused before anything is added", () => {
  const { graph, prog } = new Harness();
  const make = () => new ConvParams(FLOAT, 1, [5, 5], [3, 3], 2, 4, 1);
  const [x, w] = [createInput(graph, make()), createWeights(graph, make())];
  const before = graph.getCounts().variables;
  const codeWith = (change: (params: ConvParams) => unknown) => {
    const params = make();
    change(params);
    return thrownBy(() => convolution(graph, x, w, params, false, prog)).code;
  };
  expect(codeWith((p) => p.outputTransform.stride.fill(0))).toBe("invalid-argument");
  expect(codeWith((p) => p.inputTransform.paddingLower.pop())).toBe("invalid-argument");
  expect(codeWith((p) => Object.assign(p.inputTransform, { stride: [2, 2] }))).toBe("invalid-argument");
  expect(codeWith((p) => p.inputTransform.truncationLower.fill(6))).toBe("invalid-shape");
  expect(codeWith((p) => Object.assign(p, { batchSize: 2 }))).toBe("shape-mismatch");
  expect(codeWith((p) => Object.assign(p, { inputType: HALF }))).toBe("type-mismatch");
  expect(codeWith((p) => p.inputTransform.paddingUpper.fill(2 ** 30))).toBe("limit-exceeded");
  expect(thrownBy(() => convolution(graph, x, w, make(), true, prog)).code).toBe("shape-mismatch");
  expect(thrownBy(() => addBias(graph, x, w, prog)).code).toBe("shape-mismatch");
  expect(graph.getCounts().variables).toBe(before);
});

test("convolutionWithOutput fills a tensor, for which createBiases takes the same parameters", () => {
  const h = new Harness(4);
  const { graph, prog } = h;
  const params = new ConvParams(FLOAT, 1, [3], [2], 1, 2, 1);
  const options = {
    "experimental.slicVmac16": "true",
    partialsType: "float",
    availableMemoryProportion: "0.3",
  } as const;
  const [input, weights] = [
    h.input(FLOAT, [1, 1, 3], [1, 2, 4]),
    h.input(FLOAT, [1, 2, 1, 2], [1, 1, -1, 1]),
  ];
  const out = h.awkwardInput(FLOAT, [1, 2, 2], [9, 9, 9, 9], 1);
  convolutionWithOutput(graph, input, weights, out, params, false, prog, "conv", options);
  addBias(graph, out, h.feed(createBiases(graph, out, params, "b", options), [10, 20]), prog);
  expect(h.read(out)).toEqual([13, 16, 21, 22]);
  const codes = [
    () => convolutionWithOutput(graph, input, weights, out.flatten(), params, false, prog),
    () => convolutionWithOutput(graph, input, weights, graph.clone(HALF, out), params, false, prog),
    () => createBiases(graph, out, params, "b", { availableMemoryProportion: "lots" }),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual(["shape-mismatch", "type-mismatch", "invalid-option"]);
});

test("getInputIndex and getKernelIndex give the pairs that each output sums", () => {
  const property = fc.property(anyParams, ({ params }) => {
    const dim = params.getNumFieldDims() - 1;
    for (const [at, pairs] of pairsAlong(params, dim).entries()) {
      const byTap = range(params.kernelShape[dim]).map((tap) => [getInputIndex(dim, at, tap, params), tap]);
      const byInput = range(params.inputFieldShape[dim]).map((i) => [i, getKernelIndex(dim, at, i, params)]);
      for (const found of [byTap, byInput])
        expect(found.filter((pair) => !pair.includes(undefined)).sort()).toEqual(pairs.toSorted());
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
  expect([0, 1, 3].map((size) => getDilatedSize(size, 4))).toEqual([0, 1, 9]);
  const params = new ConvParams(FLOAT, 1, [5], [2], 1, 1, 1);
  for (const [dim, output, tap] of [
    [1, 0, 0],
    [0, 4, 0],
    [0, 0, 2],
  ])
    expect(thrownBy(() => getInputIndex(dim, output, tap, params)).code).toBe("invalid-index");
});

test("multiconv gives each convolution's result, and checks all of them first", () => {
  const h = new Harness(4);
  const set = [
    new ConvParams(HALF, 2, [4, 4], [2, 2], 1, 2, 3),
    new ConvParams(FLOAT, 1, [7], [3], 5, 2, 1),
  ].map((params) => ({ params }));
  const expected = [];
  const args = set.map(({ params }, i) => {
    const tensors = [multiconv.createInput(h.graph, set, i), multiconv.createWeights(h.graph, set, i)];
    const values = tensors.map((t, seed) => integers(seed, t.shape()));
    expected.push(convolve(params, values[0], values[1]));
    return { params, inputs: h.feed(tensors[0], values[0]), weights: h.feed(tensors[1], values[1]) };
  });
  const counted = [args[0], { ...args[1], options: { insertTransformsCycleCountProgs: true } }];
  const untouched = new Sequence();
  const codes = [
    () =>
      multiconv.convolution(h.graph, [args[0], { ...args[1], inputs: args[1].weights }], false, untouched),
    () => multiconv.convolution(h.graph, counted, false, untouched),
    () => multiconv.convolution(h.graph, args, false, untouched, "", { planType: "both" as "serial" }),
    () => multiconv.createInput(h.graph, set, 2),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual(["shape-mismatch", "invalid-argument", "invalid-option", "invalid-index"]);
  expect(untouched.isEmpty()).toBe(true);
  const results = multiconv.convolution(h.graph, counted, false, h.prog, "", { planType: "serial" });
  for (const [i, output] of h.run(results).outputs.entries())
    expect(output.map((x) => x + 0)).toEqual(expected[i]);
});
