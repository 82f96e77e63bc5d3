import { describe, expect, test } from "vitest";
import * as P from "../src/index.js";
import { constant, forManyChoices, graphOf, oneVertex, run, thrownBy, variable } from "./support.js";

const {
  BOOL,
  defineVertex,
  Engine,
  Execute,
  Field,
  FLOAT,
  HALF,
  INT,
  InOut,
  Input,
  LONGLONG,
  Output,
  Vector,
  VectorList,
} = P;

const Move = defineVertex({
  name: "Move",
  fields: { in: Input(Vector(INT)), out: Output(Vector(INT)) },
  compute(v) {
    for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[i];
  },
});

function cyclesOf(graph, cs) {
  const engine = new Engine(graph, new Execute(cs));
  engine.run();
  return engine.getProfile().cycles.compute;
}

test("every kind of field reaches compute", () => {
  const graph = graphOf();
  const seen = [];
  const fields = {
    rows: Vector(Input(Vector(INT))),
    scalars: Vector(Input(INT)),
    list: Input(VectorList(INT)),
    table: Field(Vector(HALF)),
    wide: Field(LONGLONG),
    flag: Field(BOOL),
    scale: Field(FLOAT),
    narrow: Field(P.SIGNED_CHAR),
  };
  const compute = ({ rows, scalars, list, table, ...values }) =>
    void seen.push({
      ...values,
      lists: [rows, scalars, list, [table]].map((all) => all.map((row) => [...row])),
    });
  const t = constant(graph, INT, [1, 2, 3, 4, 5, 6], 2);
  const cs = graph.addComputeSet();
  const connections = {
    rows: [t.slice(0, 1), t.slice(1, 1), t.slice(3, 6)],
    list: t.reshape([2, 3]).transpose(),
    table: [0.5, 0.1],
    wide: 2n ** 60n + 1n,
    flag: true,
    scale: 0.1,
    narrow: -3,
  };
  const vertex = graph.addVertex(cs, defineVertex({ name: "All", fields, compute }), connections);
  graph.setTileMapping(vertex, 1);
  graph.setFieldSize(vertex.field("scalars"), 2);
  for (const row of [1, 0]) graph.connect(vertex.field("scalars").at(row), t.at(row));
  run(graph, [new Execute(cs)], []);
  const lists = [
    [[1], [], [4, 5, 6]],
    [[1], [2]],
    [
      [1, 4],
      [2, 5],
      [3, 6],
    ],
    [[0.5, 0.0999755859375]],
  ];
  expect(seen[0]).toEqual({ wide: 2n ** 60n + 1n, flag: 1, scale: Math.fround(0.1), narrow: -3, lists });
  expect(seen[1]).toEqual(seen[0]);
});

test.each([
  [BOOL, [0, 2, true], [0, 1, 1]],
  [P.CHAR, [-128, 127, 128], [-128, 127, -128]],
  [P.UNSIGNED_SHORT, [0, 65_535, -1], [0, 65_535, 65_535]],
  [P.UNSIGNED_LONGLONG, [0n, 2n ** 63n + 1n, -1n], [0n, 2n ** 63n + 1n, 2n ** 64n - 1n]],
  [HALF, [2049, 2051, 1e5], [2048, 2052, Infinity]],
])("an edge of %s stores as the hardware does", (type, given, stored) => {
  const graph = graphOf();
  const compute = (v) => {
    for (const [i, value] of given.entries()) v.out.subarray(i)[0] = value;
  };
  const out = variable(graph, type, [3], 1);
  const cs = oneVertex(
    graph,
    defineVertex({ name: "Store", fields: { out: Output(Vector(type)) }, compute }),
    { out },
  );
  expect(run(graph, [new Execute(cs)], [out])).toEqual([stored]);
});

test("state that a vertex assigns is kept for its next run", () => {
  const graph = graphOf();
  const compute = (v) => {
    v.out[0] = ++v.count;
  };
  const out = variable(graph, INT, []);
  const cs = oneVertex(
    graph,
    defineVertex({ name: "Count", fields: { count: Field(INT), out: Output(INT) }, compute }),
    { count: 5, out },
  );
  expect(run(graph, [new P.Repeat(3, new Execute(cs))], [out])).toEqual([[8]]);
});

