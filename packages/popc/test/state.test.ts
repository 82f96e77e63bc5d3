import { readFileSync } from "node:fs";
import { Engine, FLOAT, Graph, Repeat } from "@emu/poplar";
import { expect, it, onTestFinished } from "vitest";
import { codelet, describeWithClang, execute, onTile, thrownBy } from "./support.js";

describeWithClang("what a C++ vertex is not given, or doesn't write", (compile) => {
  const file = codelet("state.cpp");
  const lines = readFileSync(file, "utf8").split("\n");
  const code = "uninitialised-read";

  /** Two runs of one vertex. */
  function run(name, state, options, length = 1) {
    const graph = new Graph();
    graph.addCodelets(compile(file));
    const out = onTile(graph, FLOAT, [length], 0);
    graph.createHostRead("out", out);
    const engine = new Engine(graph, new Repeat(2, execute(graph, name, [[0, { out, ...state }]])), options);
    onTestFinished(() => engine.dispose());
    engine.run();
    return [...engine.readTensor("out")];
  }

  it.each([
    ["scalar", 1, "spare"],
    ["length", 2, "table"],
    ["element", 3, "table"],
    ["copy", 4, "spare"],
  ])("a read of unset state is found at its line: %s", (mark, use, field) => {
    const line = lines.findIndex((text) => text.endsWith(`// ${mark}`)) + 1;
    expect(thrownBy(() => run("Unset", { use, flag: true }, { check: true })).findings).toMatchObject([
      { code, field, location: { file, line } },
    ]);
    expect(run("Unset", { use, flag: true, spare: 1, table: [1] }, { check: true })).toEqual([1]);
  });

  it.each([
    ["never used", 0],
    ["assigned first", 5],
    ["copied to first", 6],
    ["filled first", 7],
    ["written by the C library", 8],
    ["assigned in an earlier run", 9],
    ["copied with the whole vertex", 10],
  ])("unset state is no finding if it is %s", (_, use) => {
    for (const check of [false, true]) expect(run("Unset", { use, flag: true }, { check })).toEqual([1]);
  });

  it("unset state is 0, and its finding names the worker and can be tolerated", () => {
    const warnings: string[] = [];
    const options = { check: true, tolerateFindings: [code], onWarning: (message) => warnings.push(message) };
    for (const one of [{}, options])
      expect(run("UnsetForWorkers", { use: 2 }, one, 6)).toEqual([1, 1, 0, 1, 1, 1]);
    expect(warnings).toEqual([
      expect.stringMatching(/worker 2 .* "spare", which holds no value\. No constructor runs/),
    ]);
  });

  it("a loop that drops its tail gets a warning", () => {
    const warnings: string[] = [];
    run("DropsTail", {}, { check: true, onWarning: (message) => warnings.push(message) }, 4);
    expect(warnings).toEqual([expect.stringMatching(/element 3 of the tensor "out".*"DropsTail"/)]);
  });
});
