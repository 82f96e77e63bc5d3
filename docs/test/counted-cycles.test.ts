// What profile.md says of C++ vertices, from the compiler through the engine to the report.
import { compileCodelets, hasCompiler } from "@emu/popc";
import {
  compileGraph,
  cycleCount,
  Engine,
  Executable,
  Execute,
  expandSeries,
  FLOAT,
  Graph,
  Sequence,
  Target,
  UNSIGNED_INT,
} from "@emu/poplar";
import { diffProfiles, parseProfile } from "@emu/report";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";

beforeEach(({ skip }) => skip(!hasCompiler(), "needs clang"));

const TILES = 64;

/** One compute set, timed by `cycleCount`. Each vertex is `{ name, tile, estimate }`, and has its own `turns`. */
function compile(vertices) {
  const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: TILES }));
  graph.addCodelets(compileCodelets(new URL("codelets/counted.cpp", import.meta.url)));
  const turns = graph.addVariable(UNSIGNED_INT, [vertices.length], "turns");
  const out = graph.addVariable(FLOAT, [vertices.length], "out");
  const cs = graph.addComputeSet("cs");
  for (const [i, { name = "Series", tile = 0, estimate }] of vertices.entries()) {
    const vertex = graph.addVertex(cs, name, { turns: turns.at(i), out: out.at(i) });
    for (const part of [vertex, turns.at(i), out.at(i)]) graph.setTileMapping(part, tile);
    if (estimate !== undefined) graph.setPerfEstimate(vertex, estimate);
  }
  const program = new Sequence([new Execute(cs)]);
  graph.createHostWrite("turns", turns);
  graph.createHostRead("out", out);
  graph.createHostRead("cycles", cycleCount(graph, program, 0));
  return compileGraph(graph, program);
}

