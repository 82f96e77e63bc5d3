import { Float16Array, Target } from "@emu/poplar";
import { randomFloats, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { AnchorReturnType, Builder, DataFlow, DeviceManager, PyStepIO, TensorInfo } from "../src/index.js";
import { DATA_TYPES, storageOf } from "../src/internal.js";
import { counting, floats, ints, numbers, open, runOp, subgraph, tensor } from "./run-op.js";

/** y = relu(x + x), for x of [batch, 2]. */
function doubler(dims: (number | string)[] = ["batch", 2]): Builder {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", dims, "x");
  b.addOutputTensor(b.aiOnnx.relu([b.aiOnnx.add([x, x], {}, "sum")], {}, "y"));
  return b;
}

describe("compiling", () => {
  test("happens again only for new dims", () => {
    const { session, counts } = counting(doubler());
    const results = [1, 1, 3].map((batch) => session.run({ x: floats([batch, 2]) })["y:0"]);
    expect(results.map(numbers)).toEqual([
      [0, 2],
      [0, 2],
      [0, 2, 4, 6, 8, 10],
    ]);
    expect(results[0].data).not.toBe(results[1].data);
    expect(counts.compiled).toBe(2);
  });

  test("happens once for each of a few shapes that take turns", () => {
    const { session, counts } = counting(doubler());
    const cycles = [1, 3, 1, 3, 1].map((batch) => {
      expect(numbers(session.run({ x: floats([batch, 2]) })["y:0"]).at(-1)).toBe(4 * batch - 2);
      return session.getCycleCount();
    });
    expect([counts.compiled, session.getProfile().cycles.total]).toEqual([2, 3 * cycles[0]]);
  });

  test("happens again for the shape that was used longest ago", () => {
    const { session, counts } = counting(doubler());
    const compiled = [1, 2, 3, 4, 1, 5, 1, 2].map((batch) => {
      session.run({ x: floats([batch, 2]) });
      return counts.compiled;
    });
    expect(compiled).toEqual([1, 2, 3, 4, 4, 5, 5, 6]);
  });

  test("happens again for a new value of an input that decides a shape, even in the same array", () => {
    const b = new Builder();
    const shape = b.aiOnnx.relu([b.addInputTensor("INT64", [2], "shape")]);
    const y = b.aiOnnx.reshape([b.addInputTensor("FLOAT", [6], "x"), shape]);
    b.addOutputTensor(y);
    const { session, counts } = counting(b);
    const feeds = { x: floats([6]), shape: ints(2, 3) };
    session.run(feeds);
    expect(numbers(session.run({ ...feeds, x: floats([6], [7]) })[y])).toEqual([7, 7, 7, 7, 7, 7]);
    feeds.shape.data.reverse();
    expect(session.run(feeds)[y].dims).toEqual([3, 2]);
    expect([counts.compiled, session.getProfile().vertices]).toEqual([2, 0]);
  });

  test("refuses a shape that depends on data", () => {
    const b = new Builder();
    const x = b.addInputTensor("INT64", [100], "x");
    b.addOutputTensor(
      b.aiOnnx.reshape([x, b.aiOnnx.slice([x], { starts: [0], ends: [2] }, "head")], {}, "bad"),
    );
    expect(thrownBy(() => open(b).prepareDevice())).toMatchObject({
      code: "data-dependent-shape",
      message: expect.stringMatching(/Reshape "bad".*"head:0"/),
    });
  });

  test("ahead of a run needs the symbolic dims", () => {
    expect(thrownBy(() => open(doubler()).prepareDevice())).toMatchObject({
      code: "unbound-dim",
      message: expect.stringContaining('"batch"'),
    });
    expect(open(doubler(), { dims: { batch: 5 } }).initAnchorArrays()["y:0"].dims).toEqual([5, 2]);
    expect(
      open(doubler(), { inputShapeInfo: { x: new TensorInfo("FLOAT", [7]) } }).initAnchorArrays()["y:0"].dims,
    ).toEqual([7]);
  });

  test("spreads small weights over the tiles", () => {
    const b = new Builder();
    for (let i = 0; i < 64; i++) b.addOutputTensor(b.addInitializedInputTensor(floats([32])));
    const { byTile } = open(b, {
      target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 64 }),
    }).getProfile().memory;
    expect(Math.max(...byTile)).toBeLessThan(Math.min(...byTile) + 512);
  });
});

