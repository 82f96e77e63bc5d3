import { type Profile, Target } from "@emu/poplar";
import { sum } from "@emu/poplar/internal";
import { randomFloats } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder } from "../src/index.js";
import { DIMS, grow, steps } from "./random-model.js";
import { bitsOf, floats, open, subgraph, tensor } from "./run-op.js";

const WIDTH = 64;
const weight = (b, seed, dims, scale = 0.1) =>
  b.addInitializedInputTensor(
    floats(
      dims,
      randomFloats(
        seed,
        dims.reduce((x, y) => x * y, 1),
      ).map((value) => value * scale),
    ),
    `w${seed}`,
  );

/** Residual layers, whose nodes are named after their layer. */
function stack(layers: number, b = new Builder(), start = b.addInputTensor("FLOAT", [8, WIDTH], "x")) {
  let x = start;
  for (let i = 0; i < layers; i++) {
    const product = b.aiOnnx.matmul([x, weight(b, 2 * i + 1, [WIDTH, WIDTH])], {}, `product${i}`);
    const biased = b.aiOnnx.add([product, weight(b, 2 * i + 2, [WIDTH])], {}, `bias${i}`);
    x = b.aiOnnx.softmax([b.aiOnnx.add([biased, x], {}, `residual${i}`)], {}, `softmax${i}`);
  }
  b.addOutputTensor(x);
  return b;
}

const feeds = { x: floats([8, WIDTH], randomFloats(99, 8 * WIDTH)) };
const callsIn = ({ steps }: Profile) => steps.filter(({ label }) => label === "Call").length;

function run(b, userOptions = {}, options = {}, given = feeds) {
  const session = open(b, { userOptions, ...options });
  // The second run would show a weight that the first overwrote.
  const bits = [0, 1].map(() => Object.values(session.run(given)).map(bitsOf));
  const profile = session.getProfile();
  session.dispose();
  return { bits, profile };
}

const UNCHECKED = { engineOptions: { threads: 1 } };
const OFF = { enableOutlining: false };

describe("equal layers", () => {
  const [few, many, plain] = [run(stack(2)), run(stack(6)), run(stack(6), OFF)];

  test("are compiled once, and give the same bits", () => {
    expect([few, many, plain].map(({ profile }) => callsIn(profile))).toEqual([2, 6, 0]);
    expect(many.profile.vertices).toBe(few.profile.vertices);
    expect(plain.profile.computeSets).toBe(6 * many.profile.computeSets);
    expect(many.bits).toEqual(plain.bits);
  });

  test("have steps of their own in the profile, which lead back to their own nodes", () => {
    const computing = ({ steps, debug }: Profile) =>
      steps
        .filter(({ label }) => label === "Execute")
        .map(({ name, runs, debugId }) => {
          const chain = [];
          for (let at = debug[debugId - 1]; at; at = debug[at.parentId - 1]) chain.push(at);
          const node = chain.find(({ layer }) => layer === "onnx").values;
          return [name, runs, node.outputs, chain.map(({ layer }) => layer)];
        });
    expect(computing(many.profile)).toEqual(computing(plain.profile));
    const { steps, cycles } = many.profile;
    expect(sum(steps.map((step) => step.cycles.total))).toBe(cycles.total);
  });

  test("give the same bits and profile unchecked", () => {
    expect(run(stack(6), {}, UNCHECKED).bits).toEqual(many.bits);
    const [a, b] = [false, true].map((check) => run(stack(3), {}, { engineOptions: { check } }).profile);
    expect([a.cycles, a.memory, a.phases]).toEqual([b.cycles, b.memory, b.phases]);
  });

  test("keep every layer's weights on the tiles, even where they are equal", () => {
    const b = new Builder();
    let x = b.addInputTensor("FLOAT", [8, WIDTH], "x");
    for (let i = 0; i < 5; i++) x = b.aiOnnx.matmul([x, weight(b, 1, [WIDTH, WIDTH])]);
    b.addOutputTensor(x);
    const { profile } = run(b);
    expect(callsIn(profile)).toBe(5);
    const stored = profile.variables.filter(
      ({ lifetime, bytes }) => lifetime === "always" && bytes === 4 * WIDTH ** 2,
    );
    expect(stored).toHaveLength(5);
  });

  test("of small weights don't pile them up on the parameter's tiles", () => {
    const target = Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 256 });
    const [on, off] = [{}, OFF].map((userOptions) =>
      Math.max(...open(stack(40), { target, userOptions }).getProfile().memory.byTile),
    );
    expect(on).toBeLessThan(off + 0.02 * target.getBytesPerTile());
  });

  test("are outlined inside a loop", () => {
    const b = new Builder();
    const body = subgraph(b, 3, (_, [, goOn]) => [goOn]);
    stack(3, body, body.getInputTensorIds()[2]);
    const turns = b.addInitializedInputTensor(tensor("int64", [], [2]));
    b.addOutputTensor(b.aiOnnx.loop([turns, "", b.addInputTensor("FLOAT", [8, WIDTH], "x")], { body })[0]);
    const outlined = run(b, {}, UNCHECKED);
    expect(callsIn(outlined.profile)).toBe(3);
    expect(outlined.bits).toEqual(run(b, OFF).bits);
  });

  test("stay apart if they are worth less than outlineThreshold", () => {
    expect([10, 11].map((outlineThreshold) => callsIn(run(stack(3), { outlineThreshold }).profile))).toEqual([
      3, 0,
    ]);
  });
});

