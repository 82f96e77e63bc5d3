import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  append,
  CHAR,
  Copy,
  concat,
  Engine,
  FLOAT,
  INT,
  LONGLONG,
  Sequence,
  SHORT,
  TensorCloneMethod,
  UNSIGNED_INT,
  VariableMappingMethod,
} from "../src/index.js";
import {
  isOneBox,
  matchVariables,
  sameElements,
  sameLayout,
  variableOf,
  withoutRepeats,
} from "../src/internal/layout.js";
import { constant, forManyChoices, graphOf, run, thrownBy, variable } from "./support.js";
import { randomStep, scatterOverTiles } from "./view-oracle.js";

/** A random view, with each element's number, and the tile of each number. */
function randomView(graph, type, below, repeats) {
  const tileOf = [];
  const leaf = (shape) => {
    const count = shape.reduce((a, b) => a * b, 1);
    const ids = Array.from({ length: count }, (_, i) => tileOf.length + i);
    const values = ids.map((id) => id % 127);
    const isConstant = repeats && below(3) === 0;
    const tensor = isConstant ? graph.addConstant(type, shape, values) : graph.addVariable(type, shape);
    if (!isConstant) graph.setInitialValue(tensor, values);
    tileOf.push(...scatterOverTiles(graph, tensor, below));
    return { tensor, shape, ids };
  };
  const root = leaf(Array.from({ length: 1 + below(3) }, () => 1 + below(8)));
  let view = root;
  for (let steps = below(9); steps > 0; steps--) view = randomStep(view, below, repeats && leaf);
  return { ...view, root, tileOf };
}

function tilesByElement(graph, tensor) {
  const tiles = [];
  for (const [tile, intervals] of graph.getTileMapping(tensor).entries()) {
    for (const [begin, end] of intervals) for (let i = begin; i < end; i++) tiles[i] = tile;
  }
  return tiles;
}

function property(tiles, check) {
  forManyChoices(tiles, tiles > 4 ? 40 : 300, (below) =>
    check(graphOf(tiles), [CHAR, SHORT, FLOAT, LONGLONG][below(4)], below),
  );
}

describe.each([1, 4, 1472])("on %i tiles", (tiles) => {
  test("any view names the elements and tiles that a list of them does", () => {
    property(tiles, (graph, type, below) => {
      const { tensor, shape, ids, tileOf } = randomView(graph, type, below, true);
      expect(tensor.shape()).toEqual(shape);
      expect(tensor.containsAliases()).toBe(new Set(ids).size < ids.length);
      const homes = ids.map((id) => tileOf[id]);
      expect(tilesByElement(graph, tensor)).toEqual(homes);
      const clone = graph.clone(tensor);
      expect(tilesByElement(graph, clone)).toEqual(homes);
      expect(clone.isParallelWriteable()).toBe(true);
      const values = ids.map((id) => id % 127);
      for (const output of run(graph, [new Copy(tensor, clone)], [tensor, clone]))
        expect(output.map(Number)).toEqual(values);
    });
  });

  test("a copy between any two views moves the right bytes, and counts those that change tile", () => {
    property(tiles, (graph, type, below) => {
      const [from, to] = [true, false].map((repeats) => randomView(graph, type, below, repeats));
      const count = Math.min(from.ids.length, to.ids.length);
      const copy = new Copy(from.tensor.flatten().slice(0, count), to.tensor.flatten().slice(0, count));
      const expected = to.root.ids.map((id) => id % 127);
      let crossing = 0;
      for (let i = 0; i < count; i++) {
        expected[to.ids[i]] = from.ids[i] % 127;
        if (from.tileOf[from.ids[i]] !== to.tileOf[to.ids[i]]) crossing += type.size;
      }
      expect(run(graph, [copy], [to.root.tensor])[0].map(Number)).toEqual(expected);
      const engine = new Engine(graph, copy);
      engine.run();
      expect(engine.getProfile().exchangeBytes).toBe(crossing);
    });
  });
});

