import { expect, test } from "vitest";
import { runExample } from "./run-node.js";

test("a custom leaky ReLU", () => {
  expect(runExample("leaky-relu")).toEqual([
    "alpha 0.02: LeakyRelu:0 = -0.00200000009 0.100000001 0.200000003 -0.0240000002",
    "alpha by default: LeakyRelu:0 = -0.00100000005 0.100000001 0.200000003 -0.0120000001",
    "alpha 5: LeakyRelu:0 = -0.500000000 0.100000001 0.200000003 -6.00000000",
  ]);
});
