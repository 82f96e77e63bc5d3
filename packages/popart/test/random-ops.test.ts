import { Target } from "@emu/poplar";
import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, DataFlow, type HostTensor } from "../src/index.js";
import { floats, ints, numbers, open, runOp, subgraph, tensor } from "./run-op.js";

const COUNT = 20_000;
const shape = [COUNT];

function sessionOf(build: (builder: Builder) => string[], options = {}) {
  const builder = new Builder();
  for (const id of build(builder)) builder.addOutputTensor(id);
  return open(builder, options);
}

const next = (session: ReturnType<typeof open>) => Object.values(session.run({})).map(numbers);

/** One node's first draw, which must be the same checked and unchecked. */
function draw(type: string, input: HostTensor | undefined, attributes = {}): HostTensor {
  const [checked, unchecked] = [true, false].map((check) => {
    const session = sessionOf(
      (b) =>
        b.customOp(
          { domain: "ai.onnx", type, version: 21 },
          input ? [b.addInitializedInputTensor(input)] : [],
          1,
          attributes,
        ),
      { engineOptions: { check } },
    );
    return Object.values(session.run({}))[0];
  });
  expect(numbers(unchecked)).toEqual(numbers(checked));
  return checked;
}

/** That `share` of the draws pass `isCounted`, within five standard deviations. */
function expectShare(values: number[], isCounted: (value: number) => boolean, share: number): void {
  const error = Math.abs(values.filter(isCounted).length / values.length - share);
  expect(error).toBeLessThanOrEqual(5 * Math.sqrt((share * (1 - share)) / values.length));
}

test.each([undefined, 3])("a normal draw has its quantiles, with the seed %s", (seed) => {
  const values = numbers(draw("RandomNormal", undefined, { shape, mean: 5, scale: 2, seed }));
  for (const [bound, share] of [
    [1, 0.02275],
    [3, 0.15866],
    [5, 0.5],
    [7, 0.84134],
  ])
    expectShare(values, (x) => x < bound, share);
});

test.each(["float32", "float16", "bfloat16", "float64"] as const)(
  "a uniform draw of %s stays below high",
  (type) => {
    const drawn = draw("RandomUniformLike", tensor(type, shape, [0]), { low: -1, high: 3 });
    expect([drawn.type, drawn.dims]).toEqual([type, shape]);
    expectShare(numbers(drawn), (x) => x >= -1 && x < 3, 1);
    expectShare(numbers(drawn), (x) => x < 0, 0.25);
  },
);

test("dtype gives the type, and a shape may be empty or have no dimensions", () => {
  expect(draw("RandomNormalLike", ints(1, 2), { dtype: "float16" })).toMatchObject({
    type: "float16",
    dims: [2],
  });
  expect(draw("RandomUniform", undefined, { shape: [2, 0], seed: 1 }).dims).toEqual([2, 0]);
  expect(draw("RandomNormal", undefined, { shape: [] }).dims).toEqual([]);
});

test("Bernoulli succeeds with each element's probability", () => {
  const chances = [0, 0.25, 0.875, 1];
  const p = tensor(
    "float16",
    [4, COUNT],
    chances.flatMap((chance) => new Array(COUNT).fill(chance)),
  );
  const drawn = draw("Bernoulli", p, { dtype: "int8" });
  expect(drawn.type).toBe("int8");
  for (const [i, chance] of chances.entries())
    expectShare(numbers(drawn).slice(i * COUNT, (i + 1) * COUNT), (x) => x === 1, chance);
});

test("Multinomial follows each row's softmax", () => {
  const rows = [
    [0.5, 0, 0.125, 0.375],
    [0, 0.9, 0.1, 0],
  ];
  const logits = floats(
    [2, 4],
    rows.flat().map((p) => Math.log(p) + 100),
  );
  const drawn = draw("Multinomial", logits, { sample_size: 5000, seed: 2 });
  expect([drawn.type, drawn.dims]).toEqual(["int32", [2, 5000]]);
  for (const [i, row] of rows.entries())
    for (const [label, p] of row.entries())
      expectShare(numbers(drawn).slice(i * 5000, (i + 1) * 5000), (x) => x === label, p);
});

