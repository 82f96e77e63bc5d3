/** What ONNX's and onnxruntime's attention operators share. Every tensor is [batch, heads, sequence, size]. */

import { PoplarError } from "@emu/poplar";
import { showShape } from "@emu/poplar/internal";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, counted, plus, reshaped, scaled, sliced, transposed } from "../../opx/shorthands.js";
import type { DataType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { mismatch } from "../inputs.js";

export interface Weighting {
  /** By default, one over the root of the head size. */
  readonly scale?: number;
  readonly softcap?: number;
  readonly softmaxType?: DataType;
  /** Added to the scores. */
  readonly bias?: ModelTensor;
  /** Whether the bias may be −∞ for all the keys of a query, whose result is then zero. */
  readonly mayHideAll?: boolean;
  /** One more score for each query, which takes its share of the softmax but has no value. */
  readonly sink?: ModelTensor;
}

export interface Attended {
  readonly output: ModelTensor;
  /** The scores as they are scaled, capped, biased and normalised. The nodes of those that nothing reads are dropped. */
  readonly stages: readonly ModelTensor[];
}

/** Throws unless `t`, which is called `name`, broadcasts to the scores' `shape`. */
export function checkBroadcasts(name: string, t: ModelTensor | undefined, shape: readonly number[]): void {
  if (
    !t ||
    t.dims.every((size, i, all) => all.length <= shape.length && [1, shape.at(i - all.length)].includes(size))
  )
    return;
  throw mismatch(
    `Its ${name} is ${showShape(t.dims)}, which does not broadcast to the scores' ${showShape(shape)}.`,
  );
}

/** The earlier keys or values, if there are any, and then the new ones. */
export function afterPast(nodes: NodeWriter, past: ModelTensor | undefined, next: ModelTensor): ModelTensor {
  if (!past) return next;
  if (past.dims.length !== 4 || past.dims.some((size, axis) => axis !== 2 && size !== next.dims[axis]))
    throw mismatch(
      `Its past is ${showShape(past.dims)}, but may differ only in length from the new ${showShape(next.dims)}.`,
    );
  return nodes.add("Concat", [past, next], { axis: 2 });
}

/** How far each key lies after each query, as [queries, keys], where `offset` keys come before the first query. */
export function distances(
  nodes: NodeWriter,
  queries: number,
  keys: number,
  offset: ModelTensor,
): ModelTensor {
  return nodes.add("Sub", [
    counted(nodes, "int32", keys),
    plus(nodes, counted(nodes, "int32", queries, 1), offset),
  ]);
}

/** `bias`, or zero, where `isVisible`, and `hidden` elsewhere. */
export function masked(
  nodes: NodeWriter,
  type: DataType,
  bias: ModelTensor | undefined,
  isVisible: ModelTensor,
  hidden = -Infinity,
): ModelTensor {
  return nodes.add("Where", [isVisible, bias ?? nodes.scalar(type, 0), nodes.scalar(type, hidden)]);
}

/** The product of each head of `a` with its group's head of `b`. A group is one taller matrix, so `b` is not repeated. */
function groupedProduct(nodes: NodeWriter, a: ModelTensor, b: ModelTensor): ModelTensor {
  const [batch, heads, rows, inner] = a.dims;
  const groups = b.dims[1];
  if (groups === heads) return nodes.add("MatMul", [a, b]);
  const tall = reshaped(nodes, a, [batch, groups, (heads / groups) * rows, inner]);
  return reshaped(nodes, nodes.add("MatMul", [tall, b]), [batch, heads, rows, b.dims[3]]);
}

function checkShapes({ dims: q }: ModelTensor, { dims: k }: ModelTensor, { dims: v }: ModelTensor): void {
  if (q[0] === k[0] && q[1] % k[1] === 0 && q[3] === k[3] && [0, 1, 2].every((axis) => k[axis] === v[axis]))
    return;
  throw mismatch(
    `As [batch, heads, sequence, size], its queries, keys and values are ${[q, k, v].map(showShape).join(", ")}. ` +
      "The keys must have the queries' batch and size, and a divisor of their heads; the values may differ from the keys only in size.",
  );
}

export function attend(
  nodes: NodeWriter,
  [q, k, v]: readonly ModelTensor[],
  { scale = q.dims[3] ** -0.5, softcap = 0, softmaxType = q.type, bias, mayHideAll, sink }: Weighting,
): Attended {
  checkShapes(q, k, v);
  const zero = nodes.scalar(q.type, 0);
  // Scaling first keeps a product of halves from overflowing.
  const scores = groupedProduct(nodes, scaled(nodes, q, scale), transposed(nodes, k, [0, 1, 3, 2]));
  const cap = nodes.scalar(q.type, softcap);
  const capped =
    softcap > 0 ? scaled(nodes, nodes.add("Tanh", [nodes.add("Div", [scores, cap])]), softcap) : scores;
  const biased = plus(nodes, capped, bias);

  // The softmax of a hidden row would be NaN, so that row goes without its bias, and its result is replaced.
  const isHidden =
    bias &&
    mayHideAll &&
    nodes.add("Equal", [
      bias.dims.length > 0 ? nodes.add("ReduceMax", [bias, nodes.ints([-1])]) : bias,
      nodes.scalar(q.type, -Infinity),
    ]);
  const unlessHidden = (t: ModelTensor): ModelTensor =>
    isHidden ? nodes.add("Where", [isHidden, zero, t]) : t;
  const logits = isHidden ? plus(nodes, capped, unlessHidden(bias)) : biased;
  const sinks = sink && nodes.add("Expand", [sink, nodes.ints(q.dims.with(3, 1))]);
  const all = sinks ? nodes.add("Concat", [logits, sinks], { axis: 3 }) : logits;
  const shares = nodes.add("Softmax", [castTo(nodes, all, softmaxType)]);
  const weights = sinks ? sliced(nodes, shares, 0, k.dims[2], 3) : shares;

  const sumType = v.type === q.type ? q.type : "float32";
  const sums = groupedProduct(nodes, castTo(nodes, weights, sumType), castTo(nodes, v, sumType));
  const [output, probabilities] = [sums, weights].map((t) => unlessHidden(castTo(nodes, t, q.type)));
  return { output, stages: [scores, capped, biased, probabilities] };
}

/** Throws if only one of the inputs `key` and `value` is given. */
export function checkPasts(opx: Opx<unknown>, key: number, value: number): void {
  if (opx.hasInput(key) !== opx.hasInput(value))
    throw new PoplarError("argument-count", "It must have both past_key and past_value, or neither.");
}
