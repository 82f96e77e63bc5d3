import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCompiler } from "@emu/popc";
import { Engine, Executable } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { thrownBy } from "@emu/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { DOCS, runNode } from "./run-node.js";
import { build } from "./saved/build.mjs";
import { observe, open } from "./saved/observe.mjs";
import { buildWholes } from "./saved/wholes.mjs";

/** What the graph of saved/build.mjs does: it adds [1, 2, 3, 4] to [10, 20, 30, 40] five times. */
function expectKnownResults({ runs, findings }) {
  expect(runs[0].values).toEqual({
    negated: "-15 -30 -45 -60",
    tally: "161",
    nearest: "Infinity 1 2 4",
    stochastic: "65504 1.0009765625 2 4",
    row: "15 30 45 60",
    out: "60 45 30 15",
    printed: "x: <\n <15.0, 30.0>,\n <45.0, 60.0>\n>\n",
  });
  expect(runs.slice(1)).toEqual([runs[0], runs[0]]);
  const inProgram = (line) => ({ file: "program.ts", line });
  expect(findings).toMatchObject([
    { code: "floating-point", variable: "nearest", element: 0, location: inProgram(26) },
    { code: "uninitialised-read", variable: "step", element: 0, location: inProgram(4) },
    { code: "out-of-bounds", vertex: "Tally", index: 4, location: { file: "/tally.cpp", line: 13 } },
    { code: "index-out-of-range", computeSet: "look up/slice", location: inProgram(33) },
  ]);
}

test("an executable runs alike in a process that imports only @emu/poplar", ({ skip }) => {
  skip(!hasCompiler(), "needs clang");
  const folder = mkdtempSync(join(tmpdir(), "emu-saved-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const executable = build({ cacheDirectory: folder });
  writeFileSync(join(folder, "saved.bin"), executable.serialize());
  const { status, stdout, stderr } = runNode("test/saved/run.mjs", [join(folder, "saved.bin")]);
  expect(status, stderr).toBe(0);
  const here = observe(executable);
  expectKnownResults(here);
  expect(stdout.trimEnd()).toBe(JSON.stringify(here));
});

// Users have files like this one. If it fails to run, mend the reader or the engine: never save the fixture again.
test.each([
  { version: 1, byTile: [1816, 904, 64, 616], vertices: 8, edges: 16 },
  { version: 2, byTile: [1816, 1500, 64, 616], vertices: 9, edges: 19 },
  { version: 3, byTile: [1816, 1500, 64, 616], vertices: 9, edges: 19 },
  { version: 4, byTile: [1816, 1500, 64, 616], vertices: 9, edges: 19 },
])("an executable of version $version still opens and runs", ({ version, byTile, vertices, edges }) => {
  const observed = observe(open(readFileSync(join(DOCS, `test/fixtures/executable-${version}.bin`))));
  expectKnownResults(observed);
  expect(observed.runs[0].profile).toMatchObject({
    target: { arch: "ipu2", numIPUs: 2, tilesPerIPU: 2, bytesPerTile: 638_976, clockHz: 1.33e9 },
    memory: { byTile },
    vertices,
    edges,
    exchangeBytes: 112,
    exchange: { linkBytes: 56, hostBytes: 100 },
  });
});

test.each([false, true])("the replicas of version 6 still run, with check %s", (check) => {
  const executable = Executable.deserialize(readFileSync(join(DOCS, "test/fixtures/executable-6.bin")));
  const engine = new Engine(executable, { check });
  engine.connectStream("x", [5, 7]);
  engine.run();
  expect([...engine.readTensor("next")]).toEqual([10, 14, 0, 0, 5, 7]);
  expect([...engine.readTensor("sum")]).toEqual([15, 21, 15, 21, 15, 21]);
});

describe("whole forms", () => {
  const x = range(256).map((i) => (i % 5) - 2);
  const square = (row, column) =>
    sum(range(64).map((k) => x[64 * row + k] * (((4 * k + column) % 7) - 3))) ** 2;
  const y = range(8).map((i) => square(i >> 1, 2 * (i % 2)) + square(i >> 1, 2 * (i % 2) + 1));

  test.each([{ threads: 1 }, { threads: 2 }, { check: true }])(
    "of version 5 still run with %j",
    (options) => {
      const executable = Executable.deserialize(readFileSync(join(DOCS, "test/fixtures/executable-5.bin")));
      expect(executable.parts.wholes.forms).toHaveLength(3);
      const engine = new Engine(executable, options);
      engine.writeTensor("x", x);
      engine.run();
      expect([...engine.readTensor("y")]).toEqual(y);
      engine.dispose();
    },
  );

  const tensorOf = ({ forms }) => forms[0].operands.find(({ kind }) => kind === "output");
  const groupOf = ({ forms }) => forms[0].groups[0];

  // These are saved with a checksum that suits them.
  test.each([
    ["no compute set", ({ forms }) => forms[0].computeSets.splice(0)],
    ["an unknown compute set", ({ forms }) => forms[0].computeSets.push(2 ** 31)],
    ["another's compute set", ({ forms }) => forms[0].computeSets.push(forms[1].computeSets[0])],
    ["copies with no end", (wholes) => Object.assign(tensorOf(wholes), { end: Infinity })],
    ["an operand of no size", (wholes) => Object.assign(tensorOf(wholes), { bytes: Number.NaN })],
    ["a table with no words", (wholes) => Object.assign(tensorOf(wholes), { kind: "table" })],
    ["a copy of an unknown piece", ({ copies }) => copies.set([9999], 0)],
    ["a copy from past its variable", ({ copies }) => copies.set([9999], 1)],
    ["a copy to before its buffer", ({ copies }) => copies.set([-4], 2)],
    ["a copy that turns for ever", ({ copies }) => copies.set([2 ** 31 - 1, 0, 0], 4)],
    ["an unknown kernel", (wholes) => Object.assign(groupOf(wholes), { type: 99 })],
    ["too few slots", (wholes) => Object.assign(groupOf(wholes), { slots: new Int32Array(2) })],
    ["scratch of no size", (wholes) => Object.assign(groupOf(wholes), { scratchBytes: -64 })],
    ["an unknown operand", (wholes) => groupOf(wholes).operands.set([99])],
    ["a field past its operand", (wholes) => groupOf(wholes).slots.set([4])],
  ])("with %s are refused", (_, damage) => {
    const executable = buildWholes();
    damage(executable.parts.wholes);
    const bytes = executable.serialize();
    expect(thrownBy(() => Executable.deserialize(bytes))).toMatchObject({
      code: "invalid-executable",
      message: expect.stringContaining("has a whole form"),
    });
  });
});
