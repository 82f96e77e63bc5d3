import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OPERATORS_PAGE, operatorTable } from "../src/operator-table.js";

test("docs/operators.md is current (`pnpm conformance --update` rewrites it)", () => {
  expect(readFileSync(OPERATORS_PAGE, "utf8")).toBe(operatorTable());
});
