import { hasShared, sharedPath } from "@emu/testing";
import { beforeEach, expect, test } from "vitest";
import { cyclesOfOneRun, engineFor } from "../../src/benchmarks.js";
import { compare } from "../../src/compare.js";
import { medianError } from "../../src/errors.js";
import { readRows } from "../../src/rows.js";

const rowsOf = (what) =>
  readRows(sharedPath("ipu", "calibration.json")).filter((row) => row.target === "ipu2" && row.what === what);

beforeEach(({ skip }) => skip(!hasShared, "needs ../shared"));

test.for([
  ["matmul", 18, 0.2],
  ["reduce", 9, 0.35],
])("the ipu2 %s rows fit one IPU, and their median error is within bounds", ([what, count, bound]) => {
  const comparisons = rowsOf(what).map(compare);
  expect(comparisons.filter(({ fits }) => fits)).toHaveLength(count);
  expect(medianError(comparisons)).toBeLessThanOrEqual(bound);
});

test.for(["matmul", "reduce"])("every ipu2 %s row runs, and takes the cycles that were compared", (what) => {
  for (const row of rowsOf(what)) {
    const engine = engineFor(row);
    const expected = cyclesOfOneRun(engine.getProfile());
    engine.run();
    expect(engine.getProfile().cycles.total, row.id).toBe(expected);
    engine.dispose();
  }
});
