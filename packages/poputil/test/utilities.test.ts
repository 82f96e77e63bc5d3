import { Copy, concat, FLOAT, Graph, HALF, QUARTER, QuarterMetadata, Target } from "@emu/poplar";
import { Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as poputil from "../src/index.js";

const graphOf = (tiles, ipus = 1) => new Graph(Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: tiles }));
const spans = (mapping) => mapping.map((intervals) => intervals.join(" "));
const indices = (intervals) =>
  intervals.flatMap(([begin, end]) => Array.from({ length: end - begin }, (_, i) => begin + i));
const between = (min, max) => fc.integer({ min, max });
const holds = (...args) => fc.assert(fc.property(...args), { seed: 7, numRuns: 150 });

function tilesOf(graph, t) {
  const tiles = new Array(t.numElements()).fill(-1);
  for (const [tile, intervals] of graph.getTileMapping(t, false).entries())
    for (const i of indices(intervals)) tiles[i] = tile;
  return tiles;
}

function onTiles(graph, shape, tiles, type = FLOAT) {
  const t = graph.addVariable(type, shape);
  for (const [i, tile] of tiles.entries()) graph.setTileMapping(t.flatten().at(i), tile);
  return t;
}

describe("splitting regions", () => {
  test("shares keep the order, whole grains, and both greatest sizes", () => {
    const interval = fc.tuple(fc.nat(50), fc.nat(20)).map(([begin, size]) => [begin, begin + size]);
    const sequences = fc.array(fc.array(interval, { maxLength: 3 }), { maxLength: 4 });
    holds(
      sequences,
      between(1, 4),
      between(1, 6),
      between(4, 60),
      between(4, 30),
      (regions, grain, parts, most, longest) => {
        const shares = poputil.splitRegions(regions, grain, parts, 0, most, longest);
        expect(indices(shares.flat(2))).toEqual(indices(regions.flat()));
        const sizes = shares.map((share) => indices(share.flat()).length);
        expect(sizes.filter((size, i) => size > most || (size % grain > 0 && i < sizes.length - 1))).toEqual(
          [],
        );
        expect(shares.flat().filter((part) => indices(part).length > longest)).toEqual([]);
        const needed = Math.ceil(indices(regions.flat()).length / (most - (most % grain)));
        expect(shares.length).toBeLessThanOrEqual(Math.max(parts, needed));
      },
    );
  });

  test("a sequence stays one region until it is too long", () => {
    const split = (regions, ...limits) =>
      poputil.splitRegionsBetweenWorkers(Target.createIPUTarget(), regions, 4, 99, ...limits);
    expect(
      split(
        [
          [
            [0, 6],
            [10, 16],
          ],
          [[20, 21]],
        ],
        99,
        11,
      ).map(spans),
    ).toEqual([["[0,6) [10,12)", "[12,16)", "[20,21)"]]);
    expect(spans(split([[0, 9]], 99, 4))).toEqual(["[0,4) [4,8) [8,9)"]);
    expect(thrownBy(() => split([[0, 9]], 99, 3)).code).toBe("invalid-argument");
    expect(thrownBy(() => split([[0, 9], [[9, 10]]])).code).toBe("invalid-argument");
  });

  test("unshuffling intervals undo a shuffle", () => {
    const shuffle = [
      [5, 9],
      [0, 2],
      [9, 10],
      [2, 5],
    ];
    const shuffled = indices(shuffle);
    expect(indices(poputil.calculateUnshufflingIntervals(shuffle)).map((i) => shuffled[i])).toEqual(
      indices([[0, 10]]),
    );
  });
});

