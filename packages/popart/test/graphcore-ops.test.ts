import { range } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Builder, type HostTensor } from "../src/index.js";
import { floats, numbers, open, runOp, subgraph, tensor } from "./run-op.js";

const domain = "ai.graphcore";
const int32 = (...values: number[]) => tensor("int32", [values.length], values);
const run = (type: string, inputs: (HostTensor | undefined)[], attributes = {}, outputs = 1) =>
  runOp(type, inputs, attributes, { domain, outputs });

const X = [-2.5, -0.5, 0.25, 1.5, 2.5];
const Y = [2, -3, -1, 0.5, -2];

test.each<[string, (x: number, y: number) => number]>([
  ["Detach", (x) => x],
  ["Nop", (x) => x],
  ["Swish", (x) => x / (1 + Math.exp(-x))],
  ["Round", (x) => Math.sign(x) * Math.round(Math.abs(x))],
  ["NearbyInt", (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x))],
  ["Expm1", (x) => Math.expm1(x)],
  ["Log1p", (x) => Math.log1p(x)],
  ["Atan2", (x, y) => Math.atan2(x, y)],
  ["Fmod", (x, y) => x % y],
  ["Remainder", (x, y) => x - y * Math.floor(x / y)],
])("%s", (type, oracle) => {
  const [y] = run(
    type,
    [X, Y].slice(0, oracle.length).map((values) => floats([5], values)),
  );
  expectClose(
    numbers(y),
    X.map((x, i) => oracle(x, Y[i])),
    1e-6,
  );
});

test("GeluErf is ONNX's Gelu", () => {
  expect(run("GeluErf", [floats([5], X)])).toEqual(runOp("Gelu", [floats([5], X)]));
});

test.each<[string, (a: number, b: number) => number]>([
  ["BitwiseAnd", (a, b) => a & b],
  ["BitwiseOr", (a, b) => a | b],
  ["BitwiseXor", (a, b) => a ^ b],
  ["BitwiseXnor", (a, b) => ~(a ^ b)],
  ["BitwiseNot", (a) => ~a],
  ["Remainder", (a, b) => ((a % b) + b) % b],
])("%s of integers", (type, oracle) => {
  const values = [12, -7, 2 ** 30 + 1];
  const [y] = run(type, [int32(...values), int32(10)].slice(0, oracle.length));
  expect(numbers(y)).toEqual(values.map((value) => oracle(value, 10)));
});

const grid = floats([2, 3]);
const at = tensor("uint32", [1], [1]);
const column = { axes: [1], sizes: [1] };

test.each<[string, (HostTensor | undefined)[], object, HostTensor]>([
  ["Reshape", [grid], { shape: [0, 1, -1] }, floats([2, 1, 3])],
  ["Slice", [grid], { starts: [-2], ends: [99], axes: [1] }, floats([2, 2], [1, 2, 4, 5])],
  ["Slice", [grid], { starts: [1], ends: [2] }, floats([1, 3], [3, 4, 5])],
  ["Reverse", [grid], { dimensions: [1] }, floats([2, 3], [2, 1, 0, 5, 4, 3])],
  ["Subsample", [grid], { strides: [3, 2] }, floats([1, 2], [0, 2])],
  ["DepthToSpace", [floats([1, 8, 1, 1])], { blocksize: 2 }, floats([1, 2, 2, 2], [0, 2, 4, 6, 1, 3, 5, 7])],
  ["Init", [], { shape: [2], data_type: 6, init_type: 1, tensor_type: 0, batch_axis: -1 }, int32(0, 0)],
  ["Init", [], { shape: [1], data_type: "FLOAT16", init_type: 0 }, tensor("float16", [1], [0])],
  ["ScaledAdd", [floats([2]), floats([2], [4, 8])], { scale0: 3, scale1: 0.5 }, floats([2], [2, 7])],
  ["ScaledAdd", [floats([2]), floats([2], [4, 8]), undefined, floats([], [2])], {}, floats([2], [8, 17])],
  ["ScaledAdd", [int32(2 ** 24 + 1), int32(1), int32(2), int32(-1)], {}, int32(2 ** 25 + 1)],
  ["ScaledAdd", [int32(2 ** 24 + 1), int32(1)], { scale1: -2 }, int32(2 ** 24 - 1)],
  ["DynamicSlice", [grid, at, floats([2])], { ...column, noOverlap: 1 }, floats([2], [1, 4])],
  ["DynamicZero", [grid, at], column, floats([2, 3], [0, 0, 2, 3, 0, 5])],
  ["DynamicAdd", [grid, at, floats([2, 1], [10, 20])], column, floats([2, 3], [0, 11, 2, 3, 24, 5])],
  ["DynamicAdd", [grid, at, floats([2], [10, 20])], column, floats([2, 3], [0, 11, 2, 3, 24, 5])],
])("%s, case %#", (type, inputs, attributes, wanted) => {
  const [y] = run(type, inputs, attributes);
  expect([y.type, y.dims, numbers(y)]).toEqual([wanted.type, wanted.dims, numbers(wanted)]);
});

