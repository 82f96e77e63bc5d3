/** Tensors that are stored as dense blocks, each row-major in itself. */
import { concat, type DebugContextLike, type Graph, Tensor, type Type } from "@emu/poplar";
import { ceilDiv, product, rowMajorStrides } from "@emu/poplar/internal";
import { subView, viewRegion } from "@emu/poplar/internal/layout";

export interface Blocked {
  /** The elements in their logical shape. */
  readonly tensor: Tensor;
  /** The variable, flat. */
  readonly storage: Tensor;
  /** The blocks along each axis. */
  readonly grid: readonly number[];
  /** Where in `storage` each block starts, and its elements; in the grid's row-major order. */
  readonly starts: Int32Array;
  readonly lengths: Int32Array;
}

/** Along one axis, `count` blocks of one `size`, starting with block number `first`. */
interface Span {
  readonly first: number;
  readonly count: number;
  readonly size: number;
}

/** `flat.slice(begin, begin + length)` without its checks, which a large network would make a million times. */
export function runOf(flat: Tensor, begin: number, length: number): Tensor {
  return new Tensor(flat.owner, subView(flat.view, begin, length), [length], flat.type, flat.metadata);
}

/** The position in `grid` of its row-major entry `index`. */
export function positionIn(grid: readonly number[], index: number): number[] {
  const position = grid.slice();
  for (let axis = grid.length - 1, rest = index; axis >= 0; axis--) {
    position[axis] = rest % grid[axis];
    rest = Math.floor(rest / grid[axis]);
  }
  return position;
}

/**
 * Adds an unmapped variable of `shape`, which must not be empty. Blocks of equal shape lie together, so that one
 * strided view covers them all and the view's size does not grow with their number.
 */
export function addBlocked(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  block: readonly number[],
  debug: DebugContextLike,
): Blocked {
  const storage = graph.addVariable(type, [product(shape)], debug);
  const grid = shape.map((size, axis) => ceilDiv(size, block[axis]));
  const gridStrides = rowMajorStrides(grid);
  const starts = new Int32Array(product(grid));
  const lengths = new Int32Array(starts.length);
  let used = 0;

  const place = (spans: readonly Span[], length: number, axis: number, index: number): void => {
    if (axis === spans.length) {
      starts[index] = used;
      lengths[index] = length;
      used += length;
      return;
    }
    const { first, count } = spans[axis];
    for (let i = first; i < first + count; i++) place(spans, length, axis + 1, index + i * gridStrides[axis]);
  };
  const viewEqualBlocks = (spans: readonly Span[]): Tensor => {
    const sizes = spans.map((span) => span.size);
    const strides = rowMajorStrides([...spans.map((span) => span.count), ...sizes]);
    const view = viewRegion(storage, {
      offset: used,
      sizes: spans.flatMap(({ count, size }) => [count, size]),
      strides: spans.flatMap((_, axis) => [strides[axis], strides[spans.length + axis]]),
    });
    place(spans, product(sizes), 0, 0);
    return view.reshape(spans.map(({ count, size }) => count * size));
  };
  const view = (spans: readonly Span[]): Tensor => {
    const axis = spans.length;
    if (axis === shape.length) return viewEqualBlocks(spans);
    const whole = Math.floor(shape[axis] / block[axis]);
    const parts = [
      { first: 0, count: whole, size: block[axis] },
      { first: whole, count: 1, size: shape[axis] % block[axis] },
    ].filter(({ count, size }) => count * size > 0);
    return concat(
      parts.map((span) => view([...spans, span])),
      axis,
    );
  };
  return { tensor: view([]), storage, grid, starts, lengths };
}
