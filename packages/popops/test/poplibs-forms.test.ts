import {
  BOOL,
  compileGraph,
  Engine,
  Executable,
  FLOAT,
  HALF,
  INT,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
} from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import * as popops from "../src/index.js";

const { _1, _2, Add, Cast, Const, ConstHalf, Gt, Lt, Mul, Select } = popops.expr;
const RULES = { poplibsRules: true };
const codeOf = (action) => thrownBy(action).code;

describe("poplibsRules", () => {
  test.each([
    [UNSIGNED_INT, Add(_1, Const(-1, INT)), [4, 2 ** 32 - 1], "value-out-of-range"],
    [UNSIGNED_CHAR, Add(_1, Const(258, INT)), [7, 2], "value-out-of-range"],
    [INT, Add(_1, Const(-2.75, FLOAT)), [3, -2], "value-out-of-range"],
    [FLOAT, Mul(_1, Add(Const(1, INT), ConstHalf(0.5))), [7.5, 0], "type-mismatch"],
  ])("converts a constant beside %s", (type, e, expected, otherwise) => {
    const h = new Harness();
    const t = h.input(type, [2], [5, 0]);
    expect(codeOf(() => popops.map(h.graph, e, [t], h.prog))).toBe(otherwise);
    expect(h.read(popops.map(h.graph, e, [t], h.prog, "", RULES))).toEqual(expected);
  });

  test("refuses constants with no type beside them, but types a choice between two", () => {
    const h = new Harness();
    const t = h.input(FLOAT, [2], [5, 0]);
    for (const e of [Add(_1, Cast(1, FLOAT)), Select(_1, _1, Lt(1, 2)), Add(1, 2)]) {
      popops.map(h.graph, e, [t], h.prog);
      expect(codeOf(() => popops.map(h.graph, e, [t], h.prog, "", RULES))).toBe("type-mismatch");
    }
    const choice = Cast(Select(Const(2.5, FLOAT), Const(1, FLOAT), Gt(_1, 1)), HALF);
    expect(h.read(popops.map(h.graph, choice, [t], h.prog, "", RULES))).toEqual([2.5, 1]);
  });

  test("lets scatter name a window dimension that the updates lack", () => {
    const h = new Harness();
    const [t, indices, updates] = [
      [0, 0],
      [1, 0, 1],
      [3, 4, 5],
    ].map((values) => h.input(INT, [values.length], values));
    const scatter = (options) =>
      popops.scatter(h.graph, t, indices, updates, 1, [1], [0], [0], popops.add, h.prog, "", options);
    expect(codeOf(() => scatter())).toBe("invalid-index");
    scatter(RULES);
    expect(h.read(t)).toEqual([4, 8]);
  });

  test("makes sequenceSlice refuse rank 1", () => {
    const h = new Harness();
    const [from, to] = [
      [1, 2],
      [0, 0],
    ].map((values) => h.input(INT, [2], values));
    const lists = [1, 1, 0].map((value) => h.input(UNSIGNED_INT, [1], [value]));
    const slice = (a, b) => popops.sequenceSlice(h.graph, a, b, ...lists, false, h.prog, "", RULES);
    expect(codeOf(() => slice(from, to))).toBe("shape-mismatch");
    slice(from.expand([1]), to.expand([1]));
    expect(h.read(to)).toEqual([2, 0]);
  });
});

test("several expressions all read the inputs as they were", () => {
  const h = new Harness();
  const { graph, prog } = h;
  const [a, b, c] = [
    [1, 2],
    [3, 4],
    [0, 0],
  ].map((values) => h.input(INT, [2], values));
  const exprs = [Add(_1, _2), Mul(_1, _2)];
  expect(codeOf(() => popops.mapWithOutput(graph, exprs, [a, b], [], prog))).toBe("argument-count");
  expect(codeOf(() => popops.mapInPlace(graph, [...exprs, _1], [a, b], prog))).toBe("argument-count");
  expect(codeOf(() => popops.map(graph, [_1, _2], [a], prog))).toBe("invalid-index");
  expect(prog.isEmpty()).toBe(true);
  const made = popops.map(graph, exprs, [a, b], prog);
  popops.mapInPlace(graph, exprs, [a, b], prog);
  popops.mapWithOutput(graph, exprs, [a, b], [b, c], prog);
  expect(h.run([...made, a, b, c]).outputs).toEqual([
    [4, 6],
    [3, 8],
    [4, 6],
    [7, 14],
    [12, 48],
  ]);
});