test.each([10, 3000])(
  "assignments of tiles to %i elements apply in order, however they overlap",
  (length) => {
    forManyChoices(length, 50, (below) => {
      const graph = graphOf();
      const t = graph.addVariable(FLOAT, [length]);
      const expected = scatterOverTiles(graph, t, below);
      for (let turn = 0; turn < 3; turn++) {
        expect(tilesByElement(graph, t)).toEqual(expected);
        const [begin, tile] = [below(length), below(4)];
        graph.setTileMapping(t.slice(begin, length), tile);
        expected.fill(tile, begin);
      }
    });
  },
);

test("transposes of every size around a vector are exact", () => {
  for (const [rows, columns] of [
    [3, 9],
    [4, 4],
    [5, 7],
    [13, 8],
    [33, 18],
  ]) {
    const graph = graphOf();
    const values = Array.from({ length: rows * columns }, (_, i) => i);
    const source = constant(graph, INT, values).reshape([rows, columns]);
    const target = variable(graph, INT, [columns, rows], 1);
    const expected = values.map((i) => (i % rows) * columns + Math.floor(i / rows));
    expect(run(graph, [new Copy(source.transpose(), target)], [target, target.transpose()])).toEqual([
      expected,
      values,
    ]);
  }
});

test.each([1, 2])("the host reads and writes large shuffled tensors exactly, on %i threads", (threads) => {
  forManyChoices(threads, 12, (below) => {
    const graph = graphOf(1472);
    const shape = [9 + below(30), 17 + below(20), 30 + below(40)];
    const type = [INT, SHORT][below(2)];
    const tensor = graph.addVariable(type, shape, VariableMappingMethod.LINEAR);
    const count = tensor.numElements();
    const values = Array.from({ length: count }, (_, i) => i % 30_011);
    const order = [
      [2, 0, 1],
      [0, 2, 1],
      [2, 1, 0],
    ][below(3)];
    const strides = [shape[1] * shape[2], shape[2], 1];
    const [a, b, c] = order.map((axis) => Array.from({ length: shape[axis] }, (_, i) => i * strides[axis]));
    const shuffled = a.flatMap((i) => b.flatMap((j) => c.map((k) => values[i + j + k])));
    for (const [handle, view] of [
      ["plain", tensor],
      ["shuffled", tensor.dimShuffle(order)],
    ]) {
      graph.createHostRead(handle, view);
      graph.createHostWrite(handle, view);
    }
    const engine = new Engine(graph, new Sequence(), { threads });
    engine.writeTensor("shuffled", shuffled);
    expect(engine.readTensor("plain").join()).toBe(values.join());
    expect(engine.readTensor("shuffled").join()).toBe(shuffled.join());
    engine.dispose();
  });
});

test("shape operations follow Poplar", () => {
  const t = graphOf().addVariable(FLOAT, [2, 3, 4]);
  expect(t.expand([0, 0, 3]).shape()).toEqual([1, 1, 2, 3, 4, 1]);
  expect(t.expand([1]).squeeze([1]).shape()).toEqual([2, 3, 4]);
  expect(t.flatten(1, 3).shape()).toEqual([2, 12]);
  expect(t.reshapePartial(2, 3, [2, 2]).shape()).toEqual([2, 3, 2, 2]);
  expect(t.dimRoll(2).shape()).toEqual([4, 2, 3]);
  expect(t.dimShufflePartial([0], [2]).shape()).toEqual([3, 4, 2]);
  expect(t.slice([1, 1], [2, 3]).shape()).toEqual([1, 2, 4]);
  expect(
    t
      .slices(
        [
          [0, 1],
          [1, 4],
        ],
        2,
      )
      .map((part) => part.dim(2)),
  ).toEqual([1, 3]);
  expect(t.index([1, 2, 3]).flatten().shape()).toEqual([1]);
  expect(append(t, t.at(0)).shapeToString()).toBe("{3,3,4}");
  expect(t.slice(1, 1, 1).numElements()).toBe(0);
});

