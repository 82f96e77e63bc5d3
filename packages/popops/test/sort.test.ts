import {
  BOOL,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  SIGNED_CHAR,
  type Type,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { integerRange, product, range } from "@emu/poplar/internal";
import { Harness, seededRandom, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  SortOrder,
  sort,
  sortInPlace,
  sortKeyValue,
  sortKeyValueInPlace,
  TopKParams,
  topK,
  topKKeyValue,
  topKWithPermutation,
} from "../src/index.js";

/** Few different keys, so that there are ties, with the type's extremes among them. */
function keysOf(type: Type, length: number, seed: number) {
  const next = seededRandom(seed);
  let pool: (number | bigint)[] = [Number.NaN, -Infinity, -2.5, -1, -0, 0, 2 ** -20, 3, Infinity];
  if (!type.isFloatingPoint()) {
    const [least, most] = integerRange(type);
    pool = [least, least / 2n, 0n, 1n, most / 2n, most - 1n, most].map((value) =>
      type.size === 8 ? value : Number(value),
    );
  }
  return range(length).map(() => pool[Math.floor(next() * pool.length)]);
}

function compare(a, b) {
  return Number(a > b) - Number(a < b) || Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** JavaScript's sort is stable. */
function oracle(keys, length: number, { k, largest, sortOrder }: TopKParams) {
  return range(keys.length / length).flatMap((line) => {
    const by = (sign: number) => (i: number, j: number) =>
      sign * compare(keys[line * length + i], keys[line * length + j]);
    const top = range(length)
      .sort(by(largest ? -1 : 1))
      .slice(0, k);
    return sortOrder === SortOrder.NONE ? top : top.sort(by(sortOrder === SortOrder.ASCENDING ? 1 : -1));
  });
}

test.each(TILE_COUNTS)("topKWithPermutation is a stable sort's best k on %i tiles", (tiles) => {
  const scene = fc.record({
    type: fc.constantFrom<Type>(
      FLOAT,
      HALF,
      INT,
      UNSIGNED_INT,
      SIGNED_CHAR,
      BOOL,
      LONGLONG,
      UNSIGNED_LONGLONG,
    ),
    outer: fc.array(fc.nat(5), { maxLength: 2 }),
    length: fc.integer({ min: 1, max: 60 }),
    largest: fc.boolean(),
    sortOrder: fc.constantFrom(...Object.values(SortOrder)),
    seed: fc.nat(),
  });
  const property = fc.property(scene, ({ type, outer, length, largest, sortOrder, seed }) => {
    const params = new TopKParams(seed % (length + 1), largest, sortOrder);
    const keys = keysOf(type, product(outer) * length, seed);
    const h = new Harness(tiles);
    const results = topKWithPermutation(
      h.graph,
      h.prog,
      h.awkwardInput(type, [...outer, length], keys, seed),
      params,
    );
    const order = oracle(keys, length, params);
    expect(results[1].shape()).toEqual([...outer, params.k]);
    expect(h.run(results).outputs).toEqual([
      order.map((at, i) => keys[Math.floor(i / params.k) * length + at]),
      order,
    ]);
  });
  fc.assert(property, { seed: tiles, numRuns: 16 });
});

test.each([
  { tiles: 24, type: FLOAT, lines: 1, length: 170_001, k: 170_001 },
  { tiles: 1472, type: FLOAT, lines: 2, length: 30_001, k: 7 },
  { tiles: 11, type: LONGLONG, lines: 2, length: 10_301, k: 9000 },
  { tiles: 7, type: HALF, lines: 1, length: 14_401, k: 2058 },
])("merges the blocks of $length keys for the best $k", ({ tiles, type, lines, length, k }) => {
  const next = seededRandom(length);
  const keys = range(lines * length).map(() => Math.floor(next() * 2000) - 1000);
  const params = new TopKParams(k, true, SortOrder.DESCENDING);
  const h = new Harness(tiles);
  const [, order] = topKWithPermutation(h.graph, h.prog, h.input(type, [lines, length], keys), params);
  expect(h.read(order)).toEqual(oracle(keys, length, params));
});

test("each form sorts along its dimension, and carries its values", () => {
  const h = new Harness();
  const { graph, prog } = h;
  const [keys, own, paired] = range(3).map(() => h.input(FLOAT, [3, 2], [3, 1, 2, 1, 1, 0]));
  const [values, moved] = range(2).map(() => h.input(INT, [3, 2], range(6)));
  const params = { k: 1, largest: false, sortOrder: SortOrder.NONE };
  const results = [
    sort(graph, keys, 0, prog),
    sortKeyValue(graph, keys, values, 0, prog),
    topK(graph, prog, keys, params),
    ...topKKeyValue(graph, prog, keys, values, params),
  ];
  sortInPlace(graph, own, 1, prog);
  sortKeyValueInPlace(graph, paired, moved, 0, prog);
  const [sorted, carried] = [
    [1, 0, 2, 1, 3, 1],
    [4, 5, 2, 1, 0, 3],
  ];
  expect(h.run([...results, own, paired, moved]).outputs).toEqual([
    sorted,
    carried,
    [1, 1, 0],
    [1, 1, 0],
    [1, 3, 5],
    [1, 3, 1, 2, 0, 1],
    sorted,
    carried,
  ]);
});

test("wrong arguments are refused", () => {
  const { graph, prog } = new Harness();
  const t = graph.addVariable(FLOAT, [2, 3]);
  expect(thrownBy(() => sort(graph, t, 2, prog)).code).toBe("invalid-index");
  expect(thrownBy(() => sortKeyValue(graph, t, t.transpose(), 0, prog)).code).toBe("shape-mismatch");
  expect(thrownBy(() => sortInPlace(graph, t.broadcast(2, 0), 0, prog)).code).toBe("not-writable");
  expect(thrownBy(() => topK(graph, prog, t, new TopKParams(4, true, SortOrder.NONE))).code).toBe(
    "invalid-argument",
  );
  expect(thrownBy(() => topK(graph, prog, t, 2 as never)).code).toBe("invalid-argument");
  expect(prog.isEmpty()).toBe(true);
});
