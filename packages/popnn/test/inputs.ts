import { type Tensor, type Type, VariableMappingMethod } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { Harness, randomFloats, TILE_COUNTS } from "@emu/testing";
import fc from "fast-check";

export const placements = fc.record({
  tiles: fc.constantFrom(...TILE_COUNTS),
  layout: fc.constantFrom("row-major", "channels-last", "awkward"),
  seed: fc.nat(),
});
export type Placement = typeof placements extends fc.Arbitrary<infer T> ? T : never;

/** One dimension of a pooling's field, with its window. */
export const axis = (longest: number, widest: number, shortest = 0) =>
  fc.record({
    length: fc.integer({ min: shortest, max: longest }),
    size: fc.integer({ min: 1, max: widest }),
    stride: fc.integer({ min: 1, max: 3 }),
    lower: fc.integer({ min: -1, max: 3 }),
    upper: fc.integer({ min: -1, max: 3 }),
    dilation: fc.constantFrom(1, 1, 2),
  });

/** Values from −4 to 4 that the type holds exactly. */
export function valuesFor(type: Type, length: number, seed: number): number[] {
  const scale = type.isFloatingPoint() ? 64 : 1;
  return Array.from(randomFloats(seed, length, -4, 4), (x) => Math.round(x * scale) / scale + 0);
}

export function place(
  { tiles, layout, seed }: Placement,
  type: Type,
  shape: number[],
): { h: Harness; input: Tensor; values: number[] } {
  const h = new Harness(tiles);
  const values = valuesFor(type, product(shape), seed);
  if (layout === "awkward") return { h, values, input: h.awkwardInput(type, shape, values, seed) };
  if (layout === "row-major" || shape.length < 2) return { h, values, input: h.input(type, shape, values) };
  const stored = h.graph.addVariable(
    type,
    [shape[0], ...shape.slice(2), shape[1]],
    VariableMappingMethod.LINEAR,
  );
  return { h, values, input: h.feed(stored.dimRoll(shape.length - 1, 1), values) };
}

/** Every index of `shape`, in row-major order. */
export function indicesOf(shape: number[]): number[][] {
  const strides = rowMajorStrides(shape);
  return range(product(shape)).map((i) => shape.map((size, axis) => Math.floor(i / strides[axis]) % size));
}
