import { BOOL, concat, FLOAT, Graph, HALF, INT, LONGLONG, UNSIGNED_CHAR } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { broadcastToMatch } from "@emu/poputil";
import { Harness, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expr, map, mapInPlace, mapWithOutput } from "../src/index.js";
import { convert, OPERATORS } from "./elementwise-oracle.js";

const { _1, _2, _3, Add, Exp, Gt, Mul, Select, Sub } = expr;

/** The index, in a tensor of shape `own`, of each element of its broadcast to `shape`. */
function broadcastIndices(own, shape) {
  const [steps, strides, added] = [rowMajorStrides(shape), rowMajorStrides(own), shape.length - own.length];
  return range(product(shape)).map((index) =>
    own.reduce((at, size, axis) => at + (Math.floor(index / steps[axis + added]) % size) * strides[axis], 0),
  );
}

const operand = fc.record({
  kept: fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }),
  form: fc.constantFrom("linear", "awkward", "spelled out", "short"),
  seed: fc.nat(),
});

test("map agrees with a loop, for any broadcast, view, type and tile count", () => {
  const property = fc.property(
    fc.constantFrom(...TILE_COUNTS),
    fc.constantFrom(FLOAT, FLOAT, HALF, LONGLONG, UNSIGNED_CHAR),
    fc.array(fc.constantFrom(1, 2, 3, 8, 19), { maxLength: 4 }).filter((shape) => product(shape) < 4000),
    fc.tuple(operand, operand, operand),
    fc.constantFrom("new", "in place", "with output"),
    (tiles, type, shape, operands, mode) => {
      const h = new Harness(tiles);
      const inputs = operands.map(({ kept, form, seed }, i) => {
        const full = shape.map((size, axis) => (i === 0 || kept[axis] ? size : 1));
        const own = form === "short" && i > 0 ? full.slice(1) : full;
        const values = range(product(own)).map((index) =>
          convert(((index + 1) * (seed % 97)) % 251, INT, type),
        );
        const tensor =
          form === "linear" ? h.input(type, own, values) : h.awkwardInput(type, own, values, seed);
        return {
          tensor: form === "spelled out" ? broadcastToMatch(tensor, shape) : tensor,
          values: broadcastIndices(own, shape).map((index) => values[index]),
        };
      });
      const tensors = inputs.map(({ tensor }) => tensor);
      const e = Sub(Mul(_1, Add(_2, 3)), _3);
      let out = tensors[0];
      if (mode === "new") out = map(h.graph, e, tensors, h.prog);
      else if (mode === "in place") mapInPlace(h.graph, e, tensors, h.prog);
      else {
        out = h.awkwardInput(type, shape, inputs[1].values, operands[0].seed + 1);
        mapWithOutput(h.graph, e, tensors, out, h.prog);
      }
      const [add, mul, sub] = ["Add", "Mul", "Sub"].map((name) => OPERATORS[name].on(type));
      const [a, b, c] = inputs.map(({ values }) => values);
      expect(out.shape()).toEqual(shape);
      expect(h.read(out)).toEqual(a.map((_, i) => sub(mul(a[i], add(b[i], 3)), c[i])));
    },
  );
  fc.assert(property, { seed: 2, numRuns: 120 });
});

test("inputs broadcast against each other", () => {
  const h = new Harness();
  const out = map(
    h.graph,
    Add(_1, _2),
    [h.input(INT, [2, 1], [10, 20]), h.input(INT, [3], [1, 2, 3])],
    h.prog,
  );
  expect(out.shape()).toEqual([2, 3]);
  expect(h.read(out)).toEqual([11, 12, 13, 21, 22, 23]);
});

test("an empty tensor adds no vertex", () => {
  const h = new Harness();
  const out = map(h.graph, Add(_1, _2), [h.input(INT, [0, 3], []), h.input(INT, [3], [1, 2, 3])], h.prog);
  expect(out.shape()).toEqual([0, 3]);
  expect(h.run([out]).profile.vertices).toBe(0);
});

test("inputs that overlap the output are read as they were", () => {
  const h = new Harness();
  const x = h.input(INT, [200], range(200));
  mapInPlace(h.graph, Add(Sub(_1, _2), _3), [x, x.reverse(0), x.at(7)], h.prog);
  expect(h.read(x)).toEqual(range(200).map((i) => i - (199 - i) + 7));
});

