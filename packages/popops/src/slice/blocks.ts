/** How the slicing ops cut their tensors into blocks, and which tiles get them. */
import {
  type ComputeSet,
  type Connection,
  type DebugContextLike,
  type Graph,
  Tensor,
  type Type,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import { type Block, type BlockGrid, layOutBlocks } from "../reduce/layout.js";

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
export function spansOfBlock({ begin, end }: Block): Span[] {
  return begin.map((first, axis) => [first, end[axis]]);
}

/** The tile of a tensor's first element, or 0 if the graph has none for it. */
export function firstTile(graph: Graph, t: Tensor): number {
  return t.numElements() === 0 ? 0 : Math.max(0, graph.getTileRegions(t.flatten().slice(0, 1))[0].tile);
}

/** A new, unmapped variable of `shape` in dense blocks. Quarters share the metadata of `like`. */
export function addBlocks(
  graph: Graph,
  like: Tensor | Type,
  shape: readonly number[],
  block: readonly number[],
  debug: DebugContextLike,
): BlockGrid {
  const [type, metadata] = like instanceof Tensor ? [like.type, like.metadata] : [like];
  const size = [product(shape)];
  const storage = metadata
    ? graph.addVariable(type, metadata, size, debug)
    : graph.addVariable(type, size, debug);
  return layOutBlocks(storage, shape, block);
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
