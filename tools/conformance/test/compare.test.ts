import { expect, test } from "vitest";
import { firstDifference } from "../src/compare.js";

const floats = (...values: number[]) => ({
  y: { type: "float32" as const, data: Float32Array.from(values), dims: [values.length] },
});
const longs = (value: bigint) => ({
  y: { type: "int64" as const, data: BigInt64Array.of(value), dims: [1] },
});
const tolerance = { absolute: 0.01, relative: 0.1 };

test("close floats, NaNs and equal infinities agree", () => {
  expect(
    firstDifference(floats(0.005, 109, NaN, Infinity), floats(0, 100, NaN, Infinity), tolerance),
  ).toBeUndefined();
  expect(firstDifference(floats(9, 100), floats(0, 100), { absolute: 0, ofLargest: 0.1 })).toBeUndefined();
});

test.each([
  [floats(1, 112), floats(1, 100), "y has 1 of 2 wrong: [1] is 112, not 100"],
  [floats(NaN), floats(1), "y has 1 of 1 wrong: [0] is NaN, not 1"],
  [floats(1), floats(Infinity), "y has 1 of 1 wrong: [0] is 1, not Infinity"],
  [floats(1), floats(1, 1), "y is float32[1], not float32[2]"],
  [longs(101n), longs(100n), "y has 1 of 1 wrong: [0] is 101, not 100"],
  [longs(1n), floats(1), "y is int64[1], not float32[1]"],
  [{}, floats(1), "y is missing"],
])("difference %# is described", (got, want, message) => {
  expect(firstDifference(got, want, tolerance)).toBe(message);
});
