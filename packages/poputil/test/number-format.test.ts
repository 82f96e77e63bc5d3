import { expect, test } from "vitest";
import { formatFixed, formatGeneral } from "../src/number-format.js";

test.each([
  [0, 6, "0"],
  [-0, 6, "-0"],
  [100, 6, "100"],
  [100000, 6, "100000"],
  [999999.5, 6, "1e+06"],
  [1000.125, 6, "1000.12"],
  [1000.375, 6, "1000.38"],
  [0.0001, 6, "0.0001"],
  [1e-7, 6, "1e-07"],
  [25, 1, "2e+01"],
  [5e-324, 9, "4.94065646e-324"],
  [-Infinity, 9, "-inf"],
  [Number.NaN, 9, "nan"],
])("formatGeneral(%d, %d) is %s", (value, digits, text) => {
  expect(formatGeneral(value, digits)).toBe(text);
});

test.each([
  [0.0078125, 6, "0.007812"],
  [-1e-7, 6, "-0.000000"],
  [2.5, 0, "2"],
  [1e21, 2, "1000000000000000000000.00"],
  [Infinity, 6, "inf"],
])("formatFixed(%d, %d) is %s", (value, decimals, text) => {
  expect(formatFixed(value, decimals)).toBe(text);
});
