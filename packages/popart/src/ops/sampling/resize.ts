import { FLOAT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkShape, range, show } from "@emu/poplar/internal";
import { cast, expr, pad } from "@emu/popops";
import { resample, type Taps } from "@emu/popops/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import { normalizeAxes, type Opx } from "../../opx/opx.js";
import { compute } from "../compute.js";
import { axisRange } from "../indexing/rows.js";
import { mismatch } from "../inputs.js";
import {
  COORDINATES,
  cubic,
  filterTaps,
  LINEAR,
  nearestTaps,
  type ResizedAxis,
  ROUNDINGS,
} from "./resize-taps.js";
import { type AxisTaps, resampledBack } from "./transposed-taps.js";

const attributes = {
  mode: attr.oneOf("nearest", "linear", "cubic"),
  coordinate_transformation_mode: attr.oneOf(
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
  ),
  nearest_mode: attr.oneOf("round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "pytorch"),
  keep_aspect_ratio_policy: attr.oneOf("stretch", "not_larger", "not_smaller"),
  cubic_coeff_a: attr.float(-0.75),
  exclude_outside: attr.int(0),
  extrapolation_value: attr.float(0),
  antialias: attr.int(0),
  axes: attr.ints(),
};

type ResizeOpx = Opx<AttributesOf<typeof attributes>>;
/** The taps of each entry of an axis. One that lies outside the input has none. */
type Sampler = (axis: ResizedAxis) => (Taps | undefined)[];

interface Resizing {
  readonly axes: readonly (ResizedAxis | undefined)[];
  readonly sampler: Sampler;
  /** For what lies outside the input. */
  readonly fill?: number;
}

const WHOLE = [0, 1] as const;

function checkCount(name: string, values: readonly number[], count: number): void {
  if (values.length !== count)
    throw mismatch(`Its ${name} must hold ${count} numbers, but holds ${show(values)}.`);
}

function scaled(lengths: readonly number[], scales: readonly number[]): ResizedAxis[] {
  checkCount("scales", scales, lengths.length);
  if (!scales.every((scale) => scale > 0 && Number.isFinite(scale)))
    throw new PoplarError("invalid-argument", `Its scales must be above 0, but are ${show(scales)}.`);
  return lengths.map((from, i) => ({
    from,
    to: Math.floor(Math.fround(from * scales[i])),
    exact: from * scales[i],
    roi: WHOLE,
  }));
}

function sized(
  lengths: readonly number[],
  sizes: readonly number[],
  policy: ResizeOpx["attrs"]["keep_aspect_ratio_policy"],
): ResizedAxis[] {
  checkCount("sizes", sizes, lengths.length);
  const common = (policy === "not_larger" ? Math.min : Math.max)(
    ...sizes.map((size, i) => size / lengths[i]),
  );
  return lengths.map((from, i) => {
    const exact = policy === "stretch" ? sizes[i] : from * common;
    return { from, to: Math.round(exact), exact, roi: WHOLE };
  });
}

function tapsOf({ axes, sampler }: Resizing): AxisTaps {
  return axes.map((axis) => {
    const taps = axis && sampler(axis);
    const isSame =
      taps?.length === axis?.from &&
      taps?.every((own, i) => own?.indices.length === 1 && own.indices[0] === i);
    return isSame ? undefined : taps;
  });
}

function resizeGradient({ nodes, x, dy }: Backward<unknown>, resizing: Resizing): Gradients {
  return [resampledBack(nodes, dy, tapsOf(resizing), x.dims)];
}

/** Resamples the axes that change, and surrounds the result with `fill` where it lies outside the input. */
function growResize(opx: Opx<unknown>, prog: Sequence, resizing: Resizing): Tensor {
  const { axes, fill = 0 } = resizing;
  const x = opx.getInTensor(0);
  const shape = checkShape(
    "Its output",
    x.shape().map((size, dim) => axes[dim]?.to ?? size),
  );
  if (shape.includes(0)) return opx.addVariable(opx.inType(0), shape);
  if (x.numElements() === 0) throw mismatch(`Its input, ${x}, has nothing to make ${show(shape)} from.`);
  const samples = tapsOf(resizing);
  const taps = samples.map((all) => all?.filter((entry) => entry !== undefined));
  const [graph, type] = [opx.graph(), x.elementType()];
  const inFloat = !type.isFloatingPoint() && taps.some((along) => along?.[0]?.weights);
  const given = inFloat ? cast(graph, x, FLOAT, prog, opx.debugContext()) : x;
  const resized = resample(graph, given, taps, prog, opx.debugContext());
  const inner = inFloat
    ? compute(opx, prog, [resized], ([value]) => expr.Cast(expr.NearbyInt(value), type))
    : resized;
  const lower = shape.map((_, dim) => Math.max(0, samples[dim]?.findIndex((entry) => entry) ?? 0));
  const upper = shape.map((size, dim) => size - lower[dim] - inner.dim(dim));
  return [...lower, ...upper].some((amount) => amount > 0)
    ? pad(graph, inner, lower, upper, opx.getConst(opx.inType(0), [], fill))
    : inner;
}

/** Upsample, and Resize in opset 10: no half pixels, and the nearest entry is found as onnxruntime finds it. */
function legacyResizing(opx: Opx<{ mode: string }>, scales: readonly number[]): Resizing {
  const sampler: Sampler = (axis) =>
    axisRange(axis.to).map((i) => {
      const x = COORDINATES.asymmetric(i, axis);
      if (opx.attrs.mode !== "nearest") return filterTaps(x, axis.from, LINEAR, 1, false);
      return nearestTaps(x, axis.from, axis.exact < axis.from ? Math.ceil : Math.floor);
    });
  return { axes: scaled(opx.inShape(0), scales), sampler };
}

/** PopART's `pytorch`: no half pixels, rounding down, and no change to an axis that keeps its size. */
const flooring: Sampler = (axis) =>
  axisRange(axis.to).map((i) =>
    nearestTaps(axis.to === axis.from ? i : COORDINATES.asymmetric(i, axis), axis.from, Math.floor),
  );

function samplerOf({ attrs, opset, popartRules, devicex }: ResizeOpx): Sampler {
  const { mode, coordinate_transformation_mode: transform } = attrs;
  const rounding =
    opset < 11 && !devicex.node.attributes.has("nearest_mode") ? "pytorch" : attrs.nearest_mode;
  if (mode === "nearest" && rounding === "pytorch") return flooring;
  const filter = mode === "cubic" ? cubic(attrs.cubic_coeff_a) : LINEAR;
  const coordinateOf = (i: number, axis: ResizedAxis): number =>
    // PopART asks whether the length is above 1 before it is rounded down.
    COORDINATES[
      popartRules && transform === "pytorch_half_pixel" && axis.exact > 1 ? "half_pixel" : transform
    ](i, axis);
  return (axis) =>
    axisRange(axis.to).map((i) => {
      // tf_half_pixel_for_nn would shift an axis that is not resized, such as the channels.
      const x = axis.exact === axis.from && axis.roi === WHOLE ? i : coordinateOf(i, axis);
      if (transform === "tf_crop_and_resize" && !(x >= 0 && Math.fround(x) <= axis.from - 1))
        return undefined;
      if (mode === "nearest") return nearestTaps(x, axis.from, ROUNDINGS[rounding as keyof typeof ROUNDINGS]);
      const stretch = attrs.antialias ? Math.max(1, axis.from / axis.exact) : 1;
      return filterTaps(x, axis.from, filter, stretch, attrs.exclude_outside !== 0);
    });
}

function resizedAxes(opx: ResizeOpx): (ResizedAxis | undefined)[] {
  const shape = opx.inShape(0);
  const dims = normalizeAxes(opx.attrs.axes ?? range(shape.length), shape.length);
  const lengths = dims.map((dim) => shape[dim]);
  // Opset 11 leaves an input out by making it empty.
  const read = (index: number): number[] | undefined =>
    opx.hasInput(index) && !opx.inShape(index).includes(0) ? opx.getInValue(index).numbers() : undefined;
  const [scales, sizes] = [read(2), read(3)];
  if (!scales === !sizes)
    throw new PoplarError("argument-count", "It must have either scales or sizes, and not both.");
  const axes = sizes
    ? sized(lengths, sizes, opx.attrs.keep_aspect_ratio_policy)
    : scaled(lengths, scales ?? []);
  const roi = opx.attrs.coordinate_transformation_mode === "tf_crop_and_resize" ? read(1) : undefined;
  if (roi) checkCount("roi", roi, 2 * dims.length);
  return shape.map((_, dim) => {
    const i = dims.indexOf(dim);
    return roi && i >= 0 ? { ...axes[i], roi: [roi[i], roi[dims.length + i]] } : axes[i];
  });
}

function resizingOf(opx: ResizeOpx): Resizing {
  if (opx.opset >= 11)
    return { axes: resizedAxes(opx), sampler: samplerOf(opx), fill: opx.attrs.extrapolation_value };
  const legacy = legacyResizing(opx, opx.getInValue(1).numbers());
  // PopART gives opset 10 the later attributes, and so half pixels.
  return opx.popartRules ? { ...legacy, sampler: samplerOf(opx) } : legacy;
}

const upsampleAttributes = {
  mode: attr.oneOf("nearest", "linear", "bilinear"),
  scales: attr.floats().orInput(1, 9),
  height_scale: attr.float(),
  width_scale: attr.float(),
};

function upsamplingOf(opx: Opx<AttributesOf<typeof upsampleAttributes>>): Resizing {
  const { scales, height_scale: height, width_scale: width } = opx.attrs;
  const legacy = legacyResizing(opx, scales ?? (height && width ? [1, 1, height, width] : []));
  return opx.popartRules && opx.attrs.mode === "nearest" ? { ...legacy, sampler: flooring } : legacy;
}

export const resizeOps = {
  Resize: defineOp({
    since: 10,
    inputs: [1, 4],
    attributes,
    grow: (opx, prog) => growResize(opx, prog, resizingOf(opx)),
    gradient: (node) => resizeGradient(node, resizingOf(node.opx)),
  }),

  Upsample: defineOp({
    inputs: [1, 2],
    attributes: upsampleAttributes,
    grow: (opx, prog) => growResize(opx, prog, upsamplingOf(opx)),
    gradient: (node) => resizeGradient(node, upsamplingOf(node.opx)),
  }),
};
