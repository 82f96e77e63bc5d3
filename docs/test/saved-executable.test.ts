import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCompiler } from "@emu/popc";
import { expect, onTestFinished, test } from "vitest";
import { DOCS, runNode } from "./run-node.js";
import { build } from "./saved/build.mjs";
import { observe, open } from "./saved/observe.mjs";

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
