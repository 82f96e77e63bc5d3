import { expect, test } from "vitest";
import { Copy, compileGraph, concat, INT } from "../src/index.js";
import { forManyChoices, graphOf, run } from "./support.js";
import { scatterOverTiles } from "./view-oracle.js";

const VIEWS = [
  (t) => t,
  (t) => t.transpose(),
  (t) => t.reverse(0),
  (t) => concat([t.slice(2, 4), t.slice(0, 2)]),
  (t) => concat([t.slice(1, 6, 1), t.slice(0, 1, 1)], 1),
  (t) => t.slice(1, 3),
];

test("a copy between lists of views gives each element its own value, whether or not the views are alike", () => {
  forManyChoices(1, 100, (below) => {
    const graph = graphOf(4);
    const pairs = Array.from({ length: 1 + below(4) }, (_, i) => {
      const from = graph.addVariable(INT, [4, 6]);
      scatterOverTiles(graph, from, below);
      graph.setInitialValue(
        from,
        Array.from({ length: 24 }, (_, k) => 100 * i + k),
      );
      const to = graph.clone(from);
      graph.setInitialValue(to, new Int32Array(24).fill(-1));
      const view = below(VIEWS.length);
      const other = view < VIEWS.length - 1 && below(3) === 0 ? below(VIEWS.length - 1) : view;
      return [VIEWS[view](from).flatten(), VIEWS[other](to).flatten(), to];
    });
    const [from, to] = [0, 1].map((side) => concat(pairs.map((pair) => pair[side])));
    const [want, got, all] = run(
      graph,
      [new Copy(from, to)],
      [from, to, concat(pairs.map((pair) => pair[2]))],
    );
    expect(got).toEqual(want);
    expect(all.filter((value) => value >= 0)).toHaveLength(want.length);
  });
});

test("alike views of a variable and its clone are copied tile by tile", () => {
  const graph = graphOf(2);
  const from = graph.addVariable(INT, [4, 6]);
  for (const tile of [0, 1]) graph.setTileMapping(from.slice(2 * tile, 2 * tile + 2), tile);
  const [a, b] = [from, graph.clone(from)].map((t) => VIEWS[4](t).transpose());
  const [{ deliveries }] = compileGraph(graph, new Copy(a, b)).parts.compiled.plan.steps;
  expect(deliveries.map(({ first, end }) => end - first)).toEqual([1, 1]);
});
