import {
  compileGraph,
  Engine,
  type EngineOptions,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  type Tensor,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
} from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { Harness, seededRandom } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSliceableTensor, embedding } from "../src/index.js";
import { gatherRows, type UpdateOptions, updateRows } from "../src/internal.js";

const PADDING = 0xffffffff;
const RUNS = { seed: 1, numRuns: 60 };
const ROOMY = { "debug.allowOutOfMemory": true };

const scenes = fc.record({
  type: fc.constantFrom<Type>(FLOAT, HALF, INT, UNSIGNED_CHAR, LONGLONG),
  tiles: fc.constantFrom(1, 4, 64),
  shape: fc.tuple(fc.constantFrom(1, 1, 3), fc.integer({ min: 1, max: 300 }), fc.constantFrom(1, 3, 4, 37)),
  lookups: fc.constantFrom(1, 7, 200, 1000),
  layout: fc.constantFrom("linear", "awkward", "sliceable", "weight"),
  /** So little that the lookups take turns. */
  availableMemoryProportion: fc.constantFrom(undefined, 0.001),
  seed: fc.nat(),
});
type Scene = typeof scenes extends fc.Arbitrary<infer T> ? T : never;

const debugOf = ({ graph }: Harness, name: string) => new PoplibsOpDebugInfo(graph, name, "lookup", {});

/** Values whose sums and products depend on their order, and indices that repeat. Some are `PADDING`. */
function stage({ type, tiles, shape, lookups, layout, seed }: Scene) {
  const h = new Harness(tiles);
  const next = seededRandom(seed);
  const values = (sizes: readonly number[]): number[] =>
    range(product(sizes)).map(() => (type.isFloatingPoint() ? 2.4 * next() - 1.2 : Math.floor(100 * next())));
  const [groups, rows, columns] = shape;
  const createTable = (): Tensor => {
    if (layout === "linear") return h.input(type, shape, values(shape));
    if (layout === "awkward") return h.awkwardInput(type, shape, values(shape), seed);
    const plan = embedding.plan(h.graph, type, rows, groups * columns, [lookups]);
    const table = createSliceableTensor(h.graph, type, shape, [1], [1], plan, {});
    if (layout === "sliceable") return h.feed(table, values(shape));
    h.graph.setInitialValue(table, values(shape));
    return table;
  };
  const rowsNamed = range(groups * lookups).map(() => (next() < 0.1 ? PADDING : Math.floor(next() * rows)));
  const indices = h.awkwardInput(UNSIGNED_INT, [groups, lookups], rowsNamed, seed + 1);
  return { h, table: createTable(), indices, values, debug: debugOf(h, "lookup") };
}

function wholeForms({ graph, prog }: Harness): number {
  return compileGraph(graph, prog, ROOMY).parts.wholes.forms.length;
}

test("a whole gather gives the checked run's bits", () => {
  const forms: number[] = [];
  fc.assert(
    fc.property(scenes, (scene) => {
      const { h, table, indices, debug } = stage(scene);
      h.run([gatherRows(h.graph, table, indices, h.prog, debug, { ...scene, paddingIndex: PADDING })], ROOMY);
      forms.push(wholeForms(h));
    }),
    RUNS,
  );
  expect(forms.filter((count) => count > 0).length).toBeGreaterThan(RUNS.numRuns / 2);
  expect(Math.max(...forms)).toBeGreaterThan(1);
});

test("a whole update gives the checked run's bits", () => {
  const combines = fc.constantFrom<UpdateOptions["combine"]>(undefined, "add", "mul", "max");
  const forms: number[] = [];
  fc.assert(
    fc.property(scenes, combines, fc.boolean(), (scene, combine, isScaled) => {
      const { h, table, indices, values, debug } = stage(scene);
      const shape = [...indices.shape(), table.dim(2)];
      const updates = h.awkwardInput(scene.type, shape, values(shape), scene.seed + 2);
      const scale = combine === "add" && isScaled ? h.input(scene.type, [], values([])) : undefined;
      const options = { ...scene, paddingIndex: PADDING, combine, scale };
      updateRows(h.graph, table, indices, updates, h.prog, debug, options);
      h.run([table], ROOMY);
      forms.push(wholeForms(h));
    }),
    RUNS,
  );
  expect(forms.filter((count) => count > 0).length).toBeGreaterThan(RUNS.numRuns / 2);
  expect(Math.max(...forms)).toBeGreaterThan(1);
});

/** 64 lookups in a weight of 4096 × 8, which is cut into windows. */
function embeddingOf(index: number) {
  const h = new Harness(64);
  const plan = embedding.plan(h.graph, FLOAT, 4096, 8, [64]);
  const table = createSliceableTensor(h.graph, FLOAT, [4096, 8], [0], [1], plan, {}).expand([0]);
  h.graph.setInitialValue(table, range(4096 * 8));
  const indices = h.graph.addConstant(UNSIGNED_INT, [1, 64], range(64).with(40, index));
  h.graph.setTileMapping(indices, 0);
  return { h, table, indices };
}

test.each([4096, 2 ** 29, 2 ** 31, PADDING])("the index %i finds nothing, and is one warning", (index) => {
  const { h, table, indices } = embeddingOf(index);
  const rows = gatherRows(h.graph, table, indices, h.prog, debugOf(h, "read"));
  const sums = h.graph.clone(rows);
  h.graph.setInitialValue(sums, range(64 * 8));
  updateRows(h.graph, sums, indices, rows, h.prog, debugOf(h, "write"), { combine: "add" });
  h.graph.createHostRead("rows", rows);
  h.graph.createHostRead("sums", sums);
  const executable = compileGraph(h.graph, h.prog);
  const run = (options: EngineOptions) => {
    const warnings: string[] = [];
    const engine = new Engine(executable, { ...options, onWarning: (message) => warnings.push(message) });
    engine.run();
    return { warnings, values: [engine.readTensor("rows"), engine.readTensor("sums")] };
  };
  expect(executable.parts.wholes.forms).toHaveLength(2);
  const whole = run({});
  expect(whole.warnings).toEqual(["read", "write"].map((name) => expect.stringContaining(name)));
  expect(run({ check: true, tolerateFindings: ["index-out-of-range"] }).values).toEqual(whole.values);
  Object.assign(executable.parts.wholes, { forms: [] });
  expect(run({})).toEqual(whole);
});

test("a table that the host writes is not copied for a few lookups", () => {
  const forms = [false, true].map((isWritten) => {
    const { h, table, indices } = embeddingOf(0);
    if (isWritten) h.graph.createHostWrite("table", table);
    gatherRows(h.graph, table, indices.slice(0, 2, 1), h.prog, debugOf(h, "read"));
    return wholeForms(h);
  });
  expect(forms).toEqual([1, 0]);
});
