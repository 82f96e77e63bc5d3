import { afterEach, describe, expect, test, vi } from "vitest";
import * as P from "../src/index.js";
import { constant, graphOf, run, thrownBy, variable } from "./support.js";

const { Copy, Engine, FLOAT, HALF, INT, Sequence, UNSIGNED_INT } = P;

afterEach(() => vi.unstubAllEnvs());

function loopback(type = INT, options = undefined) {
  const graph = graphOf();
  const t = variable(graph, type, [2], 1);
  graph.createHostWrite("t", t);
  graph.createHostRead("t", t);
  const programs = [
    new Copy(graph.addHostToDeviceFIFO("in", type, 2), t),
    new Copy(t, graph.addDeviceToHostFIFO("out", type, 2)),
  ];
  return new Engine(graph, programs, options);
}

function printed(graph, ...steps) {
  let text = "";
  const engine = new Engine(graph, new Sequence(steps));
  engine.setPrintTensorStream({ write: (line) => (text += line) });
  engine.run();
  return text;
}

describe("host data", () => {
  test("a stream keeps its array by reference, and wraps across runs", () => {
    const engine = loopback();
    const [source, sink] = [Int32Array.of(1, 2, 3, 4), [0, 0, 0, 0, 0, 0]];
    engine.connectStream("in", source);
    engine.connectStream("out", sink);
    for (let turn = 0; turn < 3; turn++) {
      engine.run(0);
      engine.run(1);
      source[0] = 9;
    }
    expect(sink).toEqual([1, 2, 3, 4, 9, 2]);
  });

  test("callbacks fill and read a lent buffer", () => {
    const engine = loopback(HALF);
    const seen = [];
    engine.connectStreamToCallback("in", (buffer) => buffer.set([0.5, 65_504]));
    engine.connectStreamToCallback("out", (buffer) => seen.push(...buffer));
    engine.run(0);
    engine.run(1);
    expect(seen).toEqual([0.5, 65_504]);
  });

  test("halves go in as numbers, a Float16Array or bits, and come back as a copy", () => {
    const engine = loopback(HALF);
    for (const values of [[1, -2], P.Float16Array.of(1, -2), Uint16Array.of(0x3c00, 0xc000)]) {
      engine.writeTensor("t", values);
      engine.readTensor("t")[0] = 5;
      expect(engine.readTensor("t")).toBeInstanceOf(P.Float16Array);
      expect([...engine.readTensor("t")]).toEqual([1, -2]);
    }
  });

  test("a remote buffer's rows are picked on the device", () => {
    const graph = graphOf();
    const buffer = graph.addRemoteBuffer("rows", INT, 2, 3);
    const t = variable(graph, INT, [2, 2]);
    graph.createHostRead("t", t);
    const rows = constant(graph, UNSIGNED_INT, [2, 0, 1, 3]);
    const engine = new Engine(graph, [
      new Sequence([new Copy(buffer, t, rows.slice(0, 2)), new Copy(t.at(0), buffer, rows.at(2))]),
      new Copy(buffer, t.at(0), rows.at(3)),
    ]);
    engine.copyToRemoteBuffer([5, 6], "rows", 2);
    engine.run();
    expect([...engine.readTensor("t"), ...engine.copyFromRemoteBuffer("rows", 1)]).toEqual([
      5, 6, 0, 0, 5, 6,
    ]);
    expect(thrownBy(() => engine.run(1)).code).toBe("invalid-index");
  });

  test("a remote buffer may be larger than 4 GiB", () => {
    const graph = graphOf();
    const last = 2 ** 31 - 1;
    const buffer = graph.addRemoteBuffer("rows", INT, 3, last + 1);
    const t = variable(graph, INT, [3]);
    const rows = constant(graph, UNSIGNED_INT, [last, 5462]);
    const engine = new Engine(
      graph,
      new Sequence([new Copy(buffer, t, rows.at(0)), new Copy(t, buffer, rows.at(1))]),
    );
    engine.copyToRemoteBuffer([1, 2, 3], "rows", last);
    engine.copyToRemoteBuffer([4, 5, 6], "rows", 5461);
    engine.run();
    const read = [0, 5461, 5462, 5463].flatMap((row) => [...engine.copyFromRemoteBuffer("rows", row)]);
    expect(read).toEqual([0, 0, 0, 4, 5, 6, 1, 2, 3, 0, 0, 0]);
  });

  test("a host function gets its inputs and fills its outputs", () => {
    const graph = graphOf();
    const out = variable(graph, FLOAT, [1]);
    graph.createHostRead("out", out);
    const fn = graph.addHostFunction(
      "mean",
      [{ type: INT, numElements: 2 }],
      [{ type: FLOAT, numElements: 1 }],
    );
    const engine = new Engine(graph, new P.Call(fn, [constant(graph, INT, [1, 2])], [out]));
    engine.connectHostFunction("mean", ([[a, b]], [mean]) => mean.set([(a + b) / 2]));
    engine.run();
    expect([...engine.readTensor("out")]).toEqual([1.5]);
  });

  test.each([
    ["stream-not-connected", (engine) => engine.run(0)],
    ["shape-mismatch", (engine) => engine.connectStream("in", new Int32Array(3))],
    ["type-mismatch", (engine) => engine.connectStream("in", new Float32Array(2))],
    ["unknown-handle", (engine) => engine.connectStream("inn", [])],
    ["shape-mismatch", (engine) => engine.writeTensor("t", [1])],
    ["value-out-of-range", (engine) => engine.writeTensor("t", [1, 2 ** 31])],
    ["value-out-of-range", (engine) => engine.writeTensor("t", [1, 0.5])],
    ["invalid-index", (engine) => engine.run(2)],
    ["callback-failed", (engine) => [engine.connectStreamToCallback("in", () => engine.run()), engine.run()]],
    ["disposed", (engine) => [engine[Symbol.dispose](), engine.dispose(), engine.run()]],
    ["invalid-target", (engine) => engine.load(new P.IPUModel("ipu1").createDevice())],
  ])("%s: %s", (code, action) => {
    expect(thrownBy(() => action(loopback())).code).toBe(code);
  });
});

