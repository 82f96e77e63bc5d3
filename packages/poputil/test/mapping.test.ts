import { FLOAT, Graph, HALF, Target } from "@emu/poplar";
import { Harness, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import * as poputil from "../src/index.js";
import { mapOnNextTiles } from "../src/internal.js";

const spans = (mapping) => mapping.flat().map(String).join(" ");

function mapped(type, length, tiles, ...rest) {
  const { graph } = new Harness(tiles);
  const t = graph.addVariable(type, [length]);
  poputil.mapTensorLinearly(graph, t, ...rest);
  expect(poputil.calcLinearTileMapping(graph, t, ...rest)).toEqual(graph.getTileMapping(t));
  return graph.getTileMapping(t);
}

test("mapTensorLinearly cuts where PopLibs does", () => {
  expect(spans(mapped(FLOAT, 0, 1472))).toBe("");
  expect(spans(mapped(FLOAT, 62, 1472))).toBe("[0,62)");
  expect(spans(mapped(FLOAT, 63, 1472))).toBe("[0,32) [32,63)");
  expect(spans(mapped(FLOAT, 100, 1472))).toBe("[0,32) [32,66) [66,100)");
  expect(spans(mapped(HALF, 1000, 1472))).toMatch(
    /^\[0,64\) \[64,132\) \[132,200\) \[200,264\) .* \[932,1000\)$/,
  );
  expect(spans(mapped(FLOAT, 10, 4, 1, 1))).toBe("[0,2) [2,5) [5,7) [7,10)");
  expect(spans(mapped(FLOAT, 9, 4, 1, 1))).toBe("[0,3) [3,6) [6,9)");
  const sizes = mapped(FLOAT, 1_000_000, 1472)
    .flat()
    .map((interval) => interval.size());
  expect([680, 678].map((size) => sizes.filter((own) => own === size).length)).toEqual([1331, 140]);
});

test("an offset rotates the tiles, in either direction", () => {
  const { graph } = new Harness(4);
  const t = graph.addVariable(FLOAT, [3]);
  const firsts = () => graph.getTileMapping(t).map((intervals) => intervals[0]?.begin());
  poputil.mapTensorLinearlyWithOffset(graph, t, 1, 1, 2);
  expect(firsts()).toEqual([2, undefined, 0, 1]);
  poputil.mapTensorLinearlyWithOffset(graph, t, 1, 1, 2, false);
  expect(firsts()).toEqual([1, 0, undefined, 2]);
  poputil.mapTensorLinearlyWithOffset(graph, t, 5);
  expect(firsts()).toEqual([undefined, 0, undefined, undefined]);
});

test("a virtual graph maps over its own tiles", () => {
  const graph = new Graph(Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 }));
  const second = graph.createVirtualGraph(4, 8);
  const t = second.addVariable(FLOAT, [4]);
  poputil.mapTensorLinearly(second, t, 1, 1);
  expect(graph.getTileMapping(t).map((intervals) => intervals.length)).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
  expect(second.getTileMapping(t)).toHaveLength(4);
});

test("groupings follow the layout in memory", () => {
  const { graph } = new Harness(6);
  const blocks = graph.addVariable(HALF, [2, 3, 4, 8]);
  for (let tile = 0; tile < 6; tile++) graph.setTileMapping(blocks.flatten(0, 2).at(tile), tile);
  const matrix = blocks.dimShuffle([0, 2, 1, 3]).reshape([8, 24]);
  expect(poputil.detectInnermostGrouping(graph, matrix)).toBe(8);
  expect(poputil.detectInnermostGrouping(graph, matrix.transpose())).toBe(1);
  expect(poputil.detectDimGroupings(graph, matrix)).toEqual([
    [1, 8],
    [0, 4],
  ]);
  expect(poputil.detectDimGroupings(graph, matrix.transpose())).toEqual([
    [0, 8],
    [1, 4],
  ]);
});

test("regions are split evenly, at whole grains", () => {
  expect(
    poputil
      .splitRegions(
        [
          [0, 5],
          [10, 17],
        ],
        2,
        3,
      )
      .map(spans),
  ).toEqual(["[0,4)", "[4,5) [10,13)", "[13,17)"]);
  expect(poputil.splitRegionsBetweenWorkers(Target.createIPUTarget(), [[0, 8]], 1, 4).map(spans)).toEqual([
    "[0,4)",
    "[4,8)",
  ]);
});

test("broadcasting follows NumPy", () => {
  const h = new Harness();
  const column = h.input(FLOAT, [2, 1], [1, 2]);
  const row = h.input(FLOAT, [3], [5, 6, 7]);
  expect(h.run(poputil.broadcastToMatch(column, row)).outputs).toEqual([
    [1, 1, 1, 2, 2, 2],
    [5, 6, 7, 5, 6, 7],
  ]);
  expect(thrownBy(() => poputil.broadcastToMatch(row, [2])).code).toBe("shape-mismatch");
  expect(thrownBy(() => poputil.broadcastToMatch(column, [3])).code).toBe("shape-mismatch");
});

test("templateVertex spells names as Poplar does", () => {
  expect(poputil.templateVertex("popops::Cast", FLOAT, HALF, true, 2)).toBe(
    "popops::Cast<float,half,true,2>",
  );
});

test("each tensor that the libraries place goes to the emptiest tiles", () => {
  const { graph } = new Harness(4);
  const tilesOf = (length) => {
    const t = graph.addVariable(FLOAT, [length]);
    mapOnNextTiles(graph, t);
    return graph.getTileMapping(t).flatMap((intervals, tile) => (intervals.length > 0 ? [tile] : []));
  };
  expect([1, 64, 0, 64, 1].map(tilesOf)).toEqual([[0], [2, 3], [], [0, 1], [1]]);
});

test("a wrong clone method or argument name is refused before anything is recorded", () => {
  const { graph, prog } = new Harness(4);
  const t = graph.addVariable(FLOAT, [1]);
  for (const call of [
    () => poputil.duplicate(graph, t, prog, "copy", "SAME"),
    () => poputil.graphfn.input(t, 1),
  ])
    expect(thrownBy(call).code).toBe("invalid-argument");
  expect(graph.getCounts().debugInfos).toBe(0);
});
