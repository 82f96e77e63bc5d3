import { describe, expect, test } from "vitest";
import * as P from "../src/index.js";
import { ReplicaExchange } from "../src/internal/base.js";
import { constant, forManyChoices, oneVertex, reopened, run, thrownBy, variable } from "./support.js";
import { scatterOverTiles } from "./view-oracle.js";

const { INT, UNSIGNED_INT, Copy, CrossReplicaCopy, Engine, Execute, If, Repeat, Sequence } = P;

const replicated = (replicas, ipus = 1) =>
  new P.Graph(
    P.Target.createIPUTarget(replicas * ipus, "ipu2", { tilesPerIPU: 3 }),
    P.replicationFactor(replicas),
  );

function indexOf(graph) {
  const index = graph.addReplicationIndexConstant();
  graph.setTileMapping(index, 0);
  return index;
}

const Double = P.defineVertex({
  name: "Double",
  fields: { x: P.InOut(INT) },
  compute: (v) => {
    v.x[0] *= 2;
  },
});

test("a replica has its share of the IPUs, its own variables and its own index", () => {
  const graph = replicated(4, 2);
  expect(graph.getTarget().getNumIPUs()).toBe(2);
  expect(graph.createVirtualGraph(1).getReplicationFactor()).toBe(4);
  const [x, index] = [variable(graph, INT, [], 5), indexOf(graph)];
  graph.createHostWrite("x", x);
  graph.createHostRead("x", x);
  graph.createHostRead("index", index);
  const engine = new Engine(graph, new Execute(oneVertex(graph, Double, { x })));
  engine.writeTensor("x", [1, 2, 3, 4]);
  engine.run();
  expect([...engine.readTensor("x")]).toEqual([2, 4, 6, 8]);
  expect([...engine.readTensor("index")]).toEqual([0, 1, 2, 3]);
  expect(engine.getProfile()).toMatchObject({ target: { numIPUs: 2, replicas: 4 }, replica: 0 });
  expect(thrownBy(() => engine.writeTensor("x", [1])).message).toMatch(/over 4 replicas, has 4 elements/);
  const small = Object.assign(new P.IPUModel(), { numIPUs: 4, tilesPerIPU: 3 }).createDevice();
  expect(thrownBy(() => engine.load(small)).code).toBe("invalid-target");
});

test.each([
  ["invalid-target", () => new P.Graph(P.Target.createIPUTarget(4), P.replicationFactor(3))],
  ["invalid-argument", () => P.replicationFactor(0)],
  ["invalid-argument", () => new P.Graph(P.Target.createIPUTarget(4), 4)],
  ["invalid-argument", (graph) => graph.addHostToDeviceFIFO("in", INT, 1, "broadcast")],
  ["invalid-argument", (_, x) => new CrossReplicaCopy(x, x, { 0: 1, 1: 1 })],
  ["invalid-argument", (_, x) => new CrossReplicaCopy(x, x)],
  ["invalid-index", (_, x) => new CrossReplicaCopy(x, x, [1, 0])],
  ["invalid-index", (graph, x) => new Engine(graph, new CrossReplicaCopy(x, x, { 0: 2 }))],
  ["shape-mismatch", (_, x) => new CrossReplicaCopy(x, x.slice(0, 1), {})],
  [
    "not-writable",
    (graph, x) => new Engine(graph, new CrossReplicaCopy(x, constant(graph, INT, [1, 2]), { 0: 1 })),
  ],
])("a misuse is %s (%#)", (code, misuse) => {
  const graph = replicated(2);
  expect(thrownBy(() => misuse(graph, variable(graph, INT, [2]))).code).toBe(code);
});

test("an exchange gives each replica the rows of its routes, and leaves the others alone", () => {
  forManyChoices(1, 40, (below) => {
    const replicas = 1 + below(4);
    const graph = replicated(replicas, 1 + below(2));
    const [fromRows, toRows, width] = [1 + below(3), 1 + below(3), 1 + below(4)];
    const size = 3 * width;
    const tensors = [0, 1].map((i) => {
      const tensor = graph.addVariable(INT, [size]);
      scatterOverTiles(graph, tensor, below);
      graph.createHostWrite(`${i}`, tensor);
      graph.createHostRead(`${i}`, tensor);
      return tensor;
    });
    // The destination is sometimes the source itself.
    const into = below(2);
    const rows = (tensor, count) =>
      tensor
        .reverse(0)
        .slice(0, count * width)
        .reshape([count, width]);
    const routes = Array.from({ length: replicas }, (_, to) => to)
      .filter(() => below(4) > 0)
      .flatMap((to) =>
        Array.from({ length: toRows }, (_, toRow) => ({
          from: below(replicas),
          fromRow: below(fromRows),
          to,
          toRow,
        })),
      );
    const given = [0, 1].map((i) => Array.from({ length: replicas * size }, (_, at) => 1000 * i + at));
    const expected = [...given[into]];
    const at = (replica, row, column) => (replica + 1) * size - 1 - row * width - column;
    for (const { from, fromRow, to, toRow } of routes)
      for (let i = 0; i < width; i++) expected[at(to, toRow, i)] = given[0][at(from, fromRow, i)];

    const step = new ReplicaExchange("Swap", rows(tensors[0], fromRows), rows(tensors[into], toRows), routes);
    const executable = P.compileGraph(graph, step);
    for (const engine of [new Engine(executable), new Engine(reopened(executable), { check: true })]) {
      for (const i of [0, 1]) engine.writeTensor(`${i}`, given[i]);
      engine.run();
      expect([...engine.readTensor(`${into}`)]).toEqual(expected);
    }
  });
});

