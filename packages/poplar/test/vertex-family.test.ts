// A family against vertices that are added one by one, and shared estimates against one for each vertex.
import { expect, test } from "vitest";
import * as P from "../src/index.js";
import { VertexFamily } from "../src/internal/layout.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { forManyChoices, graphOf, run } from "./support.js";
import { scatterOverTiles } from "./view-oracle.js";

const { Execute, Field, FLOAT, INT, Input, Output, Vector, VectorList } = P;

const fields = {
  rows: Input(VectorList(INT)),
  times: Field(INT),
  shift: Input(INT),
  out: Output(Vector(INT)),
  bias: Field(FLOAT),
};

const Weigh = P.defineVertex({
  name: "Weigh",
  fields,
  compute(v) {
    for (let i = 0; i < v.out.length; i++) {
      v.out[i] = v.shift[0] + v.bias;
      for (const row of v.rows) v.out[i] += row[i] * v.times;
    }
  },
});

/** The same choices give the same vertices. Neighbours often share a field's value. */
function randomVertices(below, add) {
  const top = graphOf(8);
  const graph = below(2) ? top : top.createVirtualGraph([6, 1, 3, 4]);
  const input = top.addConstant(
    INT,
    [4, 6],
    Array.from({ length: 24 }, () => below(100)),
  );
  const out = top.addVariable(INT, [60]);
  for (const tensor of [input, out]) scatterOverTiles(top, tensor, below);
  const vertices = [];
  let shift = input.index([0, 0]);
  for (let begin = 0; begin < 60; begin += vertices.at(-1).length) {
    const length = Math.min(60 - begin, 1 + below(3));
    const [row, column] = [below(3), below(3)];
    if (below(3) === 0) shift = input.index([below(4), below(6)]);
    const rows = input.slice([row, column], [row + 1 + below(2), column + length]);
    vertices.push({
      begin,
      length,
      tile: below(4),
      given: { rows, shift, times: below(3) - 1, bias: below(2) },
    });
  }
  const cs = graph.addComputeSet("cs");
  add(graph, cs, out, vertices);
  return { graph: top, cs, out, vertices };
}

const oneByOne = (type) => (graph, cs, out, vertices) => {
  for (const { begin, length, tile, given } of vertices)
    graph.setTileMapping(
      graph.addVertex(cs, type, { ...given, out: out.slice(begin, begin + length) }),
      tile,
    );
};

function asFamily(graph, cs, out, vertices) {
  const family = new VertexFamily(graph, cs, Weigh);
  for (const { begin, length, tile, given } of vertices) {
    for (const name of ["rows", "shift"]) family.connect(name, given[name]);
    for (const name of ["times", "bias"]) family.set(name, given[name]);
    family.connectRun("out", out, begin, length);
    family.add(tile);
  }
}

test("a family gives the results, memory and cycles of vertices that are added one by one", () => {
  forManyChoices(1, 40, (below) => {
    const choices = Array.from({ length: 1000 }, () => Math.abs(below(2 ** 30)));
    const [plain, quick] = [oneByOne(Weigh), asFamily].map((add) => {
      let next = 0;
      const { graph, cs, out } = randomVertices((limit) => choices[next++] % limit, add);
      const { memory, phases } = new P.Engine(graph, new Execute(cs)).getProfile();
      return { memory, phases, results: run(graph, [new Execute(cs)], [out]) };
    });
    expect(quick).toEqual(plain);
  });
});

test("a field that a family never gave is refused", () => {
  const graph = graphOf();
  const cs = graph.addComputeSet();
  new VertexFamily(graph, cs, Weigh).add(0);
  expect(() => P.compileGraph(graph, new Execute(cs))).toThrow(/not fully connected at its field "rows"/);
});

test("each vertex has its own estimate, which is asked for once for each shape", () => {
  forManyChoices(2, 40, (below) => {
    const estimate = (rows, length, times, bias) => rows * 1000 + length * 100 + (times + 1) * 10 + bias;
    const asked = [];
    const type = defineKernel({
      name: "Estimated",
      fields,
      emit() {},
      cycles: (v) => asked[asked.push(estimate(v.rows.length, v.out.length, v.times, v.bias)) - 1],
      flops: (v) => v.rows.elements,
    });
    const { graph, cs, vertices } = randomVertices(below, oneByOne(type));
    const [cost] = P.compileGraph(graph, new Execute(cs)).parts.compiled.costs.computeSets[0].groups;
    const tiles = cs.tables.get(type).tiles.data;
    const expected = [...vertices.entries()]
      .sort(([a], [b]) => tiles[a] - tiles[b])
      .map(([, { length, given }]) => estimate(given.rows.dim(0), length, given.times, given.bias));
    expect([...cost.cycles]).toEqual(expected);
    expect(cost.flops).toBe(vertices.reduce((sum, { given }) => sum + given.rows.numElements(), 0));
    expect(asked).toEqual([...new Set(expected)]);
  });
});
