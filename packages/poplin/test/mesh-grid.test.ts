import { FLOAT, HALF, INT } from "@emu/poplar";
import { Harness, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { linspace, meshgrid2d } from "../src/index.js";

test.each([FLOAT, HALF])("linspace and meshgrid2d give evenly spaced coordinates of $name", (type) => {
  const h = new Harness(4);
  const [x, y] = [linspace(h.graph, type, 3, 2, 3), linspace(h.graph, type, -4, 8, 2)];
  const grids = meshgrid2d(h.graph, x, y);
  for (const grid of grids) expect(grid.shape()).toEqual([2, 3]);
  expect(h.run([...grids, linspace(h.graph, type, 5, 9, 1)]).outputs).toEqual([
    [3, 2.5, 2, 3, 2.5, 2],
    [-4, -4, -4, 8, 8, 8],
    [5],
  ]);
});

test("wrong arguments are refused", () => {
  const { graph } = new Harness(1);
  const x = linspace(graph, FLOAT, 0, 1, 2);
  const codes = [
    () => linspace(graph, INT, 0, 1, 2),
    () => linspace(graph, FLOAT, 0, Number.NaN, 2),
    () => meshgrid2d(graph, x, x.expand([0])),
    () => meshgrid2d(graph, x, linspace(graph, HALF, 0, 1, 2)),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual(["unsupported-type", "invalid-argument", "invalid-shape", "type-mismatch"]);
});
