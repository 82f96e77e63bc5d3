import {
  Copy,
  compileGraph,
  Engine,
  FLOAT,
  Graph,
  HALF,
  If,
  INT,
  PoplarError,
  QUARTER,
  replicationFactor,
  Sequence,
  Target,
  VariableMappingMethod,
} from "@emu/poplar";
import { distributedFactor, joinJob, range } from "@emu/poplar/internal";
import { thrownBy } from "@emu/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import * as gcl from "../src/index.js";

const { allReduceCrossReplica: allReduce, CommGroup } = gcl;

function replicated(replicas, tilesPerIPU = 4, ipus = 1) {
  const target = Target.createIPUTarget(replicas * ipus, "ipu2", { tilesPerIPU });
  const graph = new Graph(target, replicationFactor(replicas));
  const linear = (type, shape) => graph.addVariable(type, shape, VariableMappingMethod.LINEAR, "x");
  return { graph, prog: new Sequence(), linear };
}

function run(graph, prog, options = {}) {
  const engine = new Engine(graph, prog, options);
  engine.run();
  return engine;
}

/** The reduction of one value from each replica. */
function reduced(op, type, values) {
  const { graph, prog, linear } = replicated(values.length, 1);
  const x = linear(type, []);
  graph.createHostWrite("x", x);
  graph.createHostRead("y", allReduce(graph, x, op, prog));
  using engine = new Engine(graph, prog, { onWarning: expect.unreachable });
  engine.writeTensor("x", values);
  engine.run();
  return engine.readTensor("y")[0];
}

describe("numbers", () => {
  test("floats are added in the members' order", () => {
    expect(reduced("ADD", FLOAT, [2 ** 24, 1, 1, -(2 ** 24)])).toBe(0);
    expect(reduced("ADD", FLOAT, [1, 1, 2 ** 24, -(2 ** 24)])).toBe(2);
  });

  test("halves are rounded once", () => {
    expect(reduced("ADD", HALF, [2048, 1, 1])).toBe(2050);
    expect(reduced("ADD", HALF, [60000, 60000, -60000])).toBe(60000);
  });

  test("a mean of large values does not overflow", () => {
    expect(reduced("MEAN", HALF, [65504, 65504, 65504])).toBe(65504);
    expect(reduced("MEAN", FLOAT, [2 ** 127, 2 ** 127, 2 ** 127])).toBe(2 ** 127);
  });

  test("a group may be larger than one expression", () => {
    expect(reduced("ADD", HALF, [2048, ...range(38).map(() => 1)])).toBe(2086);
    expect(reduced("MEAN", FLOAT, range(33))).toBe(16);
    expect(reduced("SQUARE_ADD", INT, range(34))).toBe((33 * 34 * 67) / 6);
  });
});

describe("costs", () => {
  test.each([2, 4, 8])("an all-reduce over %i replicas loads the links as a ring does", (k) => {
    const { graph, prog, linear } = replicated(k, 64);
    const n = 500_001;
    gcl.allReduceInPlaceCrossReplica(graph, linear(FLOAT, [n]), "ADD", prog);
    using engine = run(graph, prog);
    const bytesPerCycle = 512e9 / 8 / graph.getTarget().getTileClockFrequency();
    const ring = (2 * (k - 1) * Math.ceil(n / k) * 4) / bytesPerCycle;
    expect(engine.getProfile().exchange.linkCycles / ring).toBeCloseTo(1, 2);
  });

  test("the IPUs of a replica use their links at the same time", () => {
    const [one, two] = [1, 2].map((ipus) => {
      const { graph, prog, linear } = replicated(2, 16, ipus);
      allReduce(graph, linear(FLOAT, [2 ** 17]), "ADD", prog);
      using engine = run(graph, prog);
      return engine.getProfile().exchange.linkCycles;
    });
    expect(two / one).toBeCloseTo(0.5, 2);
  });

  test("results keep their input's tiles, unless that would crowd a few", () => {
    const { graph, prog, linear } = replicated(4, 8, 2);
    const x = linear(FLOAT, [30, 70]).transpose();
    expect(graph.getTileMapping(allReduce(graph, x, "ADD", prog))).toEqual(graph.getTileMapping(x));
    const heap = graph.addVariable(FLOAT, [80_000]);
    graph.setTileMapping(heap, 9);
    const loads = (t) => graph.getTileMapping(t).map((own) => own.reduce((n, run) => n + run.size(), 0));
    const onSecondIPU = (each) => range(16).map((tile) => (tile < 8 ? 0 : each));
    expect(loads(gcl.allGatherCrossReplica(graph, heap, prog))).toEqual(onSecondIPU(40_000));
    expect(loads(gcl.reduceScatterCrossReplica(graph, heap, "ADD", prog))).toEqual(onSecondIPU(2500));
    gcl.allReduceInPlaceCrossReplica(graph, heap, "ADD", prog);
    expect(compileGraph(graph, prog).getProfile().memory.byTile[9]).toBeLessThan(624 * 1024);
  });

  test("25 million elements take one vertex on each tile", () => {
    const { graph, prog, linear } = replicated(4, 1472);
    const x = linear(FLOAT, [5001, 5001]).transpose();
    allReduce(graph, x, "ADD", prog);
    expect(compileGraph(graph, prog).getProfile().vertices).toBe(1472);
  });
});

