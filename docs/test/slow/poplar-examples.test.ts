import { expectClose } from "@emu/testing";
import { expect, test } from "vitest";
import { numbersIn, runExample, runNode } from "../run-node.js";

test("variables and streams", () => {
  expect(runExample("variables-and-streams")).toEqual([
    "v1: [1.0000000 1.5000000 2.0000000 2.5000000]",
    "v2: [1.0000000 1.5000000 2.0000000 2.5000000]",
    "v4-0: [0 1 2 3 4 5 6 7 8 9]",
    "v4-1: [10 11 12 13 14 15 16 17 18 19]",
    ...["0 0 0 0", "0 1 1.5 2", "0 0 0 0", "0 0 0 0"],
  ]);
});

test("a first vertex", () => {
  expect(runExample("first-vertex")).toEqual(["v2: [7.0000000 6.0000000 4.5000000 2.5000000]"]);
});

test("matrix times vector", () => {
  expect(numbersIn(runExample("matrix-vector")[0])).toEqual(
    Array.from({ length: 40 }, (_, row) => 40_425 * row),
  );
  expect(runNode("dist/matrix-vector.js", [1473, 2]).stderr).toMatch(
    /A tile of this graph must be an integer from 0 to 1471, but is 1472/,
  );
});

test("planned matrix times vector", () => {
  const [plan, result, cost] = runExample("planned-matrix-vector");
  expect(plan).toBe("split 7, cost 3996, worst cost 53807");
  const [slope, error] = numbersIn(result);
  expect(slope).toBe(332_833_500);
  expect(error).toBeLessThan(1e-5);
  const [vertices, computeCycles] = numbersIn(cost);
  expect(vertices).toBe(80_000);
  // IPUModel gives 3,802.
  expectClose([computeCycles], [3802], 0.1);
  expect(runNode("dist/planned-matrix-vector.js", [10_000, 1000, 1, "ipu1"]).stdout).toMatch(
    /^split 5, cost 4751, worst cost 64373/,
  );
});

test("prefix sum", () => {
  expect(runExample("prefix-sum")).toEqual([
    "x: [   1    2    3 ... 1470 1471 1472]",
    "1472 of 1472 elements are i + 1",
  ]);
});

test("stencil", () => {
  const [one, two] = runExample("stencil").map(numbersIn);
  expectClose(one, [0.4444444, 1, 2, 3, 1.7777778, 134.44444], 1e-6);
  expectClose(two, [0.308642, 0.7901235, 2, 3, 1.234568, 118.64198], 1e-6);
});

test("STREAM", () => {
  const [first, last, dot] = runExample("stream");
  expect(first).toBe("round 1: 0.0960000008 0.0400000028 0.140000001");
  expect(last).toBe("round 100: 0.00168703636 0.000702931837 0.00246026134");
  const [count, product] = numbersIn(dot);
  expectClose([product], [count * 0.00168703636 * 0.000702931837], 1e-5);
});
