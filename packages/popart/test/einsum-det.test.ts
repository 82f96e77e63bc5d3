import { product, range } from "@emu/poplar/internal";
import { expectClose, randomFloats, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const LETTERS = [..."abcd"];

test("Einsum agrees with a sum over every index", () => {
  const problems = fc.record({
    terms: fc.array(fc.array(fc.constantFrom(...LETTERS), { maxLength: 3 }), { minLength: 1, maxLength: 4 }),
    kept: fc.shuffledSubarray(LETTERS),
    sizes: fc.array(fc.constantFrom(0, 1, 2, 2, 3, 3, 4, 5), { minLength: 4, maxLength: 4 }),
    type: fc.constantFrom("float32", "int32", "int64", "int8"),
  });
  const property = fc.property(problems, ({ terms, kept, sizes, type }) => {
    const used = LETTERS.filter((letter) => terms.flat().includes(letter));
    const output = kept.filter((letter) => used.includes(letter));
    const shapeOf = (term: string[]) => term.map((letter) => sizes[LETTERS.indexOf(letter)]);
    const values = terms.map((term, i) =>
      Array.from(randomFloats(i, product(shapeOf(term)), -3, 4), Math.floor),
    );
    const want = new Array(product(shapeOf(output))).fill(0);
    for (const flat of range(product(shapeOf(used)))) {
      const index = (letter: string) =>
        Math.floor(flat / product(shapeOf(used.slice(0, used.indexOf(letter))))) % shapeOf([letter])[0];
      const offset = (term: string[]) =>
        term.reduce((at, letter) => at * shapeOf([letter])[0] + index(letter), 0);
      want[offset(output)] += product(terms.map((term, i) => values[i][offset(term)]));
    }
    const equation = `${terms.map((term) => term.join("")).join(", ")} -> ${output.join("")}`;
    const [y] = runOp(
      "Einsum",
      terms.map((term, i) => tensor(type, shapeOf(term), values[i])),
      { equation },
    );
    expect([y.type, y.dims]).toEqual([type, shapeOf(output)]);
    expectClose(numbers(y), numbers(tensor(type, shapeOf(output), want)), 0);
  });
  fc.assert(property, { seed: 1, numRuns: 80 });
});

test("an implicit output is the ellipsis, then the single letters in ASCII order; sizes of 1 broadcast", () => {
  const [y] = runOp("Einsum", [floats([2, 1, 2, 3]), floats([4, 3, 1])], { equation: "...ak,...kB" });
  expect(y.dims).toEqual([2, 4, 1, 2]);
  expect(numbers(y).slice(0, 4)).toEqual([5, 14, 14, 50]);
});

test.each([
  ["ij,jk", "shape-mismatch"],
  ["ii,ij", "shape-mismatch"],
  ["ij", "invalid-attribute"],
  ["ijk,ij", "invalid-attribute"],
  ["ij,ij->x", "invalid-attribute"],
  ["ij,i1", "invalid-attribute"],
])("the equation %s is refused for two 2×3 matrices", (equation, code) => {
  expect(thrownBy(() => runOp("Einsum", [floats([2, 3]), floats([2, 3])], { equation })).code).toBe(code);
});

/** Laplace's expansion along the first row. */
function determinant(rows: number[][]): number {
  if (rows.length === 0) return 1;
  return rows[0].reduce(
    (sum, value, j) => sum + (-1) ** j * value * determinant(rows.slice(1).map((row) => row.toSpliced(j, 1))),
    0,
  );
}

test.each([0, 1, 2, 5, 7])("Det of matrices of size %i agrees with Laplace's expansion", (n) => {
  const values = [...randomFloats(n, 9 * n * n)];
  const want = range(9).map((m) =>
    determinant(range(n).map((i) => values.slice((m * n + i) * n, (m * n + i + 1) * n))),
  );
  const [y] = runOp("Det", [floats([3, 3, n, n], values)]);
  expect(y.dims).toEqual([3, 3]);
  expectClose(numbers(y), want, 1e-5, 1e-6);
});

test("Det handles zero pivots, singular matrices, NaN and halves", () => {
  const matrices = [
    [0, 2, 3, 0],
    [0, 1, 0, 5],
    [1, 2, 2, 4],
    [0, 1, Number.NaN, 1],
  ];
  expectClose(
    numbers(runOp("Det", [tensor("float16", [4, 2, 2], matrices.flat())])[0]),
    [-6, 0, 0, Number.NaN],
    0,
  );
  expect(thrownBy(() => runOp("Det", [floats([2, 3])])).code).toBe("shape-mismatch");
});