/** Runs once for each list of turns. */
function run(executable, runs, options = {}) {
  const warnings = [];
  const engine = new Engine(executable, { onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(() => engine.dispose());
  const timed = runs.map((turns) => {
    engine.writeTensor("turns", Uint32Array.from(turns));
    engine.run();
    return engine.readTensor("cycles")[0];
  });
  let summary = "";
  engine.printProfileSummary({ write: (text) => (summary += text) });
  return { timed, profile: engine.getProfile(), out: [...engine.readTensor("out")], summary, warnings };
}

const computeOf = ({ phases }) => phases.find(({ kind }) => kind === "compute");
const reopened = (executable) => Executable.deserialize(executable.serialize());

describe("counted cycles", () => {
  test("follow the data from run to run, in cycleCount and in the profile", () => {
    const { timed, profile, summary } = run(compile([{}]), [[1000], [3000], [1000], [1000], [5000]]);
    const [small, middle] = timed;
    expect(middle - small).toBeGreaterThan(6 * 2000);
    expect(timed).toEqual([small, middle, small, small, 2 * middle - small]);
    const { cycles, vertexTypes } = computeOf(profile);
    expect(profile.cycles.compute).toBeCloseTo(5 * cycles);
    expect(profile.cycles.total).toBe(timed.reduce((a, b) => a + b) + profile.cycles.sync / 2);
    expect(vertexTypes).toMatchObject([{ counted: 1, declared: 0, defaulted: 0 }]);
    expect(6 * vertexTypes[0].countedCycles).toBeCloseTo(cycles);
    expect(summary).toMatch(/Series \(1 instances\).*\(counted\)/);
  });

  test("are shared among six workers, unless a vertex has the tile to itself", () => {
    const cyclesOf = (count, name) =>
      run(compile(Array(count).fill({ name })), [Array(count).fill(10_000)]).profile.cycles.compute;
    const one = cyclesOf(1);
    expect([cyclesOf(6), cyclesOf(7)]).toEqual([one, 2 * one]);
    expect(cyclesOf(2, "SeriesOnOneWorker") / one).toBeCloseTo(2, 1);
  });

  test("give way to a declared estimate, and are shown beside it", () => {
    const [counted, declared] = [{}, { estimate: 50 }].map((vertex) => run(compile([vertex]), [[1000]]));
    const count = computeOf(counted.profile).vertexTypes[0].cycles;
    expect(computeOf(declared.profile)).toMatchObject({
      cycles: 300,
      followsData: false,
      vertexTypes: [{ counted: 0, declared: 1, cycles: 50, countedCycles: count }],
    });
    expect(counted.timed[0] - declared.timed[0]).toBe(6 * (count - 50));
    expect(declared.summary).toContain(`declared 50 cycles, counted ${count.toLocaleString("en")}`);
    const stored = parseProfile(JSON.stringify(counted.profile));
    expect(diffProfiles(declared.profile, stored).basis).toEqual({ before: "declared", after: "counted" });
  });

  test("move the cycle counter from the start of the step, whatever is declared", () => {
    const [counted, declared] = [undefined, 10_000].map(
      (estimate) => run(compile([{ name: "ReadsCounter", estimate }]), [[0]]).out[0],
    );
    expect(counted).toBeGreaterThan(0);
    expect(declared).toBe(counted);
  });

  test("are said to be missing before a run", () => {
    const executable = compile([{}]);
    const [before, after] = [run(executable, []), run(executable, [[1]])];
    expect(computeOf(executable.getProfile())).toMatchObject({ cycles: 0, needsRun: true });
    expect(computeOf(after.profile)).not.toHaveProperty("needsRun");
    expect([before, after].map(({ summary }) => summary.includes("need a run"))).toEqual([true, false]);
    expect(diffProfiles(before.profile, after.profile).needsRun).toBe(true);
  });

  test("are the same checked, on several threads, and from a saved executable", () => {
    const vertices = Array.from({ length: 40 * TILES }, (_, i) => ({
      name: i % 10 === 0 ? "SeriesOnOneWorker" : "Series",
      tile: i % TILES,
      estimate: i % 7 === 0 ? 90 : undefined,
    }));
    const runs = [31, 57].map((period) => vertices.map((_, i) => (i * i) % period));
    const executable = compile(vertices);
    const expected = run(executable, runs, { threads: 1 });
    expect(expected.timed[1]).toBeGreaterThan(expected.timed[0]);
    expect(run(executable, runs, { threads: 3 })).toEqual(expected);
    expect(run(reopened(executable), runs, { check: true })).toEqual(expected);
  });
});

describe("stacks", () => {
  const small = { name: "Scratch<4000>", tile: 1 };

  test("are six of a tile's largest, and part of its bytes", () => {
    const { profile, warnings } = run(compile([small, small, { tile: 1 }, { ...small, tile: 2 }]), []);
    const { byCategory, byTile } = profile.memory;
    const [none, shared, alone] = expandSeries(byCategory.stacks, TILES);
    expect([none, shared, warnings]).toEqual([0, alone, []]);
    expect(alone / 6).toBeGreaterThanOrEqual(4000);
    expect(alone / 6).toBeLessThan(4400);
    const parts = Object.values(byCategory).map((series) => expandSeries(series, TILES)[1]);
    expect(parts.reduce((a, b) => a + b)).toBe(byTile[1]);
  });

  test("get a warning where they pass a worker's limit", () => {
    const warningsAt = (limit) =>
      run(compile([small, small]), [[1, 1]], { "target.workerStackSizeInBytes": limit }).warnings;
    expect(warningsAt("1024")).toEqual([expect.stringMatching(/"Scratch<4000>" on tile 1 .* worker 1024\./)]);
    expect(warningsAt(8192)).toEqual([]);
  });

  test("get a warning where they overflow a tile, which still runs", () => {
    const { out, warnings } = run(reopened(compile([{ name: "Scratch<200000>", tile: 3 }])), [[50_000]]);
    expect(warnings).toEqual([expect.stringMatching(/^With its stacks, tile 3 needs 120\d{4} bytes/)]);
    expect(out).toEqual([49_999]);
  });
});
