/** Operators that only rearrange elements. Each is a view, and costs nothing when the model runs. */

import { concat, PoplarError, type Tensor } from "@emu/poplar";
import { checkInteger, product, range, show, showShape, sum } from "@emu/poplar/internal";
import { broadcastToMatch } from "@emu/poputil";
import { broadcastShapes } from "@emu/poputil/internal";
import { type AttributesOf, attr, intAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { type Backward, type Gradients, unchanged } from "../opx/gradient.js";
import { normalizeAxes, normalizeAxis } from "../opx/opx.js";
import { reshaped, sliced, transposed } from "../opx/shorthands.js";
import { mismatch } from "./inputs.js";
import { spreadZeros } from "./partial-gradients.js";
import { gradientOfRun, type Run, viewOfRun } from "./strided.js";

function resolveShape(from: readonly number[], wanted: readonly number[], allowZero: boolean): number[] {
  const shape = wanted.map((size, axis) => (size === 0 && !allowZero ? from[axis] : size));
  const free = shape.indexOf(-1);
  if (free >= 0) shape[free] = product(from) / product(shape.with(free, 1));
  if (shape.every((size) => Number.isInteger(size) && size >= 0) && product(shape) === product(from))
    return shape;
  throw mismatch(`${showShape(from)} cannot be reshaped to ${show(wanted)}.`);
}

const reshapedBack = ({ nodes, x, dy }: Backward<unknown>): Gradients => [reshaped(nodes, dy, x.dims)];

function runOfSlice(size: number, start: number, end: number, step: number): Run {
  const clamp = (index: number, low: number, high: number): number =>
    Math.min(Math.max(index < 0 ? index + size : index, low), high);
  if (step === 0) throw new PoplarError("invalid-argument", "A step cannot be 0.");
  // Backward, the slice runs from `start` down to just after `end`.
  const [first, stop] =
    step > 0
      ? [clamp(start, 0, size), clamp(end, 0, size)]
      : [clamp(start, 0, size - 1), clamp(end, -1, size - 1)];
  const count = size === 0 ? 0 : Math.max(0, Math.ceil((stop - first) / step));
  return { first, step: count > 1 ? step : 1, count };
}

const sliceAttributes = {
  starts: attr.ints().required().orInput(1, 10),
  ends: attr.ints().required().orInput(2, 10),
  axes: attr.ints().orInput(3, 10),
  steps: attr.ints().orInput(4, 10),
};

/** Each axis that is sliced, with what is taken of the axis. */
function runsOfSlice(dims: readonly number[], attrs: AttributesOf<typeof sliceAttributes>): [number, Run][] {
  const { starts, ends, axes = range(starts.length), steps = starts.map(() => 1) } = attrs;
  if ([ends, axes, steps].some((list) => list.length !== starts.length))
    throw mismatch(
      `Its starts ${show(starts)}, ends ${show(ends)}, axes ${show(axes)} and steps ${show(steps)} must be equally long.`,
    );
  return normalizeAxes(axes, dims.length).map((axis, i) => [
    axis,
    runOfSlice(dims[axis], starts[i], ends[i], steps[i]),
  ]);
}

/** Equal parts, of which the last may be smaller. */
function evenSplit(size: number, count: number): number[] {
  const part = Math.ceil(size / count);
  return range(count).map((i) => Math.max(0, Math.min(part, size - i * part)));
}

function imageShape(x: Tensor, blocksize: number): number[] {
  checkInteger("Its blocksize", blocksize, 1, 2 ** 15, "invalid-attribute");
  if (x.rank() === 4) return x.shape();
  throw mismatch(`Its input must have 4 dimensions, but is ${x}.`);
}

export const shapeOps = {
  Identity: defineOp({ view: true, grow: (opx) => opx.getInTensor(0), gradient: unchanged }),

  Reshape: defineOp({
    inputs: [1, 2],
    attributes: { shape: attr.ints().required().orInput(1, 5), allowzero: attr.int(0) },
    view: true,
    grow: (opx) =>
      opx.getInTensor(0).reshape(resolveShape(opx.inShape(0), opx.attrs.shape, opx.attrs.allowzero !== 0)),
    gradient: reshapedBack,
  }),

  Flatten: defineOp({
    attributes: { axis: attr.int(1) },
    view: true,
    grow(opx) {
      const shape = opx.inShape(0);
      const axis = intAttribute(opx.attrs, "axis", -shape.length, shape.length);
      return opx.getInTensor(0).reshape([product(shape.slice(0, axis)), product(shape.slice(axis))]);
    },
    gradient: reshapedBack,
  }),

  Squeeze: defineOp({
    inputs: [1, 2],
    attributes: { axes: attr.ints([]).orInput(1, 13) },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      const { axes } = opx.attrs;
      return axes.length > 0
        ? x.squeeze(normalizeAxes(axes, x.rank()))
        : x.reshape(x.shape().filter((size) => size !== 1));
    },
    gradient: reshapedBack,
  }),

  Unsqueeze: defineOp({
    inputs: [1, 2],
    attributes: { axes: attr.ints().required().orInput(1, 13) },
    view: true,
    grow(opx) {
      const shape = opx.inShape(0);
      const axes = normalizeAxes(opx.attrs.axes, shape.length + opx.attrs.axes.length);
      for (const axis of axes.sort((a, b) => a - b)) shape.splice(axis, 0, 1);
      return opx.getInTensor(0).reshape(shape);
    },
    gradient: reshapedBack,
  }),

  Transpose: defineOp({
    attributes: { perm: attr.ints() },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      return x.dimShuffle(opx.attrs.perm ?? range(x.rank()).reverse());
    },
    gradient({ nodes, attrs, dy }) {
      const axes = range(dy.dims.length);
      const perm = attrs.perm ?? axes.toReversed();
      return [
        transposed(
          nodes,
          dy,
          axes.map((axis) => perm.indexOf(axis)),
        ),
      ];
    },
  }),

  Concat: defineOp({
    inputs: [1, Infinity],
    attributes: { axis: attr.int(1) },
    view: true,
    grow(opx) {
      const all = opx.getInTensors();
      // Old exporters join empty tensors of any shape.
      const parts = all.some((part) => part.numElements() > 0)
        ? all.filter((part) => part.numElements() > 0)
        : all;
      return concat(parts, normalizeAxis(opx.attrs.axis, parts[0].rank()));
    },
    gradient({ opx, nodes, attrs, dy, needs }) {
      const axis = normalizeAxis(attrs.axis, dy.dims.length);
      let end = 0;
      return range(opx.numInputs()).map((index) => {
        const dims = opx.inShape(index);
        if (dims.includes(0)) return undefined;
        end += dims[axis];
        return needs(index) && sliced(nodes, dy, end - dims[axis], end, axis);
      });
    },
  }),

  Split: defineOp({
    inputs: [1, 2],
    outputs: [1, Infinity],
    attributes: { axis: attr.int(0), split: attr.ints().orInput(1, 13), num_outputs: attr.int() },
    view: true,
    countOutputs: ({ split, num_outputs }) => split?.length ?? num_outputs,
    grow(opx) {
      const x = opx.getInTensor(0);
      const axis = normalizeAxis(opx.attrs.axis, x.rank());
      const count = opx.numOutputs();
      const sizes = opx.attrs.split?.length ? opx.attrs.split : evenSplit(x.dim(axis), count);
      if (sizes.length !== count || (opx.attrs.num_outputs ?? count) !== count || sum(sizes) !== x.dim(axis))
        throw mismatch(
          `Axis ${axis} of ${x} cannot be split into ${count} outputs of the sizes ${show(sizes)}.`,
        );
      let end = 0;
      return sizes.map((size) => {
        end += size;
        return x.slice(end - size, end, axis);
      });
    },
    gradient({ opx, nodes, attrs, x, hasOutputGradient, outputGradient }) {
      const axis = normalizeAxis(attrs.axis, x.dims.length);
      const sizes = attrs.split?.length ? attrs.split : evenSplit(x.dims[axis], opx.numOutputs());
      const parts = sizes.map((size, i) =>
        hasOutputGradient(i) ? outputGradient(i) : spreadZeros(nodes, x.type, x.dims.with(axis, size)),
      );
      return [nodes.add("Concat", parts, { axis })];
    },
  }),

  Slice: defineOp({
    inputs: [1, 5],
    attributes: sliceAttributes,
    view: true,
    grow: (opx) =>
      runsOfSlice(opx.inShape(0), opx.attrs).reduce(
        (t, [axis, run]) => viewOfRun(t, axis, run),
        opx.getInTensor(0),
      ),
    gradient: ({ nodes, attrs, x, dy }) => [
      runsOfSlice(x.dims, attrs).reduce(
        (t, [axis, run]) => gradientOfRun(nodes, t, axis, run, x.dims[axis]),
        dy,
      ),
    ],
  }),

  Expand: defineOp({
    since: 8,
    inputs: 2,
    attributes: { shape: attr.ints().required().orInput(1) },
    view: true,
    grow: (opx) =>
      broadcastToMatch(
        opx.getInTensor(0),
        broadcastShapes("Its input and its shape", [opx.inShape(0), opx.attrs.shape]),
      ),
    gradient: unchanged,
  }),

  Tile: defineOp({
    inputs: [2, 3],
    attributes: { repeats: attr.ints().required().orInput(1) },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      const { repeats } = opx.attrs;
      // Opset 1 repeats one axis, which its third input names.
      if (opx.hasInput(2)) return x.broadcast(repeats[0], normalizeAxis(opx.getInInts(2)[0], x.rank()));
      if (repeats.length !== x.rank())
        throw mismatch(`It needs a count for each axis of ${x}, but has ${show(repeats)}.`);
      return repeats.reduce((tiled, count, axis) => tiled.broadcast(count, axis), x);
    },
    gradient({ nodes, x, dy }) {
      const copies = reshaped(
        nodes,
        dy,
        x.dims.flatMap((size, axis) => [dy.dims[axis] / size, size]),
      );
      const axes = range(x.dims.length).flatMap((axis) => (dy.dims[axis] > x.dims[axis] ? [2 * axis] : []));
      return [
        axes.length > 0 ? reshaped(nodes, nodes.add("ReduceSum", [copies, nodes.ints(axes)]), x.dims) : dy,
      ];
    },
  }),

  DepthToSpace: defineOp({
    attributes: { blocksize: attr.int().required(), mode: attr.oneOf("DCR", "CRD") },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      const { blocksize: size, mode } = opx.attrs;
      const [n, depth, h, w] = imageShape(x, size);
      const c = depth / size ** 2;
      if (!Number.isInteger(c))
        throw mismatch(`The ${depth} channels of its input don't make whole blocks of ${size} × ${size}.`);
      const blocks =
        mode === "DCR"
          ? x.reshape([n, size, size, c, h, w]).dimShuffle([0, 3, 4, 1, 5, 2])
          : x.reshape([n, c, size, size, h, w]).dimShuffle([0, 1, 4, 2, 5, 3]);
      return blocks.reshape([n, c, h * size, w * size]);
    },
    gradient: ({ add, attrs, dy }) => [add("SpaceToDepth", [dy], attrs)],
  }),

  SpaceToDepth: defineOp({
    attributes: { blocksize: attr.int().required(), mode: attr.oneOf("DCR", "CRD") },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      const size = opx.attrs.blocksize;
      const [n, c, h, w] = imageShape(x, size);
      if (h % size !== 0 || w % size !== 0)
        throw mismatch(`An image of ${h} × ${w} doesn't make whole blocks of ${size} × ${size}.`);
      const order = opx.attrs.mode === "DCR" ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 5, 2, 4];
      const blocks = x.reshape([n, c, h / size, size, w / size, size]).dimShuffle(order);
      return blocks.reshape([n, c * size ** 2, h / size, w / size]);
    },
    gradient: ({ add, attrs, dy }) => [add("DepthToSpace", [dy], attrs)],
  }),
};
