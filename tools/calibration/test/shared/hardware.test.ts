import { hasCompiler } from "@emu/popc";
import { hasShared, sharedPath } from "@emu/testing";
import { expect, test } from "vitest";
import { medianError, worstError } from "../../src/errors.js";
import { compareWithHardware, formatHardwareTable } from "../../src/hardware/compare.js";
import { readHardwareRows } from "../../src/hardware/rows.js";

test("counted cycles are within 20% of IPUs' in the median, and 40% at worst", { timeout: 600_000 }, ({
  skip,
}) => {
  skip(!hasShared || !hasCompiler(), "needs ../shared and clang");
  const comparisons = readHardwareRows(sharedPath("ipu", "hardware.json")).map(compareWithHardware);
  const table = formatHardwareTable(comparisons);
  expect(comparisons).toHaveLength(15);
  expect(medianError(comparisons), table).toBeLessThanOrEqual(0.2);
  expect(worstError(comparisons), table).toBeLessThanOrEqual(0.4);
});