test("a multi vertex runs on six workers, and a supervisor launches them", () => {
  const graph = graphOf();
  const Mark = defineVertex({
    name: "Mark",
    kind: "multi",
    fields: { out: InOut(Vector(INT)) },
    compute(v, { workerId, numWorkers }) {
      v.out[workerId] += workerId * numWorkers;
    },
  });
  const Launch = defineVertex({
    name: "Launch",
    kind: "supervisor",
    fields: { out: InOut(Vector(INT)) },
    compute(v, supervisor) {
      supervisor.runAll(Mark, { out: v.out });
      supervisor.sync();
      supervisor.run(Move, { in: v.out.subarray(5), out: v.out.subarray(0, 1) });
      supervisor.sync();
    },
  });
  const out = variable(graph, INT, [6]);
  graph.setInitialValue(out, 0);
  expect(
    run(
      graph,
      [Mark, Launch].map((type) => new Execute(oneVertex(graph, type, { out }))),
      [out],
    ),
  ).toEqual([[60, 12, 24, 36, 48, 60]]);
});

test("an edge is aligned as its field asks, wherever its tensor starts", () => {
  const graph = graphOf();
  const offsets = [];
  const Aligned = defineVertex({
    name: "Aligned",
    fields: { in: Input(Vector(INT, { align: 16 })) },
    compute: (v) => void offsets.push([v.in.byteOffset % 16, v.in[0]]),
  });
  const t = constant(graph, INT, [1, 2, 3, 4, 5]);
  new Engine(
    graph,
    new P.Sequence(
      [0, 1, 2].map((begin) => new Execute(oneVertex(graph, Aligned, { in: t.slice(begin, 5) }))),
    ),
  ).run();
  expect(offsets).toEqual([
    [0, 1],
    [0, 2],
    [0, 3],
  ]);
});

test("six workers share a tile's vertices, and a step costs its slowest tile", () => {
  const graph = graphOf();
  const Idle = defineVertex({ name: "Idle", fields: {}, compute() {}, cycles: () => 10 });
  const cs = graph.addComputeSet();
  const add = (tile) => {
    const vertex = graph.addVertex(cs, Idle);
    graph.setTileMapping(vertex, tile);
    return vertex;
  };
  for (let i = 0; i < 6; i++) add(i % 2 ? 0 : 1);
  expect(cyclesOf(graph, cs)).toBe(60);
  for (let i = 0; i < 4; i++) add(0);
  expect(cyclesOf(graph, cs)).toBe(120);
  graph.setPerfEstimate(add(3), 100);
  expect(cyclesOf(graph, cs)).toBe(600);
});

test("each plain vertex goes to its tile's first free worker", () => {
  const Idle = defineVertex({ name: "Idle", fields: {}, compute() {} });
  forManyChoices(1, 100, (below) => {
    const graph = graphOf(3);
    const cs = graph.addComputeSet();
    const tiles = Array.from({ length: 3 }, () => Array(6).fill(0));
    for (let left = 1 + below(40); left > 0; left--) {
      const [vertex, tile, cycles] = [graph.addVertex(cs, Idle), below(3), 7 * below(6)];
      graph.setTileMapping(vertex, tile);
      graph.setPerfEstimate(vertex, cycles);
      tiles[tile][tiles[tile].indexOf(Math.min(...tiles[tile]))] += cycles;
    }
    expect(cyclesOf(graph, cs)).toBe(6 * Math.max(...tiles.flat()));
  });
});

test("an estimate can follow the data", () => {
  const graph = graphOf();
  const Wait = defineVertex({
    name: "Wait",
    kind: "supervisor",
    fields: { n: Input(INT) },
    compute() {},
    cycles: (v) => v.n[0],
  });
  expect(cyclesOf(graph, oneVertex(graph, Wait, { n: constant(graph, INT, 123) }))).toBe(123);
});

test.each([
  [() => false, /returned false/],
  [() => JSON.parse("{"), /threw SyntaxError/],
])("a vertex that fails is named with its tile and compute set", (compute, reason) => {
  const graph = graphOf();
  const engine = new Engine(
    graph,
    new Execute(oneVertex(graph, defineVertex({ name: "Bad", fields: {}, compute }), {}, 2)),
  );
  const error = thrownBy(() => engine.run());
  expect(error.code).toBe("vertex-failed");
  expect(error.message).toMatch(/vertex "Bad" in compute set "cs" .* on tile 2/);
  expect(error.message).toMatch(reason);
});