test("the variance conversions reach values that the other type cannot hold", () => {
  const h = new Harness();
  const inverse = popops.varianceToInvStdDev(h.graph, h.input(FLOAT, [2], [2 ** 20 - 1, 3]), 1, h.prog, HALF);
  const variance = popops.invStdDevToVariance(h.graph, inverse, h.input(HALF, [1], [1]), h.prog, FLOAT);
  expect([inverse.elementType(), variance.elementType()]).toEqual([HALF, FLOAT]);
  expect(h.run([inverse, variance]).outputs).toEqual([
    [2 ** -10, 0.5],
    [2 ** 20 - 1, 3],
  ]);
});

test.each([
  [
    ["X_MINUS_AX_PLUS_BY", "name"],
    [9, 12],
  ],
  [["DEFAULT"], [5, 4]],
  [
    ["X_MINUS_AX_PLUS_BY", {}],
    [5, 4],
  ],
])("scaledAddTo with %j after the program", (tail, expected) => {
  const h = new Harness();
  const a = h.input(HALF, [2], [8, 16]);
  popops.scaledAddTo(h.graph, a, 0.25, h.input(HALF, [2], [1, 0]), 3, h.prog, ...tail);
  expect(h.read(a)).toEqual(expected);
});

test("EDGE maps each padding element to the tile of the nearest element", () => {
  const h = new Harness(6);
  const t = h.feed(h.graph.addVariable(INT, [2, 3]), range(6));
  for (const i of range(6)) h.graph.setTileMapping(t.flatten().at(i), i);
  const padded = popops.pad(h.graph, t, [1, 2], [2, 1], 9, "EDGE");
  expect(h.graph.getTileMapping(padded)).toEqual(
    h.graph.getTileMapping(popops.pad(t, [1, 2], [2, 1], "EDGE")),
  );
  const fromNothing = popops.pad(h.graph, t.slice(0, 0), 1, 0, 0, 7, "EDGE");
  const { outputs } = h.run([padded, popops.pad(h.graph, t, [1, 2], [2, 1], 9), fromNothing]);
  expect(outputs[0]).toEqual(outputs[1]);
  expect(outputs[2]).toEqual([7, 7, 7]);
});

test("allTrue, hasNaN and hasNaNOrInf see one odd element", () => {
  const h = new Harness();
  const ask = (question, type, odd) =>
    question(h.graph, h.input(type, [3, 50], new Array(150).fill(1).with(77, odd)), h.prog);
  const answers = [
    ...[1, 0].map((odd) => ask(popops.allTrue, BOOL, odd)),
    popops.allTrue(h.graph, h.input(BOOL, [0], []), h.prog),
    ...[1, Infinity, Number.NaN].flatMap((odd) => [
      ask(popops.hasNaN, HALF, odd),
      ask(popops.hasNaNOrInf, FLOAT, odd),
    ]),
  ];
  expect(answers.map((answer) => answer.rank())).toEqual(answers.map(() => 0));
  expect(h.run(answers).outputs.flat()).toEqual([1, 0, 1, 0, 0, 0, 1, 1, 1]);
  expect(codeOf(() => ask(popops.allTrue, INT, 1))).toBe("type-mismatch");
});

test("createOutputForElementWiseOp follows the input that is not a broadcast", () => {
  const { graph } = new Harness();
  const t = graph.addVariable(FLOAT, [8]);
  graph.setTileMapping(t, [[], [[3, 8]], [[0, 3]]]);
  const out = popops.createOutputForElementWiseOp(graph, [t.slice(0, 1).broadcast(8, 0), t], HALF);
  expect(out.elementType()).toBe(HALF);
  expect(graph.getTileMapping(out)).toEqual(graph.getTileMapping(t));
  expect(codeOf(() => popops.createOutputForElementWiseOp(graph, [], HALF))).toBe("argument-count");
  expect(codeOf(() => popops.createOutputForElementWiseOp(graph, [t, t.at(0)], HALF))).toBe("shape-mismatch");
});