describe("checks", () => {
  /** A tensor that only replica 0 writes. */
  function writtenByFirst(graph, prog, x) {
    const index = graph.addReplicationIndexConstant();
    const one = graph.addConstant(FLOAT, x.shape(), 1);
    for (const t of [index, one]) graph.setTileMapping(t, 0);
    prog.add(new If(index, new Sequence(), new Copy(one, x)));
    return x;
  }

  test("a vertex that reads what another replica never wrote is found", () => {
    const { graph, prog, linear } = replicated(2);
    allReduce(graph, writtenByFirst(graph, prog, linear(FLOAT, [5])), "ADD", prog, "grads");
    const error = thrownBy(() => run(graph, prog, { check: true }));
    expect(error.code).toBe("uninitialised-read");
    expect(error.message).toMatch(/grads/);
  });

  test("moving such bytes is no fault, and a broadcast replaces them", () => {
    const { graph, prog, linear } = replicated(2);
    const x = writtenByFirst(graph, prog, linear(FLOAT, [5]));
    const gathered = gcl.allGatherCrossReplica(graph, x, prog);
    const first = allReduce(graph, gathered.at(0), "ADD", prog);
    const root = allReduce(graph, gcl.broadcastCrossReplica(graph, x, prog), "ADD", prog);
    graph.createHostRead("y", allReduce(graph, first, "MIN", prog).slice(4, 5));
    graph.createHostRead("z", root.slice(4, 5));
    using engine = run(graph, prog, { check: true });
    expect([...engine.readTensor("y"), ...engine.readTensor("z")]).toEqual([2, 2, 2, 2]);
    allReduce(graph, gathered.at(1), "ADD", prog);
    expect(thrownBy(() => run(graph, prog, { check: true })).code).toBe("uninitialised-read");
  });

  test("replicas at different collectives get an error that names both", () => {
    const { graph, prog, linear } = replicated(2);
    const index = graph.addReplicationIndexConstant();
    graph.setTileMapping(index, 0);
    const [x, first, second] = [linear(FLOAT, [4]), new Sequence(), new Sequence()];
    allReduce(graph, x, "ADD", first, "grads");
    gcl.allGatherCrossReplica(graph, x, second, "rows");
    prog.add(new If(index, first, second));
    const { code, message } = thrownBy(() => run(graph, prog));
    expect(code).toBe("collective-mismatch");
    expect(message).toMatch(/allReduce "grads" \([^)]*behaviour.test.ts:/);
    expect(message).toMatch(/allGather "rows" \([^)]*behaviour.test.ts:/);
  });

  test("the group may be left out, whatever follows", () => {
    const { graph, prog, linear } = replicated(2);
    const x = linear(FLOAT, [4]);
    const options = { method: "clockwise_ring" };
    allReduce(graph, x, "ADD", prog, "a", options);
    allReduce(graph, x, "ADD", prog, undefined, "b", options);
    allReduce(graph, x, "ADD", prog, undefined, options);
    allReduce(graph, x, "ADD", prog, undefined, undefined, options);
    gcl.broadcastCrossReplica(graph, x, prog, new CommGroup(), undefined, "c", options);
    gcl.broadcastCrossReplica(graph, x, prog, undefined, undefined, options);
    const calls = compileGraph(graph, prog)
      .getProfile()
      .debug.filter(({ values }) => /CrossReplica/.test(values.api));
    expect(calls.map(({ name, values }) => [name, values.args.options])).toEqual(
      ["a", "b", "", "", "c", ""].map((name) => [name, options]),
    );
  });

  const { graph, prog, linear } = replicated(4);
  const x = linear(FLOAT, [2, 3]);
  const sum = (...rest) => allReduce(graph, x, "ADD", prog, ...rest);
  const into = (dest) => gcl.allReduceToDestinationCrossReplica(graph, x, dest, "ADD", prog);
  test.each([
    ["invalid-argument", /"MEAN"/, () => allReduce(graph, x, "MEANS", prog)],
    ["invalid-argument", /CommGroupType/, () => new CommGroup("RING", 2)],
    ["invalid-argument", /size/, () => new CommGroup("CONSECUTIVE")],
    ["invalid-argument", /multiple of 3/, () => sum(new CommGroup("ORTHOGONAL", 3))],
    ["invalid-argument", /multiple of 8/, () => sum(new CommGroup("CONSECUTIVE", 2, 4))],
    ["invalid-argument", /2 apart/, () => sum(new CommGroup("ORTHOGONAL", 2, 3))],
    [
      "invalid-argument",
      /rootReplica/,
      () => gcl.broadcastCrossReplica(graph, x, prog, new CommGroup("ORTHOGONAL", 2), 2),
    ],
    ["invalid-argument", /prog/, () => allReduce(graph, x, "ADD", undefined)],
    ["invalid-option", /method/, () => sum("name", { method: "tree" })],
    ["unsupported-type", /MEAN/, () => allReduce(graph, linear(INT, [2]), "MEAN", prog)],
    ["unsupported-type", /bool/, () => allReduce(graph, x, "LOGICAL_OR", prog)],
    ["unsupported-type", /metadata/, () => gcl.allGatherCrossReplica(graph, graph.clone(QUARTER, x), prog)],
    ["unmapped", /data/, () => allReduce(graph, graph.addVariable(FLOAT, [2]), "ADD", prog)],
    ["unmapped", /dest/, () => into(graph.addVariable(FLOAT, [2, 3]))],
    ["wrong-graph", /data/, () => allReduce(graph, replicated(4).linear(FLOAT, [2]), "ADD", prog)],
    ["not-writable", /twice/, () => gcl.allReduceInPlaceCrossReplica(graph, x.broadcast(2, 0), "ADD", prog)],
    ["type-mismatch", /dest/, () => into(linear(HALF, [2, 3]))],
    ["shape-mismatch", /\[2, 3\]/, () => into(linear(FLOAT, [5]))],
    ["shape-mismatch", /rank 1/, () => gcl.reduceScatterCrossReplica(graph, x, "ADD", prog)],
    ["shape-mismatch", /group, 4/, () => gcl.allToAllCrossReplica(graph, x, prog)],
    ["shape-mismatch", /IPUs, 1/, () => gcl.allReduceWithinReplica(graph, x, "ADD", prog)],
  ])("%s: %s", (code, text, call) => {
    expect(thrownBy(call)).toMatchObject({ code, message: expect.stringMatching(text) });
    expect(prog.isEmpty()).toBe(true);
  });
});

