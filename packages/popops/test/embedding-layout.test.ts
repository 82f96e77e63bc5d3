import { compileGraph, expandSeries, Graph, HALF, INT, Sequence, Target, UNSIGNED_INT } from "@emu/poplar";
import { largest, range } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import { expect, test } from "vitest";
import { createIndicesTensor, createSliceableTensor, embedding, multiSlice } from "../src/index.js";

const TILES = 1472;
const VOCABULARY = 30_522;
const KIB = 1024;

test.each([
  { columns: 768, lookups: 128, temporaries: 8, code: 1.5 },
  { columns: 768, lookups: 2048, temporaries: 32, code: 3 },
  { columns: 1024, lookups: 128, temporaries: 8, code: 1.5 },
  { columns: 1024, lookups: 16_384, temporaries: 104, code: 7 },
])("BERT's table of $columns columns is even, and $lookups lookups take little memory", (given) => {
  const { columns, lookups, temporaries, code } = given;
  const graph = new Graph(Target.createIPUTarget(1, "ipu2"));
  const prog = new Sequence();
  const plan = embedding.plan(graph, HALF, VOCABULARY, columns, [lookups]);
  const table = createSliceableTensor(graph, HALF, [VOCABULARY, columns], [0], [1], plan);
  multiSlice(graph, table, createIndicesTensor(graph, [0], lookups), [0], [1], prog, plan);
  const { byCategory } = compileGraph(graph, prog).getProfile().memory;
  const fullest = (...categories: (keyof typeof byCategory)[]): number => {
    const series = categories.map((category) => expandSeries(byCategory[category] ?? [], TILES));
    return largest(range(TILES).map((tile) => series.reduce((bytes, each) => bytes + each[tile], 0)));
  };
  expect(fullest("variables")).toBeLessThan((VOCABULARY * columns * HALF.size) / TILES + KIB);
  expect(fullest("temporaries", "exchangeBuffers")).toBeLessThan(temporaries * KIB);
  expect(fullest("vertexState", "vertexCode", "exchangeCode", "controlCode")).toBeLessThan(code * KIB);
});

test("lookups that take turns through the windows of an even table give its rows", () => {
  const [rows, columns, lookups] = [9001, 6, 5000];
  const h = new Harness(64);
  const plan = embedding.plan(h.graph, INT, rows, columns, [lookups]);
  const table = createSliceableTensor(h.graph, INT, [rows, columns], [0], [1], plan);
  h.feed(table, range(rows * columns));
  const indices = range(lookups).map((i) => (i * 7919) % rows);
  const offsets = h.input(UNSIGNED_INT, [lookups, 1], indices);
  const { outputs, profile } = h.run([multiSlice(h.graph, table, offsets, [0], [1], h.prog, plan)]);
  expect(outputs[0]).toEqual(indices.flatMap((row) => range(columns).map((i) => row * columns + i)));
  expect(profile.computeSets).toBeGreaterThan(2);
});
