import { FLOAT, Graph, Target } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mapTensorLinearly } from "../src/index.js";
import { balancedCloner, mapOnNextTiles, TileBalancer, tileOfElement } from "../src/internal.js";
import { PART_BYTES } from "../src/layout/balancer.js";

const graphOf = (ipus: number, tilesPerIPU: number) =>
  new Graph(Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU }));

/** The slow, obvious balancer: it adds up every stretch, and speaks of top-level tiles. */
class Oracle {
  readonly bytes: number[];
  readonly named = new Map<string, number>();

  constructor(tiles: number) {
    this.bytes = new Array(tiles).fill(0);
  }

  stretch(ring: readonly number[], start: number, count: number): number[] {
    return range(count).map((part) => ring[(start + part) % ring.length]);
  }

  emptiestStart(ring: readonly number[], count: number): number {
    const starts = range(ring.length).filter((start) => start % 2 === 0 || count % ring.length === 1);
    const totals = starts.map((start) =>
      sum(this.stretch(ring, start, count).map((tile) => this.bytes[tile])),
    );
    return starts[totals.indexOf(Math.min(...totals))];
  }

  claim(ring: readonly number[], count: number, start = this.emptiestStart(ring, count)): number[] {
    const tiles = this.stretch(ring, start, count);
    for (const tile of tiles) this.bytes[tile] += PART_BYTES;
    return tiles;
  }

  claimNamed(ring: readonly number[], name: string, count: number): number[] {
    const key = `${ring} ${name}`;
    if (!this.named.has(key)) this.named.set(key, this.emptiestStart(ring, count));
    return this.claim(ring, count, this.named.get(key));
  }

  claimBeside(ipus: readonly number[][], first: number, last: number, count: number): number[] {
    if (last - first + 1 === count) return this.claim(ipus.flat(), count, first);
    const [low, high] = [first, last].map((tile) => Math.floor(tile / ipus[0].length)).sort((a, b) => a - b);
    const near = ipus.slice(low, high + 1).flat();
    return this.claim(count <= near.length ? near : ipus.flat(), count);
  }
}

test("a graph and its virtual graphs share one balancer, which picks what the oracle picks", () => {
  const [IPUS, TILES] = [3, 5];
  const all = range(IPUS * TILES);
  /** The top-level tiles of each IPU of each graph. The first graph is the top-level one. */
  const windows = [
    [all.slice(0, 5), all.slice(5, 10), all.slice(10)],
    [all.slice(5, 10)],
    [[3, 1, 4, 0]],
    [
      [0, 1],
      [5, 6],
      [10, 11],
    ],
  ];
  const action = fc.record({
    kind: fc.constantFrom("claim", "named", "beside", "store", "sort"),
    window: fc.nat(windows.length - 1),
    count: fc.integer({ min: 1, max: 18 }),
    picks: fc.array(fc.nat(99), { minLength: 2, maxLength: 6 }),
  });
  const property = fc.property(fc.array(action, { minLength: 30, maxLength: 60 }), (actions) => {
    const top = graphOf(IPUS, TILES);
    const oracle = new Oracle(all.length);
    for (const { kind, window, count, picks } of actions) {
      const ring = windows[window].flat();
      const graph = window === 0 ? top : top.createVirtualGraph(ring);
      const balancer = TileBalancer.of(graph);
      const tiles = picks.map((pick) => pick % ring.length);
      const dealt = (tileOf: (part: number) => number) => range(count).map((part) => ring[tileOf(part)]);
      if (kind === "claim") expect(dealt(balancer.claim(count))).toEqual(oracle.claim(ring, count));
      else if (kind === "named") {
        const name = `plan ${count}`;
        expect(dealt(balancer.claimNamed(name, count))).toEqual(oracle.claimNamed(ring, name, count));
      } else if (kind === "beside") {
        const tensor = graph.addVariable(FLOAT, [2]);
        for (const i of [0, 1]) graph.setTileMapping(tensor.at(i), tiles[i]);
        const expected = oracle.claimBeside(windows[window], tiles[0], tiles[1], count);
        expect(dealt(balancer.claimBeside(tensor, count))).toEqual(expected);
      } else if (kind === "store") {
        const tensor = graph.addVariable(FLOAT, [count * 20]);
        balancer.store(tensor, tiles[0]);
        oracle.bytes[ring[tiles[0]]] += count * 80;
        expect(top.getTileMapping(tensor).findIndex((intervals) => intervals.length > 0)).toBe(
          ring[tiles[0]],
        );
      } else {
        const expected = [...new Set(tiles)].sort((a, b) => oracle.bytes[ring[a]] - oracle.bytes[ring[b]]);
        expect(balancer.emptiestFirst(tiles)).toEqual(expected);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a new tensor avoids the tiles that mapTensorLinearly filled, in that graph only", () => {
  const tilesOfNew = (graph: Graph) => {
    const tensor = graph.addVariable(FLOAT, [64]);
    mapOnNextTiles(graph, tensor);
    return graph.getTileMapping(tensor).flatMap((intervals, tile) => (intervals.length > 0 ? [tile] : []));
  };
  const graph = graphOf(1, 8);
  mapTensorLinearly(graph.createVirtualGraph(0, 6), graph.addVariable(FLOAT, [6000]));
  expect([tilesOfNew(graph), tilesOfNew(graph)]).toEqual([
    [6, 7],
    [6, 7],
  ]);
  expect(tilesOfNew(graphOf(1, 8))).toEqual([0, 1]);
});

test("clones that are always live stay on their tiles until those are well above the mean, and then move together", () => {
  const graph = graphOf(1, 8);
  const t = graph.addVariable(FLOAT, [2, 1000]);
  for (const row of [0, 1]) graph.setTileMapping(t.at(row), 2 + row);
  const clone = balancedCloner(graph, t);
  const tilesOf = (each) => [0, 1].map((row) => tileOfElement(graph, each.at(row)));
  const placed = range(40).map(() => tilesOf(clone("weight")));
  expect(placed.slice(0, 2)).toEqual([
    [2, 3],
    [2, 3],
  ]);
  expect(placed.every(([first, second]) => second === (first + 1) % 8)).toBe(true);
  const fullest = Math.max(...range(8).map((tile) => placed.flat().filter((each) => each === tile).length));
  expect(fullest).toBeLessThanOrEqual(12);
});