test.each<[string, string, HostTensor[], object]>([
  ["invalid-attribute", "Subsample", [grid], { strides: [1, 0] }],
  ["invalid-attribute", "Reverse", [grid], { dimensions: [0, 0] }],
  ["invalid-attribute", "Init", [], { shape: [1], data_type: 99 }],
  ["unsupported-type", "Init", [], { shape: [1], data_type: "STRING" }],
  ["shape-mismatch", "DynamicSlice", [grid, at, floats([3])], column],
  ["shape-mismatch", "DynamicAdd", [grid, at, floats([1, 1])], column],
])("%s from a bad %s", (code, type, inputs, attributes) => {
  expect(thrownBy(() => run(type, inputs, attributes)).code).toBe(code);
});

test("Sort is stable, in either direction", () => {
  const lists = fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(lists, fc.boolean(), (list, descending) => {
      const [values, indices] = run(
        "Sort",
        [floats([list.length, 1], list)],
        { axis: 0, descending, stable: 1 },
        2,
      );
      const order = range(list.length).sort((a, b) => (descending ? -1 : 1) * (list[a] - list[b]));
      expect([numbers(values), indices.type, numbers(indices)]).toEqual([
        order.map((i) => list[i]),
        "int32",
        order,
      ]);
    }),
    { seed: 1, numRuns: 8 },
  );
});

describe("PrintTensor", () => {
  afterEach(() => vi.restoreAllMocks());

  /** What two runs print, of a model of x = [1, 2]. */
  function printed(build: (b: Builder, x: string) => string): string[] {
    const b = new Builder();
    b.addOutputTensor(build(b, b.addInputTensor("INT32", [2], "x")));
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    const session = open(b);
    for (const _ of range(2)) session.run({ x: int32(1, 2) });
    return log.mock.calls.map(([line]) => line.trim());
  }
  const twice = (...lines: string[]) => [...lines, ...lines];

  test("prints in every run, under its input's name or in the given format", () => {
    const format = {
      title: "t",
      separator: ",".charCodeAt(0),
      openBracket: 40,
      closeBracket: 41,
      print_gradient: 0,
    };
    const lines = printed((b, x) =>
      b.aiGraphcore.printtensor([b.aiOnnx.neg([b.aiGraphcore.printtensor([x])])], format),
    );
    expect(lines).toEqual(twice("x: [1 2]", "t: (-1,-2)"));
  });

  test("prints though nothing reads it, in a loop too", () => {
    const lines = printed((b, x) => {
      const body = subgraph(b, 3, (s, [, go, y]) => {
        s.aiGraphcore.printtensor([y], { title: "y" });
        return [go, s.aiOnnx.add([y, y])];
      });
      b.aiOnnx.loop([b.addInitializedInputTensor(tensor("int64", [], [2])), "", x], { body });
      return b.aiOnnx.neg([x]);
    });
    expect(lines).toEqual(twice("y: [1 2]", "y: [2 4]"));
  });

  test("prints a shape, which still is one", () => {
    const lines = printed((b, x) =>
      b.aiOnnx.reshape([x, b.aiGraphcore.printtensor([b.aiOnnx.shape([x])], { title: "s" })]),
    );
    expect(lines).toEqual(twice("s: [2]"));
  });
});
