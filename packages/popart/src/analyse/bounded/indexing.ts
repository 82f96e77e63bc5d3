/** Gathers and scatters. Padded indices read entry 0, and write to a spare entry that is then cut off. */

import { PoplarError } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { isBounded, paddedOf, type Size, sizesOf } from "../../ir/compound.js";
import { mismatch } from "../../ops/inputs.js";
import { mostOf } from "../../padding/arithmetic.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { type BoundedNode, forEach, type Rule } from "./rule.js";

function indicesOf(node: BoundedNode): ModelTensor {
  const indices = node.nodes.input(1);
  if (indices.type === "int32" || indices.type === "int64") return indices;
  throw new PoplarError("type-mismatch", `Its indices must be int32 or int64, but are ${indices.type}.`);
}

/**
 * `indices` into axes of `sizes`, counted from the start. An index that is outside its axis then lies outside the
 * bound and a spare entry too, and is reported. With several sizes, the last axis of `indices` holds tuples.
 */
function resolved(node: BoundedNode, indices: ModelTensor, sizes: readonly Size[]): ModelTensor {
  if (sizes.length === 0) return indices;
  const { nodes } = node;
  const [limits, outside] = [sizes, sizes.map((size) => mostOf(size) + 1)].map((list) =>
    list.length === 1 ? node.tensor(list[0], indices.type) : node.vector(list, indices.type),
  );
  const given = paddedOf(indices);
  const isNegative = nodes.add("Less", [given, nodes.scalar(indices.type, 0)]);
  const counted = nodes.add("Where", [isNegative, nodes.add("Add", [given, limits]), given]);
  return node.bound(node.inside(counted, limits, outside), sizesOf(indices));
}

function toRead(node: BoundedNode, indices: ModelTensor, sizes: readonly Size[]): ModelTensor {
  const isFixed = sizes.every((size) => typeof size === "number");
  return node.fill(isFixed ? indices : resolved(node, indices, sizes), 0);
}

/** The sizes of the axes that each tuple of `indices` names, from `first` on. */
function namedSizes(node: BoundedNode, indices: ModelTensor, first: number): readonly Size[] {
  const last = indices.dims.length - 1;
  node.checkFixed(indices, [last]);
  if (last >= first && first + indices.dims[last] <= node.x.dims.length)
    return sizesOf(node.x).slice(first, first + indices.dims[last]);
  throw mismatch("The last dimension of its indices must name dimensions of its data.");
}

/** Indices of single elements, which reach no further than the data but along `axis`. */
function elementIndices(node: BoundedNode, axis: number): ModelTensor {
  const [indices, data] = [indicesOf(node), sizesOf(node.x)];
  if (indices.dims.length !== data.length) throw mismatch("Its indices must have the rank of its data.");
  const reach = sizesOf(indices).map((size, dim) => (dim === axis ? size : node.min(size, data[dim])));
  return node.fitAll(indices, reach);
}

/** `indices` name `axes` of the data, and the updates have `sizes`. */
function scatter(node: BoundedNode, indices: ModelTensor, axes: readonly number[], sizes: readonly Size[]) {
  const { x, nodes } = node;
  const updates = node.fill(node.fitAll(nodes.input(2), sizes), 0);
  const named = axes.map((axis) => sizesOf(x)[axis]);
  const places = resolved(node, indices, named);
  if (!isBounded(indices)) return node.addAs(sizesOf(x), node.fill(x, 0), places, updates);
  if (axes.length === 0) throw node.refuse(indices);
  const spare = axes.map((axis, i) => (i === 0 ? x.dims[axis] : 0));
  const place = axes.length === 1 ? node.tensor(spare[0], indices.type) : node.vector(spare, indices.type);
  const dims = x.dims.map((size, axis) => (axis === axes[0] ? size + 1 : size));
  return node.addAs(sizesOf(x), node.resize(node.fill(x, 0), dims), node.fill(places, place), updates);
}

export const indexingRules: Record<string, Rule> = {
  Gather(node) {
    const [axis, indices, sizes] = [node.axis(), indicesOf(node), sizesOf(node.x)];
    return node.addAs(
      sizes.toSpliced(axis, 1, ...sizesOf(indices)),
      node.x,
      toRead(node, indices, [sizes[axis]]),
    );
  },

  GatherElements(node) {
    const axis = node.axis();
    const indices = elementIndices(node, axis);
    return node.addAs(sizesOf(indices), node.x, toRead(node, indices, [sizesOf(node.x)[axis]]));
  },

  GatherND(node) {
    const [batch, sizes] = [node.attribute<number>("batch_dims"), sizesOf(node.x)];
    const named = namedSizes(node, indicesOf(node), batch);
    const indices = range(batch).reduce((each, axis) => node.fit(each, axis, sizes[axis]), indicesOf(node));
    const result = [...sizesOf(indices).slice(0, -1), ...sizes.slice(batch + named.length)];
    return node.addAs(result, node.x, toRead(node, indices, named));
  },

  ...forEach("Scatter ScatterElements", (node) => {
    const axis = node.axis();
    const indices = elementIndices(node, axis);
    return scatter(node, indices, [axis], sizesOf(indices));
  }),

  ScatterND(node) {
    const indices = indicesOf(node);
    const depth = namedSizes(node, indices, 0).length;
    const sizes = [...sizesOf(indices).slice(0, -1), ...sizesOf(node.x).slice(depth)];
    return scatter(node, indices, range(depth), sizes);
  },

  OneHot(node) {
    const sizes = sizesOf(node.x);
    const depth = node.nodes.valueOf(node.nodes.input(1)).numbers()[0];
    const axis = node.axis(-1, sizes.length + 1);
    return node.addAs(sizes.toSpliced(axis, 0, Math.trunc(depth)), node.fill(node.x, 0));
  },
};