/** Equal nodes whose inputs are all constants, one of them a product's weight and one within a loop. */
function drawing(b: Builder): string[] {
  const { aiOnnx } = b;
  const constant = (host: HostTensor) => b.addInitializedInputTensor(host);
  const weight = aiOnnx.randomnormallike([constant(floats([2, 8]))]);
  const body = subgraph(b, 2, (inner, [, goesOn]) => [
    goesOn,
    inner.aiOnnx.randomuniform([], { shape: [8] }),
  ]);
  return [
    aiOnnx.randomuniform([], { shape: [8] }),
    aiOnnx.randomuniform([], { shape: [8] }),
    aiOnnx.matmul([constant(floats([1, 2])), weight]),
    aiOnnx.bernoulli([constant(floats([64], [0.5]))]),
    aiOnnx.multinomial([constant(floats([1, 50], [0]))], { sample_size: 8 }),
    aiOnnx.loop([constant(tensor("int64", [], [2])), ""], { body })[0],
  ];
}

test("nodes, turns and runs all differ, and setRandomSeed repeats them", () => {
  const session = sessionOf(drawing);
  const twoRuns = (seed: number) => {
    session.setRandomSeed(seed);
    return [...next(session), ...next(session)];
  };
  const draws = [...twoRuns(1), ...twoRuns(2)];
  expect(new Set(draws.map(String)).size).toBe(draws.length);
  expect(new Set(draws[5]).size).toBe(16);
  expect(twoRuns(1)).toEqual(draws.slice(0, 12));
});

test("a seed gives a stream that goes on from run to run, whatever else the model draws", () => {
  const seeded = (b: Builder, seed: number) => b.aiOnnx.randomnormal([], { shape: [300], seed });
  const options = { target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 16 }) };
  const alone = sessionOf((b) => [seeded(b, 0.5)], options);
  const stream = [...next(alone), ...next(alone)];
  expect(stream[1]).not.toEqual(stream[0]);

  const crowded = sessionOf((b) => [...drawing(b), seeded(b, 0.25), seeded(b, 0.5)], options);
  crowded.setRandomSeed(9);
  const runs = [next(crowded), next(crowded)];
  expect(runs.map((outputs) => outputs.at(-1))).toEqual(stream);
  expect(runs[0].at(-2)).not.toEqual(stream[0]);

  const batched = sessionOf((b) => [seeded(b, 0.5)], { ...options, dataFlow: new DataFlow(2) });
  expect(next(batched)).toEqual([stream.flat()]);
});

test("a program for other shapes draws other values", () => {
  const builder = new Builder();
  builder.addOutputTensor(builder.aiOnnx.randomuniform([], { shape: [8] }));
  builder.addOutputTensor(builder.aiOnnx.shape([builder.addInputTensor("FLOAT", ["n"], "x")]));
  const session = open(builder);
  const drawWith = (n: number) => String(numbers(Object.values(session.run({ x: floats([n]) }))[0]));
  const draws = [1, 2, 3, 1].map(drawWith);
  expect(new Set(draws).size).toBe(4);
  session.setRandomSeed(0);
  expect([1, 2, 3, 1].map(drawWith)).toEqual(draws);
});

test("a draw decides no shape", () => {
  const run = () =>
    next(
      sessionOf((b) => {
        const size = b.aiOnnx.cast([b.aiOnnx.randomuniform([], { shape: [1], high: 9 })], { to: "int64" });
        return [b.aiOnnx.constantofshape([size])];
      }),
    );
  expect(thrownBy(run).code).toBe("data-dependent-shape");
});

test.each([
  ["RandomNormalLike", ints(1), {}, "the result would be int64"],
  ["RandomNormalLike", floats([1]), { scale: -1 }, "must not be negative"],
  ["RandomUniformLike", floats([1]), { low: 2 }, "must be at least low"],
  ["Multinomial", floats([1, 2]), { dtype: "float32" }, "one of int32, int64"],
  ["Multinomial", floats([2]), {}, "must have the shape [any, any]"],
])("%s refuses bad input %#", (type, input, attributes, words) => {
  expect(thrownBy(() => runOp(type, [input], attributes)).message).toContain(words);
});

test("a Dropout in training mode drops its share anew in each run, and scales the rest", () => {
  const session = sessionOf((b) => {
    const inputs = [floats(shape, [3]), floats([], [0.25]), tensor("bool", [], [1])];
    return b.aiOnnx.dropout(
      inputs.map((input) => b.addInitializedInputTensor(input)),
      { numOutputs: 2, seed: 1 },
    );
  });
  const [values, mask] = next(session);
  expect(values).toEqual(mask.map((isKept) => 4 * isKept));
  expectShare(mask, (isKept) => isKept === 0, 0.25);
  expect(next(session)[1]).not.toEqual(mask);
});
