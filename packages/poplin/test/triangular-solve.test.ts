import { FLOAT, HALF, INT, VariableMappingMethod } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  createTriangularSolveInputLHS,
  createTriangularSolveInputRHS,
  getTriangularSolveMatMulPrePlanParameters,
  PlanningCache,
  preplan,
  triangularMask,
  triangularSolve,
} from "../src/index.js";
import { integers, LAYOUTS, operand } from "./support.js";

test("solving undoes a product with the triangle, by the plans that were listed", () => {
  const anyCall = fc.record({
    type: fc.constantFrom(FLOAT, HALF),
    batch: fc.constantFrom([], [2], [1, 3], [2, 1], [0]),
    n: fc.integer({ min: 0, max: 11 }),
    k: fc.integer({ min: 0, max: 5 }),
    leftSide: fc.boolean(),
    lower: fc.boolean(),
    unit: fc.boolean(),
    blockSize: fc.integer({ min: 1, max: 6 }),
    layout: fc.constantFrom(...LAYOUTS),
  });
  const property = fc.property(anyCall, ({ type, batch, n, k, leftSide, lower, unit, blockSize, layout }) => {
    const [rows, columns] = leftSide ? [n, k] : [k, n];
    const [aShape, bShape] = [
      [...batch, n, n],
      [...batch, rows, columns],
    ];
    // With small integers, and powers of two on the diagonal, every step is exact. What must not be read is NaN.
    const matrices = (outside: number, one: number) =>
      integers(n, aShape).map((drawn, at) => {
        const [i, j] = [Math.floor(at / n) % n, at % n];
        return i === j ? (unit ? one : 2 ** (i % 3)) : j < i === lower ? drawn : outside;
      });
    const [triangle, x] = [matrices(0, 1), integers(k, bShape)];
    const products = x.map((_, at) => {
      const [g, i, j] = [Math.floor(at / n / k), Math.floor(at / columns) % rows, at % columns];
      const term = (m: number) =>
        leftSide
          ? triangle[(g * n + i) * n + m] * x[(g * n + m) * k + j]
          : x[(g * k + i) * n + m] * triangle[(g * n + m) * n + j];
      return sum(range(n).map(term));
    });

    const h = new Harness(4);
    const system = [type, type, aShape, bShape, leftSide] as const;
    const a = operand(h, layout, type, aShape, matrices(Number.NaN, Number.NaN), () =>
      createTriangularSolveInputLHS(h.graph, ...system),
    );
    const b = operand(h, layout, type, bShape, products, () =>
      createTriangularSolveInputRHS(h.graph, ...system),
    );
    const [options, cache] = [{ blockSize, availableMemoryProportion: 0.2 }, new PlanningCache()];
    const listed = getTriangularSolveMatMulPrePlanParameters(...system, lower, options);
    preplan(
      [],
      listed.map((product) => [h.graph.getTarget(), ...product]),
      cache,
    );
    const solution = triangularSolve(h.graph, a, b, leftSide, lower, unit, h.prog, "", options, cache);
    expect(cache.size()).toBe(listed.length);
    expect(solution.shape()).toEqual(bShape);
    const { outputs } = h.run([solution, triangularMask(h.graph, a, lower, unit, h.prog), b]);
    expect(outputs.map((output) => output.map((value) => value + 0))).toEqual([x, triangle, products]);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("wrong arguments are refused", () => {
  const { graph, prog } = new Harness(1);
  const [a, b] = [
    [2, 2],
    [2, 3],
  ].map((shape) => graph.addVariable(FLOAT, shape, VariableMappingMethod.LINEAR));
  const codes = [
    () => triangularMask(graph, graph.clone(INT, a), true, false, prog),
    () => triangularSolve(graph, b, b, true, true, false, prog),
    () => triangularSolve(graph, a, b, false, true, false, prog),
    () => triangularSolve(graph, a, b.at(0).slice(0, 2), true, true, false, prog),
    () => triangularSolve(graph, a, graph.clone(HALF, b), true, true, false, prog),
    () => triangularSolve(graph, a, b, true, true, 0 as never, prog),
    () => triangularSolve(graph, a, b, true, true, false, prog, "", { blockSize: 0 }),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "unsupported-type",
    "invalid-shape",
    "shape-mismatch",
    "shape-mismatch",
    "type-mismatch",
    "invalid-argument",
    "invalid-option",
  ]);
});
