import { Engine, FLOAT, Graph, UNSIGNED_INT } from "@emu/poplar";
import { expect, it } from "vitest";
import { codelet, describeWithClang, execute, lineMarked, onTile, thrownBy } from "../support.js";

const FILE = codelet("limits.cpp");

describeWithClang("a C++ vertex's limits", (compile) => {
  /** `bystanders` says whether a tensor that no vertex is connected to kept its values. */
  const run = (name, n, options = {}) => {
    const graph = new Graph();
    graph.addCodelets(compile(FILE));
    const values = Array.from({ length: 4000 }, (_, i) => (i * 7919 + 1) % 4001);
    const data = onTile(graph, UNSIGNED_INT, [values.length], 2, values);
    graph.createHostRead("data", data);
    graph.createHostRead("others", onTile(graph, FLOAT, [100000], 3, new Float32Array(100000).fill(1)));
    const engine = new Engine(graph, execute(graph, name, [[2, { n, data }]]), {
      onWarning: () => {},
      ...options,
    });
    const error = thrownBy(() => engine.run());
    const result = {
      error,
      first: engine.readTensor("data")[0],
      bystanders: engine.readTensor("others").every((value) => value === 1),
    };
    engine.dispose();
    return result;
  };
  const expectFailure = (name, n, options, text, comment) => {
    for (const check of [false, true]) {
      const { error, bystanders } = run(name, n, { ...options, check });
      expect([error?.code, bystanders]).toEqual(["vertex-failed", true]);
      for (const part of [`"${name}"`, "tile 2", text]) expect(error.message).toContain(part);
      if (comment) expect(error.message).toContain(`(${lineMarked(FILE, comment)})`);
    }
  };

  it.each([
    ["Deep", 3000, "deep"],
    ["ShallowFrames", 1e8, undefined],
    ["VariableLength", 600000, "array"],
    ["VariableLength", 1e9, "array"],
    ["ThroughPointer", 2000, "pointer"],
    ["AllocatesInALoop", 3000, "alloca"],
    ["LargeFrames", 1, "nest"],
  ])("a stack overflow says so, and harms nothing: %s of %i", (name, n, comment) =>
    expectFailure(name, n, {}, "stack overflow", comment),
  );

  it.each([
    ["Deep", 1500, 1500 * 3919],
    ["VariableLength", 500000, 7],
    ["LargeFrames", 0, 2],
  ])("what fits the stack runs: %s of %i", (name, n, first) => {
    for (const check of [false, true])
      expect(run(name, n, { check })).toMatchObject({ error: undefined, first });
  });

  it("counting leaves a tail call a jump", () => {
    expect(run("Tail", 1e6).error).toBeUndefined();
  });

  it.each([
    ["Endless", 0, 1e6, "endless"],
    ["Long", 3, 10000, "long"],
    ["Strided", 0, 1e6, "strided"],
    ["InAHeader", 0, 10000, "sort"],
    ["Straight", 3, 100, "straight"],
    ["Branching", 80, 1e6, "fibonacci"],
  ])("maxVertexCycles stops %s at its line", (name, n, maxVertexCycles, comment) =>
    expectFailure(
      name,
      n,
      { maxVertexCycles },
      `more than maxVertexCycles, ${maxVertexCycles} tile cycles`,
      comment,
    ),
  );

  it("a vertex within maxVertexCycles runs", () => {
    expect(run("Long", 3, { maxVertexCycles: 400000 })).toMatchObject({ error: undefined, first: 4 });
  });

  it("exit and abort fail the vertex that reaches them", () => {
    expect(run("Exits", 0).error).toBeUndefined();
    expectFailure("Exits", 1, {}, "it called exit(-3)", "exit");
    expectFailure("Exits", 2, {}, "it called abort", "abort");
  });
});