test("alias and contiguity queries see through any view", () => {
  const graph = graphOf();
  const t = graph.addVariable(FLOAT, [4, 4]);
  expect(t.transpose().transpose().isContiguous()).toBe(true);
  expect(concat(t.slice(0, 1, 1), t.slice(1, 4, 1), 1).isContiguous()).toBe(true);
  expect(t.slice(0, 2, 1).isContiguous()).toBe(false);
  expect(t.subSample(2, 1).intersectsWith(t.slice(1, 4, 1).subSample(2, 1))).toBe(false);
  expect(t.at(1).intersectsWith(t.transpose().at(2))).toBe(true);
  expect(concat(t.at(0), graph.addConstant(FLOAT, [1], 0)).isParallelWriteable()).toBe(false);
  expect(
    graph.clone(t.broadcast(2, 0), "", TensorCloneMethod.PRESERVE_ORDER_AND_ALIASES).containsAliases(),
  ).toBe(true);
});

test("reinterpret keeps the bits", () => {
  const graph = graphOf();
  expect(run(graph, [], [constant(graph, FLOAT, [1, -2]).reinterpret(UNSIGNED_INT)])).toEqual([
    [0x3f800000, 0xc0000000],
  ]);
});

test("work follows boxes, not elements", () => {
  const graph = graphOf();
  const huge = variable(graph, CHAR, [2 ** 15, 2 ** 15], 2);
  expect(graph.getTileMapping(huge.transpose().reverse(0))[2].map(String)).toEqual([`[0,${2 ** 30})`]);
});

test.each([
  ["invalid-index", (t) => t.at(2)],
  ["invalid-index", (t) => t.slice(2, 1)],
  ["invalid-index", (t) => t.slice(0, 4, 1)],
  ["invalid-index", (t) => t.slice(0, 1.5)],
  ["invalid-index", (t) => t.dim(2)],
  ["shape-mismatch", (t) => t.reshape([4])],
  ["invalid-shape", (t) => t.reshape([-1, 2])],
  ["shape-mismatch", (t) => t.squeeze([0])],
  ["invalid-argument", (t) => t.dimShuffle([0, 0])],
  ["shape-mismatch", (t) => concat(t, t.transpose())],
  ["type-mismatch", (t) => concat(t, t.reinterpret(INT))],
  ["type-mismatch", (t) => t.reinterpret(SHORT)],
  ["limit-exceeded", (t) => t.broadcast(2 ** 30, 0)],
  ["wrong-graph", (t) => graphOf().setTileMapping(t, 0)],
])("%s: %s", (code, action) => {
  expect(thrownBy(() => action(graphOf().addVariable(FLOAT, [2, 3]))).code).toBe(code);
});

