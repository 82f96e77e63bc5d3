/** Evenly spaced entries of an axis: the view that takes them out, and the padded view that puts them back. */
import type { Tensor } from "@emu/poplar";
import type { NodeWriter } from "../opx/node-writer.js";
import { reshaped, sliced } from "../opx/shorthands.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { spreadZeros } from "./partial-gradients.js";

/** Indices that are evenly spaced. */
export interface Run {
  readonly first: number;
  step: number;
  count: number;
}

export function viewOfRun(x: Tensor, axis: number, { first, step, count }: Run): Tensor {
  if (count === 0) return x.slice(0, 0, axis);
  const last = first + (count - 1) * step;
  const span = x.slice(Math.min(first, last), Math.max(first, last) + 1, axis);
  if (step === 0) return span.broadcast(count, axis);
  return (step < 0 ? span.reverse(axis) : span).subSample(Math.abs(step), axis);
}

/** `t` between zeros along `axis`. A negative `after` crops. */
function padded(nodes: NodeWriter, t: ModelTensor, before: number, after: number, axis: number): ModelTensor {
  const kept = after < 0 ? sliced(nodes, t, 0, after, axis) : t;
  const zeros = (count: number): ModelTensor[] =>
    count > 0 ? [spreadZeros(nodes, t.type, t.dims.with(axis, count))] : [];
  const parts = [...zeros(before), kept, ...zeros(after)];
  return parts.length > 1 ? nodes.add("Concat", parts, { axis }) : kept;
}

export function reversed(nodes: NodeWriter, t: ModelTensor, axis: number): ModelTensor {
  return nodes.add("Slice", [t, ...[-1, -t.dims[axis] - 1, axis, -1].map((value) => nodes.ints([value]))]);
}

/** The gradient of `viewOfRun` on an axis of `size` entries. */
export function gradientOfRun(
  nodes: NodeWriter,
  dy: ModelTensor,
  axis: number,
  { first, step, count }: Run,
  size: number,
): ModelTensor {
  if (count === 1) return padded(nodes, dy, first, size - first - 1, axis);
  if (step === 0)
    return padded(nodes, nodes.add("ReduceSum", [dy, nodes.ints([axis])]), first, size - first - 1, axis);
  const [begin, stride] = [Math.min(first, first + (count - 1) * step), Math.abs(step)];
  let spread = step < 0 ? reversed(nodes, dy, axis) : dy;
  if (stride > 1) {
    const apart = reshaped(nodes, spread, dy.dims.toSpliced(axis + 1, 0, 1));
    spread = reshaped(
      nodes,
      padded(nodes, apart, 0, stride - 1, axis + 1),
      dy.dims.with(axis, count * stride),
    );
  }
  return padded(nodes, spread, begin, size - begin - count * stride, axis);
}
