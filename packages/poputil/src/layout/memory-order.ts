import type { Tensor } from "@emu/poplar";
import { range, rowMajorStrides } from "@emu/poplar/internal";
import { forEachBox, viewRegion } from "@emu/poplar/internal/layout";

/** How far apart in memory the first two entries of a dimension are. */
function memoryStride(t: Tensor, axis: number): number {
  if (t.dim(axis) < 2 || t.numElements() === 0) return Infinity;
  let stride = Infinity;
  const pair = viewRegion(t, { offset: 0, sizes: [2], strides: [rowMajorStrides(t.shape())[axis]] });
  forEachBox(pair, (_, box) => {
    stride = box.dims[0]?.from || Infinity;
  });
  return stride;
}

/** The dimensions, from the outermost in memory to the innermost. Dimensions of size 1 come first. */
export function memoryOrder(t: Tensor): number[] {
  const strides = range(t.rank()).map((axis) => memoryStride(t, axis));
  const key = (axis: number): number => (t.dim(axis) === 1 ? 2 ** 33 : Math.min(strides[axis], 2 ** 32));
  return range(t.rank()).sort((a, b) => key(b) - key(a));
}

/** Undoes `dimShuffle(order)`. */
export function unshuffle(t: Tensor, order: readonly number[]): Tensor {
  return t.dimShuffle(order.map((_, dim) => order.indexOf(dim)));
}