describe("linear mappings", () => {
  test("options name the offset and the direction, for a tensor or a shape", () => {
    const graph = graphOf(4);
    const t = graph.addVariable(FLOAT, [2, 32]);
    const calc = (...args) => spans(poputil.calcLinearTileMapping(...args));
    expect(calc(graph, t, {})).toEqual(["[0,32)", "[32,64)"]);
    expect(calc(graph, t, { offset: 3 })).toEqual(["[32,64)", "", "", "[0,32)"]);
    expect(calc(graph.getTarget(), [2, 32], { elementType: HALF, ascendingOrder: false })).toEqual([
      "",
      "",
      "",
      "[0,64)",
    ]);
    const options = { minElementsPerTile: 1, grainSize: 24, offset: 1, ascendingOrder: false };
    expect(calc(graph, [64], options)).toEqual(["[48,64)", "[24,48)", "[0,24)", ""]);
    poputil.mapTensorLinearlyWithOffset(graph, t, options);
    expect(spans(graph.getTileMapping(t))).toEqual(calc(graph, t, options));
    poputil.mapTensorLinearlyWithOffset(graph, t);
    expect(spans(graph.getTileMapping(t))).toEqual(calc(graph, t));
    const [mapping, next] = poputil.calcLinearTileMappingAndNewOffset(graph, t, 3);
    expect([spans(mapping), next]).toEqual([calc(graph, t, { offset: 3 }), 1]);
    expect(thrownBy(() => calc(graph, [64], {})).code).toBe("invalid-argument");
    expect(thrownBy(() => calc(graph, t, { ofset: 1 })).code).toBe("invalid-option");
  });

  test("chooseMappingOffset gives PopLibs' figures", () => {
    const choose = (...args) => poputil.chooseMappingOffset(1024, ...args);
    expect([choose([4, 64]), choose([4, 64], 0x1234), choose([256])]).toEqual([239, 2, 206]);
  });
});

test("imbalance and split dimensions follow from each element's tile", () => {
  holds(fc.array(fc.nat(3), { minLength: 4, maxLength: 4 }), (tiles) => {
    const graph = graphOf(2, 2);
    const t = onTiles(graph, [2, 2], tiles);
    const fullest = Math.max(...tiles.map((tile) => tiles.filter((other) => other === tile).length));
    expect(poputil.getTileImbalance(graph, t.transpose())).toBe(fullest - 1);
    expect(poputil.getTileImbalance(graph.getTileMapping(t), 3)).toBe(Math.max(0, fullest - 3));
    const differ = ([a, b, c, d]) => [a !== c || b !== d, a !== b || c !== d];
    expect([0, 1].map((dim) => poputil.dimIsSplitOverTiles(graph, t, dim))).toEqual(differ(tiles));
    expect([0, 1].map((dim) => poputil.dimIsSplitOverIPUs(graph, t, dim))).toEqual(
      differ(tiles.map((tile) => tile >> 1)),
    );
  });
});