describe("instances, which each compile their own graph,", () => {
  /** The key under which an instance makes its first exchange. Row i of `x` is on `tiles[i]`. */
  function keyOf({
    tiles = [0, 1, 2, 3],
    view = (x) => x,
    call = gcl.allReduceInPlaceCrossReplica,
    op = "ADD",
  }) {
    const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 5 }), distributedFactor(2));
    const [x, prog] = [graph.addVariable(FLOAT, [4, 6]), new Sequence()];
    for (const [i, tile] of tiles.entries()) graph.setTileMapping(x.at(i), tile);
    call(graph, view(x), op, prog);
    onTestFinished(() => joinJob(undefined));
    joinJob({
      instance: 0,
      numInstances: 2,
      exchange({ key }) {
        throw new PoplarError("collective-mismatch", key);
      },
    });
    return thrownBy(() => run(graph, prog)).message;
  }
  const shuffled = (rows) => (x) =>
    range(8)
      .reduce(
        (t) =>
          t
            .reshape([rows, 24 / rows])
            .transpose()
            .reverse(0),
        x,
      )
      .flatten();
  const scatter = { call: gcl.reduceScatterCrossReplica, view: (x) => x.flatten() };
  const swap = { call: (graph, x, _, prog) => gcl.allToAllCrossReplica(graph, x.reshape([2, 12]), prog) };

  test.each([
    ["the tiles' order", {}, { tiles: [1, 2, 3, 0] }],
    ["the order within the tiles", {}, { view: (x) => x.reshape([6, 4]).transpose() }],
    ["a tangled order", { view: shuffled(2) }, { view: shuffled(3) }],
    ["the operator", {}, { op: "MAX" }],
    ["the collective", scatter, swap],
  ])("do not exchange if they differ in %s", (_, first, second) =>
    expect(keyOf(first)).not.toBe(keyOf(second)),
  );

  test("exchange if each element has the same place in what they send", () =>
    expect(keyOf({ tiles: [1, 2, 3, 4] })).toBe(keyOf({})));
});
