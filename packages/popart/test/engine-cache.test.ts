import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Target } from "@emu/poplar";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Builder, DataFlow, Opx, registerOpx } from "../src/index.js";
import { floats, ints, numbers, open, tensor } from "./run-op.js";

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "emu-"));
});
afterEach(() => {
  rmSync(folder, { recursive: true });
  vi.unstubAllEnvs();
});

function model(weights = [1, 2]) {
  const b = new Builder();
  const x = b.aiOnnx.reshape([
    b.addInputTensor("FLOAT", ["n"], "x"),
    b.addInputTensor("INT64", [2], "shape"),
  ]);
  b.addOutputTensor(b.aiOnnx.matmul([x, b.addInitializedInputTensor(floats([2, 1], weights))], {}, "y"));
  return b;
}

/** One run in a new session. A session that finds its program in the cache reports no progress but the end. */
function run({ builder = model(), feeds = { x: floats([4]), shape: ints(2, 2) }, ...options } = {}) {
  const [warnings, progress] = [[], []];
  const session = open(builder, {
    userOptions: { enableEngineCaching: true, cachePath: folder },
    onWarning: (message) => warnings.push(message),
    onProgress: (done) => progress.push(done),
    ...options,
  });
  const y = numbers(Object.values(session.run(feeds))[0]);
  return { y, compiled: progress.length > 1, warnings, profile: session.getProfile() };
}

test("a second session gets the same results and profile without compiling", () => {
  const [first, second] = [run(), run()];
  expect(first).toMatchObject({ y: [2, 8], compiled: true, warnings: [] });
  expect(second).toEqual({ ...first, compiled: false });
});

test.each([
  ["weight", { builder: model([1, 3]) }, [3, 11]],
  ["shape", { feeds: { x: floats([2]), shape: ints(1, 2) } }, [2]],
  ["value that decides a shape", { feeds: { x: floats([4]), shape: ints(-1, 2) } }, [2, 8]],
  ["target", { target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 2 }) }, [2, 8]],
  ["anchor", { dataFlow: new DataFlow(1, ["Reshape:0"]) }, [2, 8]],
])("another %s has an entry of its own", (_, change, y) => {
  run();
  expect(run(change)).toMatchObject({ y, compiled: true });
  expect([run().compiled, run(change).compiled]).toEqual([false, false]);
});

test("an entry carries no option from the session that wrote it", () => {
  const b = new Builder();
  b.addOutputTensor(b.aiOnnx.cast([b.addInputTensor("FLOAT", [64], "x")], { to: "FLOAT16" }));
  const given = { builder: b, feeds: { x: floats([64], new Array(64).fill(2049)) } };
  expect(run({ ...given, engineOptions: { "prng.enableStochasticRounding": true } }).y).toContain(2050);
  expect(run({ ...given, engineOptions: {} })).toMatchObject({
    y: new Array(64).fill(2048),
    compiled: false,
  });
});

test.each([
  ["emptied", () => ""],
  ["truncated", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["changed in one bit", (bytes) => bytes.map((byte, i) => (i === bytes.length >> 1 ? byte ^ 1 : byte))],
  ["swapped for another", (_, other) => other],
])("an entry that is %s is rebuilt in silence", (_, damage) => {
  run();
  const [path] = readdirSync(folder).map((name) => join(folder, name));
  run({ builder: model([5, 5]) });
  const other = readdirSync(folder)
    .map((name) => join(folder, name))
    .find((each) => each !== path);
  writeFileSync(path, damage(readFileSync(path), readFileSync(other)));
  expect(run()).toMatchObject({ y: [2, 8], compiled: true, warnings: [] });
  expect(run()).toMatchObject({ y: [2, 8], compiled: false });
});

test("with no cachePath, entries go under EMU_CACHE_DIR", () => {
  vi.stubEnv("EMU_CACHE_DIR", folder);
  run({ userOptions: { cachePath: join(folder, "unused") } });
  run({ userOptions: { enableEngineCaching: true } });
  expect([readdirSync(folder), readdirSync(join(folder, "engines")).length]).toEqual([["engines"], 1]);
});

test("a cache that cannot be used is a warning", () => {
  const file = join(folder, "file");
  writeFileSync(file, "");
  for (const [userOptions, warning] of [
    [{ enableEngineCaching: true, cachePath: file }, /not cached.*Cannot write/],
    [{ enableEngineCaching: true, cachePath: 5 }, /cachePath must be a path/],
    [{ enableEngineCaching: "yes", cachePath: folder }, /must be true or false/],
  ])
    expect(run({ userOptions })).toMatchObject({ y: [2, 8], warnings: [expect.stringMatching(warning)] });
});

test("a model with a custom operator is not cached", () => {
  const opid = { domain: "com.acme", type: "Uncached", version: 1 };
  registerOpx(
    opid,
    class extends Opx {
      grow() {
        this.setOutTensor(0, this.getInTensor(0));
      }
    },
  );
  const builder = new Builder();
  builder.addOutputTensor(builder.customOp(opid, [builder.addInputTensor("FLOAT", [2], "x")])[0]);
  const { y, warnings } = run({ builder, feeds: { x: floats([2]) } });
  expect([y, warnings, readdirSync(folder)]).toEqual([
    [0, 1],
    [expect.stringMatching(/custom operator/)],
    [],
  ]);
});

test("every session hears of a half that overflows among the constants", () => {
  const builder = new Builder();
  const large = builder.addInitializedInputTensor(tensor("float16", [2], [300, 1]));
  builder.addOutputTensor(
    builder.aiOnnx.add([builder.addInputTensor("FLOAT16", [2], "x"), builder.aiOnnx.mul([large, large])]),
  );
  for (const _ of [0, 1])
    expect(run({ builder, feeds: { x: tensor("float16", [2], [0, 0]) } }).warnings).toEqual([
      expect.stringMatching(/half overflows/),
    ]);
});