test("a ring of copies in a loop turns the replicas' values round", () => {
  const graph = replicated(3);
  const [x, y] = [1, 2].map((tile) => variable(graph, UNSIGNED_INT, [], tile));
  const turn = new CrossReplicaCopy(x, x, { 0: 1, 1: 2, 2: 0 });
  const steps = [
    new Copy(indexOf(graph), x),
    new Copy(x, y),
    new Repeat(4, new P.Call(graph.addFunction(turn))),
    new CrossReplicaCopy(x, y, new Map([[0, 1]])),
    new P.AssumeEqualAcrossReplicas(x),
  ];
  expect(run(graph, steps, [x, y])).toEqual([
    [2, 0, 1],
    [0, 2, 2],
  ]);
});

test("a destination that some replica keeps is live before the copy", () => {
  const graph = replicated(2);
  const [kept, other, out] = [0, 1, 2].map(() => variable(graph, INT, [2]));
  const steps = [
    new Copy(constant(graph, INT, [1, 2]), kept),
    new Copy(constant(graph, INT, [3, 4]), other),
    new Copy(other, out),
    new CrossReplicaCopy(out, kept, [[0, 1]]),
    new Copy(kept, out),
  ];
  expect(run(graph, steps, [out])).toEqual([[1, 2, 3, 4]]);
});

describe("the host", () => {
  function echo(mode, turns = 2) {
    const graph = replicated(2);
    const x = variable(graph, INT, [2]);
    const body = new Sequence([
      new Copy(graph.addHostToDeviceFIFO("in", INT, 2, mode), x),
      new Copy(x, graph.addDeviceToHostFIFO("out", INT, 2)),
    ]);
    const engine = new Engine(reopened(P.compileGraph(graph, new Repeat(turns, body))));
    const out = new Int32Array(4 * turns);
    engine.connectStream("out", out);
    return { engine, out };
  }

  test.each([
    [undefined, [1, 2, 3, 4, 5, 6, 7, 8]],
    ["BROADCAST", [1, 2, 1, 2, 3, 4, 3, 4]],
  ])("streams an array or a callback's values in mode %s", (mode, expected) => {
    const { engine, out } = echo(mode);
    engine.connectStream("in", [1, 2, 3, 4, 5, 6, 7, 8]);
    engine.run();
    expect([...out]).toEqual(expected);
    let next = 1;
    engine.connectStreamToCallback("in", (buffer) => buffer.set([next++, next++]));
    out.fill(0);
    engine.run();
    expect([...out]).toEqual(expected);
  });

  test("serves each replica by its own callback, and says which has none", () => {
    const { engine, out } = echo("REPLICATE", 1);
    engine.connectStreamToCallback("in", 0, (buffer) => buffer.fill(7));
    expect(thrownBy(() => engine.run()).message).toMatch(/"in" is not connected for replica 1/);
    expect(thrownBy(() => engine.connectStreamToCallback("in", 2, () => {})).code).toBe("invalid-index");
    expect(thrownBy(() => engine.connectStream("in", [1, 2])).message).toMatch(/2 for each of 2 replicas/);
    engine.connectStreamToCallback("in", 1, (buffer) => buffer.fill(9));
    engine.run();
    expect([...out]).toEqual([7, 7, 9, 9]);
  });

  test("keeps the replicas' streams in step after a run that fails between them", () => {
    const { engine } = echo("BROADCAST");
    engine.connectStream("in", [1, 2, 3, 4, 5, 6]);
    const seen = [[], []];
    let fails = true;
    for (const replica of [0, 1])
      engine.connectStreamToCallback("out", replica, ([first]) => {
        if (fails) throw new Error("not yet");
        seen[replica].push(first);
      });
    expect(thrownBy(() => engine.run()).message).toMatch(/^Replica 0: /);
    fails = false;
    engine.run();
    expect(seen).toEqual([
      [3, 5],
      [3, 5],
    ]);
  });

  test("has remote buffers, functions and printing for each replica", () => {
    const graph = replicated(2);
    const x = variable(graph, INT, [1]);
    const buffer = graph.addRemoteBuffer("far", INT, 1);
    const argument = [{ type: INT, numElements: 1 }];
    const call = new P.Call(graph.addHostFunction("f", argument, argument), [x], [x]);
    const engine = new Engine(
      graph,
      new Sequence([new Copy(buffer, x), call, new Copy(x, buffer), new P.PrintTensor("x", x)]),
    );
    let printed = "";
    engine.setPrintTensorStream({ write: (text) => (printed += text) });
    for (const replica of [0, 1]) {
      engine.copyToRemoteBuffer([10 + replica], "far", 0, replica);
      engine.connectHostFunction("f", replica, ([input], [output]) => output.fill(input[0] * (2 + replica)));
    }
    engine.run();
    expect([...engine.copyFromRemoteBuffer("far")]).toEqual([20]);
    expect([...engine.copyFromRemoteBuffer("far", new Int32Array(1), 0, 1)]).toEqual([33]);
    expect(printed).toBe("[replica 0] x: [20]\n[replica 1] x: [33]\n");
  });
});

