import { hasShared } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { EXCLUSIONS, readPassList } from "../../src/pass-list.js";
import { runCase } from "../../src/run-case.js";
import { backendCases } from "../../src/suites/suites.js";

const cases = hasShared ? backendCases() : [];
const passing = readPassList();

test.skipIf(!hasShared)("the pass list and the exclusions name cases that exist", () => {
  const names = new Set(cases.map(({ name }) => name));
  expect([...passing, ...EXCLUSIONS.keys()].filter((name) => !names.has(name))).toEqual([]);
});

describe.skipIf(!hasShared).each([false, true])("with check: %s", (check) => {
  for (const testCase of cases) {
    test(testCase.name, async () => {
      const failure = await runCase(testCase, { check });
      if (passing.has(testCase.name)) return expect(failure).toBeUndefined();
      expect(failure, "It passes now. Run `pnpm conformance --update`.").toBeDefined();
      if (EXCLUSIONS.has(testCase.name)) expect(failure?.code).toBe("wrong-output");
      else expect(["wrong-output", "crash"], failure?.message).not.toContain(failure?.code);
    });
  }
});
