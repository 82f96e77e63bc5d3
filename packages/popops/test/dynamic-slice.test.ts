import {
  Copy,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  QUARTER,
  Sequence,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
} from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { Harness, seededRandom, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  add,
  countedLoop,
  createGroupedIndicesTensor,
  createGroupedSliceTensor,
  createIndicesTensor,
  createSliceableTensor,
  createSliceTensor,
  dynamicSlice,
  dynamicUpdate,
  embedding,
  encodeOneHot,
  gather,
  groupedMultiSlice,
  groupedMultiUpdateAdd,
  groupedMultiUpdateMax,
  groupedMultiUpdateMul,
  MASKED_LABEL_CODE,
  mul,
  multiSlice,
  multiUpdate,
  multiUpdateAdd,
  multiUpdateMax,
  SlicePlan,
  scatter,
} from "../src/index.js";
import { resample } from "../src/internal.js";
import { FaultyHarness, indicesOf, numbered, offsetOf } from "./slice-support.js";

const scenes = fc
  .record({
    type: fc.constantFrom<Type>(FLOAT, HALF, INT, UNSIGNED_CHAR, LONGLONG),
    shape: fc.array(fc.integer({ min: 1, max: 11 }), { minLength: 1, maxLength: 3 }),
    count: fc.nat(5),
    sliceable: fc.boolean(),
    seed: fc.nat(),
  })
  .chain((scene) => fc.shuffledSubarray(range(scene.shape.length)).map((dims) => ({ ...scene, dims })))
  .map((scene) => {
    const next = seededRandom(scene.seed);
    const below = (limit: number) => Math.floor(next() * limit);
    const sizes = scene.dims.map((dim) => 1 + below(Math.min(3, scene.shape[dim])));
    const offsets = range(scene.count + 1).map(() => scene.dims.map((dim) => below(scene.shape[dim])));
    const sliceShape = scene.shape.map((size, dim) => sizes[scene.dims.indexOf(dim)] ?? size);
    /** For each slice, where each of its elements is in the tensor. */
    const places = offsets.map((offset) =>
      indicesOf(sliceShape).map((index) =>
        offsetOf(
          scene.shape,
          index.map((i, dim) => (i + (offset[scene.dims.indexOf(dim)] ?? 0)) % scene.shape[dim]),
        ),
      ),
    );
    return {
      ...scene,
      sizes,
      offsets,
      sliceShape,
      places,
      values: numbered(scene.type, product(scene.shape), 1),
    };
  });

function tableOf(h: Harness, { type, shape, dims, sizes, values, sliceable, seed }) {
  return sliceable
    ? h.feed(createSliceableTensor(h.graph, type, shape, dims, sizes), values)
    : h.awkwardInput(type, shape, values, seed);
}

function randomIndices(count: number, limit: number) {
  const next = seededRandom(count);
  return range(count).map(() => Math.floor(next() * limit));
}