describe("replicas that part ways", () => {
  const swap = (x, name) => new CrossReplicaCopy(x, x, { 0: 1, 1: 0 }, name);

  test.each([
    [
      (x) => swap(x, "even"),
      /Replica 0 is at the CrossReplicaCopy "even" \(.*\), but replica 1 is at the CrossReplicaCopy "odd" \(/,
    ],
    [
      () => new Sequence(),
      /Replica 0 is at the end of program 0, but replica 1 is at the CrossReplicaCopy "odd"/,
    ],
  ])("get an error that names both places (%#)", (even, message) => {
    const graph = replicated(2);
    const x = variable(graph, INT, []);
    const engine = new Engine(graph, [new If(indexOf(graph), swap(x, "odd"), even(x)), swap(x, "both")]);
    const error = thrownBy(() => engine.run());
    expect(error.code).toBe("collective-mismatch");
    expect(error.message).toMatch(message);
    engine.run(1);
  });

  test("wait for the slowest at the next exchange", () => {
    const graph = replicated(2);
    const x = variable(graph, INT, []);
    const cs = graph.addComputeSet();
    const vertex = graph.addVertex(cs, Double, { x });
    graph.setTileMapping(vertex, 0);
    graph.setPerfEstimate(vertex, 1000);
    const executable = P.compileGraph(
      graph,
      new Sequence([new If(indexOf(graph), new Execute(cs), new Sequence()), swap(x)]),
    );
    const [quick, slow] = [0, 1].map((replica) => {
      const engine = new Engine(executable, { "profiler.replicaToProfile": replica });
      engine.run();
      return engine.getProfile();
    });
    expect([quick.cycles.compute, slow.cycles.compute]).toEqual([0, 6000]);
    expect(quick.cycles.total).toBe(slow.cycles.total);
    expect(quick.steps.reduce((total, step) => total + step.cycles.total, 0)).toBe(quick.cycles.total);
    expect(quick.exchange.linkBytes).toBe(4);
  });
});

describe("a checked run", () => {
  test("follows bytes that hold no value into another replica", () => {
    const graph = replicated(3);
    const [x, y] = [variable(graph, INT, [], 1), variable(graph, INT, [], 2, "y")];
    const setUnlessFirst = new If(indexOf(graph), new Copy(constant(graph, INT, 5), x), new Sequence());
    const steps = [
      setUnlessFirst,
      new CrossReplicaCopy(x, y, { 0: 2, 1: 0, 2: 1 }),
      new Execute(oneVertex(graph, Double, { x: y })),
    ];
    const engine = new Engine(graph, new Sequence(steps), { check: true });
    const error = thrownBy(() => engine.run());
    expect(error.message).toMatch(/^Replica 2: On tile 0/);
    expect(engine.getProfile().findings).toMatchObject([
      { code: "uninitialised-read", replica: 2, variable: "y" },
    ]);
  });

  test("warns once of a bug that every replica has", () => {
    const graph = replicated(3);
    const warnings = [];
    const engine = new Engine(graph, new Execute(oneVertex(graph, Double, { x: variable(graph, INT, []) })), {
      check: true,
      tolerateFindings: ["uninitialised-read"],
      onWarning: (message) => warnings.push(message),
    });
    engine.run();
    expect(warnings).toHaveLength(1);
    expect(engine.getProfile().findings).toMatchObject([{ count: 3 }]);
  });

  test("warns when the host gets what a vertex of another replica left unwritten", () => {
    const graph = replicated(2);
    const [x, y] = [0, 1].map(() => variable(graph, INT, []));
    graph.createHostRead("y", y);
    const Idle = P.defineVertex({ name: "Idle", fields: { out: P.Output(INT) }, compute: () => {} });
    const onSecond = new If(indexOf(graph), new Execute(oneVertex(graph, Idle, { out: x })), new Sequence());
    const warnings = [];
    const engine = new Engine(graph, new Sequence([onSecond, new CrossReplicaCopy(x, y, { 1: 0 })]), {
      check: true,
      onWarning: (message) => warnings.push(message),
    });
    engine.run();
    engine.readTensor("y");
    expect(warnings).toEqual([expect.stringMatching(/which nothing wrote/)]);
  });
});