describe("programs", () => {
  test("are values: one that is added is taken as it is then", () => {
    const graph = graphOf();
    const t = variable(graph, INT, []);
    const inner = new Sequence([new Copy(constant(graph, INT, 1), t)]);
    const steps = [new Sequence([inner]), new P.Call(graph.addFunction(inner)), new P.Repeat(1, inner)];
    inner.add(new Copy(constant(graph, INT, 2), t));
    expect(run(graph, steps, [t])).toEqual([[1]]);
  });

  test("a copy onto itself does nothing, and one that partly overlaps is refused", () => {
    const graph = graphOf();
    const t = variable(graph, INT, [4]);
    graph.setInitialValue(t, [1, 2, 3, 4]);
    expect(
      run(graph, [new Copy(t.reverse(0), P.concat(t.slice(2, 4).reverse(0), t.slice(0, 2).reverse(0)))], [t]),
    ).toEqual([[1, 2, 3, 4]]);
    const codeOf = (from, to) => thrownBy(() => new Engine(graph, new Copy(from, to))).code;
    expect(codeOf(t.slice(0, 3), t.slice(1, 4))).toBe("overlapping-copy");
    expect(codeOf(t, t.reverse(0))).toBe("overlapping-copy");
    expect(codeOf(t, constant(graph, INT, [0, 0, 0, 0]))).toBe("not-writable");
    expect(codeOf(t, t.slice(0, 3))).toBe("shape-mismatch");
  });

  test("Abort and its kin stop the run with their message", () => {
    const graph = graphOf();
    const [no, yes] = [0, 1].map((value) => constant(graph, INT, value));
    const stopped = (...steps) => thrownBy(() => printed(graph, ...steps));
    expect(
      stopped(new P.AbortOnCondition(no, "first"), new P.AbortOnCondition(yes, "second")).message,
    ).toMatch(/second$/);
    expect(stopped(new P.ErrorProgram("bad", yes)).code).toBe("aborted");
    expect(stopped(P.Switch.switchWithBoundsChecking(yes, [[0, new Sequence()]])).message).toMatch(/no case/);
  });

  test("a step limit names the loop that never ends", () => {
    const graph = graphOf();
    const forever = new P.RepeatWhileFalse(
      new Sequence(),
      constant(graph, INT, 0),
      new P.Repeat(500, new P.Sync(), "inner"),
      "wait",
    );
    const error = thrownBy(() => new Engine(graph, forever, { maxSteps: 10_000 }).run());
    expect(error.code).toBe("step-limit");
    expect(error.message).toMatch(/RepeatWhileFalse "wait" \(.*engine\.test\.ts:\d+\)/);
  });

  test("cycleCount gives the profile's cycles for its steps, as data", () => {
    const graph = graphOf();
    const copy = new Copy(constant(graph, INT, new Array(100).fill(1)), variable(graph, INT, [100], 1));
    const timed = new Sequence([new P.Repeat(3, copy)]);
    const alone = new Engine(graph, new Sequence([timed, new P.Sync()]));
    alone.run();
    const cycles = P.cycleCount(graph, timed, 0, P.SyncType.INTERNAL, "timer");
    expect(run(graph, [copy, timed], [cycles])).toEqual([[alone.getProfile().cycles.total, 0]]);
  });

  test("PrintTensor nests, pads, wraps and summarises", () => {
    const graph = graphOf();
    const print = (type, shape, values, ...format) =>
      printed(graph, new P.PrintTensor("t", constant(graph, type, values).reshape(shape), ...format));
    expect(print(INT, [3], [6, 9, 12])).toBe("t: [ 6  9 12]\n");
    expect(print(FLOAT, [2, 2], [5, 4.5, -4, 3.5])).toBe(
      "t: [\n [ 5.0000000  4.5000000]\n [-4.0000000  3.5000000]\n]\n",
    );
    expect(print(FLOAT, [3], [1e-5, Infinity, 2])).toBe("t: [9.9999997e-06           inf 2.0000000e+00]\n");
    expect(print(HALF, [], [1.5])).toBe("t: 1.5000000\n");
    expect(print(INT, [5], [1, 2, 3, 4, 5], new P.PrintTensorFmt(4, 1))).toBe("t: [1 ... 5]\n");
    expect(print(INT, [5], [1, 2, 3, 4, 5], new P.PrintTensorFmt(0, 3, 10))).toBe("t: [1 2 3\n 4 5]\n");
  });
});

