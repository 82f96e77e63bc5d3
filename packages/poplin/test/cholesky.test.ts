import { FLOAT, HALF, INT } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cholesky,
  choleskyInPlace,
  createCholeskyInput,
  getCholeskyMatMulPrePlanParameters,
  PlanningCache,
  preplan,
} from "../src/index.js";
import { integers, LAYOUTS, operand } from "./support.js";

test("the factor of a triangle times its transpose is that triangle", () => {
  const anyCall = fc.record({
    type: fc.constantFrom(FLOAT, HALF),
    batch: fc.constantFrom([], [2], [1, 3], [0]),
    n: fc.integer({ min: 0, max: 11 }),
    lower: fc.boolean(),
    blockSize: fc.integer({ min: 1, max: 9 }),
    layout: fc.constantFrom(...LAYOUTS),
  });
  const property = fc.property(anyCall, ({ type, batch, n, lower, blockSize, layout }) => {
    const shape = [...batch, n, n];
    // With small integers, and powers of two on the diagonal, every step is exact.
    const drawn = integers(n, shape);
    const entry = (g: number, i: number, j: number) =>
      j > i ? 0 : j === i ? 2 ** (i % 3) : drawn[(g * n + i) * n + j];
    const matrices = (at: typeof entry) =>
      drawn.map((_, k) => {
        const [g, row, column] = [Math.floor(k / n / n), Math.floor(k / n) % n, k % n];
        return lower ? at(g, row, column) : at(g, column, row);
      });
    const values = matrices((g, i, j) =>
      j > i ? 99 : range(n).reduce((sum, k) => sum + entry(g, i, k) * entry(g, j, k), 0),
    );
    const h = new Harness(4);
    const a = operand(h, layout, type, shape, values, () => createCholeskyInput(h.graph, type, shape, lower));
    const factor = cholesky(h.graph, a, lower, h.prog, "", { blockSize });
    choleskyInPlace(h.graph, a, lower, h.prog);
    expect(factor.shape()).toEqual(shape);
    for (const output of h.run([factor, a]).outputs)
      expect(output.map((x) => x + 0)).toEqual(matrices(entry));
  });
  fc.assert(property, { seed: 3, numRuns: 25 });
});

test("preplan makes every plan that a factorisation needs", () => {
  const h = new Harness(4);
  const [shape, options, cache] = [
    [2, 10, 10],
    { blockSize: 3, availableMemoryProportion: 0.2 },
    new PlanningCache(),
  ];
  const products = getCholeskyMatMulPrePlanParameters(FLOAT, shape, true, options);
  preplan(
    [],
    products.map((product) => [h.graph.getTarget(), ...product]),
    cache,
  );
  expect(cache.size()).toBe(3);
  cholesky(h.graph, createCholeskyInput(h.graph, FLOAT, shape, true), true, h.prog, "", options, cache);
  expect(cache.size()).toBe(3);
});

test("wrong arguments are refused", () => {
  const { graph, prog } = new Harness(1);
  const a = createCholeskyInput(graph, FLOAT, [2, 2], true);
  const codes = [
    () => createCholeskyInput(graph, INT, [2, 2], true),
    () => cholesky(graph, a.reshape([1, 4]), true, prog),
    () => cholesky(graph, a, true, prog, "", { blockSize: 0 }),
    () => cholesky(graph, a, true, prog, "", { partialType: "half" } as object),
    () => preplan([], [[graph as never, {} as never]], new PlanningCache()),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "unsupported-type",
    "invalid-shape",
    "invalid-option",
    "invalid-option",
    "invalid-argument",
  ]);
});
