/** Gives a bounded tensor another shape. Where the elements keep their places among the padding, that is a view. */
import { product } from "@emu/poplar/internal";
import { paddedOf, type Size, sizesOf } from "../ir/compound.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { isSame, mostOf, times } from "./arithmetic.js";
import type { Padding } from "./padding.js";

/** A shape as runs of consecutive elements: a bounded axis starts a run, and the fixed axes after it extend the run. */
function runsOf(sizes: readonly Size[]): Size[] {
  const runs: Size[] = [1];
  for (const size of sizes)
    if (typeof size === "number" || runs.at(-1) === 1) runs.push(times(runs.pop() as Size, size));
    else runs.push(size);
  return runs;
}

export function flattened(padding: Padding, x: ModelTensor): ModelTensor {
  const [size, length] = [times(...sizesOf(x)), product(x.dims)];
  const flat = padding.view(paddedOf(x), [length]);
  if (runsOf(sizesOf(x)).length === 1) return padding.bound(flat, [size]);
  const { nodes } = padding;
  const all = nodes.add("Expand", [nodes.scalar("bool", 1), nodes.ints(x.dims)]);
  const isElement = padding.fill(padding.bound(all, sizesOf(x)), 0);
  return padding.compact(flat, 0, padding.view(isElement, [length]), size);
}

export function reshaped(padding: Padding, x: ModelTensor, sizes: readonly Size[]): ModelTensor {
  const { nodes } = padding;
  const [from, to, dims] = [runsOf(sizesOf(x)), runsOf(sizes), sizes.map(mostOf)];
  if (from.length === to.length && from.every((run, i) => isSame(run, to[i])))
    return padding.bound(padding.view(paddedOf(x), dims), sizes);
  const flat = paddedOf(padding.fit(flattened(padding, x), 0, times(...sizes)));
  if (to.length === 1) return padding.bound(padding.view(flat, dims), sizes);
  const places = dims
    .map((length, axis) => {
      const stride = padding.tensor(times(...sizes.slice(axis + 1)));
      return nodes.add("Mul", [padding.positions(length, dims.length - axis - 1), stride]);
    })
    .reduce((a, b) => nodes.add("Add", [a, b]));
  // A position in the padding names some element too: no stride is longer than it would be at the bounds.
  return padding.bound(nodes.add("Gather", [flat, places]), sizes);
}
