import { expect, test } from "vitest";
import { concat, defineVertex, Execute, FLOAT, Input, Output, Vector } from "../src/index.js";
import { forManyChoices, graphOf, run, thrownBy } from "./support.js";
import { randomStep, scatterOverTiles } from "./view-oracle.js";

/** Numbers elements so that those of different variables are never consecutive. */
const SPACING = 10_000;

/** A random view, and each element's number, which is also its value. */
function randomView(graph, below, repeats = true) {
  let variables = 0;
  const leaf = (shape) => {
    const tensor = graph.addVariable(FLOAT, shape);
    const ids = Array.from({ length: tensor.numElements() }, (_, i) => variables * SPACING + i);
    variables++;
    graph.setInitialValue(tensor, ids);
    scatterOverTiles(graph, tensor, below);
    return { tensor, shape, ids };
  };
  let view = leaf(Array.from({ length: 1 + below(3) }, () => 1 + below(8)));
  for (let steps = below(9); steps > 0; steps--) view = randomStep(view, below, repeats && leaf);
  return view;
}

const indices = (intervals) =>
  intervals.flatMap(([begin, end]) => Array.from({ length: end - begin }, (_, i) => begin + i));
const idsOf = (tensor) =>
  tensor
    .getVarRegions()
    .flatMap((region) => indices([region.interval]).map((i) => region.var.id * SPACING + i));
const ascending = (values) => values.toSorted((a, b) => a - b);
const starts = (ids) => [...ids.keys()].filter((i) => ids[i] !== ids[i - 1] + 1);

test("contiguous regions are the longest runs of memory", () => {
  forManyChoices(1, 300, (below) => {
    const { tensor, ids } = randomView(graphOf(), below);
    expect(idsOf(tensor)).toEqual(ids);
    const regions = tensor.getContiguousRegions();
    expect(regions.map((region) => region.begin())).toEqual(starts(ids));
    expect(indices(regions)).toEqual([...ids.keys()]);
  });
});

test("sorted regions cover what was asked for, in the fewest contiguous sequences", () => {
  forManyChoices(2, 120, (below) => {
    const graph = graphOf();
    const { tensor, ids } = randomView(graph, below);
    const regions = graph.getTileMapping(tensor)[below(2)];
    const asked = indices(regions);
    const first = (position) => asked.find((other) => ids[other] === ids[position]);
    for (const removes of [false, true]) {
      const aliases = [-1];
      const sequences = graph.getSortedContiguousRegions(tensor, regions, removes, aliases);
      const kept = asked.filter((position) => !removes || first(position) === position);
      expect(ascending(indices(sequences.flat()))).toEqual(kept);
      expect(aliases).toEqual(sequences.flat().map((interval) => first(interval.begin())));
      for (const part of tensor.flatten().slices(sequences)) expect(part.isContiguous()).toBe(true);
      const count = (id) => kept.filter((position) => ids[position] === id).length;
      const distinct = [...new Set(kept.map((position) => ids[position]))];
      expect(sequences).toHaveLength(
        distinct.reduce((n, id) => n + Math.max(0, count(id) - count(id - 1)), 0),
      );
    }
  });
});

test("reorderToSimplify permutes every tensor alike, into the order of memory", () => {
  forManyChoices(3, 300, (below) => {
    const graph = graphOf();
    const { tensor, ids } = randomView(graph, below);
    const other = graph.addVariable(FLOAT, [ids.length]);
    for (const simplest of [false, true]) {
      const [own, order] = graph.reorderToSimplify(tensor, [other], simplest).map(idsOf);
      const positions = order.map((id) => id % SPACING);
      expect(ascending(positions)).toEqual([...ids.keys()]);
      expect(own).toEqual(positions.map((position) => ids[position]));
      if (simplest && !tensor.containsAliases()) expect(own).toEqual(ascending(ids));
    }
  });
});

test("a large transposition or broadcast is not taken element by element", () => {
  const graph = graphOf();
  const matrix = graph.addVariable(FLOAT, [30_000, 30_000]);
  expect(graph.reorderToSimplify(matrix.transpose())[0].getContiguousRegions()).toHaveLength(1);
  const repeated = matrix.at(0).slice(0, 1).broadcast(1e9, 0);
  expect(String(graph.getSortedContiguousRegions(repeated, [[0, 1e9]], true))).toBe("[0,1)");
});

test("the usual loop of an element-wise operation", () => {
  const Negate = defineVertex({
    name: "Negate",
    fields: { x: Vector(Input(Vector(FLOAT))), y: Vector(Output(Vector(FLOAT))) },
    compute({ x, y }) {
      for (let row = 0; row < x.length; row++)
        for (let i = 0; i < x[row].length; i++) y[row][i] = -1 - x[row][i];
    },
  });
  forManyChoices(4, 25, (below) => {
    const graph = graphOf();
    const { tensor, ids } = randomView(graph, below);
    const out = graph.clone(tensor);
    const [y, x] = graph.reorderToSimplify(out, [tensor]);
    const cs = graph.addComputeSet();
    for (const [tile, intervals] of graph.getTileMapping(y).entries()) {
      const regions = graph.getSortedContiguousRegions(y, intervals);
      graph.setTileMapping(graph.addVertex(cs, Negate, { x: x.slices(regions), y: y.slices(regions) }), tile);
    }
    expect(run(graph, [new Execute(cs)], [out])).toEqual([ids.map((id) => -1 - id)]);
  });
});

test("slices joins each list of intervals along the dimension", () => {
  const matrix = graphOf().addVariable(FLOAT, [2, 4]);
  const [joined, none] = matrix.slices(
    [
      [
        [3, 4],
        [0, 2],
      ],
      [],
    ],
    1,
  );
  expect([joined.shape(), idsOf(joined), none.shape()]).toEqual([
    [2, 3],
    [3, 0, 1, 7, 4, 5],
    [2, 0],
  ]);
});

test("references to variables compare and order", () => {
  const graph = graphOf();
  const [a, b] = [graph.addVariable(FLOAT, [2]), graph.addVariable(FLOAT, [2])];
  const [first, second, third] = concat([b, a, b])
    .getVarRegions()
    .map((region) => region.var);
  const foreign = graphOf().addVariable(FLOAT, [2]).getVarRegions()[0].var;
  expect([first.equals(third), first.equals(second), second.equals(foreign)]).toEqual([true, false, false]);
  expect([second.compare(first), first.compare(third)]).toEqual([-1, 0]);
});

test("empty tensors have no regions, and wrong arguments are refused", () => {
  const graph = graphOf();
  const t = graph.addVariable(FLOAT, [4]);
  const empty = t.slice(0, 0);
  expect(empty.getContiguousRegions()).toEqual([]);
  expect(graph.getSortedContiguousRegions(empty, [[0, 0]])).toEqual([]);
  expect(graph.reorderToSimplify(empty)[0].shape()).toEqual([0]);
  expect(thrownBy(() => graph.getSortedContiguousRegions(t, [[0, 5]])).code).toBe("invalid-index");
  expect(thrownBy(() => graph.reorderToSimplify(t, [empty])).code).toBe("shape-mismatch");
  expect(thrownBy(() => graphOf().reorderToSimplify(t)).code).toBe("wrong-graph");
});