describe("conflicts in a compute set", () => {
  function compile(...connect) {
    const graph = graphOf();
    const [x, y] = ["x", "y"].map((name) => variable(graph, INT, [8], 0, name));
    const cs = graph.addComputeSet("step");
    for (const [tile, edges] of connect.entries())
      graph.setTileMapping(graph.addVertex(cs, Move, edges(x, y)), tile);
    return new Engine(graph, new Execute(cs));
  }

  test("two writers are refused, with the field, variable, range and line", () => {
    const error = thrownBy(() =>
      compile(
        (x, y) => ({ in: x, out: y.slice(0, 5) }),
        (x, y) => ({ in: x, out: y.slice(3, 8) }),
      ),
    );
    expect(error.findings).toMatchObject([
      { code: "write-race", tile: 1, field: "out", variable: "y", element: 3 },
    ]);
    expect(error.message).toMatch(/elements \[3, 5\) of variable "y"/);
    expect(error.findings[0].location.file).toMatch(/vertices\.test\.ts$/);
  });

  test("so is reading what another vertex writes, but not what the reader writes itself", () => {
    const writer = (x, y) => ({ in: x, out: y.subSample(2, 0) });
    expect(thrownBy(() => compile(writer, (x, y) => ({ in: y.slice(1, 3), out: x.slice(0, 0) }))).code).toBe(
      "read-write-race",
    );
    const odd = (_, y) => ({ in: y.reverse(0).subSample(2, 0), out: y.slice(1, 8).subSample(2, 0) });
    expect(compile(writer, odd).getProfile().vertices).toBe(2);
  });

  test("so are two InOut edges of one vertex on the same elements", () => {
    const graph = graphOf();
    const x = variable(graph, INT, [2]);
    const Swap = defineVertex({
      name: "Swap",
      fields: { a: InOut(Vector(INT)), b: InOut(Vector(INT)) },
      compute() {},
    });
    expect(thrownBy(() => new Engine(graph, new Execute(oneVertex(graph, Swap, { a: x, b: x })))).code).toBe(
      "write-race",
    );
  });
});

test.each([
  ["unknown-field", (g, x) => oneVertex(g, Move, { inn: x })],
  ["unknown-vertex", (g) => oneVertex(g, "Move", {})],
  ["type-mismatch", (g, x) => oneVertex(g, Move, { in: x.reinterpret(FLOAT) })],
  ["invalid-argument", (g) => oneVertex(g, Move, { in: 3 })],
  ["invalid-tile", (g, x) => oneVertex(g, Move, { in: x, out: x }, 4)],
  ["unconnected", (g, x) => oneVertex(g, Move, { in: x })],
  ["unmapped", (g, x) => oneVertex(g, Move, { in: g.addVariable(INT, [2]), out: x })],
  ["unmapped", (g, x) => g.addVertex(g.addComputeSet(), Move, { in: x, out: x }).computeSet],
  ["not-writable", (g, x) => oneVertex(g, Move, { in: x, out: constant(g, INT, [1, 2]) })],
  ["not-writable", (g, x) => oneVertex(g, Move, { in: x, out: x.broadcast(2, 0) })],
  ["already-connected", (g, x) => g.connect(g.addVertex(g.addComputeSet(), Move, { in: x }).field("in"), x)],
  ["invalid-vertex", () => defineVertex({ name: "V", fields: { a: INT }, compute() {} })],
  ["invalid-vertex", () => defineVertex({ name: "V", fields: {}, constraints: ["a != b"], compute() {} })],
])("%s: %s", (code, build) => {
  const graph = graphOf();
  expect(thrownBy(() => new Engine(graph, new Execute(build(graph, variable(graph, INT, [2]))))).code).toBe(
    code,
  );
});

function filled(graph, values, tile = 0) {
  const tensor = variable(graph, INT, [values.length], tile);
  graph.setInitialValue(tensor, values);
  return tensor;
}

