import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listOperators } from "../../src/internal.js";
import { operatorOf, testGradients } from "./finite-differences.js";

const families = await Promise.all(
  readdirSync(new URL("cases", import.meta.url)).map(async (file) => [
    file.replace(".ts", ""),
    (await import(`./cases/${file.replace(".ts", "")}.ts`)).default,
  ]),
);

// One family alone: vitest run gradients -t "^products "
for (const [name, cases] of families) describe(name, () => testGradients(cases));

test("every operator of a model that has a rule has a case", () => {
  const tested = families.flatMap(([, cases]) => Object.keys(cases).map(operatorOf));
  const untested = listOperators()
    .filter(({ domain, definition }) => domain !== "ai.emu" && typeof definition.gradient === "function")
    .filter(({ domain, type }) => !tested.some((each) => each.domain === domain && each.type === type));
  expect(untested.map(({ domain, type }) => `${domain}:${type}`)).toEqual([]);
});
