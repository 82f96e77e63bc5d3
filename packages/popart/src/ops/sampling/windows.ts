/** Operators that undo a sliding window, or bend one. */

import { BOOL, concat, FLOAT, INT, type Sequence, type Tensor, type Type } from "@emu/poplar";
import { checkInteger, checkShape, MAX_ELEMENTS, product, range, show } from "@emu/poplar/internal";
import { matMulGrouped } from "@emu/poplin";
import { expr, Operation, pad, reduce, zero } from "@emu/popops";
import { resample, type Taps } from "@emu/popops/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { reshaped, transposed } from "../../opx/shorthands.js";
import { compute } from "../compute.js";
import { emuOperator } from "../emu-operator.js";
import { axisRange, rowsAt, writeRows } from "../indexing/rows.js";
import { checkInShape, getIndices, mismatch } from "../inputs.js";
import { biasGradient } from "../linear/conv.js";
import { listOf, slidingAttributes } from "../sliding.js";
import { addTotals, Corners, imageShapeOf, type SampledAxis, spatialShapeOf } from "./interpolate.js";
import { resampledBack } from "./transposed-taps.js";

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

type DeformAttributes = AttributesOf<typeof deformAttributes>;

/** Where the bent kernel reads. Each offset group of each image counts as an image, of [kernel elements × places] points. */
function bentCorners(
  opx: Opx<DeformAttributes>,
  prog: Sequence,
  slides: readonly Slide[],
  places: readonly number[],
): Corners {
  const [batch, , ...sizes] = opx.inShape(0);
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
  if (opx.hasInput(4)) checkInShape(opx, 4, "mask", [batch, bends * elements, ...places]);
  return new Corners(opx, prog, sizes, axes);
}

/** `t`, of [batch, channels, …], as the images of `bentCorners`. */
function byOffsetGroup({ attrs }: Opx<DeformAttributes>, t: Tensor): Tensor {
  const [batch, channels, ...rest] = t.shape();
  const bends = attrs.offset_group;
  return t.reshape([batch * bends, channels / bends, product(rest)]).dimRoll(1, 2);
}

/** `t`, of [images, points, channels], times the mask if there is one. */
function masked(opx: Opx<DeformAttributes>, prog: Sequence, t: Tensor, type: Type): Tensor {
  const operands = opx.hasInput(4) ? [t, opx.getInTensor(4).reshape(t.shape().with(2, 1))] : [t];
  return compute(opx, prog, operands, ([value, mask]) =>
    Cast(mask ? Mul(Cast(value, FLOAT), Cast(mask, FLOAT)) : value, type),
  );
}

/** The input under each element of the bent kernel, as [groups, depth, batch × places]. */
function deformedColumns(
  opx: Opx<DeformAttributes>,
  prog: Sequence,
  corners: Corners,
  depth: number,
  points: number,
): Tensor {
  const x = opx.getInTensor(0);
  const [batch, { group }] = [x.dim(0), opx.attrs];
  const columns = masked(
    opx,
    prog,
    corners.interpolate(corners.read(byOffsetGroup(opx, x))),
    x.elementType(),
  );
  return columns.dimRoll(2, 1).reshape([batch, group, depth, points]).dimRoll(0, 2).flatten(2, 4);
}