describe("layout", () => {
  const tilesOf = (graph, t) =>
    graph.getTileMapping(t).flatMap((intervals, tile) => (intervals.length > 0 ? [tile] : []));

  test("follows the input that is spread best", () => {
    const h = new Harness();
    const piled = h.graph.addVariable(FLOAT, [1000]);
    h.graph.setTileMapping(piled, 3);
    const spread = h.input(FLOAT, [1000], range(1000));
    expect(tilesOf(h.graph, map(h.graph, Exp(_1), [piled], h.prog))).toEqual([3]);
    expect(h.graph.getTileMapping(map(h.graph, Gt(_1, _2), [piled, spread], h.prog))).toEqual(
      h.graph.getTileMapping(spread),
    );
  });

  test("is fresh where a large input is piled on one tile", () => {
    const h = new Harness(64);
    const piled = h.graph.addVariable(FLOAT, [64 * 128]);
    h.graph.setTileMapping(piled, 0);
    expect(tilesOf(h.graph, map(h.graph, Exp(_1), [piled], h.prog))).toEqual(range(64));
  });

  test("stays within a virtual graph", () => {
    const h = new Harness();
    const out = map(h.graph.createVirtualGraph(2, 4), Add(_1, 1), [h.input(INT, [256], range(256))], h.prog);
    expect(tilesOf(h.graph, out)).toEqual([2, 3]);
    expect(h.read(out)).toEqual(range(256).map((i) => i + 1));
  });

  test("a bias on blocks of channels takes one vertex a tile, and is sent once to each", () => {
    const h = new Harness();
    const [pixels, channels] = [50, 8];
    const blocks = range(4).map((tile) => {
      const block = h.graph.addVariable(FLOAT, [pixels, channels]);
      h.graph.setTileMapping(block, tile);
      return block.transpose();
    });
    const x = h.feed(concat(blocks), new Array(4 * pixels * channels).fill(1));
    const bias = h.graph.addConstant(FLOAT, [4 * channels, 1], range(4 * channels));
    h.graph.setTileMapping(bias, 0);
    const { outputs, profile } = h.run([map(h.graph, Add(_1, _2), [x, bias.broadcast(pixels, 1)], h.prog)]);
    expect(outputs[0]).toEqual(range(4 * pixels * channels).map((i) => 1 + Math.floor(i / pixels)));
    expect([profile.vertices, profile.exchangeBytes]).toEqual([4, 3 * channels * FLOAT.size]);
  });
});

describe("a wrong call is refused before it adds anything", () => {
  const h = new Harness();
  const { graph, prog } = h;
  const [floats, ints, bools] = [FLOAT, INT, BOOL].map((type) => h.input(type, [2], [0, 1]));
  const wide = h.input(FLOAT, [2, 3], range(6));
  const unmapped = graph.addVariable(FLOAT, [2]);

  test.each([
    ["type-mismatch", () => map(graph, Add(_1, _2), [floats, ints], prog)],
    ["type-mismatch", () => map(graph, Select(_1, _1, _1), [floats], prog)],
    ["type-mismatch", () => mapInPlace(graph, Gt(_1, 0), [floats], prog)],
    ["unsupported-type", () => map(graph, Exp(_1), [ints], prog)],
    ["unsupported-type", () => map(graph, Add(_1, _1), [bools], prog)],
    ["value-out-of-range", () => map(graph, Add(_1, 0.5), [ints], prog)],
    ["invalid-index", () => map(graph, Add(_1, _2), [floats], prog)],
    ["shape-mismatch", () => map(graph, Add(_1, _2), [floats, wide], prog)],
    ["shape-mismatch", () => mapInPlace(graph, Add(_1, _2), [wide.at(0), wide], prog)],
    ["not-writable", () => mapInPlace(graph, Exp(_1), [floats.broadcast(2, 0)], prog)],
    ["unmapped", () => mapWithOutput(graph, _1, [floats], unmapped, prog)],
    ["argument-count", () => mapInPlace(graph, _1, [], prog)],
    ["invalid-argument", () => map(graph, floats, [floats], prog)],
    ["invalid-argument", () => map(graph, _1, floats, prog)],
    ["invalid-option", () => map(graph, _1, [floats], prog, "", { fast: true })],
    ["wrong-graph", () => map(new Graph(), _1, [floats], prog)],
  ])("%s: %s", (code, action) => {
    const size = () => [graph.getCounts().variables, graph.getCounts().computeSets];
    const before = size();
    expect(thrownBy(action).code).toBe(code);
    expect(size()).toEqual(before);
  });
});
