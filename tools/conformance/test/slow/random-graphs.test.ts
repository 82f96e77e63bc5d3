import { describe, expect, test } from "vitest";
import { runCase } from "../../src/run-case.js";
import { randomGraphs } from "../../src/suites/suites.js";

const MACHINES = [{ tiles: 4, check: true }, {}, { tiles: 1 }];

describe("a random graph agrees with onnxruntime-web", () => {
  for (const [i, testCase] of randomGraphs(2).entries())
    test(testCase.name, async () =>
      expect(await runCase(testCase, MACHINES[i % MACHINES.length])).toBeUndefined(),
    );
});