describe("clones", () => {
  test.each(["PRESERVE_ORDER_UNLESS_ALIASES", "PRESERVE_ORDER_AND_ALIASES", "CREATE_NEW_ORDER"])(
    "%s copies a view with aliases",
    (method) => {
      const h = new Harness(graphOf(4, 2).getTarget());
      const { graph, prog } = h;
      const source = h.input(FLOAT, [4], [1, 2, 3, 4]);
      graph.setTileMapping(source, [[[0, 1]], [], [[3, 4]], [], [], [[1, 3]]]);
      const t = concat(source.slice(1, 4).reverse(0), source.slice(0, 2));
      const [deferred, from, to] = poputil.createIpuCopy(graph, t, 0, "", method);
      prog.add(new Copy(from, to));
      const copies = [
        deferred,
        poputil.copyToIpu(graph, t, prog, 1, "", method),
        poputil.duplicate(graph, t, prog, "", method),
      ];
      expect(copies.map((copy) => tilesOf(graph, copy).join(""))).toEqual(["21101", "65545", "25505"]);
      for (const copy of copies) expect(copy.containsAliases()).toBe(method === "PRESERVE_ORDER_AND_ALIASES");
      expect(h.run(copies).outputs).toEqual(copies.map(() => [4, 3, 2, 1, 2]));
    },
  );

  test("a clone takes its metadata to the other IPU, and a wrong call adds nothing", () => {
    const graph = graphOf(2, 2);
    const t = onTiles(graph, [2], [1, 0], QUARTER);
    const clone = poputil.cloneToIpu(graph, t, 1);
    expect([tilesOf(graph, clone), tilesOf(graph, clone.getMetadata())]).toEqual([[3, 2], [2]]);
    const unmapped = graph.addVariable(FLOAT, [1]);
    const counts = graph.getCounts();
    expect(thrownBy(() => poputil.cloneToIpu(graph, t, 2)).code).toBe("invalid-tile");
    expect(thrownBy(() => poputil.cloneToIpu(graph, unmapped, 0)).code).toBe("unmapped");
    expect(graph.getCounts()).toEqual(counts);
  });

  test("cloneToGraph keeps the tiles' numbers", () => {
    const graph = graphOf(6);
    const [from, to, small] = [[1, 3], [5, 4], [0]].map((tiles) => graph.createVirtualGraph(tiles));
    const t = onTiles(from, [3], [1, 0, 1]);
    expect(tilesOf(graph, poputil.cloneToGraph(from, to, t))).toEqual([4, 5, 4]);
    expect(thrownBy(() => poputil.cloneToGraph(from, small, t)).code).toBe("invalid-tile");
  });

  test("cloneAndExpandAliasing moves only the repeats", () => {
    const graph = graphOf(8);
    const t = onTiles(graph, [3], [2, 1, 0]);
    const [clone, next] = poputil.cloneAndExpandAliasing(graph, concat(t.slice(1, 3), t), 5);
    expect([tilesOf(graph, clone), next, clone.containsAliases()]).toEqual([[1, 0, 2, 5, 5], 6, false]);
    expect(poputil.cloneAndExpandAliasing(graph, t, 5)[1]).toBe(5);
  });
});

describe("mapping by use", () => {
  function mapped(length, uses, args, tracker = new poputil.TensorUseTracker(4)) {
    const graph = graphOf(4);
    const t = graph.addVariable(FLOAT, [length]);
    for (const [tile, begin, end] of uses) tracker.add(graph, tile, t.slice(begin, end));
    tracker.clone().mapTensorsByUse(graph, ...args);
    return tilesOf(graph, t);
  }

  test("each used element goes to a tile that uses it", () => {
    const use = fc
      .tuple(fc.nat(3), fc.nat(10), fc.nat(10))
      .map(([tile, begin, size]) => [tile, begin, begin + size]);
    holds(fc.array(use, { maxLength: 6 }), (uses) => {
      for (const [i, home] of mapped(20, uses, [1, 0]).entries()) {
        const users = uses.filter(([, begin, end]) => begin <= i && i < end).map(([tile]) => tile);
        expect(users.length > 0 ? users : [-1]).toContain(home);
      }
    });
  });

  test("grains, halos, gaps and the first tile", () => {
    const overlapping = [
      [0, 0, 5],
      [1, 3, 8],
    ];
    expect(mapped(8, overlapping, [1, 0]).join("")).toBe("00001111");
    expect(mapped(8, overlapping, [1, 0, false, "OptimizeHaloRegions"]).join("")).toBe("00000111");
    expect(mapped(8, overlapping, [3, 0, false, "ConstrainMappingToUsedTiles"]).join("")).toBe("00011111");
    const apart = [
      [1, 1, 2],
      [2, 5, 6],
    ];
    expect(mapped(7, apart, [2, 0])).toEqual([1, 1, -1, -1, 2, 2, -1]);
    expect(mapped(7, apart, [2, 0, true]).join("")).toBe("1111222");
    expect(mapped(7, apart, [2, 0, true], new poputil.TensorUseTracker(4, 2)).join("")).toBe("3333000");
    expect(mapped(7, apart, [2, 0, true], new poputil.TensorUseTracker(4, 2, false)).join("")).toBe(
      "1111000",
    );
    expect(thrownBy(() => mapped(7, apart, [2, 0, true, "Best"])).code).toBe("invalid-argument");
  });

  test("a broadcast operand lies with its columns, or is shared out if tiles hold rows", () => {
    const graph = graphOf(4);
    const operand = (t, ...rest) => tilesOf(graph, poputil.createBroadcastOperand(graph, t, FLOAT, ...rest));
    const t = onTiles(graph, [2, 4], [3, 1, 1, 1, 3, 1, 1, 1]);
    expect(operand(t, 1)).toEqual([3, 1, 1, 1]);
    expect(operand(t.transpose(), 0)).toEqual([3, 1, 1, 1]);
    expect(operand(onTiles(graph, [2, 4], [0, 0, 0, 2, 2, 2, 2, 2]), 1)).toEqual([0, 0, 2, 2]);
    const offset = poputil.chooseMappingOffset(4, [2, 4]);
    expect(operand(t, 1, true)).toEqual([3, 1, 1, 1].map((tile) => (tile + offset) % 4));
    expect(operand(t.slice(0, 0), 1)).toEqual([0, 0, 0, 0]);
  });
});

