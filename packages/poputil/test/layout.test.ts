import { concat, FLOAT, Graph, Target, type Tensor } from "@emu/poplar";
import { ceilDiv, product, range } from "@emu/poplar/internal";
import { forEachBox, forEachCorner, UNMAPPED, viewBox, viewRegion } from "@emu/poplar/internal/layout";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  addBlockGrid,
  blockSizes,
  memoryOrder,
  regionOf,
  tileBoxesOf,
  tileOfElement,
} from "../src/internal.js";

const TILES = 6;
const graphOf = () => new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: TILES }));
const upTo = (max: number) => fc.integer({ min: 1, max });

/** Each element's variable and position there, found one element at a time. */
function addressesOf(tensor: Tensor): number[][] {
  return range(tensor.numElements()).map((index) => {
    let address: number[] = [];
    forEachBox(tensor.flatten().slice(index, index + 1), (variable, box) => {
      address = [variable.id, box.from];
    });
    return address;
  });
}

/** The `begin` of every block, in row-major order. */
function cornersOf(axes: readonly (readonly number[])[]): number[][] {
  return axes.reduce<number[][]>(
    (corners, [size, each]) =>
      corners.flatMap((corner) => range(ceilDiv(size, each)).map((i) => [...corner, i * each])),
    [[]],
  );
}

test("a grid's blocks are dense, in row-major order, and together are the whole variable", () => {
  const axis = fc.tuple(upTo(6), upTo(7));
  const property = fc.property(fc.array(axis, { minLength: 1, maxLength: 4 }), (axes) => {
    const [shape, blockShape] = [0, 1].map((i) => axes.map((pair) => pair[i]));
    const grid = addBlockGrid(graphOf(), FLOAT, shape, blockShape, "grid");
    const blocks = grid.blocks();
    expect(grid.tensor.shape()).toEqual(shape);
    expect(blocks.map(({ begin }) => begin)).toEqual(cornersOf(axes));
    for (const { begin, end, sizes, storage } of blocks) {
      expect(end).toEqual(begin.map((at, i) => Math.min(shape[i], at + blockShape[i])));
      const entries = grid.tensor.slice(begin, end);
      expect(entries.shape()).toEqual(sizes);
      expect(storage.isContiguous()).toBe(true);
      expect(addressesOf(storage)).toEqual(addressesOf(entries));
    }
    const positions = addressesOf(grid.tensor).map(([, position]) => position);
    expect(positions.sort((a, b) => a - b)).toEqual(range(product(shape)));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("the view of a grid has a few boxes, however many blocks there are", () => {
  let boxes = 0;
  forEachBox(addBlockGrid(graphOf(), FLOAT, [1001, 1001], [4, 4], "grid").tensor, () => boxes++);
  expect(boxes).toBeLessThanOrEqual(4);
});

test("a tensor's tile boxes name each element once, on its tile, in the order of memory", () => {
  const property = fc.property(
    fc.tuple(upTo(4), upTo(4), upTo(4)),
    fc.array(fc.tuple(upTo(12), fc.integer({ min: UNMAPPED, max: TILES - 1 })), { minLength: 1 }),
    fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    fc.option(fc.shuffledSubarray(range(TILES), { minLength: 1 })),
    (shape, runs, order, window) => {
      const top = graphOf();
      const homes = [0, 1].map(() => new Array<number>(product(shape)).fill(UNMAPPED));
      let turn = 0;
      const [a, b] = homes.map((home) => {
        const variable = top.addVariable(FLOAT, shape);
        for (let begin = 0; begin < home.length; ) {
          const [length, tile] = runs[turn++ % runs.length];
          const end = Math.min(home.length, begin + length);
          if (tile !== UNMAPPED) top.setTileMapping(variable.flatten().slice(begin, end), tile);
          home.fill(tile, begin, end);
          begin = end;
        }
        return variable;
      });
      const tensor = concat(a.reverse(1), b.subSample(2, 2), 2).dimShuffle(order);
      const graph = window ? top.createVirtualGraph(window) : top;
      const addresses = addressesOf(tensor);
      const tiles = addresses.map(([id, position]) => (window ?? range(TILES)).indexOf(homes[id][position]));

      const boxes = tileBoxesOf(graph, tensor);
      const found: number[][] = [];
      for (const { tile, variable, box } of boxes) {
        forEachCorner(box, 0, (position, index) => found.push([index, tile, variable.id, position]));
        const stored = addressesOf(viewBox(tensor, variable, box));
        expect(addressesOf(viewRegion(tensor, regionOf(box)))).toEqual(stored);
        expect(stored).toEqual(stored.toSorted((x, y) => x[1] - y[1]));
      }
      expect(found.sort((x, y) => x[0] - y[0])).toEqual(
        addresses.map((address, i) => [i, tiles[i], ...address]),
      );
      const starts = boxes.map(
        ({ tile, variable, box }) => (tile * 2 + variable.id) * product(shape) + box.from,
      );
      expect(starts).toEqual(starts.toSorted((x, y) => x - y));
      expect(tiles.map((_, i) => tileOfElement(graph, tensor, i))).toEqual(
        tiles.map((tile) => Math.max(0, tile)),
      );
    },
  );
  fc.assert(property, { seed: 2, numRuns: 150 });
});

test("memoryOrder undoes a shuffle", () => {
  const stored = graphOf().addVariable(FLOAT, [2, 3, 4, 5]);
  const property = fc.property(fc.shuffledSubarray(range(4), { minLength: 4 }), (order) => {
    const shuffled = stored.dimShuffle(order);
    expect(shuffled.dimShuffle(memoryOrder(shuffled)).shape()).toEqual(stored.shape());
  });
  fc.assert(property, { seed: 3 });
});

test("block sizes are the smallest for each count of blocks, and a coarse list keeps both ends", () => {
  const property = fc.property(upTo(3000), upTo(400), upTo(9), (length, most, grain) => {
    const smallest = new Map<number, number>();
    for (let size = ceilDiv(length, grain) * grain; size > 0; size -= grain)
      if (ceilDiv(length, size) <= most) smallest.set(ceilDiv(length, size), Math.min(length, size));
    const every = [...smallest.values()];
    expect(blockSizes(length, most, grain, 1)).toEqual(every);
    const coarse = blockSizes(length, most, grain);
    expect(coarse).toEqual(every.filter((size) => coarse.includes(size)));
    expect([coarse[0], coarse.at(-1)]).toEqual([every[0], every.at(-1)]);
    // No size is left out unless a size that gives nearly as many blocks is kept.
    for (const size of every) {
      const count = ceilDiv(length, size);
      expect(coarse.some((kept) => kept >= size && ceilDiv(length, kept) * 1.25 >= count)).toBe(true);
    }
    expect(coarse.length).toBeLessThan(35);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
