/** Follows how an input lies in memory, and lays outputs out in blocks. */
import { concat, type Graph, type Tensor } from "@emu/poplar";
import { ceilDiv, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { resolve, viewRegion } from "@emu/poplar/internal/layout";

/** How far apart in memory the first two entries of a dimension are. */
function memoryStride(t: Tensor, axis: number): number {
  if (t.dim(axis) < 2 || t.numElements() === 0) return Infinity;
  let stride = Infinity;
  const pair = viewRegion(t, { offset: 0, sizes: [2], strides: [rowMajorStrides(t.shape())[axis]] });
  resolve(pair.view, (_, box) => {
    stride = box.dims[0]?.from || Infinity;
  });
  return stride;
}

/** The dimensions, from the outermost in memory to the innermost. Those of size 1 come first. */
export function memoryOrder(t: Tensor): number[] {
  const strides = range(t.rank()).map((axis) => memoryStride(t, axis));
  const key = (axis: number): number => (t.dim(axis) === 1 ? 2 ** 33 : Math.min(strides[axis], 2 ** 32));
  return range(t.rank()).sort((a, b) => key(b) - key(a));
}

/** A tensor seen as [outer, length, width], with some of its dimensions along `length`, so as to suit its memory. */
export class Arrangement {
  readonly lines: Tensor;
  readonly #shape: readonly number[];
  readonly #order: readonly number[];
  readonly #dims: readonly number[];

  constructor(t: Tensor, dims: readonly number[]) {
    const order = memoryOrder(t);
    const innermost = order.findLastIndex((axis) => dims.includes(axis) && t.dim(axis) !== 1);
    const kept = (axes: number[]): number[] => axes.filter((axis) => !dims.includes(axis));
    const groups = [
      kept(order.slice(0, innermost + 1)),
      order.filter((axis) => dims.includes(axis)),
      kept(order.slice(innermost + 1)),
    ];
    this.#shape = t.shape();
    this.#order = groups.flat();
    this.#dims = dims;
    this.lines = t.dimShuffle(this.#order).reshape(groups.map((axes) => product(axes.map((i) => t.dim(i)))));
  }

  /** Another tensor of the original's shape, arranged as `lines` is. */
  arrange(t: Tensor): Tensor {
    return t.dimShuffle(this.#order).reshape(this.lines.shape());
  }

  /** Something arranged as `lines` is, in the original's shape. */
  restore(lines: Tensor): Tensor {
    return this.#unshuffle(lines, this.#order);
  }

  /** One value for each line, in the original's shape without the dimensions that lines run along. */
  restoreReduced(values: Tensor): Tensor {
    return this.#unshuffle(
      values,
      this.#order.filter((axis) => !this.#dims.includes(axis)),
    );
  }

  #unshuffle(t: Tensor, order: readonly number[]): Tensor {
    const positions = order.toSorted((a, b) => a - b).map((axis) => order.indexOf(axis));
    return t.reshape(order.map((axis) => this.#shape[axis])).dimShuffle(positions);
  }
}

/** One block of a grid. */
export interface Block {
  readonly begin: readonly number[];
  readonly end: readonly number[];
  readonly sizes: readonly number[];
  /** Its elements, which are contiguous. */
  readonly storage: Tensor;
}

export interface BlockGrid {
  /** The whole, in its logical shape. */
  readonly view: Tensor;
  /** In the grid's row-major order. */
  readonly blocks: readonly Block[];
}

/** Sees `storage`, which is flat and not empty, as a tensor of `shape` that is stored block after block. */
export function layOutBlocks(storage: Tensor, shape: readonly number[], block: readonly number[]): BlockGrid {
  const blocks: Block[] = [];
  const indexStrides = rowMajorStrides(shape.map((size, axis) => ceilDiv(size, block[axis])));
  const interleaved = shape.flatMap((_, axis) => [axis, shape.length + axis]);
  let used = 0;
  // Equal blocks lie together, so that the view is a few strided parts and not one part for each block.
  const addEqualBlocks = (firsts: number[], counts: number[], sizes: number[]): Tensor => {
    const start = used;
    const countStrides = rowMajorStrides(counts);
    for (let i = 0, length = product(sizes), total = product(counts); i < total; i++, used += length) {
      const place = firsts.map((first, axis) => first + (Math.floor(i / countStrides[axis]) % counts[axis]));
      const begin = place.map((at, axis) => at * block[axis]);
      blocks[place.reduce((index, at, axis) => index + at * indexStrides[axis], 0)] = {
        begin,
        end: begin.map((at, axis) => at + sizes[axis]),
        sizes,
        storage: storage.slice(used, used + length),
      };
    }
    return storage
      .slice(start, used)
      .reshape([...counts, ...sizes])
      .dimShuffle(interleaved)
      .reshape(sizes.map((size, axis) => size * counts[axis]));
  };
  const build = (firsts: number[], counts: number[], sizes: number[]): Tensor => {
    const axis = sizes.length;
    if (axis === shape.length) return addEqualBlocks(firsts, counts, sizes);
    const whole = Math.floor(shape[axis] / block[axis]);
    const kinds = [
      [0, whole, block[axis]],
      [whole, 1, shape[axis] % block[axis]],
    ].filter(([, count, size]) => count * size > 0);
    return concat(
      kinds.map(([first, count, size]) => build([...firsts, first], [...counts, count], [...sizes, size])),
      axis,
    );
  };
  return { view: build([], [], []), blocks };
}

/** The tile for each of `count` pieces of work on `t`: evenly spread over those that hold it, and on from there. */
export function spreadOver(graph: Graph, t: Tensor, count: number): (piece: number) => number {
  const tiles = graph.getTarget().getNumTiles();
  const flat = t.flatten();
  const tileAt = (at: number): number => {
    const tile = flat.numElements() > 0 ? graph.getTileRegions(flat.slice(at, at + 1))[0].tile : 0;
    return tile >= 0 && tile < tiles ? tile : 0;
  };
  const first = tileAt(0);
  const span = Math.min(tiles, Math.max(count, tileAt(flat.numElements() - 1) - first + 1));
  return (piece) => (first + Math.floor((piece * span) / count)) % tiles;
}
