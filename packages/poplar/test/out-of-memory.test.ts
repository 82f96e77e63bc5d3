import fc from "fast-check";
import { expect, test } from "vitest";
import { Copy, compileGraph, FLOAT, Sequence } from "../src/index.js";
import { constant, graphOf, thrownBy, variable } from "./support.js";

const refusalOf = (graph, steps = []) => thrownBy(() => compileGraph(graph, new Sequence(steps)));

test("variables of one line whose names differ in numbers are one row, named after the largest", () => {
  const graph = graphOf();
  for (let i = 0; i < 24; i++)
    graph.createHostWrite(`${i}`, variable(graph, FLOAT, [i === 7 ? 20_000 : 10_000], 0, `layer${i}/weight`));
  graph.createHostWrite("bias", variable(graph, FLOAT, [100], 0, "bias"));
  const { message, variables, stack } = refusalOf(graph);
  expect(message).toMatch(/1000000 bytes: "layer7\/weight" and 23 more like it \(.*support\.ts:\d+\)/);
  expect(variables).toMatchObject([{ name: "layer7/weight", bytes: 1e6, count: 24 }, { name: "bias" }]);
  expect(message).toContain("setTileMapping");
  expect(message).not.toContain("availableMemoryProportion");
  expect(stack).toContain(`${message}\n    at `);
});

test("a graph that is spread evenly is told to take more IPUs, and not to spread", () => {
  const graph = graphOf();
  for (let tile = 0; tile < 4; tile++) variable(graph, FLOAT, [500_000], tile);
  const { message } = refusalOf(graph);
  expect(message).toContain("a target of 4 IPUs");
  expect(message).not.toContain("setTileMapping");
});

test("the rows add up to the tile, and those within a row to that row", () => {
  const role = fc.constantFrom("weight", "temporary", "unused");
  const variables = fc.array(fc.tuple(role, fc.integer({ min: 1, max: 200_000 })), { maxLength: 24 });
  const addsUp = (specs): void => {
    const graph = graphOf();
    const made = [["temporary", 160_000], ...specs].map(([role, length], i) => {
      const t = variable(graph, FLOAT, [length], 0, "v".repeat(i + 1));
      if (role === "weight") graph.createHostWrite(`${i}`, t);
      return role === "temporary" ? [t] : [];
    });
    const fills = made
      .flat()
      .map((t) => new Copy(constant(graph, FLOAT, 1, 1).flatten().broadcast(t.dim(0), 0), t));
    const reads = made
      .flat()
      .flatMap((t, i) => (i % 2 ? [] : new Copy(t.at(0), variable(graph, FLOAT, [], 2))));
    const { message, bytes } = refusalOf(graph, [...fills, ...reads]);
    const outer = message.split(/\n {2}(?=\d)/).slice(1);
    expect(outer.reduce((total, row) => total + Number.parseInt(row, 10), 0)).toBe(bytes);
    for (const row of outer.filter((text) => text.includes("live"))) {
      const inner = [...row.matchAll(/\n {4}(\d+)/g)];
      expect(inner.length).toBeLessThan(8);
      expect(inner.reduce((total, [, count]) => total + Number(count), 0)).toBe(Number.parseInt(row, 10));
    }
  };
  fc.assert(fc.property(variables, addsUp), { seed: 1, numRuns: 40 });
});