describe("types", () => {
  test.each(DATA_TYPES.filter((type) => !/int[24]$|e2m1|e8m0/.test(type)))(
    "%s passes through the tiles",
    (type) => {
      const input = tensor(type, [3], [0, 1, 48]);
      const [output] = runOp("Identity", [input]);
      expect(output.data).toBeInstanceOf(type === "float16" ? Float16Array : storageOf(type));
      expect([output.type, numbers(output)]).toEqual([type, [0, 1, type === "bool" ? 1 : 48]]);
    },
  );

  test.each([
    ["float8e4m3fn", [0x7e, 448], []],
    ["float8e4m3fnuz", [0x7f, 240], []],
    ["float8e5m2", [0x7c, Infinity], [0x7d, 0x7e, 0xfd, 0xfe]],
    ["float8e5m2fnuz", [1, 2 ** -17], []],
  ] as const)("every pattern of %s comes back, but for a NaN's payload", (type, [bits, value], payloads) => {
    const data = Uint8Array.from({ length: 256 }, (_, i) => i);
    const [output] = runOp("Identity", [{ type, data, dims: [256] }]);
    expect([...data].filter((pattern) => output.data[pattern] !== pattern)).toEqual(payloads);
    expect(numbers(output)[bits]).toBe(value);
  });

  test("int64 keeps all its bits", () => {
    expect([...runOp("Add", [ints(2n ** 62n + 1n), ints(2)])[0].data]).toEqual([2n ** 62n + 3n]);
  });

  test("float64 is computed in float, with one warning", () => {
    const b = new Builder();
    const x = b.addInputTensor("DOUBLE", [-1], "x");
    b.addOutputTensor(b.aiOnnx.add([x, x], {}, "y"));
    const warnings: string[] = [];
    const session = open(b, { onWarning: (message) => warnings.push(message) });
    session.run({ x: tensor("float64", [2], [0]) });
    expect(thrownBy(() => session.run({ x: tensor("float64", [2], [-Infinity, 1e39]) }))).toMatchObject({
      code: "value-out-of-range",
      message: expect.stringContaining("1e+39 at element 1"),
    });
    expect(session.run({ x: tensor("float64", [1], [0.1]) })["y:0"].data).toEqual(
      Float64Array.of(Math.fround(0.2)),
    );
    expect(warnings).toHaveLength(1);
  });
});

test("a finding that is tolerated goes to the session's onWarning, once, and stays in the profile", () => {
  const b = new Builder();
  const inputs = [b.addInputTensor("FLOAT", [2], "x"), b.addInputTensor("INT32", [1], "index")];
  b.addOutputTensor(b.aiOnnx.gather(inputs));
  const warnings: string[] = [];
  const session = open(b, {
    engineOptions: { check: true, tolerateFindings: ["index-out-of-range"] },
    onWarning: (message) => warnings.push(message),
  });
  for (const index of [7, 8])
    session.run({ x: tensor("float32", [2], [1, 2]), index: tensor("int32", [1], [index]) });
  expect(warnings).toEqual([expect.stringMatching(/^index-out-of-range: /)]);
  expect(session.getProfile().findings).toMatchObject([{ code: "index-out-of-range" }]);
});

