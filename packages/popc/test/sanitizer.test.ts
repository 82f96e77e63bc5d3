import { readFileSync } from "node:fs";
import { concat, FLOAT, HALF, Repeat, UNSIGNED_INT } from "@emu/poplar";
import { Harness } from "@emu/testing";
import { beforeAll, expect, it, vi } from "vitest";
import { attempt, codelet, describeWithClang, execute, onTile } from "./support.js";

describeWithClang("C++ under the sanitizer", (compile) => {
  const file = codelet("bugs.cpp");
  const lines = readFileSync(file, "utf8").split("\n");
  let codelets: ReturnType<typeof compile>;
  beforeAll(() => {
    codelets = compile(file);
  });

  const run = (name, bug, options = {}) => {
    const { graph } = new Harness();
    graph.addCodelets(codelets);
    // One variable, so that each edge is next to the other.
    const data = onTile(graph, name === "SharedWord" ? HALF : FLOAT, [2, 12], 3, new Array(24).fill(1));
    return attempt(graph, execute(graph, name, [[3, { in: data.at(0), out: data.at(1), bug }]]), {
      check: true,
      ...options,
    });
  };

  it.each([
    ["PastTheEnd", { code: "out-of-bounds", field: "in", index: 12 }],
    ["IntoTheNextEdge", { code: "out-of-bounds", field: "in", index: 12 }],
    ["InALibrary", { code: "out-of-bounds", field: "out", index: 12 }],
    ["LongCopy", { code: "out-of-bounds", field: "out", index: 12 }],
    ["Null", { code: "out-of-bounds", message: expect.stringContaining("null pointer") }],
    ["CastAwayConst", { code: "input-write", field: "in", index: 0 }],
    ["OddVector", { code: "misaligned", field: "in", index: 1 }],
    ["Accumulate", { code: "uninitialised-read", field: "out", element: 12 }],
    ["OneLane", { code: "uninitialised-read", field: "out", index: 1 }],
    ["Punned", { code: "uninitialised-read", field: "out", index: 1 }],
    ["SharedWord", { code: "subword-race", workers: [0, 1] }],
    ["SameElement", { code: "write-race", count: 5 }],
  ])("finds %s at its line, is silent about its twin, and can go on", (name, expected) => {
    const line = lines.findIndex((text) => text.endsWith(`// ${name}`)) + 1;
    expect(run(name, 1).error.findings).toMatchObject([
      { ...expected, tile: 3, vertex: name, location: { file, line } },
    ]);
    expect(run(name, 0).error).toBeUndefined();
    const onWarning = vi.fn();
    expect(run(name, 1, { tolerateFindings: [expected.code], onWarning }).error).toBeUndefined();
    expect(onWarning.mock.calls).toEqual([[expect.stringMatching(`^${expected.code}: .*:${line}\\)`)]]);
  });

  it("finds a row that a list doesn't have", () => {
    expect(run("MissingRow", 1).error.findings[0]).toMatchObject({
      field: "in",
      message: expect.stringContaining("in[12], but that list has 12 rows"),
    });
    expect(run("MissingRow", 0).error).toBeUndefined();
  });

  it("shows what was printed before a finding", () => {
    expect(run("PastTheEnd", 1).printed).toEqual(["[tile 3] 0.841471"]);
  });

  it("gives each tile its own static variables", () => {
    const h = new Harness();
    h.graph.addCodelets(codelets);
    const vertices = [0, 0, 2].map((tile) => [tile, { out: onTile(h.graph, UNSIGNED_INT, [1], tile) }]);
    h.prog.add(new Repeat(2, execute(h.graph, "CountRuns", vertices)));
    expect(h.read(concat(vertices.map(([, { out }]) => out)))).toEqual([13, 14, 12]);
  });
});
