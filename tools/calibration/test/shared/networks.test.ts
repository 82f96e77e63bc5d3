import { hasShared, sharedPath } from "@emu/testing";
import { beforeEach, expect, test } from "vitest";
import { compareNetwork, readNetworkRows } from "../../src/hardware/networks.js";

const rowOf = (name) =>
  readNetworkRows(sharedPath("ipu", "hardware.json")).find(({ id }) => id.endsWith(name));

beforeEach(({ skip }) => skip(!hasShared, "needs ../shared"));

test.for([
  ["matmul_float_4096x4096x512", 0.12],
  ["matmul_half_4096x4096x1024", 0.12],
  ["matmul_half_4096x4096x2048", 0.12],
  ["resnet50_fp16_b4", 0.2],
  ["resnet50_fp16_b32", 0.2],
  ["bert_base_fp16_b16", 0.2],
])("%s fits, and its cycles are within %d of an IPU's", { timeout: 120_000 }, ([name, bound]) => {
  const { error, fits } = compareNetwork(rowOf(name));
  expect(fits).toBe(true);
  expect(Math.abs(error)).toBeLessThanOrEqual(bound);
});

test.for([
  ["resnet50", 90],
  ["bert-large", 1],
])("%s at batch %d fits one ipu2", { timeout: 120_000 }, ([model, batch]) => {
  expect(compareNetwork({ ...rowOf("fits_resnet50_b90"), parameters: { model, batch } }).fits).toBe(true);
});
