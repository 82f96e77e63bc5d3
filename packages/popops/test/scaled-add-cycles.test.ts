import { Engine, FLOAT, Graph, HALF, Sequence, Target } from "@emu/poplar";
import { expect, test } from "vitest";
import { scaledAddTo } from "../src/index.js";

function computeCycles(type, length) {
  const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 1 }));
  const [a, b] = [0, 1].map(() => graph.addVariable(type, [length]));
  for (const tensor of [a, b]) graph.setTileMapping(tensor, 0);
  const prog = new Sequence();
  scaledAddTo(graph, a, b, 2, prog);
  const engine = new Engine(graph, prog);
  engine.run();
  return engine.getProfile().cycles.compute;
}

test.each([HALF, FLOAT])("a scaled add of %s is estimated at 3 cycles for each 64 bits", (type) => {
  expect(computeCycles(type, 4800) - computeCycles(type, 2400)).toBe((3 * 2400 * type.size) / 8);
});
