/** How the slicing ops cut their tensors into blocks. */
import type { ComputeSet, Connection, Graph, Tensor, Type, VertexType } from "@emu/poplar";
import { ceilDiv, range, rowMajorStrides } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import type { GridBlock } from "@emu/poputil/internal";

/** The unit of a store, and the size of an index. */
export const WORD_BYTES = 4;
/** What a vertex copies in a cycle. */
export const COPY_BYTES = 8;

/** From a first index up to an end. */
export type Span = readonly [number, number];

/** `length` in spans of `size`; the last may be shorter. */
export function spansOf(length: number, size: number): Span[] {
  return range(ceilDiv(length, size)).map((i) => [i * size, Math.min(length, (i + 1) * size)]);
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
