import {
  BOOL,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  QUARTER,
  QUARTER_METADATA,
  QuarterMetadata,
  SHORT,
  SIGNED_CHAR,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
} from "@emu/poplar";
import { expectClose, Harness, randomFloats, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  createMatMulGroupedInputLHS,
  createMatMulGroupedInputRHS,
  createMatMulInputLHS,
  createMatMulInputRHS,
  createMatMulOutput,
  matMul,
  matMulAcc,
  matMulGrouped,
  matMulGroupedAcc,
  matMulReportPlan,
  matMulWithOutput,
} from "../src/index.js";
import { multiply } from "./oracle.js";
import { FLOAT_TYPES, integers, LAYOUTS, operand, planValue } from "./support.js";

test("grouped products of any shape, type and layout agree with the oracle", () => {
  const size = fc.oneof(fc.integer({ min: 0, max: 3 }), {
    arbitrary: fc.integer({ min: 1, max: 70 }),
    weight: 3,
  });
  fc.assert(
    fc.property(
      fc.tuple(fc.constantFrom(1, 1, 2, 9), size, size, size),
      fc.constantFrom(...FLOAT_TYPES, [INT, INT, FLOAT] as const, [SHORT, INT, FLOAT] as const),
      fc.constantFrom(1, 4, 4, 64, 1472),
      fc.constantFrom(...LAYOUTS),
      fc.constantFrom(0.6, 0),
      ([g, m, k, n], [type, outputType, partialsType], tiles, layout, availableMemoryProportion) => {
        const h = new Harness(tiles);
        const options = { partialsType, availableMemoryProportion };
        const [aShape, bShape] = [
          [g, m, k],
          [g, k, n],
        ];
        const [x, y] = [integers(1, aShape), integers(2, bShape)];
        const call = [h.graph, type, outputType, aShape, bShape, "operand", options] as const;
        const a = operand(h, layout, type, aShape, x, () => createMatMulGroupedInputLHS(...call));
        const b = operand(h, layout, type, bShape, y, () => createMatMulGroupedInputRHS(...call));
        const c = matMulGrouped(h.graph, a, b, h.prog, outputType, "product", options);
        expect([c.shape(), c.elementType()]).toEqual([[g, m, n], outputType]);
        expectClose(h.read(c), multiply([g, m, k, n], x, y, 0), 0);
      },
    ),
    { seed: 2, numRuns: 60 },
  );
});

test("work that does not fit at once is split in time", () => {
  const h = new Harness(3);
  const options = { availableMemoryProportion: 0.01 };
  const plan = matMulReportPlan(h.graph, FLOAT, [90, 200], [200, 100], options);
  expect(planValue(plan, "rounds")).toBeGreaterThan(1);
  expect(planValue(plan, "steps")).toBeGreaterThan(1);
  const [x, y] = [randomFloats(1, 90 * 200), randomFloats(2, 200 * 100)];
  const a = h.feed(createMatMulInputLHS(h.graph, FLOAT, [90, 200], [200, 100], "a", options), x);
  const b = h.feed(createMatMulInputRHS(h.graph, FLOAT, [90, 200], [200, 100], "b", options), y);
  expectClose(
    h.read(matMul(h.graph, a, b, h.prog, "c", options)),
    multiply([1, 90, 200, 100], x, y, 0),
    0,
    2e-5,
  );
});

test("half partials round the sums that tiles exchange, and float partials do not", () => {
  const total = (partialsType: "half" | "float") => {
    const h = new Harness(2);
    const x = Array(4096).fill(0).fill(2048, 0, 1).fill(1, 1, 2).fill(-2048, 4095);
    const [a, b] = [h.input(HALF, [1, 4096], x), h.input(HALF, [4096, 1], Array(4096).fill(1))];
    return h.read(matMul(h.graph, a, b, h.prog, "sum", { partialsType }))[0];
  };
  expect([total("float"), total("half")]).toEqual([1, 0]);
});

