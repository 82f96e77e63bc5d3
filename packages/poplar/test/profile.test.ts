import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sum } from "../src/base/arithmetic.js";
import {
  Call,
  Copy,
  defineVertex,
  Engine,
  Execute,
  expandSeries,
  FLOAT,
  Graph,
  InOut,
  Input,
  Output,
  Repeat,
  Sequence,
  Vector,
} from "../src/index.js";
import { packSeries } from "../src/profile/series.js";
import { graphOf, oneVertex, thrownBy, variable } from "./support.js";

const fields = { in: Input(Vector(FLOAT)), out: Output(Vector(FLOAT)) };
const compute = (v) => {
  for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[0] + 1;
};
const Declared = defineVertex({ name: "Declared", fields, compute, cycles: (v) => 5 + v.in.length });
const Plain = defineVertex({ name: "Plain", fields, compute });
const Apart = defineVertex({ name: "Apart", fields, compute, constraints: ["elem(*in) != elem(*out)"] });

const TILES = 6;
const tile = fc.nat(TILES - 1);
const stages = fc.array(
  fc.record({
    homes: fc.array(tile, { minLength: 4, maxLength: 4 }),
    vertex: fc.option(fc.record({ type: fc.constantFrom(Declared, Plain, Apart), tile })),
    wrap: fc.constantFrom("none", "repeat", "calls"),
  }),
  { maxLength: 6 },
);

/** A chain of copies and compute sets on two IPUs. */
function chain(description, options = {}) {
  const graph = graphOf(TILES / 2, 2);
  let last = graph.addConstant(FLOAT, [4, 3], 1, "start");
  graph.setTileMapping(last, 0);
  variable(graph, FLOAT, [5], 1, "unused");
  const program = new Sequence();
  for (const { homes, vertex, wrap } of description) {
    const next = graph.addVariable(FLOAT, [4, 3], "next");
    for (const [row, home] of homes.entries()) graph.setTileMapping(next.at(row), home);
    const step = vertex
      ? new Execute(oneVertex(graph, vertex.type, { in: last.flatten(), out: next.flatten() }, vertex.tile))
      : new Copy(last, next);
    const call = new Call(graph.addFunction(step));
    program.add({ none: step, repeat: new Repeat(20, step), calls: new Sequence([call, call]) }[wrap]);
    last = next;
  }
  const engine = new Engine(graph, program, options);
  engine.run();
  return engine;
}

const forChains = (check) =>
  fc.assert(
    fc.property(stages, (description) => void check(chain(description).getProfile(), description)),
    { seed: 7, numRuns: 40 },
  );
const tilesOf = (series) => [...expandSeries(series, TILES)];

test("a series expands to the numbers that were packed", () => {
  expect([...expandSeries([0, -2, 64, -1], 7)]).toEqual([0, 0, 0, 64, 64, 0, 0]);
  const roundTrip = (values) => {
    const series = packSeries(Int32Array.from(values.keys()), Float64Array.from(values));
    expect([...expandSeries(series, values.length)]).toEqual(values);
    expect(series.length).toBeLessThanOrEqual(values.length);
  };
  fc.assert(fc.property(fc.array(fc.nat(2), { maxLength: 30 }), roundTrip), { seed: 1 });
});

describe("the profile of a random program", () => {
  test("is plain JSON, and the same when checked", () => {
    forChains((profile, description) => {
      expect(JSON.parse(JSON.stringify(profile))).toStrictEqual(profile);
      const withoutLines = (value) => JSON.stringify(value, (key, item) => (key === "location" ? 0 : item));
      expect(withoutLines(chain(description, { check: true }).getProfile())).toBe(withoutLines(profile));
    });
  });

  test("has cycles whose parts sum to the totals", () => {
    forChains(({ cycles, steps, phases, exchange, trace }) => {
      expect(cycles.compute + cycles.exchange + cycles.sync).toBe(cycles.total);
      expect(exchange.internalCycles + exchange.linkCycles + exchange.hostCycles).toBe(cycles.exchange);
      for (const key in cycles) expect(sum(steps.map((step) => step.cycles[key]))).toBe(cycles[key]);
      for (const [id, step] of steps.entries()) {
        expect(step.runs * sum(step.phases.map((phase) => phases[phase].cycles))).toBe(step.cycles.total);
        expect(trace.includes(id)).toBe(step.cycles.total > 0);
      }
      for (const phase of phases)
        if (phase.cyclesByTile) expect(Math.max(...tilesOf(phase.cyclesByTile))).toBe(phase.cycles);
    });
  });

  test("sends as many bytes as it receives", () => {
    forChains(({ steps, phases, exchangeBytes }) => {
      for (const key of ["sentByTile", "receivedByTile"]) {
        const moved = steps.flatMap((step) =>
          step.phases.map((phase) => step.runs * sum(tilesOf(phases[phase][key] ?? []))),
        );
        expect(sum(moved)).toBe(exchangeBytes);
      }
    });
  });

  test("accounts for every byte, and never has two live variables at one address", () => {
    forChains(({ memory, variables, liveness }) => {
      const categories = Object.values(memory.byCategory).map(tilesOf);
      expect(memory.byTile.map((_, t) => sum(categories.map((bytes) => bytes[t])))).toEqual(memory.byTile);
      for (const [point, bytes] of liveness.bytes.entries()) {
        const live = variables.filter(
          ({ lifetime }) =>
            lifetime === "always" ||
            lifetime.some((first, i) => i % 2 === 0 && first <= point && point <= lifetime[i + 1]),
        );
        expect(sum(live.flatMap((own) => tilesOf(own.bytesByTile)))).toBe(bytes);
        for (let t = 0; t < TILES; t++) {
          const spans = live
            .map((own) => [tilesOf(own.offsetByTile)[t], tilesOf(own.bytesByTile)[t]])
            .filter(([, size]) => size > 0);
          spans.sort((a, b) => a[0] - b[0]).push([memory.byTile[t]]);
          for (let i = 1; i < spans.length; i++) expect(sum(spans[i - 1])).toBeLessThanOrEqual(spans[i][0]);
        }
      }
    });
  });
});

