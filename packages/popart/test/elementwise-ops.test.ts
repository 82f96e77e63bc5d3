import { range } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { floats, ints, numbers, runOp, tensor } from "./run-op.js";

const NAN = Number.NaN;
const run = (...args) => numbers(runOp(...args)[0]);
const list = (type, ...values) => tensor(type, [values.length], values);
const scalar = (type, value) => tensor(type, [], [value]);

describe("arithmetic", () => {
  test("NaN survives Max, Min, Relu, Clip and Sign", () => {
    const [a, b] = [list("float32", NAN, 1, -2), list("float32", 0, NAN, 3)];
    expect([run("Max", [a, b]), run("Min", [a, b])]).toEqual([
      [NAN, NAN, 3],
      [NAN, NAN, -2],
    ]);
    expect([run("Relu", [a]), run("Sign", [a])]).toEqual([
      [NAN, 1, 0],
      [NAN, 1, -1],
    ]);
    expect(run("Clip", [a, scalar("float32", -1)])).toEqual([NAN, 1, -1]);
  });

  test("Clip takes attributes before opset 11, and then inputs of which either may be absent", () => {
    expect(run("Clip", [floats([4])], { min: 1, max: 2 }, { opset: 6 })).toEqual([1, 1, 2, 2]);
    const [out] = runOp(
      "Clip",
      [ints(-(2n ** 63n), 9), undefined, scalar("int64", 5)],
      {},
      { constants: [2] },
    );
    expect([...out.data]).toEqual([-(2n ** 63n), 5n]);
  });

  test("before opset 7 the second input lines up from an axis", () => {
    const inputs = [floats([2, 2, 2]), list("float32", 10, 20)];
    expect(run("Add", inputs, { broadcast: 1, axis: 1 }, { opset: 6 })).toEqual([
      10, 11, 22, 23, 14, 15, 26, 27,
    ]);
    expect(run("PRelu", [floats([1, 2, 2], [-1, -1, -1, 1]), inputs[1]], {}, { opset: 6 })).toEqual([
      -10, -10, -20, 1,
    ]);
  });

  test("Pow keeps every bit of an integer, and mixes types", () => {
    expect([...runOp("Pow", [ints(3, -1, 2), list("int32", 39, -3, -1)])[0].data]).toEqual([
      3n ** 39n,
      -1n,
      0n,
    ]);
    expect(run("Pow", [list("int32", 3, 17), list("float32", 19, 0.5)])).toEqual([3 ** 19, 4]);
    for (const exponent of [2, 3, 4])
      expect(run("Pow", [list("float16", -2), scalar("int64", exponent)], {}, { constants: [1] })).toEqual([
        (-2) ** exponent,
      ]);
  });

  test.each(["int8", "int64", "float32"])(
    "Mod of %s has the divisor's sign, or with fmod the dividend's",
    (type) => {
      const inputs = [list(type, -7, 7, 6), list(type, 3, -3, 3)];
      expect([run("Mod", inputs), run("Mod", inputs, { fmod: 1 })]).toEqual([
        [2, -2, 0],
        [-1, 1, 0],
      ]);
    },
  );

  test("variadic operators take many inputs, and halves add up as floats", () => {
    const inputs = range(41).map((i) => list("float16", 60000, i));
    expect([run("Mean", inputs), run("Max", inputs)]).toEqual([
      [60000, 20],
      [60000, 40],
    ]);
  });

  test("bfloat16 is rounded after an operator", () => {
    expect(run("Add", [list("bfloat16", 256, 258), scalar("bfloat16", 1)])).toEqual([256, 260]);
  });
});

