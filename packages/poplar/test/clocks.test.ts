import { expect, test } from "vitest";
import * as P from "../src/index.js";
import { constant, forManyChoices, graphOf, variable } from "./support.js";

const { INT, Copy, Engine, Execute, Sequence } = P;
const TILES = 2;

const Fixed = P.defineVertex({ name: "Fixed", kind: "multi", fields: {}, compute: () => {} });
const Measured = P.defineVertex({
  name: "Measured",
  kind: "multi",
  fields: { cycles: P.Field(INT) },
  cycles: (v) => v.cycles,
  compute: () => {},
});

/** A step that keeps each IPU busy for its entry of `cycles`. */
function work(graph, cycles, isMeasured = false) {
  const cs = graph.addComputeSet();
  for (const [ipu, own] of cycles.entries()) {
    if (own === 0) continue;
    const vertex = isMeasured ? graph.addVertex(cs, Measured, { cycles: own }) : graph.addVertex(cs, Fixed);
    graph.setTileMapping(vertex, ipu * TILES + 1);
    if (!isMeasured) graph.setPerfEstimate(vertex, own);
  }
  return new Execute(cs);
}

function profileOf(graph, steps, runs = 1) {
  const engine = new Engine(graph, new Sequence(steps));
  for (let i = 0; i < runs; i++) engine.run();
  return engine.getProfile();
}

const GLOBAL_SYNC = 709;
const LOCAL_SYNC = 109;

test("IPUs work side by side between global syncs", () => {
  forManyChoices(3, 40, (below) => {
    const ipus = 2 + below(3);
    const graph = graphOf(TILES, ipus);
    let clocks = new Array(ipus).fill(0);
    const busy = new Array(ipus).fill(0);
    const steps = Array.from({ length: 1 + below(10) }, () => {
      if (below(4) === 0) {
        clocks = clocks.map(() => Math.max(...clocks) + GLOBAL_SYNC);
        return new P.Sync("GLOBAL");
      }
      const [cycles, turns] = [clocks.map(() => below(2) * below(1000)), below(3)];
      for (const ipu of clocks.keys()) {
        clocks[ipu] += turns * cycles[ipu];
        busy[ipu] += turns * cycles[ipu];
      }
      return new P.Repeat(turns, work(graph, cycles, below(2) === 0));
    });
    const profile = profileOf(graph, steps, 2);
    expect(profile.cycles.total).toBe(2 * Math.max(...clocks));
    expect(profile.ipus.map(({ compute }) => compute)).toEqual(busy.map((cycles) => 2 * cycles));
  });
});

test("an exchange between two IPUs makes all of them wait, and one within an IPU none", () => {
  const totalWith = (tile) => {
    const graph = graphOf(TILES, 3);
    const copy = new Copy(constant(graph, INT, 1, 0), variable(graph, INT, [], tile));
    return profileOf(graph, [work(graph, [0, 0, 5000]), copy, work(graph, [3000, 0, 0])]).cycles.compute;
  };
  expect([totalWith(1), totalWith(TILES)]).toEqual([5000, 8000]);
});

test("a branch holds up only its own IPU, unless its predicate is on another", () => {
  const cyclesWith = (tile) => {
    const graph = graphOf(TILES, 2);
    const branch = new P.If(constant(graph, INT, 1, tile), work(graph, [0, 4000]), new Sequence());
    return profileOf(graph, [work(graph, [3000, 0]), branch]).cycles.total;
  };
  expect([cyclesWith(TILES), cyclesWith(0)]).toEqual([LOCAL_SYNC + 4000, 3000 + GLOBAL_SYNC + 4000]);
});

test.each([
  ["INTERNAL", 0, 1000 + LOCAL_SYNC],
  ["INTERNAL", TILES, 7000 + LOCAL_SYNC],
  ["EXTERNAL", 0, 7000 + GLOBAL_SYNC],
])("cycleCount with an %s sync on tile %i reads that IPU's clock", (sync, tile, expected) => {
  const graph = graphOf(TILES, 2);
  const prog = new Sequence([work(graph, [1000, 7000])]);
  graph.createHostRead("cycles", P.cycleCount(graph, prog, tile, sync));
  const engine = new Engine(graph, prog);
  engine.run();
  expect([...engine.readTensor("cycles")]).toEqual([expected, 0]);
});

test("runs that are not profiled move the clocks, and count for nothing", () => {
  const graph = graphOf(TILES, 2);
  const engine = new Engine(graph, new Sequence([work(graph, [100, 0]), work(graph, [0, 300], true)]));
  engine.disableExecutionProfiling();
  engine.run();
  engine.enableExecutionProfiling();
  engine.run();
  const { cycles, phases } = engine.getProfile();
  expect([cycles.total, engine.getTimeStamp().cycles]).toEqual([300, 600]);
  expect(phases.map(({ cyclesByIpu }) => cyclesByIpu)).toEqual([
    [100, 0],
    [0, 300],
  ]);
  engine.resetExecutionProfile();
  expect(engine.getProfile().ipus.map(({ total }) => total)).toEqual([0, 0]);
});