describe.each(TILE_COUNTS)("on %i tiles", (tiles) => {
  test("dynamicSlice and dynamicUpdate match an index by index oracle", () => {
    const property = fc.property(scenes, (scene) => {
      const { type, dims, sizes, sliceShape, places, values } = scene;
      const h = new Harness(tiles);
      const t = tableOf(h, scene);
      const offset = h.input(UNSIGNED_INT, [dims.length], scene.offsets[0]);
      const slice = dynamicSlice(h.graph, t, offset, dims, sizes, h.prog);
      const update = numbered(type, places[0].length, 40);
      dynamicUpdate(h.graph, t, h.input(type, sliceShape, update), offset, dims, sizes, h.prog);
      expect(slice.shape()).toEqual(sliceShape);
      expect(h.run([slice, t]).outputs.map((output) => output.map(Number))).toEqual([
        places[0].map((at) => values[at]),
        values.map((value, at) => update[places[0].indexOf(at)] ?? value),
      ]);
    });
    fc.assert(property, { seed: tiles, numRuns: 12 });
  });

  test("multiSlice and the updates match it too", () => {
    const property = fc.property(scenes, fc.constantFrom("replace", "add", "max"), (scene, how) => {
      const { type, shape, dims, sizes, count, values } = scene;
      const places = scene.places.slice(1).flat();
      const h = new Harness(tiles);
      const { graph, prog } = h;
      const t = tableOf(h, scene);
      const offsets = h.feed(createIndicesTensor(graph, dims, count), scene.offsets.slice(1).flat());
      const slices = multiSlice(graph, t, offsets, dims, sizes, prog, new SlicePlan(), {}, "slices");
      const updates = places.map((_, i) => i % 13);
      const s = h.feed(createSliceTensor(graph, type, shape, dims, sizes, count, new SlicePlan()), updates);
      if (how === "add") multiUpdateAdd(graph, t, s, offsets, h.input(type, [], [2]), dims, sizes, prog);
      else (how === "max" ? multiUpdateMax : multiUpdate)(graph, t, s, offsets, dims, sizes, prog);
      const after = values.slice();
      for (const [i, at] of places.entries())
        after[at] = {
          replace: updates[i],
          add: after[at] + 2 * updates[i],
          max: Math.max(after[at], updates[i]),
        }[how];
      expect(h.run([slices, t]).outputs.map((output) => output.map(Number))).toEqual([
        places.map((at) => values[at]),
        after,
      ]);
    });
    fc.assert(property, { seed: tiles, numRuns: 12 });
  });

  test("resample copies and weighs known entries", () => {
    const property = fc.property(scenes, fc.boolean(), ({ type, shape, dims, values, seed }, weighted) => {
      const taps = shape.map((size, dim) =>
        dims.includes(dim)
          ? range(1 + ((seed + dim) % 17)).map((i) =>
              weighted
                ? { indices: range(i % 3).map((j) => (i + j) % size), weights: [2, 1].slice(0, i % 3) }
                : { indices: [(3 * i) % size] },
            )
          : undefined,
      );
      const small = values.map((value) => value % 7);
      const h = new Harness(tiles);
      const out = resample(h.graph, h.awkwardInput(type, shape, small, seed), taps, h.prog);
      const valueAt = (index: number[], dim: number): number => {
        if (dim === shape.length) return small[offsetOf(shape, index)];
        const { indices, weights } = taps[dim]?.[index[dim]] ?? { indices: [index[dim]] };
        return indices.reduce(
          (total, at, i) => total + (weights?.[i] ?? 1) * valueAt(index.with(dim, at), dim + 1),
          0,
        );
      };
      expect(h.read(out).map(Number)).toEqual(indicesOf(out.shape()).map((index) => valueAt(index, 0)));
    });
    fc.assert(property, { seed: tiles, numRuns: 15 });
  });
});

describe("large tables", () => {
  test.each([
    { tiles: 64, rows: 400_000, columns: 1, lookups: 3000, planned: false, proportion: 0.4 },
    { tiles: 1472, rows: 20_000, columns: 24, lookups: 100, planned: true, proportion: 0.4 },
    { tiles: 16, rows: 16, columns: 20_000, lookups: 1, planned: false, proportion: 0.4 },
    { tiles: 4, rows: 500, columns: 3, lookups: 9000, planned: false, proportion: 0.02 },
  ])(
    "$rows × $columns with $lookups lookups on $tiles tiles",
    ({ tiles, rows, columns, lookups, planned, proportion }) => {
      const h = new Harness(tiles);
      const { graph, prog } = h;
      const options = { availableMemoryProportion: proportion };
      const plan = embedding.plan(graph, INT, rows, columns, [lookups], options);
      const values = new Int32Array(rows * columns).map((_, i) => i);
      const t = planned
        ? h.feed(createSliceableTensor(graph, INT, [rows, columns], [0], [1], plan), values)
        : h.input(INT, [rows, columns], values);
      const indices = randomIndices(lookups, rows);
      const offsets = h.input(UNSIGNED_INT, [lookups, 1], indices);
      const before = multiSlice(graph, t, offsets, [0], [1], prog, plan, options);
      multiUpdateAdd(graph, t, before, offsets, h.input(INT, [], [1]), [0], [1], prog, plan, options);
      const after = multiSlice(graph, t, offsets, [0], [1], prog, plan, options);
      const { outputs, profile } = h.run([before, after]);
      const uses = new Int32Array(rows);
      for (const row of indices) uses[row]++;
      const expected = indices.flatMap((row) => range(columns).map((i) => row * columns + i));
      expect(outputs).toEqual([
        expected,
        expected.map((value) => value * (1 + uses[Math.floor(value / columns)])),
      ]);
      if (planned) expect(profile.exchangeBytes).toBeLessThan(3 * values.byteLength);
    },
  );
});