describe("activations", () => {
  const x = [-100, -3, -0.25, 0, 0.75, 4, 100];
  const softplus = (v) => Math.log1p(Math.exp(v));
  const gelu = (v) => 0.5 * v * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (v + 0.044715 * v ** 3)));

  test.each([
    ["LeakyRelu", { alpha: 0.5 }, (v) => (v < 0 ? v / 2 : v)],
    ["ThresholdedRelu", { alpha: 0.75 }, (v) => (v > 0.75 ? v : 0)],
    ["Elu", { alpha: 2 }, (v) => (v < 0 ? 2 * Math.expm1(v) : v)],
    ["Celu", { alpha: 2 }, (v) => (v < 0 ? 2 * Math.expm1(v / 2) : v)],
    ["Selu", { alpha: 2, gamma: 3 }, (v) => (v < 0 ? 6 * Math.expm1(v) : 3 * v)],
    ["HardSwish", {}, (v) => v * Math.max(0, Math.min(1, v / 6 + 0.5))],
    ["Softplus", {}, softplus],
    ["Softsign", {}, (v) => v / (1 + Math.abs(v))],
    ["Mish", {}, (v) => v * Math.tanh(softplus(v))],
    ["Gelu", { approximate: "tanh" }, gelu],
    ["Shrink", { bias: 1, lambd: 0.5 }, (v) => (Math.abs(v) > 0.5 ? v - Math.sign(v) : 0)],
    ["Swish", { alpha: 2 }, (v) => v / (1 + Math.exp(-2 * v))],
  ])("%s", (type, attributes, reference) => {
    expectClose(run(type, [list("float32", ...x)], attributes, { opset: 24 }), x.map(reference), 2e-6, 1e-30);
    expectClose(
      run(type, [list("float16", ...x)], attributes, { opset: 24 }),
      x.map(reference),
      2 ** -11,
      2 ** -25,
    );
  });

  test("Graphcore's Gelu and Scale", () => {
    const options = { domain: "ai.graphcore" };
    expectClose(run("Gelu", [list("float32", ...x)], {}, options), x.map(gelu), 2e-6, 1e-30);
    expect(run("Scale", [floats([3])], { scale: 2.5 }, options)).toEqual([0, 2.5, 5]);
  });

  test("Shrink and Scale keep all the bits of an integer", () => {
    const big = 2n ** 60n + 1n;
    const data = (...args) => [...runOp(...args)[0].data];
    expect(data("Shrink", [ints(big, -big, 1)], { bias: 2, lambd: 1.5 })).toEqual([big - 2n, 2n - big, 0n]);
    expect(data("Scale", [ints(big)], { scale: -3 }, { domain: "ai.graphcore" })).toEqual([-3n * big]);
    expect(data("Shrink", [list("uint8", 5, 0)], { bias: 1.5 })).toEqual([3, 0]);
  });

  test("Dropout passes its input on, with a mask of the opset's type", () => {
    const [y, mask] = runOp("Dropout", [floats([2])], {}, { outputs: 2 });
    expect([numbers(y), mask.type, numbers(mask)]).toEqual([[0, 1], "bool", [1, 1]]);
    expect(runOp("Dropout", [floats([2])], { ratio: 0.5 }, { outputs: 2, opset: 7 })[1].type).toBe("float32");
  });
});

describe("conversions", () => {
  test("a cast to float8 saturates unless told not to", () => {
    const input = list("float32", 1e6, -Infinity, 0.3);
    expect(run("Cast", [input], { to: "float8e4m3fn" })).toEqual([448, -448, 0.3125]);
    expect(run("Cast", [input], { to: "float8e5m2", saturate: 0 })).toEqual([Infinity, -Infinity, 0.3125]);
  });

  test("QuantizeLinear rounds to even and saturates, by blocks that need not divide the axis", () => {
    const inputs = [floats([1, 3], [5, 7, 1e9]), floats([1, 2], [2, 1]), tensor("int8", [1, 2], [-10, 0])];
    expect(run("QuantizeLinear", inputs, { block_size: 2 })).toEqual([-8, -6, 127]);
    expect(
      runOp("QuantizeLinear", inputs.slice(0, 2), { block_size: 2, output_dtype: "int16" })[0].type,
    ).toBe("int16");
  });

  test("DequantizeLinear works along an axis, and gives the scale's type", () => {
    const inputs = [
      tensor("uint8", [2, 2], [0, 255, 0, 255]),
      list("float16", 1, 0.5),
      list("uint8", 255, 1),
    ];
    const [y] = runOp("DequantizeLinear", inputs, { axis: -2 });
    expect([y.type, numbers(y)]).toEqual(["float16", [-255, 0, -0.5, 127]]);
  });

  test("DynamicQuantizeLinear of zeros has a scale of 1", () => {
    expect(runOp("DynamicQuantizeLinear", [floats([2], [0, 0])], {}, { outputs: 3 }).map(numbers)).toEqual([
      [0, 0],
      [1],
      [0],
    ]);
  });
});

test.each([
  ["type-mismatch", "Add", [floats([1]), ints(1)], {}],
  ["type-mismatch", "Sqrt", [ints(1)], {}],
  ["type-mismatch", "Where", [floats([1]), floats([1]), floats([1])], {}],
  ["shape-mismatch", "Mul", [floats([2]), floats([3])], {}],
  ["shape-mismatch", "QuantizeLinear", [floats([2, 2]), floats([3])], {}],
  ["invalid-attribute", "Sub", [floats([2]), floats([2])], { broadcast: 1, axis: 1 }],
  ["unsupported-type", "Cast", [floats([1])], { to: 8 }],
  ["invalid-argument", "Dropout", [floats([2]), scalar("float32", 1), scalar("bool", 1)], {}],
])("%s from %s", (code, type, inputs, attributes) => {
  const error = thrownBy(() => runOp(type, inputs, attributes));
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(type)]);
});
