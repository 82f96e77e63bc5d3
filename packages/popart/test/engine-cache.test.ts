import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { Target } from "@emu/poplar";
import { ModelProtoSchema } from "onnx-buf";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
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
  expect(() => run({ ...given, engineOptions: { maxSteps: 1 } })).toThrow(/maxSteps/);
  expect(run({ ...given, engineOptions: {} })).toMatchObject({
    y: new Array(64).fill(2048),
    compiled: false,
  });
});

test("checked and unchecked runs each find their own kernels", () => {
  const both = () => [false, true].map((check) => run({ engineOptions: { check } }));
  const first = both();
  expect(both()).toEqual(first.map((each) => ({ ...each, compiled: false })));
});

const WIDE = 4096;

/** y = x + w, or x + −w, whose weight is folded, and so is not the model's own. */
function wide(last: number, isFolded = false) {
  const builder = new Builder();
  const values = Array.from({ length: WIDE }, (_, i) => (i === WIDE - 1 ? last : i));
  const w = builder.addInitializedInputTensor(floats([WIDE], values));
  const x = builder.addInputTensor("FLOAT", [WIDE], "x");
  builder.addOutputTensor(builder.aiOnnx.add([x, isFolded ? builder.aiOnnx.neg([w]) : w]));
  return { builder, feeds: { x: floats([WIDE], [0]) } };
}

test("a large weight counts to its last element, and is stored only if the model lacks it", () => {
  for (const isFolded of [false, true])
    for (const compiled of [true, false])
      for (const last of [1, 2]) {
        const result = run(wide(last, isFolded));
        expect([result.y.at(-1), result.compiled]).toEqual([isFolded ? -last : last, compiled]);
      }
  const stretches = [1, -1].map((sign) =>
    Buffer.from(Float32Array.of(...[7, 8, 9].map((x) => sign * x)).buffer),
  );
  const entries = readdirSync(folder).map((name) => readFileSync(join(folder, name)));
  expect(stretches.map((bytes) => entries.filter((entry) => entry.includes(bytes)).length)).toEqual([0, 2]);
});

test("weights that a batch norm was folded into are made again, to the same bits", () => {
  const weights = Array.from({ length: 3 * 40 }, (_, i) => (i + 1) / 7);
  const folded = () => {
    const b = new Builder();
    const constant = (dims, values) => b.addInitializedInputTensor(floats(dims, values));
    const conv = b.aiOnnx.conv([
      b.addInputTensor("FLOAT", [1, 40, 1, 1], "x"),
      constant([3, 40, 1, 1], weights),
    ]);
    const [scale, shift, mean, variance] = [
      [2, -0, 1 / 3],
      [0, -0, 1],
      [0, 0, 2],
      [1, 1, 5],
    ];
    const statistics = [scale, shift, mean, variance].map((values) => constant([3], values));
    b.addOutputTensor(b.aiOnnx.batchnormalization([conv, ...statistics], { epsilon: 0 })[0]);
    return run({ builder: b, feeds: { x: floats([1, 40, 1, 1]) } });
  };
  const [first, second] = [0, 1].map(folded);
  expect([first.compiled, second.compiled]).toEqual([true, false]);
  expect(second.y).toEqual(first.y);
  const doubled = Buffer.from(Float32Array.from(weights.slice(0, 4), (weight) => 2 * weight).buffer);
  expect(readFileSync(join(folder, readdirSync(folder)[0])).includes(doubled)).toBe(false);
});

test("a change to external weights is a miss", () => {
  const w = { name: "w", dataType: 1, dims: [BigInt(WIDE)], dataLocation: 1 };
  const graph = {
    input: [{ name: "x" }],
    output: [{ name: "y" }],
    initializer: [{ ...w, externalData: [{ key: "location", value: "w.bin" }] }],
    node: [
      { opType: "Neg", input: ["w"], output: ["folded"] },
      { opType: "Add", input: ["x", "folded"], output: ["y"] },
    ],
  };
  const fnModel = join(folder, "model.onnx");
  const proto = create(ModelProtoSchema, { irVersion: 10n, opsetImport: [{ version: 21n }], graph });
  writeFileSync(fnModel, toBinary(ModelProtoSchema, proto));
  const results = [1, 2, 1].map((last) => {
    writeFileSync(join(folder, "w.bin"), new Float32Array(WIDE).fill(last, -1));
    const { y, compiled } = run({ fnModel, feeds: { x: floats([WIDE], [0]) } });
    return [y.at(-1), compiled];
  });
  expect(results).toEqual([
    [-1, true],
    [-2, true],
    [-1, false],
  ]);
});

