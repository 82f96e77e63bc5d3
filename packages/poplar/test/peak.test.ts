import { expect, test } from "vitest";
import { Engine, FLOAT, Graph, Sequence, Target } from "../src/index.js";
import { describePeak, peakOf } from "../src/profile/peak.js";

function engineOf(build) {
  const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }));
  build(graph);
  return new Engine(graph, new Sequence());
}

test.each([
  [[5], "tile 0"],
  [[900, 1000, 989], "tile 1"],
  [[0, 1000, 1000, 900], "2 tiles that tie"],
  [[995, 1000, 1000, 900], "3 tiles that nearly tie"],
  [[0, 0], "2 tiles that tie"],
])("the most of %j is on %s", (byTile, words) => expect(describePeak(peakOf(byTile))).toBe(words));

test.each([
  [[400, 400, 400, 8], /Maximum \(Including Gaps\):.* on 3 tiles that tie\n/],
  [[8, 400, 8, 8], /Maximum \(Including Gaps\):.* on tile 1\n/],
])("the summary of tiles that hold %j names a tile only if one stands out", (lengths, line) => {
  using engine = engineOf((graph) => {
    for (const [tile, length] of lengths.entries())
      graph.setTileMapping(graph.addVariable(FLOAT, [length]), tile);
  });
  const parts = [];
  engine.printProfileSummary({ write: (part) => parts.push(part) });
  expect(parts.join("")).toMatch(line);
});

test("a clone of a reshaped variable has the tensor's shape in the profile", () => {
  using engine = engineOf((graph) => {
    const flat = graph.addVariable(FLOAT, [24], "flat");
    graph.setTileMapping(flat, 0);
    graph.clone(flat.reshape([2, 3, 4]).dimShuffle([2, 0, 1]), "clone");
  });
  expect(engine.getProfile().variables.map(({ shape }) => shape)).toEqual([[24], [4, 2, 3]]);
});
