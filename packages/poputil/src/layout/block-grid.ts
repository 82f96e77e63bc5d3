/** Tensors that are stored as a grid of dense blocks, each row-major in itself, so that a block can have a tile. */
import { concat, type DebugContextLike, type Graph, Tensor, type Type } from "@emu/poplar";
import { ceilDiv, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { viewRegion, viewRun } from "@emu/poplar/internal/layout";

/** One block of a grid: the entries from `begin` up to `end` along each axis. */
export interface GridBlock {
  readonly begin: readonly number[];
  readonly end: readonly number[];
  readonly sizes: readonly number[];
  /** The block's elements, which are contiguous. */
  readonly storage: Tensor;
}

/** Along one axis, `count` blocks of one `size`, starting with block number `first`. */
interface EqualBlocks {
  readonly first: number;
  readonly count: number;
  readonly size: number;
}

/** The position in a grid of `counts` of its row-major entry `index`. */
export function positionIn(counts: readonly number[], index: number): number[] {
  const position = counts.slice();
  for (let axis = counts.length - 1, rest = index; axis >= 0; axis--) {
    position[axis] = rest % counts[axis];
    rest = Math.floor(rest / counts[axis]);
  }
  return position;
}

/**
 * Sees `storage`, which is not empty, as a tensor of `shape` whose blocks are each contiguous. Blocks of equal shape are
 * stored together, so that one strided view covers them all and the work does not grow with their number.
 * `onEqualBlocks` hears where each such set starts.
 */
export function viewInBlocks(
  storage: Tensor,
  shape: readonly number[],
  blockShape: readonly number[],
  onEqualBlocks?: (axes: readonly EqualBlocks[], start: number) => void,
): Tensor {
  let used = 0;
  const viewEqual = (axes: readonly EqualBlocks[]): Tensor => {
    const strides = rowMajorStrides([...axes.map(({ count }) => count), ...axes.map(({ size }) => size)]);
    const view = viewRegion(storage, {
      offset: used,
      sizes: axes.flatMap(({ count, size }) => [count, size]),
      strides: axes.flatMap((_, axis) => [strides[axis], strides[axes.length + axis]]),
    });
    onEqualBlocks?.(axes, used);
    used += view.numElements();
    return view.reshape(axes.map(({ count, size }) => count * size));
  };
  /** The blocks that `outer` selects along the first axes. */
  const viewFrom = (outer: readonly EqualBlocks[]): Tensor => {
    const axis = outer.length;
    if (axis === shape.length) return viewEqual(outer);
    const size = blockShape[axis];
    const whole = Math.floor(shape[axis] / size);
    const kinds = [
      { first: 0, count: whole, size },
      { first: whole, count: 1, size: shape[axis] % size },
    ].filter((kind) => kind.count * kind.size > 0);
    return concat(
      kinds.map((kind) => viewFrom([...outer, kind])),
      axis,
    );
  };
  return viewFrom([]);
}

/** Blocks are numbered in row-major order, and the last along an axis may be smaller. */
export class BlockGrid {
  /** All the elements, in their logical shape. */
  readonly tensor: Tensor;
  /** The number of blocks along each axis, and in all. */
  readonly counts: readonly number[];
  readonly numBlocks: number;
  /** Where each block lies in `storage`. */
  readonly starts: Int32Array;
  readonly lengths: Int32Array;

  /** Sees `storage`, which is flat and not empty, as a tensor of `shape`. */
  constructor(
    readonly storage: Tensor,
    private readonly shape: readonly number[],
    private readonly blockShape: readonly number[],
  ) {
    this.counts = shape.map((size, axis) => ceilDiv(size, blockShape[axis]));
    this.numBlocks = product(this.counts);
    this.starts = new Int32Array(this.numBlocks);
    this.lengths = new Int32Array(this.numBlocks);
    this.tensor = viewInBlocks(storage, shape, blockShape, (axes, start) => this.#locate(axes, start));
  }

  storageOf(index: number): Tensor {
    return viewRun(this.storage, this.starts[index], this.lengths[index]);
  }

  blocks(): GridBlock[] {
    const { shape, blockShape } = this;
    return range(this.numBlocks).map((index) => {
      const begin = positionIn(this.counts, index).map((at, axis) => at * blockShape[axis]);
      const sizes = begin.map((at, axis) => Math.min(blockShape[axis], shape[axis] - at));
      return { begin, end: begin.map((at, axis) => at + sizes[axis]), sizes, storage: this.storageOf(index) };
    });
  }

  /** Notes where each of some equal blocks lies, from `start` on. */
  #locate(axes: readonly EqualBlocks[], start: number): void {
    const length = product(axes.map(({ size }) => size));
    let next = start;
    const store = (axis: number, index: number): void => {
      if (axis === axes.length) {
        this.starts[index] = next;
        this.lengths[index] = length;
        next += length;
        return;
      }
      const { first, count } = axes[axis];
      for (let i = first; i < first + count; i++) store(axis + 1, index * this.counts[axis] + i);
    };
    store(0, 0);
  }
}

/** A new, unmapped variable of `shape`, which must not be empty. Quarters share the metadata of `like`. */
export function addBlockGrid(
  graph: Graph,
  like: Tensor | Type,
  shape: readonly number[],
  blockShape: readonly number[],
  debug: DebugContextLike,
): BlockGrid {
  const size = [product(shape)];
  const storage =
    like instanceof Tensor && like.hasMetadata()
      ? graph.addVariable(like.elementType(), like.getMetadata(), size, debug)
      : graph.addVariable(like instanceof Tensor ? like.elementType() : like, size, debug);
  return new BlockGrid(storage, shape, blockShape);
}
