/** The operators that combine the entries of an axis. The padding of that axis is filled with what changes nothing. */

import { range } from "@emu/poplar/internal";
import { boundedAxesOf, type Size, sizesOf } from "../../ir/compound.js";
import { normalizeAxes } from "../../opx/opx.js";
import { mostOf, times } from "../../padding/arithmetic.js";
import { type DataType, highest, isFloat, lowest } from "../../tensors/data-type.js";
import { Literal, type Scalar } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { type BoundedNode, forEach, type Rule } from "./rule.js";

type Neutral = (type: DataType) => Scalar;

/** The first input with `neutral` in the padding of `axes`. Lines that are all padding hold `harmless`. */
function filled(node: BoundedNode, axes: readonly number[], neutral: Scalar | ModelTensor, harmless = 0) {
  const { x } = node;
  const others = boundedAxesOf(x).filter((axis) => !axes.includes(axis));
  return node.fill(node.bound(node.fill(x, neutral, axes), sizesOf(x)), harmless, others);
}

function reducedAxes(node: BoundedNode): number[] {
  const [axes, rank] = [node.attribute<number[]>("axes"), node.x.dims.length];
  return axes.length > 0 || node.attribute("noop_with_empty_axes") ? normalizeAxes(axes, rank) : range(rank);
}

function reducedSizes(node: BoundedNode, axes: readonly number[]): Size[] {
  const kept = node.attribute("keepdims") ? [1] : [];
  return sizesOf(node.x).flatMap((size, axis) => (axes.includes(axis) ? kept : [size]));
}

function reduction(neutral: Neutral, harmless?: number): Rule {
  return (node) => {
    const axes = reducedAxes(node);
    return node.addAs(reducedSizes(node, axes), filled(node, axes, neutral(node.x.type), harmless));
  };
}

const mean: Rule = (node) => {
  const { x, nodes } = node;
  const axes = reducedAxes(node);
  const count = times(...axes.map((axis) => sizesOf(x)[axis]));
  if (typeof count === "number") return reduction(() => 0)(node);
  const wide = isFloat(x.type) ? "float32" : x.type.startsWith("u") ? "uint64" : "int64";
  const total = nodes.add("ReduceSum", [node.cast(x, wide), nodes.ints(axes)], nodes.own("keepdims"));
  return node.cast(nodes.add("Div", [total, node.tensor(count, wide)]), x.type);
};

function search(neutral: Neutral): Rule {
  return (node) => {
    const axis = node.axis();
    const [found] = node.add(filled(node, [axis], neutral(node.x.type))) as ModelTensor[];
    // The last of equal entries may be padding.
    const last = node.tensor(node.max(node.minus(sizesOf(node.x)[axis], 1), 0), "int64");
    return node.bound(node.nodes.add("Min", [found, last]), reducedSizes(node, [axis]));
  };
}

const softmax: Rule = (node) => {
  const { x, nodes } = node;
  const isOld = node.op.opset < 13;
  const axis = node.axis(isOld ? 1 : -1);
  const axes = isOld ? range(x.dims.length).slice(axis) : [axis];
  const count = times(...axes.map((each) => sizesOf(x)[each]));
  if (typeof count === "number") return node.addKeepingAxes(node.fill(x, 0));
  // A line of nothing but −∞ would give NaN.
  const choices = nodes.constant(Literal.of(x.type, [2], [0, -Infinity]));
  const neutral = nodes.add("Gather", [choices, node.tensor(node.min(count, 1))]);
  return node.addKeepingAxes(filled(node, axes, neutral));
};

const topK: Rule = (node) => {
  const { x, nodes } = node;
  const axis = node.axis(-1);
  const [[asked], sizes] = [node.sizes("k") as readonly Size[], sizesOf(x)];
  const k = typeof asked === "number" ? asked : node.max(asked, 0);
  const found = node.min(k, sizes[axis]);
  // Equal keys keep their order, so the padding comes last. The largest key is NaN.
  const last = node.attribute("largest") ? lowest(x.type) : isFloat(x.type) ? Number.NaN : highest(x.type);
  const operands = [node.fill(x, last, [axis]), nodes.ints([typeof k === "number" ? k : mostOf(found)])];
  return nodes
    .addMany(2, "TopK", operands, nodes.own("axis", "largest"))
    .map((output) => node.fit(node.bound(output, sizes.with(axis, found)), axis, k));
};

export const reductionRules: Record<string, Rule> = {
  ...forEach(
    "ReduceSum ReduceSumSquare ReduceL1 ReduceL2",
    reduction(() => 0),
  ),
  ReduceLogSum: reduction(() => 0, 1),
  ReduceProd: reduction(() => 1),
  ...forEach("ReduceMax ReduceLogSumExp", reduction(lowest)),
  ReduceMin: reduction(highest),
  ReduceMean: mean,
  ArgMax: search(lowest),
  ArgMin: search(highest),
  CumSum: (node) => node.addKeepingAxes(node.fill(node.x, 0)),
  CumProd: (node) => node.addKeepingAxes(node.fill(node.x, 1)),
  ...forEach("Softmax LogSoftmax Hardmax", softmax),
  TopK: topK,
};
