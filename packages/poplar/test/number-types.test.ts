import { f16round } from "@petamoriken/float16";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as P from "../src/index.js";
import { halfToNumber, numberToHalf } from "../src/internal/base.js";
import { forLanes } from "../src/internal/kernel.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { constant, graphOf, oneVertex, run, variable } from "./support.js";

const { Execute, FLOAT, HALF, Input, Output, QUARTER, QuarterMetadata, Vector } = P;

function converters(from, to) {
  const fields = { in: Input(Vector(from)), out: Output(Vector(to)) };
  const emit = (v) =>
    forLanes(v.out.length, 4, (i, count) => v.out.plus(i).storeLanes(v.in.plus(i).loadLanes(count), count));
  const compute = (v) => {
    for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[i];
  };
  return {
    kernel: defineKernel({ name: "Convert", fields, emit, cycles: () => 1 }),
    script: P.defineVertex({ name: "Convert", fields, compute }),
  };
}

const NARROW = converters(FLOAT, HALF);

function narrow(type, values, options, before = () => {}) {
  const graph = graphOf();
  const out = variable(graph, HALF, [values.length]);
  const prog = new P.Sequence();
  before(graph, prog);
  return run(
    graph,
    [prog, new Execute(oneVertex(graph, type, { in: constant(graph, FLOAT, values), out }))],
    [out],
    options,
  )[0];
}

test("a kernel widens every half exactly", () => {
  const graph = graphOf();
  const bits = Array.from({ length: 65_536 }, (_, i) => i);
  const out = variable(graph, FLOAT, [bits.length]);
  const cs = oneVertex(graph, converters(HALF, FLOAT).kernel, {
    in: constant(graph, P.UNSIGNED_SHORT, bits).reinterpret(HALF),
    out,
  });
  const expected = [...new P.Float16Array(Uint16Array.from(bits).buffer)];
  expect(
    run(graph, [new Execute(cs)], [out])[0].filter((value, i) => !Object.is(value, expected[i])),
  ).toEqual([]);
  expect(bits.filter((i) => !Object.is(halfToNumber(i), expected[i]))).toEqual([]);
});

test("the host rounds doubles to half in one step", () => {
  fc.assert(
    fc.property(fc.oneof(fc.double(), fc.double({ min: -7e4, max: 7e4 })), (x) =>
      Object.is(halfToNumber(numberToHalf(x)), f16round(x)),
    ),
    { seed: 1, numRuns: 2000 },
  );
  expect(halfToNumber(numberToHalf(1 + 2 ** -11 + 2 ** -40))).toBe(1 + 2 ** -10);
});

describe.each(["kernel", "script"])("a %s", (kind) => {
  test("rounds to nearest even, at and around every tie", () => {
    const ties = Array.from(
      { length: 0x7c00 },
      (_, i) => (halfToNumber(i) + Math.min(65_536, halfToNumber(i + 1))) / 2,
    );
    const values = [
      ...ties.flatMap((tie) => [tie, -tie * (1 + 2 ** -23), tie * (1 - 2 ** -23)]),
      -0,
      1e-30,
      3e38,
      -Infinity,
      Number.NaN,
    ].map(Math.fround);
    expect(narrow(NARROW[kind], values).filter((value, i) => !Object.is(value, f16round(values[i])))).toEqual(
      [],
    );
  });

  test.each([
    ["infinity", [65_504, Infinity, -Infinity]],
    ["saturate", [65_504, 65_504, -65_504]],
    ["nan", [65_504, Number.NaN, Number.NaN]],
  ])("overflows to %s", (halfOverflow, expected) => {
    expect(narrow(NARROW[kind], [65_519, 65_520, -1e9], { halfOverflow })).toEqual(expected);
  });

  test("rounds stochastically, without bias, as its seed says", () => {
    const values = new Array(4000).fill(2048.5);
    const [first, again, other] = [1, 1, 2].map((seed) =>
      narrow(NARROW[kind], values, { "prng.enableStochasticRounding": true, "prng.seed": seed }),
    );
    expect(new Set(first)).toEqual(new Set([2048, 2050]));
    expect(first.reduce((a, b) => a + b) / first.length).toBeCloseTo(2048.5, 1);
    expect(again).toEqual(first);
    expect(other).not.toEqual(first);
  });

  test("follows the flags that a program sets", () => {
    const saturate = (graph, prog) =>
      P.setFloatingPointBehaviour(
        graph,
        prog,
        new P.FloatingPointBehaviour(false, false, false, false, false),
      );
    expect(narrow(NARROW[kind], [1e6], {}, saturate)).toEqual([65_504]);
    expect(
      new Set(
        narrow(NARROW[kind], new Array(64).fill(2049), {}, (graph, prog) =>
          P.setStochasticRounding(graph, prog, true),
        ),
      ).size,
    ).toBe(2);
  });
});

