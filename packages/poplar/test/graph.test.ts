import { expect, test } from "vitest";
import {
  Copy,
  concat,
  cycleCount,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Graph,
  HALF,
  INT,
  Input,
  IPUModel,
  Output,
  Sequence,
  Switch,
  UNSIGNED_INT,
} from "../src/index.js";
import { ExchangeEstimate } from "../src/internal/layout.js";
import { constant, graphOf, run, thrownBy, variable } from "./support.js";

const Twice = defineVertex({
  name: "Twice",
  fields: { in: Input(FLOAT), out: Output(FLOAT) },
  compute(v) {
    v.out[0] = 2 * v.in[0];
  },
});

test("a value for a scalar input becomes a constant on the vertex's tile", () => {
  const graph = graphOf();
  const out = variable(graph, FLOAT, [2], 3);
  const cs = graph.addComputeSet();
  graph.setTileMapping(graph.addVertex(cs, Twice, { in: 1.5, out: out.at(0) }), 3);
  const mappedFirst = graph.addVertex(cs, Twice, { out: out.at(1) });
  graph.setTileMapping(mappedFirst, 3);
  graph.connect(mappedFirst.field("in"), 4);
  expect(run(graph, [new Execute(cs)], [out])).toEqual([[3, 8]]);
  const { memory } = new Engine(graph, new Execute(cs)).getProfile();
  expect(memory.byTile.slice(0, 3)).toEqual([0, 0, 0]);
});

test("a vertex that is refused leaves no constant behind", () => {
  const graph = graphOf();
  expect(thrownBy(() => graph.addVertex(graph.addComputeSet(), Twice, { in: 1, out: 2 })).code).toBe(
    "invalid-argument",
  );
  expect([graph.state.variables, graph.state.initialValues]).toEqual([[], []]);
});

test("sequences that start from the same one grow apart", () => {
  const graph = graphOf();
  const x = variable(graph, INT, [3]);
  graph.setInitialValue(x, 0);
  const set = (i) => new Copy(constant(graph, INT, i + 1), x.at(i));
  const base = new Sequence([set(0)]);
  const [grown, kept] = [new Sequence([base, set(1)]), new Sequence([base])];
  base.add(set(2));
  cycleCount(graph, new Sequence([base]), 0);
  expect([base, grown, kept].map((prog) => run(graph, [prog], [x])[0])).toEqual([
    [1, 0, 3],
    [1, 2, 0],
    [1, 0, 0],
  ]);
});

test("a case of a Switch matches by its 32 bits", () => {
  const graph = graphOf();
  const x = variable(graph, INT, []);
  const set = (value) => new Copy(constant(graph, INT, value), x);
  const control = constant(graph, UNSIGNED_INT, 2 ** 32 - 1);
  expect(run(graph, [new Switch(control, [[-1, set(1)]], set(2))], [x])).toEqual([[1]]);
});

test("cloneN takes a type", () => {
  const graph = graphOf();
  expect(String(graph.cloneN(HALF, variable(graph, FLOAT, [3]), 2, "clones"))).toBe("half[2, 3]");
});

const endless: unknown[] = [];
endless.push(endless);

test.each([
  ["invalid-shape", (graph) => graph.addVariable(FLOAT, new Array(2))],
  ["invalid-shape", (graph) => graph.addVariable(FLOAT, endless)],
  ["invalid-argument", (graph) => graph.outputComputeGraph("graph.dot", [])],
  ["invalid-argument", (graph) => graph.addVertex(graph.addComputeSet(), Twice, [["in", 1]])],
  ["invalid-argument", (graph) => new Switch(variable(graph, INT, []), [1, new Sequence()])],
  ["invalid-option", (graph) => new Engine(graph, new Sequence(), new Map([["check", true]]))],
  ["invalid-target", () => Object.assign(new IPUModel(), { relativeSyncDelay: 0 }).createDevice()],
])("%s: %s", (code, action) => {
  expect(thrownBy(() => action(graphOf())).code).toBe(code);
});

test.each(["opt.maxComputeSetsPerLoweredCopy", "target.gatewayMode"])(
  "Poplar's option %s is accepted",
  (key) => {
    const graph = graphOf();
    expect(run(graph, [], [constant(graph, INT, 7)], { [key]: "1" })).toEqual([[7]]);
  },
);

test("initial bytes get setInitialValue's checks, and are not copied", () => {
  const graph = graphOf();
  const [each, all] = [variable(graph, INT, [2]), variable(graph, INT, [2])];
  const values = Int32Array.of(1, 2);
  const bytes = new Uint8Array(values.buffer);
  graph.setInitialBytes(each, bytes);
  graph.setInitialBytes(all, bytes.subarray(0, 4));
  values[0] = 7;
  expect(run(graph, [], [each, all])).toEqual([
    [7, 2],
    [7, 7],
  ]);
  expect(thrownBy(() => graph.setInitialBytes(each, bytes.subarray(0, 6))).code).toBe("shape-mismatch");
  expect(thrownBy(() => graph.setInitialBytes(constant(graph, INT, 7), bytes)).code).toBe("not-writable");
  expect(thrownBy(() => graphOf().setInitialBytes(each, bytes)).code).toBe("wrong-graph");
});

test("every virtual graph leads back to the same top-level graph", () => {
  const graph = graphOf();
  expect(graph.createVirtualGraph(2).createVirtualGraph(1).getTopLevelGraph()).toBe(graph);
});

test("the planners' estimate of a step is what the compiler charges, whatever the target", () => {
  const model = Object.assign(new IPUModel(), {
    tilesPerIPU: 4,
    exchangeBytesPerCycle: 2,
    minIPUSyncDelay: 70,
  });
  const graph = new Graph(model.createDevice());
  const from = concat(variable(graph, FLOAT, [100], 0), variable(graph, FLOAT, [2], 2));
  const engine = new Engine(graph, new Copy(from, variable(graph, FLOAT, [102], 2)));
  engine.run();
  const exchange = ExchangeEstimate.of(graph.getTarget());
  expect(exchange.transferCycles(400, 1)).toBe(202);
  const localCopy = 1;
  expect(engine.getProfile().cycles.total).toBe(exchange.stepCycles + 202 + localCopy);
});

test("getDebugStr leaves out the variables that have no name", () => {
  const graph = new Graph();
  const parts = ["", "a", "", "", "b"].map((name) => graph.addVariable(FLOAT, [1], name));
  expect(concat(parts).getDebugStr()).toBe("a, b");
});
