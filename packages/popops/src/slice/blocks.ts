/** How the slicing ops cut their tensors into blocks. */
import type { ComputeSet, Connection, Graph, Tensor, Type, VertexType } from "@emu/poplar";
import { ceilDiv, range, rowMajorStrides } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import type { GridBlock } from "@emu/poputil/internal";

/** The unit of a store, and what the exchange brings to a tile in a cycle. */
export const WORD_BYTES = 4;
/** What a tile copies in a cycle. */
export const COPY_BYTES = 8;
/** The sync and exchange that a further compute set brings. */
export const STEP_CYCLES = 300;

/** From a first index up to an end. */
export type Span = readonly [number, number];

/** `length` in spans of `size`; the last may be shorter. */
export function spansOf(length: number, size: number): Span[] {
  return range(ceilDiv(length, size)).map((i) => [i * size, Math.min(length, (i + 1) * size)]);
}

/** Sizes worth trying for the spans of `length`, largest first: multiples of `grain`, for at most `most` spans. */
export function spanSizes(length: number, most: number, grain = 1): number[] {
  const sizeFor = (parts: number): number => Math.min(length, ceilDiv(length, parts * grain) * grain);
  const sizes = new Set<number>();
  for (let parts = 1; parts < most && sizeFor(parts) > grain; parts = Math.ceil(parts * 1.25))
    sizes.add(sizeFor(parts));
  return [...sizes.add(sizeFor(most))];
}

/** The fewest elements that fill a word. */
export function wordElements(type: Type): number {
  return ceilDiv(WORD_BYTES, type.size);
}

/** One span of each dimension. */
export function blockOf(t: Tensor, ...spans: Span[]): Tensor {
  const strides = rowMajorStrides(t.shape());
  return viewRegion(t, {
    offset: spans.reduce((offset, [begin], axis) => offset + begin * strides[axis], 0),
    sizes: spans.map(([begin, end]) => end - begin),
    strides,
  });
}

/** The spans of a block of a grid. */
export function spansOfBlock({ begin, end }: GridBlock): Span[] {
  return begin.map((first, axis) => [first, end[axis]]);
}

/** Adds a vertex on `tile`, and puts the new tensor that it writes there too. */
export function addVertexAt(
  graph: Graph,
  computeSet: ComputeSet,
  type: VertexType,
  fields: Readonly<Record<string, Connection>>,
  tile: number,
  output?: Tensor,
): void {
  graph.setTileMapping(graph.addVertex(computeSet, type, fields), tile);
  if (output) graph.setTileMapping(output, tile);
}