test.each([
  ["F143", 2 ** -10, 240],
  ["F152", 2 ** -17, 57_344],
])("%s has the published range, and every value survives a round trip", (format, least, most) => {
  const plain = new QuarterMetadata(format, 0);
  expect([1, 0x7f, 0x80, 0xff].map((bits) => plain.decode(bits))).toEqual([least, most, Number.NaN, -most]);
  expect([most * 2, least / 2, -least / 2, least * 1.5].map((value) => plain.encode(value))).toEqual([
    0x80, 0, 0, 2,
  ]);
  const scaled = QuarterMetadata.fromBinary(new QuarterMetadata(format, -3).getBinary());
  expect(scaled.decode(0x7f)).toBe(most / 8);
  for (let bits = 0; bits < 256; bits++) expect(scaled.encode(scaled.decode(bits))).toBe(bits);
});

test("a copy of quarters carries their metadata", () => {
  const graph = graphOf();
  const metadata = new QuarterMetadata("F152", 2).getBinary();
  const source = graph.addConstant(QUARTER, constant(graph, P.QUARTER_METADATA, metadata), [2], [1, 2]);
  graph.setTileMapping(source, 1);
  const copy = graph.clone(source);
  expect(run(graph, [new P.Copy(source, copy)], [copy, copy.getMetadata()])).toEqual([[1, 2], [metadata]]);
});

test("the host writes and reads the metadata of quarters, in a saved executable too", () => {
  const graph = graphOf();
  const [source, copy] = [0, 1].map(() => variable(graph, QUARTER, [2]));
  const fixed = graph.addVariable(QUARTER, constant(graph, P.QUARTER_METADATA, 3), [2]);
  const unmapped = graph.addVariable(QUARTER, graph.addVariable(P.QUARTER_METADATA, []), [2]);
  const floats = variable(graph, FLOAT, [2]);
  for (const [handle, tensor] of Object.entries({ source, copy, fixed, unmapped, floats })) {
    graph.setTileMapping(tensor, 1);
    graph.createHostWrite(handle, tensor);
    graph.createHostRead(handle, tensor);
  }
  const saved = P.compileGraph(graph, new P.Copy(source, copy)).serialize();
  const engine = new P.Engine(P.Executable.deserialize(saved), { check: true });
  const metadata = new QuarterMetadata("F152", -5);
  engine.writeTensor("source", metadata, [1, 2]);
  engine.writeTensor("source", [3, 4]);
  expect(() => engine.writeTensor("source", new QuarterMetadata(), [1])).toThrow(/has 2 elements/);
  engine.run();
  expect([...engine.readTensor("copy")]).toEqual([3, 4]);
  expect(engine.readTensorMetadata("copy")).toEqual(metadata);
  expect(engine.readTensorMetadata("fixed").getBinary()).toBe(3);
  expect(() => engine.writeTensor("fixed", metadata, [1, 2])).toThrow(/is a constant/);
  expect(() => engine.readTensorMetadata("unmapped")).toThrow(/on no tile/);
  expect(() => engine.writeTensor("floats", metadata, [1, 2])).toThrow(/only quarter has metadata/);
});

test("arrays of halves convert on the host", () => {
  const target = P.Target.createIPUTarget();
  const [bits, floats] = [new Uint16Array(2), [0, 0]];
  P.copyFloatToDeviceHalf(target, [1, 0.1], bits, 2);
  P.copyDeviceHalfToFloat(target, bits, floats, 2);
  expect(floats).toEqual([1, f16round(0.1)]);
});
