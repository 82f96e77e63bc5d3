import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Engine, Graph, UNSIGNED_INT } from "@emu/poplar";
import { expect, it } from "vitest";
import { decodeObject } from "../../src/object-file.js";
import { codelet, describeWithClang, execute, onTile } from "../support.js";

for (const flags of ["-O2", "-O3"])
  describeWithClang(`counted cycles, at ${flags}`, (compile, folder) => {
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

    it("are not added up inside a vector loop", () => {
      const path = join(folder, "scale.gp");
      compile(codelet("scale.cpp"), { flags }).save(path);
      const code = Buffer.from(decodeObject(readFileSync(path, "utf8"), path).fast);
      const opcodes = { "f32x4.mul": "fde601", "i64x2.add": "fdce01" };
      expect(Object.keys(opcodes).filter((name) => code.includes(opcodes[name], "hex"))).toEqual([
        "f32x4.mul",
      ]);
    });
  });
