/** The gradient of a resampling is another, in which each entry takes back from those that were made of it. */
import { range } from "@emu/poplar/internal";
import { resample, type Taps } from "@emu/popops/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";

/** For each axis that changes, the taps of each of its entries. An entry with none is a constant. */
export type AxisTaps = readonly (readonly (Taps | undefined)[] | undefined)[];

/** Entry i along `axis` is a weighted sum: of those `indices` and `weights` that lie from `ends[i − 1]` up to `ends[i]`. */
export const Resample = defineOp({
  attributes: { axis: attr.int(0), ends: attr.ints([]), indices: attr.ints([]), weights: attr.floats([]) },
  grow(opx, prog) {
    const { axis, ends, indices, weights } = opx.attrs;
    const taps = ends.map((end, i) => ({
      indices: indices.slice(ends[i - 1] ?? 0, end),
      weights: weights.slice(ends[i - 1] ?? 0, end),
    }));
    const all = opx.inShape(0).map((_, dim) => (dim === axis ? taps : undefined));
    return resample(opx.graph(), opx.getInTensor(0), all, prog, opx.debugContext());
  },
});

function attributesOf(taps: readonly (Taps | undefined)[], size: number) {
  const readers = range(size).map((): [number, number][] => []);
  for (const [entry, own] of taps.entries())
    for (const [i, index] of own?.indices.entries() ?? [])
      readers[index].push([entry, own?.weights?.[i] ?? 1]);
  const ends: number[] = [];
  for (const { length } of readers) ends.push((ends.at(-1) ?? 0) + length);
  const [indices, weights] = [0, 1].map((part) => readers.flat().map((pair) => pair[part]));
  return { ends, indices, weights };
}

/** The gradient of a tensor of `dims` that was resampled by `taps`. */
export function resampledBack(
  nodes: NodeWriter,
  dy: ModelTensor,
  taps: AxisTaps,
  dims: readonly number[],
): ModelTensor {
  // Shrinking first leaves less to do, and outer axes have the longer rows.
  const axes = range(dims.length).sort((a, b) => dims[a] / dy.dims[a] - dims[b] / dy.dims[b]);
  const operator = emuOperator("Resample");
  return axes.reduce((t, axis) => {
    const own = taps[axis];
    return own ? nodes.add(operator, [t], { axis, ...attributesOf(own, dims[axis]) }) : t;
  }, dy);
}
