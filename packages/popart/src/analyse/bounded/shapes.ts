/** The operators that rearrange elements, or take a shape. */

import { PoplarError } from "@emu/poplar";
import { checkInteger, range, show } from "@emu/poplar/internal";
import { boundedAxesOf, isBounded, paddedOf, refusal, type Size, sizesOf } from "../../ir/compound.js";
import { mismatch } from "../../ops/inputs.js";
import { normalizeAxes } from "../../opx/opx.js";
import { limitsOf, mostOf, times } from "../../padding/arithmetic.js";
import { reshaped } from "../../padding/reshape.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import type { BoundedNode, Rule } from "./rule.js";

/** The sizes of a shape that the node is given, of which no valid model has a negative one. */
function asShape(node: BoundedNode, sizes: readonly Size[]): Size[] {
  return sizes.map((size) => (typeof size === "number" ? size : node.max(size, 0)));
}

function expanded(node: BoundedNode, x: ModelTensor, shape: readonly Size[]): ModelTensor {
  const sizes = node.broadcastShapes([shape, sizesOf(x)]);
  const fitted = paddedOf(node.fitAll(x, sizes, true));
  return node.bound(node.nodes.add("Expand", [fitted, node.bounds(sizes)]), sizes);
}

function sliced(node: BoundedNode, x: ModelTensor, axis: number, start: Size, end: Size, step: number) {
  if (step === 0) throw new PoplarError("invalid-argument", "A step cannot be 0.");
  const { nodes } = node;
  const size = sizesOf(x)[axis];
  const last = step > 0 ? size : node.minus(size, 1);
  const clamp = (position: Size, least: number): Size =>
    node.min(node.max(node.fromStart(position, size), least), last);
  const [first, stop] = [clamp(start, 0), clamp(end, step > 0 ? 0 : -1)];
  // A start that is past the end leaves nothing, whether it is clamped or not.
  const fixed = step > 0 && typeof start === "number" && start >= 0 ? Math.min(start, x.dims[axis]) : first;
  const length = node.steps(step > 0 ? node.minus(stop, fixed) : node.minus(first, stop), Math.abs(step));
  if (typeof fixed === "number" && fixed >= 0) {
    const lists = [fixed, step > 0 ? x.dims[axis] : -x.dims[axis] - 1, axis, step].map((n) =>
      nodes.ints([n]),
    );
    return node.bound(nodes.add("Slice", [paddedOf(x), ...lists]), sizesOf(x).with(axis, length));
  }
  const stride = node.tensor(Math.sign(step) * Math.min(Math.abs(step), x.dims[axis]));
  const offsets = nodes.add("Mul", [node.positions(mostOf(length)), stride]);
  const indices = node.bound(nodes.add("Add", [offsets, node.tensor(first)]), [length]);
  return node.take(x, axis, node.fill(indices, 0), length);
}

const concat: Rule = (node) => {
  const { nodes } = node;
  const rank = (nodes.inputs.find(isBounded) as ModelTensor).dims.length;
  const axis = node.axis(1, rank);
  // Old exporters join empty tensors of any shape.
  const given = range(nodes.inputs.length)
    .map((index) => nodes.input(index))
    .filter((part) => isBounded(part) || (part.dims[axis] ?? part.dims[0]) !== 0);
  if (given.some((part) => part.dims.length !== rank)) throw mismatch("Its inputs must have one rank.");
  const common = range(rank).map((dim) => {
    const sizes = given.map((part) => sizesOf(part)[dim]);
    return sizes.find((size) => typeof size === "number") ?? sizes[0];
  });
  const lengths = given.map((part) => sizesOf(part)[axis]);
  const parts = given.map((part, i) => paddedOf(node.fitAll(part, common.with(axis, lengths[i]))));
  const total = lengths.reduce((a, b) => node.plus(a, b));
  const joined = nodes.add("Concat", parts, { axis });
  if (lengths.slice(0, -1).every((length) => typeof length === "number"))
    return node.bound(joined, common.with(axis, total));
  const masks = lengths.map((length) => node.within(length));
  const gapped = node.bound(joined, common.with(axis, joined.dims[axis]));
  return node.compact(gapped, axis, nodes.add("Concat", masks, { axis: 0 }), total);
};

const split: Rule = (node) => {
  const { x, op } = node;
  const [axis, given] = [node.axis(), node.sizes("split")];
  const size = sizesOf(x)[axis];
  if ([size, ...(given ?? [])].every((each) => typeof each === "number")) return node.addKeepingAxes(x);
  const part = node.steps(size, op.outputs.length);
  const lengths = given?.length ? asShape(node, given) : op.outputs.map(() => part);
  if (lengths.length !== op.outputs.length)
    throw mismatch(`It has ${op.outputs.length} outputs, but ${lengths.length} sizes for them.`);
  let end: Size = 0;
  return lengths.map((length) => {
    const start = end;
    end = node.plus(start, length);
    const piece = sliced(node, x, axis, start, end, 1);
    return given?.length ? node.fit(piece, axis, length) : piece;
  });
};

