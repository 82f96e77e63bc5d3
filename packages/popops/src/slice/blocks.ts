/** How the slicing ops cut their tensors into blocks. */

import type { Tensor, Type } from "@emu/poplar";
import { ceilDiv, rowMajorStrides, type Span } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import type { GridBlock } from "@emu/poputil/internal";

/** The unit of a store, and the size of an index. */
export const WORD_BYTES = 4;
/** What a vertex copies in a cycle. */
export const COPY_BYTES = 8;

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
