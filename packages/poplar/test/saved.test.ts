import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { crc32 } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as P from "../src/index.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { portableCrc32 } from "../src/saved/checksum.js";
import { packWords, unpackWords } from "../src/saved/words.js";
import { execute, given } from "./planted.js";
import { graphOf, reopened, thrownBy, variable } from "./support.js";

const { compileGraph, Engine, Executable, Field, FLOAT, HALF, INT, InOut, Input, Output, Sequence, Vector } =
  P;

const defineScale = (changes = {}) =>
  P.defineVertex({
    name: "Scale",
    fields: { data: InOut(Vector(FLOAT)), factor: Field(FLOAT) },
    compute(v) {
      for (let i = 0; i < v.data.length; i++) v.data[i] *= v.factor;
    },
    ...changes,
  });
const Scale = defineScale();

const ToHalf = defineKernel({
  name: "ToHalf",
  fields: { in: Input(Vector(FLOAT)), out: Output(Vector(HALF)) },
  emit: (v) => v.out.storeLanes(v.in.loadLanes(4), 4),
  cycles: () => 7,
});

/** Multiplies [1, 2] by 3 with each of `types`. */
function scaling(types = [Scale], options = {}, graph = graphOf()) {
  const data = given(graph, FLOAT, [1, 2]);
  graph.createHostRead("data", data);
  const steps = types.map((type) => execute(graph, type, { data, factor: 3 }));
  return compileGraph(graph, new Sequence(steps), options);
}

function resultOf(executable, options = {}) {
  const engine = new Engine(executable, options);
  engine.run();
  const data = [...engine.readTensor("data")];
  engine.dispose();
  return data;
}

const open = (bytes, codelets = [Scale]) => Executable.deserialize(bytes, { codelets });

describe("an executable", () => {
  test("has the profile of an engine that has not run", () => {
    const executable = scaling();
    const profile = executable.getProfile();
    expect(profile).toEqual(new Engine(executable).getProfile());
    expect(profile).toMatchObject({ vertices: 1, cycles: { total: 0 } });
    profile.debug[0].location.line = -1;
    expect(executable.getProfile().debug[0].location.line).toBeGreaterThan(0);
  });

  test("lets its graph be collected", async () => {
    setFlagsFromString("--expose-gc");
    const build = () => {
      const graph = graphOf();
      const executable = scaling([Scale], { onProgress: () => graph }, graph);
      return { executable, refs: [graph.state, graph.state.variables[0]].map((part) => new WeakRef(part)) };
    };
    const { executable, refs } = build();
    const engine = new Engine(executable);
    await new Promise((resolve) => setTimeout(resolve));
    runInNewContext("gc")();
    expect(refs.map((ref) => ref.deref() === undefined)).toEqual([true, true]);
    engine.run();
    expect([...engine.readTensor("data")]).toEqual(resultOf(executable));
  });
});

describe("a saved executable", () => {
  test("has its kernels for every way of rounding, checking and sharing memory", () => {
    const graph = graphOf();
    const out = variable(graph, HALF, [4]);
    graph.createHostRead("data", out);
    const values = given(graph, FLOAT, [1e6, 1 + 2 ** -11, 2 + 2 ** -10, 4 + 2 ** -9]);
    const executable = compileGraph(graph, execute(graph, ToHalf, { in: values, out }));
    const saved = Executable.deserialize(executable.serialize());
    const results = new Set();
    for (const halfOverflow of ["infinity", "saturate", "nan"]) {
      for (const stochastic of [false, true]) {
        const rounding = { halfOverflow, "prng.enableStochasticRounding": stochastic, "prng.seed": 3 };
        const expected = resultOf(executable, rounding);
        results.add(String(expected));
        for (const form of [{ threads: 1 }, { threads: 2 }, { check: true }])
          expect(resultOf(saved, { ...rounding, ...form })).toEqual(expected);
      }
    }
    expect(results.size).toBe(6);
    const [finding, again] = [executable, saved].map(
      (one) => thrownBy(() => resultOf(one, { floatingPointChecks: true })).findings,
    );
    expect(finding).toMatchObject([{ code: "floating-point", field: "out", index: 0 }]);
    expect(again).toEqual(finding);
  });

  test("keeps the options that are data, which an engine can override", () => {
    const options = { maxSteps: "1", onProgress() {}, "debug.instrument": 1n, check: undefined };
    const saved = reopened(scaling([Scale, Scale], options));
    expect(thrownBy(() => resultOf(saved)).code).toBe("step-limit");
    expect(resultOf(saved, { maxSteps: 2 })).toEqual([9, 18]);
  });

  test("may be one that does not fit its tiles", () => {
    const graph = graphOf();
    variable(graph, INT, [2 ** 18]);
    const saved = reopened(scaling([Scale], { "debug.allowOutOfMemory": true }, graph));
    expect(saved.getProfile().memory.byTile[0]).toBeGreaterThan(2 ** 20);
    expect(resultOf(saved)).toEqual([3, 6]);
  });

  test("keeps a loop that has no end", () => {
    const saved = reopened(compileGraph(graphOf(), new P.Loop(new P.Sync(), "for ever"), { maxSteps: 50 }));
    expect(thrownBy(() => new Engine(saved).run()).message).toContain('of the Loop "for ever"');
  });

  test("is read from any view of its bytes, and keeps none of them", () => {
    const bytes = scaling().serialize();
    const padded = new Uint8Array(bytes.length + 4);
    padded.set(bytes, 3);
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    for (const view of [Buffer.from(bytes), padded.subarray(3, -1), shared, bytes.slice().buffer]) {
      const saved = open(view);
      new Uint8Array(view.buffer ?? view, view.byteOffset, view.byteLength).fill(0xff);
      expect(resultOf(saved)).toEqual([3, 6]);
      expect(saved.serialize()).toEqual(bytes);
    }
  });
});

