import { Execute, FLOAT, Graph, HALF, INT, LONGLONG } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  fill,
  ReduceParams,
  reduce,
  reduceMany,
  reduceWithOutput,
  SingleReduceOp,
  zero,
} from "../src/index.js";

function runAll(h, css) {
  for (const computeSet of css) h.prog.add(new Execute(computeSet));
}

test("reductions into shared compute sets give each row's sum", () => {
  const reduction = fc.record({
    rows: fc.integer({ min: 0, max: 5 }),
    length: fc.constantFrom(0, 1, 7, 900),
    types: fc.constantFrom([FLOAT, FLOAT], [HALF, FLOAT], [INT, FLOAT], [INT, INT], [INT, LONGLONG]),
    form: fc.constantFrom("new", "scaled", "output", "unmapped", "update"),
    seed: fc.nat(),
  });
  const property = fc.property(
    fc.constantFrom(1, 16),
    fc.array(reduction, { minLength: 1, maxLength: 3 }),
    (tiles, cases) => {
      const h = new Harness(tiles);
      const css = [];
      const expected = [];
      const results = cases.map(({ rows, length, types: [from, to], form, seed }) => {
        const values = range(rows * length).map((i) => (i * 7) % 5);
        const input = h.awkwardInput(from, [rows, length], values, seed);
        const sums = range(rows).map((row) => sum(values.slice(row * length, (row + 1) * length)));
        expected.push(
          sums.map((total) => (form === "scaled" ? 2 * total : form === "update" ? total + 3 : total)),
        );
        if (form === "new") return reduce(h.graph, input, to, [1], "ADD", css);
        if (form === "scaled")
          return reduce(
            h.graph,
            input,
            to,
            [1],
            new ReduceParams("ADD", false, h.input(FLOAT, [], [2])),
            css,
          );
        const out =
          form === "unmapped"
            ? h.graph.addVariable(to, [rows])
            : h.input(to, [rows, 1], new Array(rows).fill(3));
        reduceWithOutput(h.graph, input, out, [1], new ReduceParams("ADD", form === "update"), css);
        return out;
      });
      expect(h.prog.isEmpty()).toBe(true);
      runAll(h, css);
      expect(h.run(results).outputs.map((values) => values.map(Number))).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a second reduction uses the compute sets of the first", () => {
  const h = new Harness();
  const css = [];
  const add = () => reduce(h.graph, h.input(INT, [2000], range(2000)), [0], "MAX", css);
  add();
  const first = css.map((computeSet) => computeSet.getId());
  add();
  expect(first.length).toBeGreaterThan(1);
  expect(css.map((computeSet) => computeSet.getId())).toEqual(first);
});

test("a SingleReduceOp's name reaches its variables", () => {
  const h = new Harness();
  const t = h.input(INT, [3], [1, 2, 3]);
  const ops = [new SingleReduceOp(t, [0], "ADD", "total"), new SingleReduceOp(t, [0], "MAX", HALF, "peak")];
  const outs = reduceMany(h.graph, ops, [], h.prog);
  expect(outs.map((out) => out.elementType())).toEqual([INT, HALF]);
  expect(outs[0].getDebugStr()).toContain("total");
  expect(outs[1].getDebugStr()).toContain("peak");
  expect(h.run(outs).outputs).toEqual([[6], [3]]);
});

test("fill and zero add to a compute set, for a tile, its regions or a mapping", () => {
  const h = new Harness();
  const { graph } = h;
  const computeSet = graph.addComputeSet();
  const ts = range(6).map((i) => h.awkwardInput(i % 2 ? HALF : INT, [2, 3], [1, 2, 3, 4, 5, 6], i));
  fill(graph, ts[0], 2, computeSet, 9);
  fill(
    graph,
    ts[1],
    [
      [0, 1],
      [3, 5],
    ],
    1,
    computeSet,
    0.5,
  );
  fill(graph, ts[2], [[[0, 2]], [], [[5, 6]]], computeSet, -1);
  zero(graph, ts[3], 3, computeSet);
  zero(graph, ts[4], [[1, 4]], 0, computeSet);
  zero(graph, ts[5], graph.getTileMapping(ts[5]), computeSet);
  runAll(h, [computeSet]);
  expect(h.run(ts).outputs).toEqual([
    [9, 9, 9, 9, 9, 9],
    [0.5, 2, 3, 0.5, 0.5, 6],
    [-1, -1, 3, 4, 5, -1],
    [0, 0, 0, 0, 0, 0],
    [1, 0, 0, 0, 5, 6],
    [0, 0, 0, 0, 0, 0],
  ]);
});

test("the tile that fill is given does the work, counted in its own graph", () => {
  const h = new Harness();
  const computeSet = h.graph.addComputeSet();
  fill(h.graph.createVirtualGraph(2, 4), h.input(INT, [2], [1, 2]), 1, computeSet, 9);
  expect([...computeSet.tables.values()].map((table) => table.tiles.data[0])).toEqual([3]);
});

test("wrong compute sets, tiles and regions are refused", () => {
  const h = new Harness();
  const t = h.input(INT, [2], [1, 2]);
  const [own, foreign] = [h.graph, new Graph()].map((graph) => graph.addComputeSet());
  const halfMapped = h.graph.addVariable(INT, [2]);
  h.graph.setTileMapping(halfMapped.at(0), 0);
  const css = [];
  const codes = [
    () => reduce(h.graph, t, [0], "ADD", [foreign]),
    () => reduceWithOutput(h.graph, t.expand([1]), halfMapped, [1], "ADD", css),
    () => zero(h.graph, t, 0, foreign),
    () => zero(h.graph, t, 4, own),
    () => zero(h.graph, t, own),
    () => zero(h.graph, t, [[[0, 1]], [[1, 3]]], own),
  ].map((action) => thrownBy(action).code);
  expect(codes).toEqual([
    "wrong-graph",
    "unmapped",
    "wrong-graph",
    "invalid-tile",
    "invalid-argument",
    "invalid-index",
  ]);
  expect([own.tables.size, css.length]).toEqual([0, 0]);
});
