import { Engine, Graph, UNSIGNED_INT } from "@emu/poplar";
import { expect, it } from "vitest";
import { codelet, describeWithClang, execute, onTile } from "./support.js";

for (const flags of ["-O2", "-O3"])
  describeWithClang(`counted cycles, at ${flags}`, (compile) => {
    const cyclesOf = (name, n, check) => {
      const graph = new Graph();
      graph.addCodelets(compile(codelet("costs.cpp"), { flags }));
      const data = onTile(graph, UNSIGNED_INT, [500], 0, Array(500).fill(3));
      const engine = new Engine(graph, execute(graph, name, [[0, { data, n }]]), { check });
      engine.run();
      const cycles = engine.getExecutionProfile().cycles.compute;
      engine.dispose();
      return cycles;
    };

    it.each(["Sine", "Remainder", "Double", "Divisor", "Callee", "Pure", "Copies"])(
      "are for the work that is done, checked or not: %s",
      (name) => {
        const [cheap, dear] = [1000, 0].map((n) => cyclesOf(name, n, false));
        expect(dear / cheap).toBeGreaterThan(10);
        expect([1000, 0].map((n) => cyclesOf(name, n, true))).toEqual([cheap, dear]);
      },
    );
  });