test("the partitions of a partitionable tensor are contiguous, and cover it once", () => {
  holds(fc.array(fc.tuple(fc.nat(7), between(1, 4)), { maxLength: 3 }), (dims) => {
    const [shape, counts] = [0, 1].map((i) => dims.map((dim) => dim[i]));
    const t = poputil.createPartitionableTensor(graphOf(1), FLOAT, shape, counts);
    expect(t.shape()).toEqual(shape);
    const places = new Set();
    const covered = [];
    poputil.iterateTensorPartitions(t, counts, (place, partition) => {
      places.add(place.join());
      expect(partition.isContiguous()).toBe(true);
      covered.push(...indices(partition.getVarRegions().map(({ interval }) => interval)));
    });
    expect(places.size).toBe(counts.reduce((a, b) => a * b, 1));
    expect(covered.sort((a, b) => a - b)).toEqual(indices([[0, t.numElements()]]));
  });
});

test("three tensors broadcast together, and ranks can be matched alone", () => {
  const graph = graphOf(1);
  const tensors = [[3], [2, 1], [4, 1, 1]].map((shape) => graph.addVariable(FLOAT, shape));
  expect(poputil.broadcastToMatch(...tensors).map(String)).toEqual(tensors.map(() => "float[4, 2, 3]"));
  expect(poputil.expandToMatchRanks(tensors[0], tensors[2]).map(String)).toEqual([
    "float[1, 1, 3]",
    "float[4, 1, 1]",
  ]);
});

test("metadata tensors hold their format and scale", () => {
  const h = new Harness();
  const tensors = [poputil.createConstantMetadataTensor, poputil.createVariableMetadataTensor].map((create) =>
    create(h.graph, "F152", -2),
  );
  expect(tensors.map((t) => t.containsConstant())).toEqual([true, false]);
  const byte = new QuarterMetadata("F152", -2).getBinary();
  expect(h.run(tensors).outputs).toEqual([[byte], [byte]]);
});

test("a library call's record needs no graph", () => {
  const graph = graphOf(1);
  const without = new poputil.PoplibsOpDebugInfo("outer", { n: 2 }, "myOp");
  expect(without.values).toEqual(new poputil.PoplibsOpDebugInfo(graph, "outer", "myOp", { n: 2 }).values);
  expect(graph.addVariable(FLOAT, [1], without).getDebugStr()).toBe("outer");
  expect(thrownBy(() => new poputil.PoplibsOpDebugInfo(undefined, "outer", "myOp")).code).toBe(
    "invalid-argument",
  );
});
