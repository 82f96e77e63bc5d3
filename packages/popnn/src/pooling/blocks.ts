/** Blocks of a pooling's output, as [planes, ...field, channels]. A result does not depend on its block. */
import type { Tensor } from "@emu/poplar";
import { ceilDiv, product } from "@emu/poplar/internal";
import type { WholeVertex } from "@emu/poplar/internal/kernel";
import { spanOf, type Window } from "./params.js";
import { type Extent, type PoolKernel, poolVertex } from "./vertex.js";

/** A whole form's vertices each read about this many elements, for threads to share. */
const VERTEX_ELEMENTS = 2 ** 16;

/** The inputs that the outputs from `begin` up to `end` read, and the vertex's `geometry` for that block. */
export function inputsOf(
  windows: readonly Window[],
  shape: readonly number[],
  begin: readonly number[],
  end: readonly number[],
): { from: number[]; to: number[]; geometry: number[] } {
  const [from, to] = [begin.slice(), end.slice()];
  const geometry = windows.flatMap((window, field): Extent<number> => {
    const axis = field + 1;
    const clip = (position: number): number => Math.min(Math.max(position, 0), shape[axis]);
    const outputs = end[axis] - begin[axis];
    const start = window.start + begin[axis] * window.stride;
    const first = clip(start);
    from[axis] = first;
    to[axis] = clip(start + (outputs - 1) * window.stride + spanOf(window));
    return [to[axis] - first, outputs, start - first, window.counted[0] - first, window.counted[1] - first];
  });
  return { from, to, geometry };
}

/** The whole form: a vertex for some planes, or for a band of one plane. All read one gather and fill one scatter. */
export function wholePool(
  kernel: Omit<PoolKernel, "channels" | "windows"> & { readonly windows: readonly Window[] },
  input: Tensor,
  out: Tensor,
): WholeVertex[] {
  const [shape, outShape] = [input.shape(), out.shape()];
  const [planes, rows] = outShape;
  const channels = shape[shape.length - 1];
  const plane = product(shape.slice(1));
  if (plane === 0 || kernel.windows.length === 0) return [];
  const type = poolVertex({ ...kernel, channels });
  const planesEach = ceilDiv(VERTEX_ELEMENTS, plane);
  const rowsEach = ceilDiv(rows, ceilDiv(plane, VERTEX_ELEMENTS));
  const zeros = outShape.slice(2).map(() => 0);
  const reach = inputsOf(kernel.windows, shape, [0, 0, ...zeros], outShape);
  const read = input.slice(reach.from, reach.to);
  const vertices: WholeVertex[] = [];
  for (let first = 0; first < planes; first += planesEach) {
    for (let row = 0; row < rows; row += rowsEach) {
      const begin = [first, row, ...zeros];
      const end = [
        Math.min(planes, first + planesEach),
        Math.min(rows, row + rowsEach),
        ...outShape.slice(2),
      ];
      const { from, to, geometry } = inputsOf(kernel.windows, shape, begin, end);
      const [inFrom, inTo] = [from, to].map((corner) => corner.map((at, axis) => at - reach.from[axis]));
      const fields = {
        in: sliceOf(read, inFrom, inTo),
        out: sliceOf(out, begin, end),
        planes: end[0] - first,
        geometry: Int32Array.from(geometry),
      };
      vertices.push({ type, fields });
    }
  }
  return vertices;
}

/** A block of `tensor` that is one run of its elements. */
function sliceOf(
  tensor: Tensor,
  from: readonly number[],
  to: readonly number[],
): WholeVertex["fields"][string] {
  const shape = tensor.shape();
  const begin = (from[0] * shape[1] + from[1]) * product(shape.slice(2));
  return { of: tensor, begin, length: product(to.map((end, axis) => end - from[axis])) };
}