describe("slicing", () => {
  test("gathers from the tensors that createGatherInput makes", () => {
    const h = new Harness();
    const { graph, prog } = h;
    const indices = h.input(UNSIGNED_INT, [2], [2, 0]);
    const along = h.feed(popops.createGatherInput(graph, INT, [2, 3], 1, {}, "along"), range(6));
    const sliced = h.feed(popops.createGatherInput(graph, INT, [3, 2], [1, 2], [0]), range(6));
    const results = [
      popops.gather(graph, along, indices, 1, prog),
      popops.gather(graph, sliced, indices, 1, [1], [1, 2], [0], [0], prog),
    ];
    expect(h.run(results).outputs).toEqual([
      [2, 0, 5, 3],
      [4, 5, 0, 1],
    ]);
  });

  test("takes static offsets, and refuses those outside the tensor", () => {
    const h = new Harness();
    const { graph, prog } = h;
    const t = h.input(FLOAT, [2, 3], [1, 2, 3, 4, 5, 6]);
    const slices = popops.multiSlice(graph, t, [2, 0, 2], 1, prog);
    expect(slices.shape()).toEqual([3, 2, 1]);
    const others = [
      popops.multiSlice(graph, t, Uint32Array.of(2, 1), 0, prog, "", { paddingIndexUsed: true }),
      popops.multiSlice(graph, t, [7], 0, prog, "", { remapOutOfBoundIndices: true }),
      popops.multiSlice(graph, t, [], 0, prog),
    ];
    expect(codeOf(() => popops.multiSlice(graph, t, [2], 0, prog))).toBe("invalid-index");
    popops.multiUpdateAdd(graph, t, slices, [1, 1, 0], h.input(FLOAT, [], [10]), 1, prog);
    expect(h.run([slices, ...others, t]).outputs).toEqual([
      [3, 6, 1, 4, 3, 6],
      [0, 0, 0, 4, 5, 6],
      [1, 2, 3],
      [],
      [31, 42, 3, 64, 105, 6],
    ]);
  });

  test("multiplies slices in, and slices into an output", () => {
    const h = new Harness();
    const t = h.input(FLOAT, [3, 1], [1, 2, 3]);
    const offsets = h.input(UNSIGNED_INT, [3, 1], [1, 2, 1]);
    const options = { partialType: "float", planConstraints: "{}" };
    popops.multiUpdateMul(
      h.graph,
      t,
      h.input(FLOAT, [3, 1, 1], [2, 3, 5]),
      offsets,
      [0],
      [1],
      h.prog,
      undefined,
      options,
    );
    const out = h.input(FLOAT, [2, 1], [0, 0]);
    popops.dynamicSliceWithOutput(h.graph, out, t, offsets.at(0), [0], [2], h.prog);
    expect(h.run([t, out]).outputs).toEqual([
      [1, 20, 9],
      [20, 9],
    ]);
  });

  test.each([
    [{ validateIndices: true }, 2, 0],
    [{ validateIndices: "true" }, 3, 2],
    [{ validateIndices: true, paddingIndexUsed: true }, 3, 0],
    [{ validateIndices: true, remapOutOfBoundIndices: true }, 9, 0],
    [{ validateIndices: false }, 9, 2],
  ])("with %j, index %d of 3 gives %d warnings", (options, index, count) => {
    const { graph, prog } = new Harness();
    const t = popops.createSliceableTensor(graph, INT, [3, 2], [0], [1]);
    const offsets = popops.createIndicesTensor(graph, [0], 2);
    graph.setInitialValue(t, range(6));
    graph.setInitialValue(offsets, [1, index]);
    const slices = popops.multiSlice(graph, t, offsets, [0], [1], prog, undefined, options, "lookup");
    popops.multiUpdate(graph, t, slices, offsets, [0], [1], prog, undefined, options, "store");
    graph.createHostRead("first", slices.at(0));
    const warnings = [];
    const saved = Executable.deserialize(compileGraph(graph, prog).serialize());
    const engine = new Engine(saved, { onWarning: (message) => warnings.push(message) });
    engine.run();
    engine.run();
    expect([...engine.readTensor("first")]).toEqual([2, 3]);
    expect(warnings).toHaveLength(count);
    for (const warning of warnings)
      expect(warning).toMatch(/index is out of range in .*poplibs-forms\.test\.ts:\d+/);
  });
});
