/** Padding and cropping. Both are views. */

import { concat, type Tensor } from "@emu/poplar";
import { ceilDiv, checkInteger, MAX_ELEMENTS, range, show } from "@emu/poplar/internal";
import { pad, padding } from "@emu/popops";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import { normalizeAxes } from "../../opx/opx.js";
import { counted, zeros } from "../../opx/shorthands.js";
import { mismatch } from "../inputs.js";
import { gatheredBack, runsOf } from "./gather-scatter.js";

const mode = attr.oneOf("constant", "reflect", "edge", "wrap");

/** `before` and `after` entries around `x`, from a pattern that starts with `x` and has `period` repeat for ever. */
function padPeriodically(x: Tensor, period: Tensor, axis: number, before: number, after: number): Tensor {
  const length = period.dim(axis);
  const stretch = (from: number, count: number): Tensor => {
    const start = ((from % length) + length) % length;
    return period.broadcast(ceilDiv(start + count, length), axis).slice(start, start + count, axis);
  };
  return concat([stretch(-before, before), x, stretch(x.dim(axis), after)], axis);
}

/** Crops what negative amounts say, and then pads from what is left. */
function padFromItself(
  whole: Tensor,
  axis: number,
  lower: number,
  upper: number,
  kind: (typeof mode)["fallback"],
): Tensor {
  const x = whole.slice(Math.max(0, -lower), whole.dim(axis) + Math.min(0, upper), axis);
  const [before, after, size] = [Math.max(0, lower), Math.max(0, upper), x.dim(axis)];
  if (before + after === 0) return x;
  if (size === 0)
    throw mismatch(`Axis ${axis} is empty, so there is nothing to pad it with in ${kind} mode.`);
  if (kind === "edge" || size === 1) return pad(x, before, after, axis, padding.Type.EDGE);
  const period = kind === "wrap" ? x : concat(x, x.slice(1, size - 1, axis).reverse(axis), axis);
  return padPeriodically(x, period, axis, before, after);
}

const attributes = {
  mode,
  pads: attr.ints().orInput(1, 11),
  paddings: attr.ints(),
  value: attr.float(0),
  axes: attr.ints().orInput(3, 18),
};

/** The axes that are named, and what is added before and after each axis of `dims`. */
function amountsOf(dims: readonly number[], attrs: AttributesOf<typeof attributes>) {
  const { paddings, pads = paddings } = attrs;
  const axes = normalizeAxes(attrs.axes ?? range(dims.length), dims.length);
  if (pads?.length !== 2 * axes.length)
    throw invalidAttribute("pads", `must hold ${2 * axes.length} amounts, but is ${show(pads)}.`);
  const [lower, upper] = [0, axes.length].map((side) =>
    dims.map((size, axis) => {
      const amount = axes.includes(axis) ? pads[side + axes.indexOf(axis)] : 0;
      return checkInteger(`The padding of axis ${axis}`, amount, -size, MAX_ELEMENTS, "invalid-attribute");
    }),
  );
  return { axes, lower, upper };
}

function padGradient({
  nodes,
  attrs,
  needs,
  where,
  x,
  dy,
}: Backward<AttributesOf<typeof attributes>>): Gradients {
  const { axes, lower, upper } = amountsOf(x.dims, attrs);
  if (attrs.mode === "constant") {
    const amounts = [...lower, ...upper];
    const isPadding =
      needs(2) &&
      nodes.add("Pad", [zeros(nodes, "bool", x.dims), nodes.ints(amounts), nodes.scalar("bool", 1)]);
    const cropped = nodes.add("Pad", [dy, nodes.ints(amounts.map((amount) => 0 - amount))]);
    return [cropped, undefined, isPadding && where(isPadding, dy, 0)];
  }
  const unpadded = axes.reduce((t, axis) => {
    const [size, amounts] = [x.dims[axis], [lower[axis], upper[axis]]];
    if (amounts.every((amount) => amount === 0)) return t;
    // Padding the positions tells where each entry came from.
    const indices = nodes.add("Pad", [counted(nodes, "int32", size), nodes.ints(amounts)], {
      mode: attrs.mode,
    });
    return gatheredBack(nodes, t, axis, size, indices, runsOf(nodes.valueOf(indices).numbers()));
  }, dy);
  return [unpadded];
}

export const padOps = {
  Pad: defineOp({
    inputs: [1, 4],
    attributes,
    view: true,
    grow(opx) {
      const [x, kind] = [opx.getInTensor(0), opx.attrs.mode];
      const { axes, lower, upper } = amountsOf(x.shape(), opx.attrs);
      if (kind !== "constant")
        return axes.reduce((t, axis) => padFromItself(t, axis, lower[axis], upper[axis], kind), x);
      // Some exporters pass an empty tensor for a value that they leave out.
      const given = opx.hasInput(2) && !opx.inShape(2).includes(0);
      return pad(
        opx.graph(),
        x,
        lower,
        upper,
        given ? opx.getInTensor(2) : opx.getConst(opx.inType(0), [], opx.attrs.value),
      );
    },
    gradient: padGradient,
  }),

  CenterCropPad: defineOp({
    since: 18,
    inputs: 2,
    attributes: { shape: attr.ints().required().orInput(1), axes: attr.ints() },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      const { shape } = opx.attrs;
      const axes = normalizeAxes(opx.attrs.axes ?? range(x.rank()), x.rank());
      if (shape.length !== axes.length || shape.some((size) => size < 0))
        throw mismatch(
          `Its shape must give a size for each of the axes ${show(axes)}, but is ${show(shape)}.`,
        );
      const growth = x.shape().map((size, axis) => (shape[axes.indexOf(axis)] ?? size) - size);
      const lower = growth.map((amount) => Math.trunc(amount / 2));
      const upper = growth.map((amount, axis) => amount - lower[axis]);
      return pad(opx.graph(), x, lower, upper, opx.getConst(opx.inType(0), [], 0));
    },
    gradient: ({ nodes, x, dy }) => [nodes.add("CenterCropPad", [dy, nodes.ints(x.dims)])],
  }),
};