describe("feeds", () => {
  test.each<[string, unknown, RegExp]>([
    ["missing-input", {}, /"x"/],
    ["unknown-input", { x: floats([1, 2]), X: floats([1]) }, /"X".*Did you mean "x"/],
    ["shape-mismatch", { x: floats([1, 3]) }, /\[1, 3\].*\["batch", 2\]/],
    ["shape-mismatch", { x: { ...floats([1, 2]), data: new Float32Array(3) } }, /needs 2 elements/],
    ["type-mismatch", { x: tensor("int32", [1, 2], [0]) }, /int32.*float32/],
    ["type-mismatch", { x: { ...floats([1, 2]), data: new Int32Array(2) } }, /Float32Array/],
    ["invalid-argument", { x: new Float32Array(2) }, /type, data, dims/],
  ])("that are wrong give %s (%#)", (code, feeds, message) => {
    expect(thrownBy(() => open(doubler()).run(feeds as never))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test("must agree on a symbolic dim", () => {
    const b = new Builder();
    b.addOutputTensor(b.aiOnnx.add(["p", "q"].map((name) => b.addInputTensor("FLOAT", ["n"], name))));
    expect(thrownBy(() => open(b).run({ p: floats([1]), q: floats([2]) })).message).toMatch(
      /"q" makes the dim "n" 2.*"p" makes it 1/,
    );
  });

  test("are refused by a disposed session", () => {
    const session = open(doubler());
    session.dispose();
    expect(thrownBy(() => session.run({ x: floats([1, 2]) })).code).toBe("disposed");
  });
});

describe("a DataFlow", () => {
  test("anchors an inner tensor", () => {
    const outputs = open(doubler(), { dataFlow: new DataFlow(1, ["sum:0"]) }).run({
      x: floats([1, 2], [-1, 1]),
    });
    expect(Object.values(outputs).map(numbers)).toEqual([
      [0, 2],
      [-2, 2],
    ]);
    expect(thrownBy(() => open(doubler(), { dataFlow: new DataFlow(1, ["sum"]) })).message).toContain(
      'Did you mean "sum:0"',
    );
  });

  test.each([
    [new AnchorReturnType("All"), [4, 1], [0, 2, 4, 6]],
    [new AnchorReturnType("Final"), [1], [6]],
    [new AnchorReturnType("EveryN", 2), [2, 1], [2, 6]],
    [new AnchorReturnType("Sum"), [1], [12]],
  ])("returns $kind of its batches", (returned, dims, values) => {
    const deviceInfo = new DeviceManager().createIpuModelDevice({});
    const session = open(doubler([1]), {
      target: undefined,
      deviceInfo,
      dataFlow: new DataFlow(4, { "y:0": returned }),
    });
    const anchors = session.initAnchorArrays();
    const stepio = new PyStepIO({ x: Float32Array.of(0, 1, 2, 3) }, anchors);
    session.run(stepio);
    session.run(stepio);
    expect([anchors["y:0"].dims, numbers(anchors["y:0"])]).toEqual([dims, values]);
  });
});

describe("several IPUs", () => {
  const target = (ipus: number) => Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: 1 });

  /** Adds `layers` weights to x, and returns the bytes on each IPU. */
  function run(ipus: number, layers: number, length: number, ipuOf?: (layer: number) => number): number[] {
    const b = new Builder();
    let y = b.addInputTensor("FLOAT", [length], "x");
    const weight = floats([length], randomFloats(1, length));
    for (let i = 0; i < layers; i++) {
      y = b.aiOnnx.add([y, b.addInitializedInputTensor(weight)]);
      if (ipuOf) b.virtualGraph(y, ipuOf(i));
    }
    b.addOutputTensor(y);
    const session = open(b, { target: target(ipus) });
    expect(session.run({ x: floats([length], [0]) })[y].data[5]).toBeCloseTo(
      layers * Number(weight.data[5]),
      5,
    );
    return session.getProfile().memory.byTile;
  }

  test("hold a model that one cannot", () => {
    expect(thrownBy(() => run(1, 8, 20_000)).code).toBe("out-of-memory");
    expect(Math.min(...run(2, 8, 20_000))).toBeGreaterThan(4 * 80_000);
  });

  test("share a layer that one cannot hold", () => {
    expect(Math.min(...run(2, 1, 100_000))).toBeGreaterThan(400_000);
  });

  test("keep a node with the one before, even if that one only gave a shape", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [10_000], "x");
    const shape = b.virtualGraph(1, () => b.aiOnnx.shape([x]));
    b.addOutputTensor(b.aiOnnx.neg([b.aiOnnx.reshape([x, shape])]));
    expect(
      open(b, { target: target(2) })
        .getProfile()
        .memory.byTile.map((bytes) => bytes > 40_000),
    ).toEqual([false, true]);
  });

  test("follow virtualGraph", () => {
    expect(run(3, 2, 10_000, (layer) => 2 * layer).map((bytes) => bytes > 40_000)).toEqual([
      true,
      false,
      true,
    ]);
    expect(thrownBy(() => run(1, 1, 8, () => 1)).code).toBe("invalid-target");
  });
});