const pad: Rule = (node) => {
  const { x, nodes } = node;
  const rank = x.dims.length;
  const axes = normalizeAxes(node.attribute<number[] | undefined>("axes") ?? range(rank), rank);
  const pads = node.sizes("pads") ?? [];
  if (pads.length !== 2 * axes.length) throw mismatch(`It needs ${2 * axes.length} amounts of padding.`);
  const moved = axes.filter((_, i) => pads[i] !== 0 || pads[i + axes.length] !== 0);
  const isFixed = pads.every((amount) => typeof amount === "number");
  if (isFixed && !boundedAxesOf(x).some((axis) => moved.includes(axis))) return node.addKeepingAxes(x);
  if (node.attribute("mode") !== "constant") return node.add();
  const given = nodes.inputs[2];
  node.checkFixed(given);
  const value =
    given && !given.dims.includes(0) ? node.view(given, []) : nodes.scalar(x.type, node.attribute("value"));
  return moved.reduce((before, axis) => {
    const [lower, upper] = [0, axes.length].map((side) => pads[side + axes.indexOf(axis)]);
    const own = sizesOf(before)[axis];
    const size = node.max(node.plus(node.plus(own, lower), upper), 0);
    // One more entry of the value stands for all that lies outside.
    const amounts = range(2 * rank).map((i) => Number(i === rank + axis));
    const extended = nodes.add("Pad", [paddedOf(before), nodes.ints(amounts), value]);
    const from = nodes.add("Sub", [node.positions(mostOf(size)), node.tensor(lower)]);
    const indices = node.inside(from, node.tensor(own), node.tensor(before.dims[axis]));
    return node.bound(nodes.add("Gather", [extended, indices], { axis }), sizesOf(before).with(axis, size));
  }, x);
};

export const shapeRules: Record<string, Rule> = {
  Concat: concat,
  Split: split,
  Pad: pad,

  Transpose(node) {
    const sizes = sizesOf(node.x);
    const order = node.attribute<number[] | undefined>("perm") ?? range(sizes.length).reverse();
    return node.addAs(
      order.map((axis) => sizes[axis]),
      node.x,
    );
  },

  Reshape(node) {
    const from = sizesOf(node.x);
    const given = node.sizes("shape") as readonly Size[];
    const copies = !node.attribute("allowzero");
    const sizes = asShape(node, given).map((size, axis) =>
      size === 0 && copies ? (from[axis] ?? -2) : size,
    );
    const free = sizes.indexOf(-1);
    const others = free < 0 ? sizes : sizes.with(free, 1);
    if (others.some((size) => limitsOf(size)[0] < 0 || (free >= 0 && size === 0)))
      throw mismatch(`${show(given.map(mostOf))} is no shape for a tensor of rank ${from.length}.`);
    if (free >= 0) sizes[free] = node.quotient(times(...from), times(...others));
    return reshaped(node, node.x, sizes);
  },

  Flatten(node) {
    const sizes = sizesOf(node.x);
    const rank = sizes.length;
    const axis = checkInteger("Its axis", node.attribute("axis"), -rank, rank, "invalid-attribute");
    return reshaped(node, node.x, [times(...sizes.slice(0, axis)), times(...sizes.slice(axis))]);
  },

  Squeeze(node) {
    const { x } = node;
    const axes = normalizeAxes(node.attribute("axes"), x.dims.length);
    if (axes.length === 0) throw refusal(x, "so a Squeeze must name its axes, or its rank would be unknown");
    const fitted = axes.reduce((each, axis) => node.fit(each, axis, 1), x);
    return node.addAs(
      sizesOf(x).filter((_, axis) => !axes.includes(axis)),
      fitted,
    );
  },

  Unsqueeze(node) {
    const [sizes, axes] = [[...sizesOf(node.x)], node.attribute<number[]>("axes")];
    for (const axis of normalizeAxes(axes, sizes.length + axes.length).sort((a, b) => a - b))
      sizes.splice(axis, 0, 1);
    return node.addAs(sizes, node.x);
  },

  Slice(node) {
    const [starts, ends] = ["starts", "ends"].map((name) => node.sizes(name) as readonly Size[]);
    const axes = node.attribute<number[] | undefined>("axes") ?? range(starts.length);
    const steps = node.attribute<number[] | undefined>("steps") ?? starts.map(() => 1);
    if ([ends, axes, steps].some((list) => list.length !== starts.length))
      throw mismatch("Its starts, ends, axes and steps must be equally long.");
    return normalizeAxes(axes, node.x.dims.length).reduce(
      (part, axis, i) => sliced(node, part, axis, starts[i], ends[i], steps[i]),
      node.x,
    );
  },

  Expand: (node) => expanded(node, node.x, asShape(node, node.elements(1))),

  Tile(node) {
    const [sizes, repeats] = [sizesOf(node.x), asShape(node, node.elements(1))];
    if (repeats.length !== sizes.length)
      throw mismatch(`It needs ${sizes.length} counts, one for each axis.`);
    const spread = reshaped(
      node,
      node.x,
      sizes.flatMap((size) => [1, size]),
    );
    const copies = expanded(
      node,
      spread,
      repeats.flatMap((count) => [count, 1]),
    );
    return reshaped(
      node,
      copies,
      sizes.map((size, axis) => times(size, repeats[axis])),
    );
  },

  ConstantOfShape(node) {
    const sizes = asShape(node, node.elements(0));
    return node.addAs(sizes, node.bounds(sizes));
  },

  Range(node) {
    const { nodes } = node;
    const [start, limit, delta] = range(3).map((index) => node.elements(index)[0]);
    const isWhole = (size: Size): boolean =>
      limitsOf(size).every((n) => Number.isInteger(n) && Math.abs(n) < 2 ** 30);
    if (typeof delta !== "number" || delta === 0 || ![start, limit, delta].every(isWhole)) return node.add();
    const length = node.steps(
      delta > 0 ? node.minus(limit, start) : node.minus(start, limit),
      Math.abs(delta),
    );
    const counts = node.cast(node.positions(mostOf(length)), node.x.type);
    const offsets = nodes.add("Mul", [counts, node.tensor(delta, node.x.type)]);
    return node.bound(nodes.add("Add", [offsets, node.tensor(start, node.x.type)]), [length]);
  },
};