describe("an index outside its table", () => {
  function lookUp(offsets: number[], options = {}, size = 1) {
    const h = new FaultyHarness();
    const t = h.input(FLOAT, [3], [1, 2, 3]);
    const indices = h.input(UNSIGNED_INT, [offsets.length, 1], offsets);
    const slices = multiSlice(h.graph, t, indices, [0], [size], h.prog, undefined, options);
    multiUpdateAdd(
      h.graph,
      t,
      slices,
      indices,
      h.input(FLOAT, [], [1]),
      [0],
      [size],
      h.prog,
      undefined,
      options,
    );
    return h.observe([slices, t]);
  }

  test("is reported, reads zeros and updates nothing", () => {
    expect(lookUp([1, 3, 2 ** 32 - 1])).toEqual({
      outputs: [
        [2, 0, 0],
        [1, 4, 3],
      ],
      findings: ["index-out-of-range"],
    });
    expect(lookUp([2, 2 ** 32 - 1], {}, 2)).toEqual({
      outputs: [
        [3, 1, 0, 0],
        [2, 2, 6],
      ],
      findings: ["index-out-of-range"],
    });
  });

  test("can be padding, or be remapped", () => {
    expect(lookUp([1, 3], { paddingIndexUsed: true })).toEqual({
      outputs: [
        [2, 0],
        [1, 4, 3],
      ],
      findings: [],
    });
    expect(lookUp([1, 9], { remapOutOfBoundIndices: "true" })).toEqual({
      outputs: [
        [2, 1],
        [2, 4, 3],
      ],
      findings: [],
    });
  });
});

test("grouped calls keep each group to its own table", () => {
  const h = new Harness();
  const t = h.input(HALF, [2, 3, 2], range(12));
  const offsets = h.input(UNSIGNED_INT, [2, 2, 1], [2, 0, 1, 1]);
  const slices = groupedMultiSlice(h.graph, t, offsets, [0], [1], h.prog);
  groupedMultiUpdateAdd(h.graph, t, slices, offsets, h.input(FLOAT, [], [0.5]), [0], [1], h.prog);
  expect(slices.shape()).toEqual([2, 2, 1, 2]);
  expect(h.run([slices, t]).outputs).toEqual([
    [4, 5, 0, 1, 8, 9, 8, 9],
    [0, 1.5, 2, 3, 6, 7.5, 6, 7, 16, 18, 10, 11],
  ]);
});

test("grouped updates take a maximum or a product, from tensors that were made for them", () => {
  const h = new Harness();
  const [most, scaled] = range(2).map(() => h.input(FLOAT, [2, 3, 2], range(12)));
  const offsets = h.feed(createGroupedIndicesTensor(h.graph, 2, [0], 2), [2, 0, 1, 1]);
  const s = h.feed(
    createGroupedSliceTensor(h.graph, FLOAT, 2, [3, 2], [0], [1], 2),
    [9, 1, -1, 2, 3, 20, 10, 0.5],
  );
  groupedMultiUpdateMax(h.graph, most, s, offsets, [0], [1], h.prog);
  groupedMultiUpdateMul(h.graph, scaled, s, offsets, [0], [1], h.prog);
  expect(h.run([most, scaled]).outputs).toEqual([
    [0, 2, 2, 3, 9, 5, 6, 7, 10, 20, 10, 11],
    [-0, 2, 2, 3, 36, 5, 6, 7, 240, 90, 10, 11],
  ]);
});

test("quarters keep their metadata, and a virtual graph keeps to its tiles", () => {
  const h = new Harness(16);
  const graph = h.graph.createVirtualGraph(8, 12);
  const t = h.feed(createSliceableTensor(graph, QUARTER, [50, 400], [0], [1]), numbered(QUARTER, 20_000, 1));
  const offset = h.feed(createIndicesTensor(graph, [0], 1), [49]);
  const slice = dynamicSlice(graph, t, offset, [0], [1], h.prog);
  const { outputs, profile } = h.run([slice]);
  expect(outputs).toEqual([numbered(QUARTER, 400, 1 + 49 * 400)]);
  expect(slice.getMetadata().intersectsWith(t.getMetadata())).toBe(true);
  expect(graph.getTileMapping(slice).flat().length).toBe(profile.tilesUsed);
});

test("an update from the tensor itself reads it as it was", () => {
  const h = new Harness();
  const t = h.input(INT, [5], [1, 2, 3, 4, 5]);
  dynamicUpdate(h.graph, t, t.slice(0, 3), t.slice(0, 1), [0], [3], h.prog);
  expect(h.read(t)).toEqual([1, 1, 2, 3, 5]);
});

test("gather takes an axis, or XLA's arguments", () => {
  const h = new Harness();
  const t = h.input(INT, [3, 3], range(9));
  const along = gather(h.graph, t, h.input(UNSIGNED_INT, [2, 1], [2, 0]), 1, h.prog);
  const windows = gather(h.graph, t, h.input(INT, [2, 2], [1, 0, 2, 1]), 0, [0], [1, 2], [0], [1, 0], h.prog);
  expect([along.shape(), windows.shape()]).toEqual([
    [3, 2, 1],
    [2, 2],
  ]);
  expect(h.run([along, windows]).outputs).toEqual([
    [2, 0, 5, 3, 8, 6],
    [7, 3, 8, 4],
  ]);
});

