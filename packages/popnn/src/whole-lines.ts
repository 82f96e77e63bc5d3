/** For fused kernels, which make several passes over lines that each lie whole on one tile. */

import {
  type Connection,
  type DebugInfo,
  Execute,
  FLOAT,
  type Graph,
  type Sequence,
  type Tensor,
  type VertexType,
} from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { type LineShape, lineSizes, shareLines } from "@emu/popops/internal";
import { addBlockGrid, addVertexAt, type GridBlock, TileBalancer } from "@emu/poputil/internal";

/** Up to this size, one tile finishes a block sooner than several stages across the chip would. */
const SMALL_BLOCK = 4096;
/** A tile may take this many times its even share of the elements. */
const MAX_IMBALANCE = 4;
/** The part of a tile's memory that a line of floats may fill. */
const MAX_MEMORY = 1 / 8;

/** Each tile's block of `lines`, unless they are so long that they are better cut between tiles. */
export function wholeLineBlock(graph: Graph, lines: Tensor): LineShape | undefined {
  const target = graph.getTarget();
  const share = lines.numElements() / target.getNumTiles();
  const block = shareLines(lines.shape(), target.getNumTiles(), Math.sqrt(share));
  const fits = block[1] * FLOAT.size <= MAX_MEMORY * target.getBytesPerTile();
  return fits && product(block) <= Math.max(SMALL_BLOCK, MAX_IMBALANCE * share) ? block : undefined;
}

/** Runs a vertex from `in` to `out` for each block. `connect` gives its other fields. Returns the new lines. */
export function mapWholeLines(
  graph: Graph,
  lines: Tensor,
  block: LineShape,
  vertexType: (sizes: LineShape) => VertexType,
  prog: Sequence,
  debug: DebugInfo,
  connect?: (block: GridBlock, index: number, tile: number) => Record<string, Connection>,
): Tensor {
  const grid = addBlockGrid(graph, lines.elementType(), lines.shape(), block, debug);
  const tileOf = TileBalancer.of(graph).claimBeside(lines, grid.numBlocks);
  const computeSet = graph.addComputeSet(debug);
  for (const [i, each] of grid.blocks().entries()) {
    const { begin, end, sizes, storage } = each;
    const fields = {
      in: lines.slice(begin, end),
      out: storage,
      ...lineSizes(sizes),
      ...connect?.(each, i, tileOf(i)),
    };
    addVertexAt(graph, computeSet, vertexType(sizes), fields, tileOf(i), storage);
  }
  prog.add(new Execute(computeSet, debug));
  return grid.tensor;
}

/** A reduction's result with its reduced dimensions put back, of size 1, so that it broadcasts against `t`. */
export function keepDims(reduced: Tensor, t: Tensor, dims: readonly number[]): Tensor {
  return reduced.reshape(t.shape().map((size, axis) => (dims.includes(axis) ? 1 : size)));
}
