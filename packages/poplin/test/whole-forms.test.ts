/** A product that runs whole must give the bits of its tiles. The values are fractions, so the order of a sum shows. */
import { FLOAT, HALF, INT, SIGNED_CHAR, type Type } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { Harness, hasCCompiler, randomFloats, seededRandom, type Way, waysOn } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ConvParams, createInput, createWeights, matMulGrouped, reportPlanInfo } from "../src/index.js";
import { fusedConvolution } from "../src/internal.js";
import { anyParams, shapesOf } from "./any-params.js";
import { FLOAT_TYPES, integers, LAYOUTS, operand, planValue } from "./support.js";

const SAME = { paddingLower: [1, 1], paddingUpper: [1, 1] };
/** Sums of large values overflow a half, and those of tiny ones round to a zero of either sign. */
const SCALES = { small: 1, tiny: 1e-4, large: 200, infinite: 1 };

function valuesOf(type: Type, shape: number[], seed: number, scale = 1): number[] {
  if (!type.isFloatingPoint()) return integers(seed, shape, -128, 127);
  return Array.from(randomFloats(seed, product(shape), -scale, scale));
}

/** With a few infinities, which padding must not meet as zeros. */
function withInfinities(values: number[]): number[] {
  const next = seededRandom(values.length);
  return values.map((value) => (next() < 3 / values.length ? value * Infinity : value));
}

const settings = fc.record({
  tiles: fc.constantFrom(1, 4, 64, 256),
  layout: fc.constantFrom(...LAYOUTS),
  availableMemoryProportion: fc.constantFrom(0.6, 0.6, 0),
  isTransposed: fc.boolean(),
  terms: fc.subarray(["bias", "residual", "clamp"]),
  values: fc.constantFrom("small", "tiny", "large", "infinite"),
});
type Settings = typeof settings extends fc.Arbitrary<infer T> ? T : never;

function convolve(params: ConvParams, partialsType: Type, given: Settings, ways: Way[]) {
  const { layout, terms, isTransposed, availableMemoryProportion } = given;
  const options = { partialsType, availableMemoryProportion };
  const h = new Harness(given.tiles);
  const { inputType, outputType } = params;
  const [inShape, weightsShape, outShape] = shapesOf(params);
  const isFloat = inputType.isFloatingPoint();
  const scale = SCALES[given.values];
  const x = valuesOf(inputType, inShape, 1, scale);
  const finite = valuesOf(inputType, weightsShape, 2, scale);
  const w = isFloat && given.values === "infinite" ? withInfinities(finite) : finite;
  const input = operand(h, layout, inputType, inShape, x, () => createInput(h.graph, params, "x", options));
  const weights = operand(h, layout, inputType, weightsShape, w, () =>
    createWeights(h.graph, params, "w", options),
  );
  const term = (name: string, shape: number[]) =>
    terms.includes(name) ? h.awkwardInput(outputType, shape, valuesOf(outputType, shape, 3), 4) : undefined;
  const fused = {
    bias: term("bias", [outShape[1]]),
    residual: term("residual", outShape),
    clamp: isFloat && terms.includes("clamp") ? ([-0.7, 2.3] as const) : undefined,
  };
  const taps = isTransposed ? weights.dimShufflePartial([1], [2]) : weights;
  const out = fusedConvolution(h.graph, input, taps, params, isTransposed, fused, h.prog, "conv", options);
  const plan = reportPlanInfo(h.graph, params, options);
  const several = ["ways", "steps", "rounds"].filter((label) => planValue(plan, label) > 1);
  return { ...h.run([out], {}, ways), several };
}

test("any convolution", () => {
  const seen = { ways: 0, steps: 0, rounds: 0, warnings: 0 };
  // Only a long sum is cut into ways.
  const deepened = fc.tuple(anyParams, fc.constantFrom(1, 13, 13)).map(([each, depth]) => {
    if (each.params.inputChannelsPerConvGroup > 1) each.params.inputChannelsPerConvGroup *= depth;
    return each;
  });
  const property = fc.property(deepened, settings, ({ params, partialsType }, given) => {
    const { wholeForms, several, warnings } = convolve(params, partialsType, given, []);
    if (wholeForms > 0) for (const label of [...several, ...warnings.map(() => "warnings")]) seen[label]++;
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
  for (const [label, count] of Object.entries(seen)) expect(count, label).toBeGreaterThan(0);
});

test("any grouped product", () => {
  const size = fc.integer({ min: 1, max: 40 });
  const property = fc.property(
    fc.tuple(fc.constantFrom(1, 1, 3), size, fc.integer({ min: 1, max: 300 }), size),
    fc.constantFrom(...FLOAT_TYPES, [INT, INT, FLOAT] as const),
    settings,
    ([groups, m, k, n], [type, output, partialsType], { tiles, availableMemoryProportion }) => {
      const h = new Harness(tiles);
      const [a, b] = [
        [groups, m, k],
        [groups, k, n],
      ].map((shape, i) => h.awkwardInput(type, shape, valuesOf(type, shape, i), k + i));
      const out = matMulGrouped(h.graph, a, b, h.prog, output, "", {
        partialsType,
        availableMemoryProportion,
      });
      expect(h.run([out]).wholeForms).toBe(1);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test("a result does not take the place of an input that is still being read", () => {
  // The input dies with the first compute set, and the result is born with the last.
  const h = new Harness(64);
  const input = (shape: number[]) => h.input(FLOAT, shape, valuesOf(FLOAT, shape, 1, 0.1));
  let x = input([1, 1, 200]);
  for (let layer = 0; layer < 3; layer++) x = matMulGrouped(h.graph, x, input([1, 200, 200]), h.prog);
  expect(h.run([matMulGrouped(h.graph, x, input([1, 200, 3]), h.prog)]).wholeForms).toBe(4);
});

// Each has work for two threads. A row takes one kernel, whatever its plan.
describe.each(["wasm", "native"] as const)("on the backend %s, with one thread and two", (backend) => {
  test.for([
    ["floats", FLOAT, FLOAT, 37, 21, 2],
    ["depthwise floats", FLOAT, FLOAT, 1, 1, 203],
    ["halves with half partials", HALF, HALF, 50, 7, 3],
    ["bytes", SIGNED_CHAR, FLOAT, 45, 3, 4],
  ] as const)("%s", ([_, type, partialsType, ins, outs, groups], { skip }) => {
    skip(backend === "native" && !hasCCompiler(), "needs cc");
    const output = type.isFloatingPoint() ? type : INT;
    const params = new ConvParams(type, output, 1, [13, 11], [3, 3], ins, outs, groups, SAME);
    const common = { layout: "created", isTransposed: false, terms: ["bias", "residual"] } as const;
    for (const given of [
      { ...common, tiles: 64, availableMemoryProportion: 0.6, values: "infinite" },
      { ...common, tiles: 4, availableMemoryProportion: 0, values: "small" },
    ])
      expect(convolve(params, partialsType, given, waysOn(backend)).wholeForms).toBe(1);
  });
});