describe("TypeScript vertices, given again", () => {
  const bytes = scaling().serialize();

  test("may come in any grouping, among others", () => {
    const twin = defineScale({ fields: { data: InOut(Vector(INT)), factor: Field(INT) } });
    expect(resultOf(open(bytes, [ToHalf, twin, new Set([Scale]), Scale]))).toEqual([3, 6]);
  });

  test.each([
    ["unknown-vertex", undefined],
    ["unknown-vertex", [defineScale({ name: "Other" })]],
    ["invalid-vertex", [defineScale({ fields: { data: InOut(Vector(FLOAT)) } })]],
    ["invalid-vertex", [defineScale({ fields: { factor: Field(FLOAT), data: InOut(Vector(FLOAT)) } })]],
    ["invalid-vertex", [defineScale({ fields: { data: InOut(Vector(INT)), factor: Field(FLOAT) } })]],
    ["invalid-vertex", [defineScale({ kind: "multi" })]],
    ["invalid-vertex", [defineScale({ cycles: () => 1 })]],
    ["duplicate-handle", [Scale, defineScale()]],
  ])("%s names the vertex (%#)", (code, codelets) => {
    const error = thrownBy(() => Executable.deserialize(bytes, codelets && { codelets }));
    expect(error).toMatchObject({ code, message: expect.stringContaining('"Scale"') });
  });

  test("cannot be saved if two look alike", () => {
    expect(thrownBy(() => scaling([Scale, defineScale()]).serialize()).code).toBe("duplicate-handle");
  });
});

describe("bytes that are not a whole executable", () => {
  const bytes = scaling().serialize();
  const codesOf = (files) => [...new Set(files.map((file) => thrownBy(() => open(file)).code))];
  /** A changed file, with the checksum that suits it. */
  const resealed = (change) => {
    const file = Buffer.from(bytes);
    change(file);
    file.writeUInt32LE(crc32(file.subarray(12)), 8);
    return file;
  };

  test("are refused wherever they are cut, or changed", () => {
    const cut = Array.from(bytes, (_, length) => bytes.subarray(0, length));
    const changed = Array.from(bytes, (byte, at) => bytes.with(at, byte ^ (1 << (at % 8))));
    const others = [
      Uint8Array.of(...bytes, 0),
      Buffer.from("emu codelets 1\n"),
      resealed((file) => file.fill(0, 32, 40)),
    ];
    expect(codesOf([...cut, ...changed, ...others])).toEqual(["invalid-executable"]);
    expect(thrownBy(() => open(cut.at(-1))).message).toContain("cut short");
  });

  test("from a newer release say so", () => {
    expect(thrownBy(() => open(resealed((file) => file.writeUInt32LE(1000, 12))))).toMatchObject({
      code: "unsupported-version",
      message: expect.stringContaining("Upgrade"),
    });
  });

  test("or not bytes at all, are a bad argument", () => {
    expect(codesOf(["model.bin", undefined, [...bytes]])).toEqual(["invalid-argument"]);
    expect(thrownBy(() => open(bytes, Scale)).code).toBe("invalid-option");
    expect(thrownBy(() => open(bytes, [{}])).code).toBe("invalid-argument");
  });
});

test("any table of words is packed without loss", () => {
  const word = fc.oneof(fc.constantFrom(0, 0, 1, -1, 2 ** 31 - 1, -(2 ** 31)), fc.integer());
  const runs = fc.array(fc.tuple(word, fc.constantFrom(1, 1, 2, 300)), { maxLength: 30 });
  const property = fc.property(runs, fc.integer({ min: 1, max: 11 }), (given, columns) => {
    const words = Int32Array.from(given.flatMap(([value, count]) => new Array(count).fill(value)));
    expect(unpackWords(packWords(words, columns), words.length, columns)).toEqual(words);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a browser's checksum is zlib's", () => {
  const property = fc.property(
    fc.uint8Array({ maxLength: 1000, size: "max" }),
    fc.nat(),
    (bytes, before) => portableCrc32(bytes, before) === (bytes.length > 0 ? crc32(bytes, before) : before),
  );
  fc.assert(property, { seed: 1 });
});