describe("options", () => {
  test("a misspelt key names the nearest, and Poplar's own are accepted", () => {
    expect(thrownBy(() => loopback(INT, { "debug.instrumnet": "true" })).message).toMatch(
      /Did you mean "debug.instrument"/,
    );
    expect(thrownBy(() => loopback(INT, { threads: 0 })).code).toBe("invalid-option");
    expect(loopback(INT, { "target.workerStackSizeInBytes": "1024" }).getProfile().version).toBe(1);
  });

  test("POPLAR_ENGINE_OPTIONS wins over the program's", () => {
    const engine = () => new Engine(graphOf(), new P.Repeat(5, new P.Sync()), { maxSteps: 100 });
    vi.stubEnv("POPLAR_ENGINE_OPTIONS", '{"maxSteps": "3"}');
    expect(thrownBy(() => engine().run()).code).toBe("step-limit");
    vi.stubEnv("POPLAR_ENGINE_OPTIONS", "{maxSteps}");
    expect(thrownBy(engine).code).toBe("invalid-option");
  });
});

test("engines from one executable are separate, and later changes to the graph miss them", () => {
  const graph = graphOf();
  const t = variable(graph, INT, [1]);
  graph.setInitialValue(t, 1);
  graph.createHostWrite("t", t);
  graph.createHostRead("t", t);
  const progress = [];
  const executable = P.compileGraph(graph, [new Sequence()], {}, (done, total) =>
    progress.push(done / total),
  );
  graph.setInitialValue(t, 3);
  const engines = [new Engine(executable), new Engine(executable)];
  engines[0].writeTensor("t", [2]);
  expect(engines.map((engine) => engine.readTensor("t")[0])).toEqual([2, 1]);
  expect([progress[0], progress.at(-1)]).toEqual([0, 1]);
});

test("traffic between IPUs costs more than within one", () => {
  const [within, between] = [1, 4].map((tile) => {
    const graph = graphOf(4, 2);
    const engine = new Engine(
      graph,
      new Copy(variable(graph, FLOAT, [1000]), variable(graph, FLOAT, [1000], tile)),
    );
    engine.run();
    return engine.getProfile();
  });
  expect([within.exchangeBytes, between.exchangeBytes]).toEqual([4000, 4000]);
  expect(between.cycles.exchange).toBeGreaterThan(within.cycles.exchange);
  expect(between.cycles.sync).toBeGreaterThan(within.cycles.sync);
});

test("targets have the published sizes", () => {
  const sizes = (target) => [
    target.getNumTiles(),
    target.getBytesPerTile(),
    target.getMemoryElementOffsets().length,
  ];
  expect(sizes(P.Target.createIPUTarget(1, "ipu1"))).toEqual([1216, 262_144, 12]);
  expect(sizes(P.DeviceManager.createDeviceManager().getDevices(P.TargetType.IPU, 2)[0].getTarget())).toEqual(
    [2944, 638_976, 26],
  );
  expect(
    sizes(Object.assign(new P.IPUModel("ipu21"), { tilesPerIPU: 7 }).createDevice().getTarget()),
  ).toEqual([7, 638_976, 26]);
  expect(thrownBy(() => P.Target.createIPUTarget(1, "ipu3")).code).toBe("invalid-target");
});

test("a graph can be drawn, with names as text", () => {
  const graph = graphOf();
  let text = "";
  graph.outputComputeGraph({ write: (part) => (text += part) }, [
    new Copy(variable(graph, INT, [1], 0, 'a"];'), variable(graph, INT, [1])),
  ]);
  expect(text).toContain('variable0 [label="a\\"]; int[1]"];');
  expect(text).toContain("copy0 -> variable1;");
});
