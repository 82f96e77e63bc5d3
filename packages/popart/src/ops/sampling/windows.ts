/** Operators that undo a sliding window, or bend one. */
import { BOOL, FLOAT, INT, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, checkShape, MAX_ELEMENTS, product, range, show } from "@emu/poplar/internal";
import { matMulGrouped } from "@emu/poplin";
import { expr, pad, zero } from "@emu/popops";
import { resample, type Taps } from "@emu/popops/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { compute } from "../compute.js";
import { axisRange, checkInShape, getIndices, mismatch, rowsAt, writeRows } from "../indexing/rows.js";
import { listOf, slidingAttributes } from "../sliding.js";
import { imageShapeOf, interpolate, type SampledAxis, spatialShapeOf } from "./interpolate.js";

const { Add, Cast, Mul } = expr;

/** How a kernel slides along one axis. */
interface Slide {
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  readonly before: number;
  readonly after: number;
}

function slidesOf(
  attrs: Partial<AttributesOf<typeof slidingAttributes>>,
  kernelShape: readonly number[],
  rank: number,
): Slide[] {
  const strides = listOf("strides", attrs.strides, rank, 1);
  const dilations = listOf("dilations", attrs.dilations, rank, 1);
  const pads = listOf("pads", attrs.pads, 2 * rank, 0);
  return listOf("kernel_shape", kernelShape, rank, 1).map((kernel, i) => ({
    kernel,
    stride: strides[i],
    dilation: dilations[i],
    before: pads[i],
    after: pads[rank + i],
  }));
}

/** How many places the kernel takes along an axis of `size`. */
function placesOf({ kernel, stride, dilation, before, after }: Slide, size: number): number {
  return Math.max(0, Math.floor((size + before + after - dilation * (kernel - 1) - 1) / stride) + 1);
}

/** The pixel under element `k` of the kernel at its `place`. */
function pixelOf({ stride, dilation, before }: Slide, place: number, k: number): number {
  return place * stride + k * dilation - before;
}

/** For each pixel, the (place, element) pairs that cover it. */
function coverOf(slide: Slide, size: number): Taps[] {
  const taps = axisRange(size).map(() => ({ indices: [] as number[], weights: [] as number[] }));
  for (const index of axisRange(placesOf(slide, size) * slide.kernel)) {
    const pixel = taps[pixelOf(slide, Math.floor(index / slide.kernel), index % slide.kernel)];
    pixel?.indices.push(index);
    pixel?.weights.push(1);
  }
  return taps;
}

const deformAttributes = {
  ...slidingAttributes,
  kernel_shape: attr.ints(),
  group: attr.int(1),
  offset_group: attr.int(1),
};

/** The input under each element of the bent kernel, as [batch, channels, kernel elements, places]. */
function deformedColumns(
  opx: Opx<AttributesOf<typeof deformAttributes>>,
  prog: Sequence,
  slides: readonly Slide[],
  places: readonly number[],
): Tensor {
  const [batch, channels, ...sizes] = opx.inShape(0);
  const [rank, bends] = [sizes.length, opx.attrs.offset_group];
  const kernelShape = slides.map(({ kernel }) => kernel);
  const [elements, points, groups] = [product(kernelShape), product(places), batch * bends];
  checkInShape(opx, 2, "offset", [batch, bends * elements * rank, ...places]);
  const offsets = opx
    .getInTensor(2)
    .reshape([groups, ...kernelShape, rank, ...places])
    .dimRoll(rank + 1);
  const axes = slides.map((slide, i): SampledAxis => {
    const shape = range(2 * rank)
      .map(() => 1)
      .with(i, slide.kernel)
      .with(rank + i, places[i]);
    const pixels = range(slide.kernel).flatMap((k) =>
      range(places[i]).map((place) => pixelOf(slide, place, k)),
    );
    const bent = compute(
      opx,
      prog,
      [offsets.at(i), opx.getConst("float32", shape, pixels)],
      ([offset, pixel]) => Add(Cast(offset, FLOAT), pixel),
    );
    return { coordinates: bent.reshape([groups, elements * points]), kernel: "linear" };
  });
  const x = opx.getInTensor(0);
  const operands = [
    interpolate(opx, prog, x.reshape([groups, channels / bends, ...sizes]).dimRoll(1, rank + 1), axes),
  ];
  if (opx.hasInput(4)) {
    checkInShape(opx, 4, "mask", [batch, bends * elements, ...places]);
    operands.push(opx.getInTensor(4).reshape([groups, elements * points, 1]));
  }
  const columns = compute(opx, prog, operands, ([value, mask]) =>
    Cast(mask ? Mul(value, Cast(mask, FLOAT)) : value, x.elementType()),
  );
  return columns.dimRoll(2, 1).reshape([batch, channels, elements, points]);
}