test("scatter writes slices, or what a computation makes of them in order", () => {
  const h = new Harness();
  const [plain, computed] = range(2).map(() => h.input(INT, [3, 2], range(6)));
  const indices = h.input(INT, [3], [2, 0, 2]);
  const updates = h.input(INT, [2, 3], [1, 2, 3, 4, 5, 6]);
  scatter(h.graph, plain, indices, updates, 1, [0], [0], [0], h.prog);
  scatter(
    h.graph,
    computed,
    indices,
    updates,
    1,
    [0],
    [0],
    [0],
    (graph, a, b, prog) => add(graph, mul(graph, a, 10, prog), b, prog),
    h.prog,
  );
  expect(h.run([plain, computed]).outputs).toEqual([
    [2, 5, 2, 3, 3, 6],
    [2, 15, 2, 3, 413, 546],
  ]);
});

test("encodeOneHot sets one element of each row, unless its label is masked", () => {
  const h = new Harness();
  const labels = h.input(UNSIGNED_INT, [3], [2, MASKED_LABEL_CODE, 0]);
  const [plain, valued] = range(2).map(() => h.input(HALF, [3, 3], range(9)));
  encodeOneHot(h.graph, labels, plain, h.prog);
  encodeOneHot(h.graph, labels, valued, h.prog, h.input(HALF, [], [5]), h.input(HALF, [], [-1]));
  expect(h.run([plain, valued]).outputs).toEqual([
    [0, 0, 1, 0, 0, 0, 1, 0, 0],
    [-1, -1, 5, -1, -1, -1, 5, -1, -1],
  ]);
});

test("countedLoop counts from its beginning each time that it runs", () => {
  const h = new Harness();
  const total = h.input(UNSIGNED_INT, [1], [0]);
  const body = (i) => {
    const pass = new Sequence();
    pass.add(new Copy(add(h.graph, mul(h.graph, total, 10, pass), i, pass), total));
    return pass;
  };
  const stepped = countedLoop(h.graph, 2, 9, 3, body);
  for (const loop of [stepped, countedLoop(h.graph, 2, body), countedLoop(h.graph, 0, body), stepped])
    h.prog.add(loop);
  expect(h.read(total)).toEqual([25801258]);
});

test("wrong arguments are refused before a step is added", () => {
  const { graph, prog } = new Harness();
  const v = (type: Type, ...shape: number[]) => graph.addVariable(type, shape);
  const [t, one, list] = [v(FLOAT, 4, 3), v(UNSIGNED_INT, 1), v(UNSIGNED_INT, 2, 1)];
  const calls: [string, () => unknown][] = [
    ["invalid-index", () => dynamicSlice(graph, t, one, [2], [1], prog)],
    ["shape-mismatch", () => dynamicSlice(graph, t, one, [0], [5], prog)],
    ["argument-count", () => dynamicSlice(graph, t, one, [0], [1, 1], prog)],
    ["shape-mismatch", () => dynamicSlice(graph, t, one, [0, 1], [1, 1], prog)],
    ["type-mismatch", () => dynamicSlice(graph, t, v(FLOAT, 1), [0], [1], prog)],
    ["invalid-option", () => dynamicSlice(graph, t, one, [0], [1], prog, "", { remap: true })],
    ["shape-mismatch", () => dynamicUpdate(graph, t, v(FLOAT, 2, 3), one, [0], [1], prog)],
    ["shape-mismatch", () => multiSlice(graph, t, one, [0], [1], prog)],
    ["invalid-argument", () => multiSlice(graph, t, list, [0], [1], prog, "name" as never)],
    ["type-mismatch", () => multiUpdate(graph, t, v(HALF, 2, 1, 3), list, [0], [1], prog)],
    ["type-mismatch", () => multiUpdateAdd(graph, t, v(FLOAT, 2, 1, 3), list, v(INT), [0], [1], prog)],
    ["shape-mismatch", () => gather(graph, t, list, 1, [1], [2, 3], [0], [0], prog)],
    ["shape-mismatch", () => scatter(graph, t, list, v(FLOAT, 3, 3), 1, [1], [0], [0], prog)],
    ["shape-mismatch", () => encodeOneHot(graph, one, t, prog)],
    ["invalid-argument", () => countedLoop(graph, 0, 4, 0, () => prog)],
  ];
  expect(calls.map(([, call]) => thrownBy(call).code)).toEqual(calls.map(([code]) => code));
  expect(prog.isEmpty()).toBe(true);
});