test.each([
  [SIGNED_CHAR, -128, 127, INT],
  [UNSIGNED_CHAR, 0, 255, INT],
  [UNSIGNED_INT, 0, 2 ** 32 - 1, UNSIGNED_INT],
  [LONGLONG, -(2 ** 40), 2 ** 40, LONGLONG],
])("%s is exact over its range, and wraps", (type, low, high, outputType) => {
  const h = new Harness();
  const [x, y] = [integers(1, [7, 90], low, high), integers(2, [90, 19], low, high)].map((values) =>
    values.map(BigInt),
  );
  const host = (values: bigint[]) => (type.size === 8 ? values : values.map(Number));
  const c = matMul(h.graph, h.input(type, [7, 90], host(x)), h.input(type, [90, 19], host(y)), h.prog);
  const wrap = outputType.kind === "signed" ? BigInt.asIntN : BigInt.asUintN;
  expect(c.elementType()).toBe(outputType);
  expect(h.read(c)).toEqual(
    host(multiply([1, 7, 90, 19], x, y, 0n).map((sum) => wrap(8 * outputType.size, sum))),
  );
});

test("each quarter operand has its own format and scale", () => {
  const h = new Harness();
  const bits = [...Array(256).keys()];
  const formats = [new QuarterMetadata("F143", -3), new QuarterMetadata("F152", 5)];
  const [a, b] = formats.map((format) =>
    h
      .input(UNSIGNED_CHAR, [256, 1], bits)
      .reinterpret(QUARTER, h.input(QUARTER_METADATA, [], [format.getBinary()])),
  );
  const [x, y] = formats.map((format) => bits.map((value) => format.decode(value)));
  expectClose(
    h.read(matMul(h.graph, a, b.transpose(), h.prog, FLOAT)),
    multiply([1, 256, 1, 256], x, y, 0),
    0,
  );
  expect(matMul(h.graph, a, b.transpose(), h.prog).elementType()).toBe(HALF);
});

test("a product can be accumulated, or written over its own operand", () => {
  const h = new Harness();
  const shape = [20, 20];
  const [x, y, z] = [1, 2, 3].map((seed) => integers(seed, shape));
  const [a, b] = [h.input(HALF, shape, x), h.input(HALF, shape, y)];
  const c = h.feed(createMatMulOutput(h.graph, HALF, FLOAT, shape, shape), z);
  matMulAcc(h.graph, c, 0.5, a, b, h.prog);
  matMulGroupedAcc(h.graph, c.expand([0]), h.input(FLOAT, [], [2]), a.expand([0]), b.expand([0]), h.prog);
  matMulWithOutput(h.graph, a, b, a, h.prog);
  const want = multiply([1, 20, 20, 20], x, y, 0);
  const { outputs } = h.run([c, a]);
  expectClose(
    outputs[0],
    want.map((sum, i) => z[i] + 2.5 * sum),
    0,
  );
  expectClose(outputs[1], want, 0);
});

test("bad arguments are refused before anything is added", () => {
  const h = new Harness();
  const { graph, prog } = h;
  const [a, b, flags] = [h.input(FLOAT, [2, 3], []), h.input(FLOAT, [3, 4], []), h.input(BOOL, [2, 2], [])];
  const [halves, constant] = [graph.clone(HALF, b), graph.addConstant(FLOAT, [2, 4], 0)];
  const [c, count] = [h.input(FLOAT, [2, 4], []), h.input(INT, [], [])];
  const before = graph.getCounts().variables;
  const cases = [
    ["shape-mismatch", () => matMul(graph, b, a, prog)],
    ["shape-mismatch", () => matMul(graph, a.expand([0]), b.expand([0]), prog)],
    ["shape-mismatch", () => matMulGrouped(graph, a.expand([0]).broadcast(2, 0), b.expand([0]), prog)],
    ["shape-mismatch", () => matMulAcc(graph, a, 1, a, b, prog)],
    ["invalid-argument", () => matMulAcc(graph, c, a, a, b, prog)],
    ["type-mismatch", () => matMulAcc(graph, c, count, a, b, prog)],
    ["type-mismatch", () => matMul(graph, a, halves, prog)],
    ["type-mismatch", () => matMul(graph, a, b, prog, INT)],
    ["unsupported-type", () => matMul(graph, flags, flags, prog)],
    ["not-writable", () => matMulWithOutput(graph, a, b, constant, prog)],
    ["invalid-option", () => matMul(graph, a, b, prog, "c", { availableMemoryProportion: 2 })],
    ["invalid-option", () => matMul(graph, a, b, prog, "c", { partialType: "half" } as never)],
    ["invalid-shape", () => createMatMulInputLHS(graph, FLOAT, [-1, 3], [3, 4])],
    ["wrong-graph", () => matMul(new Harness().graph, a, b, prog)],
  ] as const;
  expect(cases.map(([, call]) => thrownBy(call).code)).toEqual(cases.map(([code]) => code));
  expect(graph.getCounts().variables).toBe(before);
});
