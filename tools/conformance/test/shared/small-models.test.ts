import { hasShared } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { runCase } from "../../src/run-case.js";
import { architectures, faults, newerCases } from "../../src/suites/suites.js";

describe.skipIf(!hasShared).each([false, true])("with check: %s", (check) => {
  for (const testCase of hasShared ? [...newerCases(), ...faults(), ...architectures()] : [])
    test(testCase.name, async () => expect(await runCase(testCase, { check })).toBeUndefined());
});