function growDeformConv(opx: Opx<AttributesOf<typeof deformAttributes>>, prog: Sequence): void {
  const [batch, channels, ...sizes] = imageShapeOf(opx);
  const { group, offset_group: bends, kernel_shape: declared } = opx.attrs;
  const [filters, , ...kernelShape] = opx.inShape(1);
  for (const count of [group, bends])
    checkInteger("Each of its counts of groups", count, 1, MAX_ELEMENTS, "invalid-attribute");
  if (channels % group !== 0 || filters % group !== 0 || channels % bends !== 0)
    throw mismatch(
      `${channels} channels and ${filters} filters don't make ${group} groups and ${bends} offset groups.`,
    );
  checkInShape(opx, 1, "weights", [filters, channels / group, ...sizes.map((_, i) => declared?.[i])]);
  const slides = slidesOf(opx.attrs, kernelShape, sizes.length);
  const places = slides.map((slide, i) => placesOf(slide, sizes[i]));
  const depth = (channels / group) * product(kernelShape);
  const columns = deformedColumns(opx, prog, slides, places)
    .dimRoll(0, 2)
    .reshape([group, depth, batch * product(places)]);
  const weights = opx.getInTensor(1).reshape([group, filters / group, depth]);
  const sums = matMulGrouped(opx.graph(), weights, columns, prog, weights.elementType(), opx.debugContext());
  const y = sums.reshape([filters, batch, ...places]).dimRoll(1);
  if (!opx.hasInput(3)) {
    opx.setOutTensor(0, y);
    return;
  }
  checkInShape(opx, 3, "bias", [filters]);
  opx.setOutExpr(0, ([sum, bias]) => Add(sum, bias), [
    y,
    opx.getInTensor(3).reshape([filters, ...places.map(() => 1)]),
  ]);
}

export const windowOps = {
  Col2Im: defineOp({
    since: 18,
    inputs: 3,
    attributes: {
      ...slidingAttributes,
      image_shape: attr.ints().required().orInput(1),
      block_shape: attr.ints().required().orInput(2),
    },
    grow(opx, prog) {
      const { image_shape: sizes, block_shape: block } = opx.attrs;
      checkInShape(opx, 2, "block_shape", [sizes.length]);
      const slides = slidesOf(opx.attrs, block, sizes.length);
      const places = slides.map((slide, i) => placesOf(slide, sizes[i]));
      checkInShape(opx, 0, "input", [undefined, undefined, product(places)]);
      const [batch, depth] = opx.inShape(0);
      const channels = depth / product(block);
      if (!Number.isInteger(channels))
        throw mismatch(`Dimension 1 of its input, ${depth}, does not hold whole blocks of ${show(block)}.`);
      const shape = checkShape("Its output", [batch, channels, ...sizes]);
      if (shape.includes(0)) return opx.addVariable(opx.inType(0), shape);
      // With each axis of the places beside that of the block, the axes can be summed one after another.
      const paired = opx
        .getInTensor(0)
        .reshape([batch, channels, ...block, ...places])
        .dimShuffle([0, 1, ...range(sizes.length).flatMap((i) => [2 + sizes.length + i, 2 + i])])
        .reshape([batch, channels, ...places.map((count, i) => count * block[i])]);
      const taps = slides.map((slide, i) => coverOf(slide, sizes[i]));
      const sum = (t: Tensor): Tensor =>
        resample(opx.graph(), t, [undefined, undefined, ...taps], prog, opx.debugContext());
      if (opx.inType(0) !== "bool") return sum(paired);
      // A sum of bools must stay 0 or 1.
      const counts = sum(compute(opx, prog, [paired], ([value]) => Cast(value, INT)));
      return compute(opx, prog, [counts], ([count]) => Cast(count, BOOL));
    },
  }),

  MaxUnpool: defineOp({
    since: 9,
    inputs: [2, 3],
    attributes: {
      kernel_shape: attr.ints().required(),
      strides: attr.ints(),
      pads: attr.ints(),
      output_shape: attr.ints().orInput(2),
    },
    grow(opx, prog) {
      const [batch, channels, ...places] = spatialShapeOf(opx);
      checkInShape(opx, 1, "indices", opx.inShape(0));
      const sizes = slidesOf(opx.attrs, opx.attrs.kernel_shape, places.length).map(
        (slide, i) => pixelOf(slide, places[i] - 1, slide.kernel) - slide.after,
      );
      const natural = [batch, channels, ...sizes];
      const shape = checkShape("Its output", opx.attrs.output_shape ?? natural);
      if (shape.length !== natural.length)
        throw mismatch(`Its output_shape must have ${natural.length} entries, but is ${show(shape)}.`);
      // As in ONNX's reference, the indices don't count what output_shape adds at the end of an axis.
      const y = opx.addVariable(
        opx.inType(0),
        shape.map((size, axis) => Math.min(size, natural[axis])),
      );
      zero(opx.graph(), y, prog, opx.debugContext());
      const rows = rowsAt(opx, prog, [getIndices(opx, 1)], [y.numElements()])
        .flatten()
        .expand([0]);
      writeRows(opx, prog, y.flatten().expand([0, 1]), rows, opx.getInTensor(0));
      return pad(
        opx.graph(),
        y,
        [],
        shape.map((size, axis) => size - y.dim(axis)),
        opx.getConst(opx.inType(0), [], 0),
      );
    },
  }),

  DeformConv: defineOp({ since: 19, inputs: [3, 5], attributes: deformAttributes, grow: growDeformConv }),
};
