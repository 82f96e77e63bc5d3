/** Blocks of a pooling's output, as [planes, ...field, channels]. A result does not depend on its block. */
import type { Tensor } from "@emu/poplar";
import { ceilDiv, product, range, rowMajorStrides } from "@emu/poplar/internal";
import type { WholeVertex } from "@emu/poplar/internal/kernel";
import type { Region } from "@emu/poplar/internal/layout";
import { spanOf, type Window } from "./params.js";
import { type Extent, type PoolKernel, poolVertex } from "./vertex.js";

/** A whole form's vertices each read about this many elements, for threads to share. */
const VERTEX_ELEMENTS = 2 ** 16;

interface Reach {
  readonly from: number;
  readonly to: number;
  readonly extent: Extent<number>;
}

/** Along one axis of `size`: the inputs that `outputs` from `begin` read, and the vertex's extent. */
function reachOf(window: Window, size: number, begin: number, outputs: number): Reach {
  const clip = (position: number): number => Math.min(Math.max(position, 0), size);
  const start = window.start + begin * window.stride;
  const [from, to] = [clip(start), clip(start + (outputs - 1) * window.stride + spanOf(window))];
  return {
    from,
    to,
    extent: [to - from, outputs, start - from, window.counted[0] - from, window.counted[1] - from],
  };
}

/** What one of a grid's blocks reads, as a region of the input, and its vertex's `geometry`. */
export interface BlockInput extends Region {
  readonly geometry: Int32Array;
}

/** For each block of the output, in order. Blocks that differ only in their planes or channels share a geometry. */
export function blockInputs(
  windows: readonly Window[],
  shape: readonly number[],
  blockShape: readonly number[],
): BlockInput[] {
  const strides = rowMajorStrides(shape);
  const last = shape.length - 1;
  const begins = (length: number, axis: number): number[] =>
    range(ceilDiv(length, blockShape[axis])).map((i) => i * blockShape[axis]);
  let fields = [{ offset: 0, sizes: [] as number[], extents: [] as number[] }];
  for (const [i, window] of windows.entries()) {
    const reaches = begins(window.outputs, i + 1).map((begin) =>
      reachOf(window, shape[i + 1], begin, Math.min(blockShape[i + 1], window.outputs - begin)),
    );
    fields = fields.flatMap(({ offset, sizes, extents }) =>
      reaches.map(({ from, to, extent }) => ({
        offset: offset + from * strides[i + 1],
        sizes: [...sizes, to - from],
        extents: [...extents, ...extent],
      })),
    );
  }
  const geometries = fields.map(({ extents }) => Int32Array.from(extents));
  const channels = begins(shape[last], last);
  const inputs: BlockInput[] = [];
  for (const plane of begins(shape[0], 0)) {
    const planes = Math.min(blockShape[0], shape[0] - plane);
    for (const [i, { offset, sizes }] of fields.entries())
      for (const channel of channels)
        inputs.push({
          offset: plane * strides[0] + offset + channel,
          sizes: [planes, ...sizes, Math.min(blockShape[last], shape[last] - channel)],
          strides,
          geometry: geometries[i],
        });
  }
  return inputs;
}

/** The inputs that the outputs from `begin` up to `end` read, and the vertex's `geometry` for that block. */
function inputsOf(
  windows: readonly Window[],
  shape: readonly number[],
  begin: readonly number[],
  end: readonly number[],
): { from: number[]; to: number[]; geometry: number[] } {
  const [from, to] = [begin.slice(), end.slice()];
  const geometry = windows.flatMap((window, field): Extent<number> => {
    const axis = field + 1;
    const reach = reachOf(window, shape[axis], begin[axis], end[axis] - begin[axis]);
    [from[axis], to[axis]] = [reach.from, reach.to];
    return reach.extent;
  });
  return { from, to, geometry };
}

/** Cuts `shape` into a whole form's blocks: some planes, or a band of one plane. An input's plane has `plane` elements. */
export function bandsOf(shape: readonly number[], plane: number): { begin: number[]; end: number[] }[] {
  const [planes, rows, ...inner] = shape;
  const planesEach = ceilDiv(VERTEX_ELEMENTS, plane);
  const rowsEach = ceilDiv(rows, ceilDiv(plane, VERTEX_ELEMENTS));
  const bands: { begin: number[]; end: number[] }[] = [];
  for (let first = 0; first < planes; first += planesEach)
    for (let row = 0; row < rows; row += rowsEach)
      bands.push({
        begin: [first, row, ...inner.map(() => 0)],
        end: [Math.min(planes, first + planesEach), Math.min(rows, row + rowsEach), ...inner],
      });
  return bands;
}

/** The whole form: a vertex for some planes, or for a band of one plane. All read one gather and fill one scatter. */
export function wholePool(
  kernel: Omit<PoolKernel, "channels" | "windows"> & { readonly windows: readonly Window[] },
  input: Tensor,
  out: Tensor,
): WholeVertex[] {
  const [shape, outShape] = [input.shape(), out.shape()];
  const channels = shape[shape.length - 1];
  const plane = product(shape.slice(1));
  if (plane === 0 || kernel.windows.length === 0) return [];
  const type = poolVertex({ ...kernel, channels });
  const zeros = outShape.map(() => 0);
  const reach = inputsOf(kernel.windows, shape, zeros, outShape);
  const read = input.slice(reach.from, reach.to);
  return bandsOf(outShape, plane).map(({ begin, end }) => {
    const { from, to, geometry } = inputsOf(kernel.windows, shape, begin, end);
    const [inFrom, inTo] = [from, to].map((corner) => corner.map((at, axis) => at - reach.from[axis]));
    const fields = {
      in: sliceOf(read, inFrom, inTo),
      out: sliceOf(out, begin, end),
      planes: end[0] - begin[0],
      geometry: Int32Array.from(geometry),
    };
    return { type, fields };
  });
}

/** A block of `tensor` that is one run of its elements. */
export function sliceOf(
  tensor: Tensor,
  from: readonly number[],
  to: readonly number[],
): WholeVertex["fields"][string] {
  const shape = tensor.shape();
  const begin = (from[0] * shape[1] + from[1]) * product(shape.slice(2));
  return { of: tensor, begin, length: product(to.map((end, axis) => end - from[axis])) };
}