test("getCycleCount counts the last run alone", () => {
  const session = open(doubler());
  expect(thrownBy(() => session.getCycleCount()).code).toBe("invalid-argument");
  for (const _ of [0, 1]) session.run({ x: floats([2, 2]) });
  expect(2 * session.getCycleCount()).toBe(session.getProfile().cycles.total);
});

test("setRandomSeed decides stochastic rounding", () => {
  const b = new Builder();
  b.addOutputTensor(b.aiOnnx.cast([b.addInputTensor("FLOAT", [64], "x")], { to: "FLOAT16" }, "y"));
  const session = open(b, { userOptions: { enableStochasticRounding: true } });
  const [first, other, again] = [1, 2, 1].map((seed) => {
    session.setRandomSeed(seed);
    return numbers(session.run({ x: floats([64], new Array(64).fill(2049)) })["y:0"]);
  });
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

test("the weights of a branch that is not taken leave the tiles free", () => {
  const bytesWith = (size: number): number[] => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [1, 2], "x");
    const [y] = b.aiOnnx.if([b.addInputTensor("BOOL", [], "c")], {
      then_branch: subgraph(b, 0, (s) => [
        s.aiOnnx.matmul([x, s.addInitializedInputTensor(floats([2, size]))]),
      ]),
      else_branch: subgraph(b, 0, (s) => [s.aiOnnx.neg([x])]),
    });
    b.addOutputTensor(y);
    const session = open(b);
    session.run({ x: floats([1, 2]), c: tensor("bool", [], [0]) });
    return session.getProfile().memory.byTile;
  };
  expect(Math.max(...bytesWith(40_000))).toBeLessThan(2000);
});

test("a result past the limit is refused before it is planned", () => {
  const spread = () =>
    runOp("ConvTranspose", [floats([1, 1, 1500]), floats([1, 1, 2])], { strides: [2 ** 20] });
  const frames = () => runOp("STFT", [floats([1, 2 ** 16, 1]), ints(1), undefined, ints(2 ** 15)]);
  for (const action of [spread, frames])
    expect(thrownBy(action)).toMatchObject({
      code: "limit-exceeded",
      message: expect.stringMatching(/4 GiB/),
    });
});

test("a bool anchor cannot be summed", () => {
  const b = new Builder();
  const x = b.addInputTensor("BOOL", [1], "x");
  const session = open(b, { dataFlow: new DataFlow(2, { [x]: "SUM" }) });
  expect(thrownBy(() => session.prepareDevice()).message).toMatch(/anchor "x" is bool/);
});

describe("a weight that would not fit if it were folded is computed in each run", () => {
  const filled = (type, dims) => tensor(type, dims, new Array(dims[0] * dims[1]).fill(1));

  test("dequantised", () => {
    const b = new Builder();
    let y = b.addInputTensor("FLOAT", [1, 256], "x");
    const scale = b.addInitializedInputTensor(floats([], [1 / 256]));
    for (let layer = 0; layer < 12; layer++) {
      const weights = b.addInitializedInputTensor(filled("int8", [256, 256]));
      y = b.aiOnnx.matmul([y, b.aiOnnx.dequantizelinear([weights, scale])]);
    }
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ x: filled("float32", [1, 256]) })[y])).toEqual(new Array(256).fill(1));
  });

  test("the transpose of a tied embedding", () => {
    const b = new Builder();
    const table = b.addInitializedInputTensor(
      floats(
        [5200, 64],
        Array.from({ length: 5200 * 64 }, (_, i) => i % 2),
      ),
    );
    const row = b.aiOnnx.gather([table, b.addInputTensor("INT64", [1], "id")]);
    const y = b.aiOnnx.matmul([row, b.aiOnnx.transpose([table])]);
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ id: ints(7) })[y])).toEqual(new Array(5200).fill(32));
  });
});

test("a pool over a long axis spreads its channels over the tiles", () => {
  const b = new Builder();
  const [y] = b.aiOnnx.maxpool([b.addInputTensor("FLOAT", [1, 16, 10_000], "x")], { kernel_shape: [10_000] });
  b.addOutputTensor(y);
  const maxima = numbers(open(b).run({ x: floats([1, 16, 10_000]) })[y]);
  expect(maxima).toEqual(Array.from({ length: 16 }, (_, channel) => channel * 10_000 + 9999));
});