test("a warning names the node of the call in which it arose", () => {
  const b = new Builder();
  let x = b.addInputTensor("FLOAT16", [1, 2], "x");
  for (const [i, scale] of [1, 300, 300, 1].entries())
    x = b.aiOnnx.matmul(
      [x, b.addInitializedInputTensor(tensor("float16", [2, 2], [scale, 0, 0, scale]))],
      {},
      `layer${i}`,
    );
  b.addOutputTensor(x);
  const warnings = [];
  const options = { ...UNCHECKED, onWarning: (message) => warnings.push(message) };
  expect(callsIn(run(b, {}, options, { x: tensor("float16", [1, 2], [1, 1]) }).profile)).toBe(4);
  expect(warnings).toEqual([expect.stringMatching(/overflows in the node MatMul "layer2"/)]);
});

test("a model that fits only without its function's parameters is not outlined", () => {
  const b = new Builder();
  let x = b.addInputTensor("FLOAT", [1, 256], "x");
  for (let i = 0; i < 2; i++) x = b.aiOnnx.matmul([x, weight(b, i + 1, [256, 256])]);
  b.addOutputTensor(x);
  const calls = [1, 2].map((tilesPerIPU) =>
    callsIn(open(b, { target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU }) }).getProfile()),
  );
  expect(calls).toEqual([0, 2]);
});

test("layers that span IPUs keep their virtual graphs", () => {
  const b = new Builder();
  let x = b.addInputTensor("FLOAT", [8, WIDTH], "x");
  for (let i = 0; i < 8; i++)
    x = b.virtualGraph(i % 2, () => b.aiOnnx.matmul([x, weight(b, i + 1, [WIDTH, WIDTH])]));
  b.addOutputTensor(x);
  const target = Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 1 });
  for (const bytes of open(b, { target }).getProfile().memory.byTile)
    expect(bytes).toBeGreaterThan(4 * 4 * WIDTH ** 2);
});

test("no call writes out a broadcast", () => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [1, WIDTH], "x");
  const shape = b.addInitializedInputTensor(tensor("int64", [2], [1000, WIDTH]));
  for (let i = 0; i < 3; i++)
    b.addOutputTensor(b.aiOnnx.expand([b.aiOnnx.matmul([x, weight(b, i + 1, [WIDTH, WIDTH])]), shape]));
  expect(Math.max(...open(b).getProfile().memory.byTile)).toBeLessThan(30_000);
});

test("a random layer, repeated, gives the same bits outlined as not", () => {
  let outlined = 0;
  fc.assert(
    fc.property(steps, fc.integer({ min: 2, max: 4 }), fc.nat(), (layer, times, extra) => {
      const b = new Builder();
      b.addInputTensor("BOOL", [], "c");
      const ids = [b.addInputTensor("FLOAT", DIMS, "x")];
      for (let turn = 0; turn < times; turn++) {
        const own = layer.map(([kind, i, j, seed]) => [kind, i, j, seed + 300 * turn]);
        // The last node reads all of the layer's results, so that few are dead.
        grow(b, ids, own, (t, [x]) => t.aiOnnx.neg([x]));
        ids.push(b.aiOnnx.tanh([b.aiOnnx.sum(ids.slice(-layer.length))]));
      }
      for (const id of new Set([ids.at(-1), ids[extra % ids.length]])) b.addOutputTensor(id);
      const given = { x: floats(DIMS, randomFloats(7, 8)), c: tensor("bool", [], [extra % 2]) };
      const want = run(b, OFF, UNCHECKED, given);
      for (const options of [{}, UNCHECKED]) {
        const got = run(b, { outlineThreshold: -1 }, options, given);
        expect(got.bits).toEqual(want.bits);
        outlined += Number(callsIn(got.profile) > callsIn(want.profile));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(outlined).toBeGreaterThan(60);
});

test("a fused step is named after all its nodes", () => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [1, 2, 3, 3], "x");
  const scaled = b.aiOnnx.neg([b.aiOnnx.cos([x], {}, "angle")], {}, "flip");
  b.addOutputTensor(
    b.aiOnnx.relu([b.aiOnnx.conv([scaled, weight(b, 1, [2, 2, 1, 1])], {}, "mix")], {}, "gate"),
  );
  const names = open(b)
    .getProfile()
    .steps.filter(({ label }) => label === "Execute")
    .map(({ name }) => name);
  expect(names).toEqual(["flip/with angle", "mix/with gate/convolve"]);
});
