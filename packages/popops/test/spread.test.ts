import { concat, FLOAT, HALF, INT, Target, type Tensor, UNSIGNED_CHAR } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expr, map, mapInPlace } from "../src/index.js";
import { convert, OPERATORS } from "./elementwise-oracle.js";

const { _1, _2, Add, Cos, Rem } = expr;
/** Tile cycles for each worker to take the cosine of one float. */
const ONE_COSINE_EACH = 6 * 2304;

function onTile(h: Harness, length: number, tile: number): Tensor {
  const t = h.input(FLOAT, [length], range(length));
  h.graph.setTileMapping(t, tile);
  return t;
}

function busyTiles(h: Harness, t: Tensor): { tiles: number[]; compute: number } {
  const { profile } = h.run([t]);
  const bytes = profile.memory.byTile;
  const idle = Math.min(...bytes);
  return { tiles: range(bytes.length).filter((tile) => bytes[tile] > idle), compute: profile.cycles.compute };
}

test.each([map, mapInPlace])("48 cosines take one turn of the workers of 8 tiles (%#)", (apply) => {
  const h = new Harness(64);
  const x = onTile(h, 48, 3);
  const { tiles, compute } = busyTiles(h, apply(h.graph, Cos(_1), [x], h.prog) ?? x);
  expect(tiles).toHaveLength(8);
  expect(compute).toBeLessThan(1.05 * ONE_COSINE_EACH);
});

test("a cheap expression stays where its data is", () => {
  const h = new Harness(64);
  const x = onTile(h, 4000, 3);
  mapInPlace(h.graph, Add(_1, 1), [x], h.prog);
  expect(busyTiles(h, x).tiles).toEqual([3]);
});

test("the workers of one tile share scalars that are each a variable", () => {
  const h = new Harness(1);
  const x = concat(range(6).map(() => onTile(h, 1, 0)));
  mapInPlace(h.graph, Cos(_1), [x], h.prog);
  expect(busyTiles(h, x).compute).toBeLessThan(1.05 * ONE_COSINE_EACH);
});

test("work stays on its IPU, and within a virtual graph", () => {
  const h = new Harness(Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 8 }));
  const x = onTile(h, 600, 9);
  mapInPlace(h.graph.createVirtualGraph(4, 12), Cos(_1), [x], h.prog);
  expect(busyTiles(h, x).tiles).toEqual([8, 9, 10, 11]);
});

test("lent work agrees with a loop, for any view, broadcast and type", () => {
  const property = fc.property(
    fc.constantFrom(3, 7, 64),
    fc.constantFrom(FLOAT, HALF, INT, UNSIGNED_CHAR),
    fc
      .array(fc.constantFrom(1, 3, 5, 19), { minLength: 1, maxLength: 3 })
      .filter((shape) => product(shape) < 2000),
    fc.constantFrom("one tile", "awkward"),
    fc.boolean(),
    fc.nat(),
    (tiles, type, shape, layout, inPlace, seed) => {
      const h = new Harness(tiles);
      const values = range(product(shape)).map((i) => convert((i * 37) % 251, INT, type));
      const divisors = range(shape[shape.length - 1]).map((i) => convert(2 + i, INT, type));
      const x = h.awkwardInput(type, shape, values, seed);
      if (layout === "one tile") h.graph.setTileMapping(x, seed % tiles);
      const inputs = [x, h.input(type, [divisors.length], divisors)];
      const out = (inPlace ? mapInPlace : map)(h.graph, Rem(_1, _2), inputs, h.prog) ?? x;
      const rem = OPERATORS.Rem.on(type);
      expect(h.read(out)).toEqual(values.map((value, i) => rem(value, divisors[i % divisors.length])));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 100 });
});