test.each([0, 1])("an input that overlaps its vertex's output is a copy, on tile %i", (tile) => {
  const graph = graphOf();
  const x = filled(graph, [1, 2, 3, 4]);
  const cs = oneVertex(graph, Move, { in: x.slice(0, 3), out: x.slice(1, 4) }, tile);
  expect(run(graph, [new Execute(cs)], [x])).toEqual([[1, 1, 2, 3]]);
});

test("a worker's values take the types of its fields", () => {
  const Worker = defineVertex({
    name: "Worker",
    fields: { out: Output(Vector(INT)), k: Input(INT), short: Field(P.UNSIGNED_SHORT), half: Field(HALF) },
    compute(v) {
      for (const [i, value] of [v.k[0], v.short, v.half].entries()) v.out[i] = value;
    },
  });
  const Boss = defineVertex({
    name: "Boss",
    kind: "supervisor",
    fields: { out: Output(Vector(INT)) },
    compute({ out }, supervisor) {
      supervisor.run(Worker, { out, k: 2, short: 70_000, half: 2049 });
      supervisor.sync();
    },
  });
  const graph = graphOf();
  const out = variable(graph, INT, [3]);
  expect(run(graph, [new Execute(oneVertex(graph, Boss, { out }))], [out])).toEqual([[2, 4464, 2048]]);
});

test("a vector of state can be set one element at a time", () => {
  const Table = defineVertex({
    name: "Table",
    fields: { table: Field(Vector(INT)), out: Output(Vector(INT)) },
    compute(v) {
      for (let i = 0; i < v.out.length; i++) v.out[i] = v.table[i];
    },
  });
  const graph = graphOf();
  const [out, cs] = [variable(graph, INT, [2]), graph.addComputeSet()];
  const vertex = graph.addVertex(cs, Table, { out });
  graph.setTileMapping(vertex, 0);
  const table = vertex.field("table");
  expect(thrownBy(() => graph.setInitialValue(table.at(0), 5)).code).toBe("invalid-index");
  graph.setFieldSize(table, 2);
  graph.setInitialValue(table.at(1), 5);
  expect(thrownBy(() => graph.setInitialValue(table.at(2), 5)).code).toBe("invalid-index");
  expect(run(graph, [new Execute(cs)], [out])).toEqual([[0, 5]]);
});

test("one conflict on many tiles is one finding with a count", () => {
  const graph = graphOf();
  const cs = graph.addComputeSet();
  for (let tile = 0; tile < 4; tile++) {
    const fields = { in: filled(graph, [1], tile), out: variable(graph, INT, [1], tile) };
    for (let twice = 0; twice < 2; twice++) graph.setTileMapping(graph.addVertex(cs, Move, fields), tile);
  }
  expect(thrownBy(() => new Engine(graph, new Execute(cs))).findings).toMatchObject([
    { code: "write-race", count: 4 },
  ]);
});

test("a row that a list doesn't have is a finding", () => {
  const Third = defineVertex({
    name: "Third",
    fields: { rows: Input(VectorList(INT)), out: Output(INT) },
    compute(v) {
      v.out[0] = v.rows[2][0];
    },
  });
  const graph = graphOf();
  const row = filled(graph, [1]);
  const cs = oneVertex(graph, Third, { rows: [row, row], out: variable(graph, INT, []) });
  expect(thrownBy(() => new Engine(graph, new Execute(cs), { check: true }).run()).findings).toMatchObject([
    { code: "out-of-bounds", field: "rows", location: { file: expect.stringContaining("vertices.test") } },
  ]);
});

test("a remote buffer keeps bytes uninitialised until the host writes them", () => {
  const graph = graphOf();
  const [x, out] = [0, 1].map((tile) => variable(graph, INT, [2], tile));
  const buffer = graph.addRemoteBuffer("kept", INT, 2);
  const store = new P.Sequence([new P.Copy(filled(graph, [1]), x.slice(0, 1)), new P.Copy(x, buffer)]);
  const load = new P.Sequence([new P.Copy(buffer, x), new Execute(oneVertex(graph, Move, { in: x, out }))]);
  const engine = new Engine(graph, [store, load], { check: true });
  engine.run(0);
  expect(thrownBy(() => engine.run(1)).findings).toMatchObject([{ code: "uninitialised-read", index: 1 }]);
  engine.copyToRemoteBuffer([1, 2], "kept");
  engine.run(1);
});