function growDeformConv(opx: Opx<DeformAttributes>, prog: Sequence): void {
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
  const columns = deformedColumns(opx, prog, bentCorners(opx, prog, slides, places), depth, product(places));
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

/** From DeformConv's inputs, with its output's gradient in the bias's place, the gradient of input `of`. */
export const DeformConvGrad = defineOp({
  inputs: [4, 5],
  attributes: { ...deformAttributes, of: attr.int(0) },
  grow(opx, prog) {
    const [[batch, channels, ...sizes], [filters, ...kernel], [, , ...places]] = [0, 1, 3].map((i) =>
      opx.inShape(i),
    );
    const { group, offset_group: bends, of } = opx.attrs;
    const [graph, debug, depth, points] = [opx.graph(), opx.debugContext(), product(kernel), product(places)];
    const corners = bentCorners(opx, prog, slidesOf(opx.attrs, kernel.slice(1), sizes.length), places);
    const dy = opx
      .getInTensor(3)
      .dimRoll(1)
      .reshape([group, filters / group, batch * points]);
    const times = (a: Tensor, b: Tensor): Tensor => matMulGrouped(graph, a, b, prog, dy.elementType(), debug);
    const gradient = (): Tensor => {
      if (of === 1) return times(dy, deformedColumns(opx, prog, corners, depth, points).dimRoll(1, 2));
      const weights = opx.getInTensor(1).reshape([group, filters / group, depth]);
      const byChannel = times(weights.dimRoll(1, 2), dy).reshape([
        channels,
        product(kernel.slice(1)),
        batch,
        points,
      ]);
      const ofColumns = byOffsetGroup(opx, byChannel.dimRoll(2));
      const values = (): Tensor => corners.read(byOffsetGroup(opx, opx.getInTensor(0)));
      if (of === 4) {
        const terms = compute(opx, prog, [corners.interpolate(values()), ofColumns], ([a, b]) =>
          Mul(a, Cast(b, FLOAT)),
        );
        return reduce(graph, terms, [2], Operation.ADD, prog, debug);
      }
      const ofPoints = masked(opx, prog, ofColumns, FLOAT).expand([1]);
      if (of === 2) {
        const each = corners.coordinateGradients(values(), ofPoints);
        return concat(
          each.map((t) => t.reshape([t.numElements() / points, 1, points])),
          1,
        );
      }
      const totals = addTotals(opx, prog, [batch * bends, product(sizes), channels / bends]);
      corners.spread(totals, ofPoints);
      return totals.dimRoll(2, 1);
    };
    return gradient().reshape(opx.inShape(of));
  },
});

function deformGradient({ nodes, attrs, needs, dy }: Backward<DeformAttributes>): Gradients {
  const operator = emuOperator("DeformConvGrad");
  return range(5).map(
    (of) =>
      needs(of) &&
      (of === 3
        ? biasGradient(nodes, dy)
        : nodes.add(operator, nodes.inputs.toSpliced(3, 1, dy), { ...attrs, of })),
  );
}

/** Puts each axis of the places beside that of the block, in [batch, channels, …block, …places]. */
function pairingOrder(rank: number): number[] {
  return [0, 1, ...range(rank).flatMap((i) => [2 + rank + i, 2 + i])];
}

const unpoolAttributes = {
  kernel_shape: attr.ints().required(),
  strides: attr.ints(),
  pads: attr.ints(),
  output_shape: attr.ints().orInput(2),
};

/** MaxUnpool's output, unless `output_shape` says otherwise. */
function unpooledShape(opx: Opx<AttributesOf<typeof unpoolAttributes>>): number[] {
  const [batch, channels, ...places] = spatialShapeOf(opx);
  checkInShape(opx, 1, "indices", opx.inShape(0));
  const sizes = slidesOf(opx.attrs, opx.attrs.kernel_shape, places.length).map(
    (slide, i) => pixelOf(slide, places[i] - 1, slide.kernel) - slide.after,
  );
  return [batch, channels, ...sizes];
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
        .dimShuffle(pairingOrder(sizes.length))
        .reshape([batch, channels, ...places.map((count, i) => count * block[i])]);
      const taps = slides.map((slide, i) => coverOf(slide, sizes[i]));
      const sum = (t: Tensor): Tensor =>
        resample(opx.graph(), t, [undefined, undefined, ...taps], prog, opx.debugContext());
      if (opx.inType(0) !== "bool") return sum(paired);
      // A sum of bools must stay 0 or 1.
      const counts = sum(compute(opx, prog, [paired], ([value]) => Cast(value, INT)));
      return compute(opx, prog, [counts], ([count]) => Cast(count, BOOL));
    },
    gradient({ nodes, attrs, x, dy }) {
      const { image_shape: sizes, block_shape: block } = attrs;
      const slides = slidesOf(attrs, block, sizes.length);
      const pairs = slides.map((slide, i) => [placesOf(slide, sizes[i]), block[i]]);
      const taps = [undefined, undefined, ...slides.map((slide, i) => coverOf(slide, sizes[i]))];
      const [outer, order] = [dy.dims.slice(0, 2), pairingOrder(sizes.length)];
      const paired = resampledBack(nodes, dy, taps, [...outer, ...pairs.map(product)]);
      const back = order.map((_, axis) => order.indexOf(axis));
      return [
        reshaped(
          nodes,
          transposed(nodes, reshaped(nodes, paired, [...outer, ...pairs.flat()]), back),
          x.dims,
        ),
      ];
    },
  }),

  MaxUnpool: defineOp({
    since: 9,
    inputs: [2, 3],
    attributes: unpoolAttributes,
    grow(opx, prog) {
      const natural = unpooledShape(opx);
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
    gradient({ opx, nodes, input, dy }) {
      const ends = unpooledShape(opx);
      const counted = nodes.add("Slice", [dy, nodes.ints(ends.map(() => 0)), nodes.ints(ends)]);
      return [nodes.add("Gather", [reshaped(nodes, counted, [product(counted.dims)]), input(1)])];
    },
  }),

  DeformConv: defineOp({
    since: 19,
    inputs: [3, 5],
    attributes: deformAttributes,
    grow: growDeformConv,
    gradient: deformGradient,
  }),
};
