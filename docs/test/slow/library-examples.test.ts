import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { halfToNumber, numberToHalf } from "@emu/poplar/internal";
import { expectClose } from "@emu/testing";
import { afterAll, expect, test } from "vitest";
import { numbersIn, runExample, runNode } from "../run-node.js";

const folder = mkdtempSync(join(tmpdir(), "emu-examples-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("library operations", () => {
  const rows = runExample("library-operations").filter((line) => line.startsWith(" "));
  expect(rows[0]).toBe(" [5.0000000 4.5000000]");
  expect(rows.map(numbersIn)).toEqual([
    [5, 4.5],
    [4, 3.5],
    [9, 7.5],
    [6, 4.5],
    [5, 3.5],
    [5, 3.5],
  ]);
});

test("profiling", () => {
  const { stdout } = runNode("dist/profiling.js", [], {
    "autoReport.all": "true",
    "autoReport.directory": folder,
  });
  expect(stdout).toContain("Memory Usage:");
  const names = JSON.parse(readFileSync(join(folder, "profile.json"), "utf8")).debug.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["m4", "m5"]));
  expect(runNode("dist/profiling.js", [], { check: true }).stderr).toContain("uninitialised-read");
});

test("a custom leaky ReLU", () => {
  const lines = runExample("leaky-relu");
  expect(lines[0]).toBe("alpha 0.02: LeakyRelu:0 = -0.00200000009 0.100000001 0.200000003 -0.0240000002");
  const inputs = [-0.1, 0.1, 0.2, -1.2].map(Math.fround);
  expect(lines.map((line) => numbersIn(line.split("=")[1]).map(Math.fround))).toEqual(
    [0.02, 0.01, 5].map((alpha) => inputs.map((x) => (x < 0 ? Math.fround(x * Math.fround(alpha)) : x))),
  );
});

test("packed attention agrees with an oracle that rounds every tensor to half", () => {
  const file = join(folder, "attention.json");
  const [first, , saving] = runExample("packed-attention", file);
  expect(first).toMatch(/^row 0 starts 2\.38477 /);
  expect(numbersIn(saving)[0]).toBeGreaterThan(0);

  const half = (value) => halfToNumber(numberToHalf(value));
  const { output, ...inputs } = JSON.parse(readFileSync(file, "utf8"));
  const [tokens, inWeights, outWeights] = [inputs.tokens, inputs.inWeights, inputs.outWeights].map((values) =>
    Float64Array.from(values, half),
  );
  /** Each operand is (values, offset, stride along the result, stride along the sum). */
  function product(rows, depth, columns, [a, a0, aRow, aDepth], [b, b0, bColumn, bDepth]) {
    return new Float64Array(rows * columns).map((_, i) => {
      const [left, right] = [a0 + Math.floor(i / columns) * aRow, b0 + (i % columns) * bColumn];
      let sum = 0;
      for (let k = 0; k < depth; k++) sum += a[left + k * aDepth] * b[right + k * bDepth];
      return half(sum);
    });
  }
  // At least one sequence of each turn; the longest would take the oracle too long.
  for (const [start, n] of [
    [0, 16],
    [16, 32],
    [48, 128],
    [944, 256],
    [1712, 32],
  ]) {
    const qkv = product(n, 64, 3072, [tokens, start * 64, 64, 1], [inWeights, 0, 1, 3072]);
    const attended = new Float64Array(n * 1024);
    for (let head = 0; head < 16; head++) {
      const scores = product(n, 64, n, [qkv, head * 192, 3072, 1], [qkv, head * 192 + 64, 3072, 1]);
      const mixed = product(n, n, 64, [scores, 0, 1, n], [qkv, head * 192 + 128, 1, 3072]);
      for (let row = 0; row < n; row++)
        attended.set(mixed.subarray(row * 64, row * 64 + 64), row * 1024 + head * 64);
    }
    expectClose(
      output.slice(start * 64, (start + n) * 64),
      product(n, 1024, 64, [attended, 0, 1024, 1], [outWeights, 0, 1, 64]),
      2 ** -9,
      0.01,
    );
  }
  expect(output.slice(1744 * 64).filter((value) => value !== 0)).toEqual([]);
  expect(output.filter((value) => value !== 0)).toHaveLength(111_616);
});