test("damage anywhere in an entry is found, in its header and its weights too", () => {
  const first = run(wide(1, true));
  const path = join(folder, readdirSync(folder)[0]);
  const whole = readFileSync(path);
  for (const at of [6, 14, 15, 22, 23, 30, 40, whole.length >> 2, whole.length - 1]) {
    writeFileSync(
      path,
      whole.map((byte, i) => (i === at ? byte ^ 64 : byte)),
    );
    expect(run(wide(1, true))).toEqual(first);
  }
});

test("another build of a library has entries of its own", () => {
  run();
  const builds = globalThis[Symbol.for("emu.builds")];
  const built = builds["@emu/poplin"];
  expect(built).toMatch(/^[0-9a-f]+$/);
  builds["@emu/poplin"] = "another";
  const { compiled } = run();
  builds["@emu/poplin"] = built;
  expect([compiled, run().compiled]).toEqual([true, false]);
});

describe("EMU_CACHE_MB", () => {
  const inDefault = (weight: number) =>
    run({ builder: model([1, weight]), userOptions: { enableEngineCaching: true } });
  const engines = (name = "") => join(folder, "engines", name);
  const limitTo = (bytes: number) => vi.stubEnv("EMU_CACHE_MB", String(bytes / 2 ** 20));
  beforeEach(() => void vi.stubEnv("EMU_CACHE_DIR", folder));

  /** Makes every file a minute older, so that their order does not hang on the clock's grain. */
  function age(): void {
    for (const path of readdirSync(engines()).map((name) => engines(name))) {
      const time = new Date(statSync(path).mtimeMs - 60_000);
      utimesSync(path, time, time);
    }
  }

  test("the entry that was used longest ago goes first, and others' files never do", () => {
    mkdirSync(engines(`${"a".repeat(64)}.engine`), { recursive: true });
    const others = [...readdirSync(engines()), "mine.engine", "notes.txt"];
    for (const name of [...others.slice(1), ".emu-1-abandoned.tmp"]) writeFileSync(engines(name), "text");
    const before = readdirSync(engines());
    age();
    inDefault(2);
    const [entry] = readdirSync(engines()).filter((name) => !before.includes(name));
    limitTo(2.5 * statSync(engines(entry)).size);
    const compiles = [3, 2, 4, 2, 4, 3].map((weight) => {
      age();
      return inDefault(weight).compiled;
    });
    expect(compiles).toEqual([true, false, true, false, false, true]);
    expect(readdirSync(engines())).toEqual(expect.arrayContaining(others));
    expect(readdirSync(engines()).length).toBe(others.length + 2);
  });

  test("an entry past the limit is not kept, and pushes out no other", () => {
    const userOptions = { enableEngineCaching: true };
    run({ ...wide(1), userOptions });
    const kept = readdirSync(engines());
    limitTo(statSync(engines(kept[0])).size + 100);
    const { warnings } = run({ ...wide(1, true), userOptions });
    expect([warnings, readdirSync(engines())]).toEqual([[expect.stringMatching(/past EMU_CACHE_MB/)], kept]);
  });

  test("does not hold for a cachePath", () => {
    limitTo(0);
    for (const weight of [2, 3]) run({ builder: model([1, weight]) });
    expect(readdirSync(folder).length).toBe(2);
  });

  test("must be a number", () => {
    vi.stubEnv("EMU_CACHE_MB", "2 GB");
    expect([inDefault(2).warnings, readdirSync(folder)]).toEqual([
      [expect.stringMatching(/EMU_CACHE_MB must/)],
      [],
    ]);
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