describe("views that a loop builds", () => {
  const numbered = (graph, length, from = 0) => {
    const values = Array.from({ length }, (_, i) => from + i);
    const tensor = variable(graph, INT, [length], 1);
    graph.setInitialValue(tensor, values);
    return { tensor, values };
  };

  test.each([0, 1])("thousands of appends along dimension %i keep their order", (dimension) => {
    const graph = graphOf();
    const { tensor, values } = numbered(graph, 6000);
    const pairs = tensor.reshape([3000, 2]);
    let joined = pairs.slice(0, 0).dimRoll(0, dimension);
    for (let i = 2999; i >= 0; i--) joined = append(joined, pairs.at(i), dimension);
    expect(run(graph, [], [joined.dimRoll(dimension).reverse(0)])).toEqual([values]);
  });

  test("rotations and shuffles nest without limit", () => {
    const graph = graphOf();
    let { tensor, values } = numbered(graph, 35);
    for (let turn = 0; turn < 700; turn++) {
      const by = 1 + (turn % 33);
      tensor = concat(tensor.slice(by, 35), tensor.slice(0, by)).reshape([5, 7]).transpose().flatten();
      values = values.map((_, i, old) => old[((i % 5) * 7 + Math.floor(i / 5) + by) % 35]);
    }
    expect(run(graph, [], [tensor])).toEqual([values]);
  });

  test("shuffles stay shallow and right, whatever axes they leave alone", () => {
    const sizes = fc.constantFrom(1, 2, 9);
    const shapes = fc.array(fc.constantFrom([4, 15], [6, 10], [20, 3], [5, 12]), {
      minLength: 2,
      maxLength: 4,
    });
    const holds = (outer, inner, shapes, reverses) => {
      const graph = graphOf();
      const halves = [0, 1e6].map((from) => numbered(graph, 30 * outer * inner, from));
      let tensor = concat(
        halves.map((half) => half.tensor.reshape([outer, 30 * inner])),
        1,
      );
      const row = 30 * inner;
      const first = Array.from({ length: 2 * row * outer }, (_, i) => {
        const half = halves[Math.floor(i / row) % 2];
        return half.values[Math.floor(i / (2 * row)) * row + (i % row)];
      });
      let order = Array.from({ length: 60 }, (_, i) => i);
      for (let turn = 0; turn < 130; turn++) {
        const [rows, columns] = shapes[turn % shapes.length];
        tensor = tensor.reshape([outer, rows, columns, inner]).dimShuffle([0, 2, 1, 3]);
        order = order.map((_, i, old) => old[(i % rows) * columns + Math.floor(i / rows)]);
        if (reverses) [tensor, order] = [tensor.reverse(1).reverse(2), order.toReversed()];
        expect(tensor.view.depth ?? 0).toBeLessThan(80);
      }
      const at = (i) => i + (order[Math.floor(i / inner) % 60] - (Math.floor(i / inner) % 60)) * inner;
      const clone = graph.clone(tensor);
      const expected = first.map((_, i) => first[at(i)]);
      expect([tensor.isParallelWriteable(), clone.intersectsWith(tensor)]).toEqual([true, false]);
      expect(matchVariables(tensor, clone)?.size).toBe(2);
      expect(run(graph, [new Copy(tensor, clone)], [tensor, clone])).toEqual([expected, expected]);
    };
    fc.assert(fc.property(sizes, sizes, shapes, fc.boolean(), holds), { seed: 1, numRuns: 40 });
  });

  test("a deep view that repeats or omits elements says so", () => {
    const { tensor } = numbered(graphOf(), 35);
    const shuffled = (start) =>
      Array.from({ length: 45 }).reduce(
        (t, _, turn) =>
          t
            .reshape([5, 7])
            .reverse(turn % 2)
            .transpose(),
        start,
      );
    const repeating = shuffled(concat(tensor.slice(0, 34), tensor.slice(0, 1)));
    expect([repeating.containsAliases(), shuffled(tensor).containsAliases()]).toEqual([true, false]);
    expect([33, 34].map((i) => repeating.intersectsWith(tensor.at(i)))).toEqual([true, false]);
  });

  test("comparing with a clone visits each shared node once", () => {
    const graph = graphOf();
    let { tensor } = numbered(graph, 101);
    for (let turn = 0; turn < 60; turn++)
      tensor = concat(tensor.subSample(2, 0), tensor.slice(1, 101).subSample(2, 0));
    expect(matchVariables(tensor, graph.clone(tensor))?.size).toBe(1);
  });
});

describe("what the libraries ask of a view", () => {
  test("a broadcast is cut to the elements that it stores, through reshapes and shuffles", () => {
    const row = variable(graphOf(), FLOAT, [1, 6]);
    const repeated = row.broadcast(4, 0);
    expect(withoutRepeats(row)).toBe(row);
    expect(sameElements(withoutRepeats(repeated), row)).toBe(true);
    expect(withoutRepeats(repeated.transpose()).shape()).toEqual([6, 1]);
    expect(withoutRepeats(repeated.reshape([2, 2, 3, 2])).shape()).toEqual([1, 1, 3, 2]);
    expect(withoutRepeats(repeated.reshape([3, 8])).shape()).toEqual([3, 8]);
  });

  test("a clone has the same layout until it is remapped, and never the same elements", () => {
    const graph = graphOf();
    const tensor = variable(graph, FLOAT, [4, 6]).transpose();
    const clone = graph.clone(tensor);
    expect([sameLayout(tensor, clone), sameElements(tensor, clone)]).toEqual([true, false]);
    graph.setTileMapping(clone.at(0), 3);
    expect(sameLayout(tensor, clone)).toBe(false);
    expect(matchVariables(tensor, clone).get(variableOf(tensor))).toBe(variableOf(clone));
    expect([tensor.slice(1, 3), concat(tensor, clone)].map(isOneBox)).toEqual([true, false]);
    expect(thrownBy(() => variableOf(concat(tensor, clone))).code).toBe("invalid-argument");
  });
});