const onTile = (type, home) => ({
  homes: [home, home, home, home],
  vertex: { type, tile: home },
  wrap: "none",
});

test("traffic between IPUs is counted apart", () => {
  const { exchangeBytes, exchange } = chain([onTile(Plain, 1), onTile(Plain, 4)]).getProfile();
  expect([exchangeBytes, exchange.linkBytes]).toEqual([96, 48]);
  expect(exchange.linkCycles).toBeGreaterThan(0);
});

test("vertex types say whether their cycles were declared", () => {
  const { phases } = chain([onTile(Declared, 0), onTile(Plain, 0)]).getProfile();
  expect(phases.flatMap((phase) => phase.vertexTypes ?? [])).toEqual([
    {
      name: "Declared",
      kind: "vertex",
      count: 1,
      counted: 0,
      declared: 1,
      defaulted: 0,
      cycles: 17,
      countedCycles: 0,
    },
    {
      name: "Plain",
      kind: "vertex",
      count: 1,
      counted: 0,
      declared: 0,
      defaulted: 1,
      cycles: 34,
      countedCycles: 0,
    },
  ]);
});

test("a long loop makes the profile no longer than a short one", () => {
  const [short, long] = [100, 100_000].map((count) => {
    const graph = graphOf();
    const engine = new Engine(
      graph,
      new Repeat(count, new Copy(variable(graph, FLOAT, [4], 0), variable(graph, FLOAT, [4], 1))),
    );
    engine.run();
    return engine.getProfile();
  });
  expect(long.cycles.total).toBe(1000 * short.cycles.total);
  expect(JSON.stringify(long).length).toBeLessThan(JSON.stringify(short).length + 100);
});

test("runs can be left out and forgotten, while time stamps go on", () => {
  const engine = chain([onTile(Declared, 1)]);
  const once = engine.getExecutionProfile();
  const start = engine.getTimeStamp();
  engine.disableExecutionProfiling();
  engine.run();
  expect(engine.getExecutionProfile()).toEqual(once);
  expect(engine.reportTiming(start, engine.getTimeStamp())).toContain(
    `IPU (estimated): ${once.cycles.total} cycles`,
  );
  engine.resetExecutionProfile();
  expect(engine.getProfile().cycles.total).toBe(0);
  engine.enableExecutionProfiling();
  engine.run();
  expect(engine.getProfile()).toEqual({ ...engine.getGraphProfile(), ...once });
  expect(thrownBy(() => engine.reportTiming(start, 5)).code).toBe("invalid-argument");
});

test("a graph that doesn't fit has a profile that names what is too large", () => {
  const graph = new Graph();
  variable(graph, FLOAT, [200_000], 7, "big");
  const { profile } = thrownBy(() => new Engine(graph, new Sequence()));
  expect(profile.variables).toMatchObject([
    { name: "big", bytes: 800_000, bytesByTile: [0, -6, 800_000], lifetime: [] },
  ]);
  expect(profile.memory.byCategory.gaps).toEqual([]);
});

test("the summary has Poplar's sections, and spells out control characters", () => {
  const graph = new Graph();
  const cs = graph.addComputeSet("red\u001b[31m");
  const Bump = defineVertex({
    name: "Bump",
    fields: { x: InOut(FLOAT) },
    compute: () => {},
    cycles: () => 1000,
  });
  graph.setTileMapping(graph.addVertex(cs, Bump, { x: variable(graph, FLOAT, [], 3, "x") }), 3);
  const engine = new Engine(graph, new Execute(cs));
  engine.run();
  let text = "";
  const sink = { write: (part) => (text += part) };
  engine.printProfileSummary(sink, { showExecutionSteps: "true", showVarStorage: true });
  expect(text.match(/^\S.*$/gm)).toEqual([
    "Target:",
    "Graph:",
    "Memory Usage:",
    "Largest Variables:",
    "Execution:",
    "Execution Steps (estimated cycles):",
  ]);
  expect(text).toMatch(/Memory Per-Tile: +624\.0 kB\n {2}Total Memory: +897\.0 MB/);
  expect(text).toMatch(/Total cycles: +6,000 \(approx 4\.5 microseconds\)/);
  expect(text).toContain("Execute red\\u001b[31m");
  expect(thrownBy(() => engine.printProfileSummary(sink, { showSteps: true })).code).toBe("invalid-option");
  expect(thrownBy(() => engine.printProfileSummary("out")).code).toBe("invalid-argument");
});

test("two tiles that share a bus receive the same operand twice as fast", () => {
  const exchangeCycles = (tiles) => {
    const graph = graphOf(8);
    const rows = graph.addVariable(FLOAT, [4, 1000]);
    for (let row = 0; row < 4; row++) graph.setTileMapping(rows.at(row), 4 + row);
    const cs = graph.addComputeSet();
    for (const home of tiles)
      graph.setTileMapping(
        graph.addVertex(cs, Plain, { in: rows.flatten(), out: variable(graph, FLOAT, [1], home) }),
        home,
      );
    const engine = new Engine(graph, new Execute(cs));
    engine.run();
    return engine.getProfile().cycles.exchange;
  };
  expect(exchangeCycles([1, 2]) - exchangeCycles([0, 1])).toBe(16_000 / 4 - 16_000 / 8);
});
