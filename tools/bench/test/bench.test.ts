import { expect, test } from "vitest";
import { GROUPS } from "../src/groups/index.js";
import { measureWarm } from "../src/measure.js";
import { formatTables } from "../src/table.js";
import { formatTargets, TARGETS } from "../src/targets.js";

function benchmarkOf(values: number[], log: number[] = []) {
  const sides = values.map((value, i) => ({
    label: `side ${i}`,
    open: async () => ({
      run() {
        if (log.at(-1) !== i) log.push(i);
        return { y: { type: "float32", data: Float32Array.of(value), dims: [1] } };
      },
    }),
  }));
  return { name: "test", prepare: async () => undefined, sides, tolerance: { absolute: 0.1 } };
}

test("the sides take turns", async () => {
  const log: number[] = [];
  await measureWarm(benchmarkOf([1, 1.05], log), undefined, 1, 0);
  expect(log).toEqual([0, 1, 0, 1, 0, 1, 0, 1]);
});

test("sides that disagree are not timed", async () => {
  await expect(measureWarm(benchmarkOf([1, 2]), undefined, 1, 0)).rejects.toThrow(
    "side 0 disagrees with side 1",
  );
});

test("a table gives ratios and their geometric mean", () => {
  const table = formatTables(
    ["ours", "theirs"],
    [
      { name: "a", runMs: [1, 4], cold: [] },
      { name: "b", runMs: [9, 9], cold: [] },
    ],
  );
  expect(table).toContain("4.00 (0.25×)");
  expect(table).toMatch(/geometric mean \| 3\.00 \| 6\.00 \(0\.50×\)/);
});

test("a target is held to the benchmarks that it names, once all of them are measured", () => {
  const labels = ["emu", "onnxruntime-node", "onnxruntime-web"];
  const [group] = GROUPS;
  const measurements = group.benchmarks.map(({ name }, i) => ({
    name,
    runMs: [i ? 1 : 256, 1, 9],
    cold: [],
  }));
  const table = formatTargets([{ group, threads: 2, labels, measurements }]);
  expect(table).toMatch(/two threads.*\| +2\.00 \| +2\.2 \| +yes/);
  expect(table).not.toContain("one thread");
  expect(formatTargets([{ group, threads: 1, labels, measurements }])).toMatch(/256\.00 \| +3\.5 \| +no/);
  expect(formatTargets([{ group, threads: 2, labels, measurements: measurements.slice(1) }])).toBeUndefined();
});

test("every target names a benchmark of its group", () => {
  for (const { group, only } of TARGETS)
    expect([undefined, ...group.benchmarks.map(({ name }) => name)]).toContain(only);
});

test("every group and benchmark has a name of its own", () => {
  const names = GROUPS.flatMap((group) => [group, ...group.benchmarks]).map(({ name }) => name);
  expect(new Set(names).size).toBe(names.length);
});
