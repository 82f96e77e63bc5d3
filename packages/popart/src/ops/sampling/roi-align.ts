/** The number of samples in a bin can depend on the region's size, so a loop on the device takes one at a time. */

import { concat, FLOAT, INT, RepeatWhileTrue, Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, checkShape, range } from "@emu/poplar/internal";
import { expr, mapInPlace, Operation, reduce, zero } from "@emu/popops";
import { broadcastToMatch } from "@emu/poputil";
import { EMU_DOMAIN } from "../../ir/model.js";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { deviceType } from "../../tensors/data-type.js";
import { compute } from "../compute.js";
import { positions } from "../indexing/rows.js";
import { checkInRank, checkInShape, getIndices } from "../inputs.js";
import { addTotals, Corners, imageShapeOf, type SampledAxis, setFloatOutput } from "./interpolate.js";

const {
  _1,
  _2,
  _3,
  _4,
  Add,
  And,
  Cast,
  Ceil,
  Clamp,
  Divide,
  Equal,
  Gte,
  Lt,
  Lte,
  Max,
  Mul,
  Rem,
  Select,
  Sub,
} = expr;

/** Along one side of a bin, unless the image is longer. It keeps a wild region from looping for ever. */
const MAX_SAMPLES = 256;
/** A coordinate whose pixels are all outside the image. */
const OUTSIDE = -2;

const attributes = {
  mode: attr.oneOf("avg", "max"),
  coordinate_transformation_mode: attr.oneOf("half_pixel", "output_half_pixel"),
  output_height: attr.int(1),
  output_width: attr.int(1),
  sampling_ratio: attr.int(0),
  spatial_scale: attr.float(1),
};

type RoiAlignOpx = Opx<AttributesOf<typeof attributes>>;

/** One side of every region, in tensors of [regions, 1, 1]. */
interface Side {
  readonly start: Tensor;
  readonly bin: Tensor;
  readonly samples: Tensor;
  /** Which bin each output is. */
  readonly bins: Tensor;
  readonly pixels: number;
}

/** `column` is where the side starts among a region's x1, y1, x2, y2, and how many dimensions follow its own. */
function sideOf(opx: RoiAlignOpx, prog: Sequence, column: number, bins: number, pixels: number): Side {
  const { spatial_scale: scale, sampling_ratio: ratio } = opx.attrs;
  const halfPixel = opx.opset >= 16 && opx.attrs.coordinate_transformation_mode === "half_pixel";
  const corners = [column, column + 2].map((i) =>
    opx
      .getInTensor(1)
      .slice(i, i + 1, 1)
      .expand([2]),
  );
  const place = (corner: expr.Expr): expr.Expr => Sub(Mul(Cast(corner, FLOAT), scale), halfPixel ? 0.5 : 0);
  const bin = compute(opx, prog, corners, ([low, high]) => {
    const length = Sub(place(high), place(low));
    return Divide(halfPixel ? length : Max(length, 1), bins);
  });
  const most =
    checkInteger("Its sampling_ratio", ratio, 0, MAX_SAMPLES, "invalid-attribute") ||
    Math.max(MAX_SAMPLES, pixels);
  return {
    start: compute(opx, prog, [corners[0]], ([low]) => place(low)),
    bin,
    samples: compute(opx, prog, [bin], ([size]) => Clamp(Cast(Ceil(size), INT), ratio, most)),
    bins: positions(opx, bins, column),
    pixels,
  };
}

/** Where sample `which` of each bin lies. Within a pixel of the image it moves onto the edge. */
function coordinateOf(opx: RoiAlignOpx, prog: Sequence, side: Side, which: Tensor): Tensor {
  return compute(
    opx,
    prog,
    [side.start, side.bin, side.bins, side.samples, which],
    ([start, bin, ...counts]) => {
      const [bins, samples, sample] = counts.map((count) => Cast(count, FLOAT));
      const x = Add(Add(start, Mul(bins, bin)), Divide(Mul(Add(sample, 0.5), bin), Max(samples, 1)));
      return Select(Clamp(x, 0, side.pixels - 1), OUTSIDE, And(Gte(x, -1), Lte(x, side.pixels)));
    },
  );
}

/** One turn of the loop. */
interface Turn {
  readonly body: Sequence;
  /** Of this turn's sample in each bin. */
  readonly corners: Corners;
  readonly turn: Tensor;
  /** How many samples each region's bins have, as [regions, 1, 1, 1]. */
  readonly counts: Tensor;
}

/** [regions, height, width, channels]. */
function binsShapeOf(opx: RoiAlignOpx): number[] {
  checkInRank(opx, 0, "input", 4);
  checkInShape(opx, 1, "rois", [undefined, 4]);
  const [, channels] = imageShapeOf(opx);
  const [regions] = opx.inShape(1);
  const shape = checkShape("Its output", [regions, opx.attrs.output_height, opx.attrs.output_width]);
  checkInShape(opx, 2, "batch_indices", [regions]);
  return [...shape, channels];
}

/** Adds the loop whose steps `visit` adds, and returns the counts of samples. */
function forEachSample(opx: RoiAlignOpx, prog: Sequence, visit: (turn: Turn) => void): Tensor {
  const shape = binsShapeOf(opx).slice(0, -1);
  const [batch, , height, width] = opx.inShape(0);
  const [graph, debug] = [opx.graph(), opx.debugContext()];
  const sides = [sideOf(opx, prog, 1, shape[1], height), sideOf(opx, prog, 0, shape[2], width)];
  const counts = compute(
    opx,
    prog,
    sides.map((side) => side.samples),
    ([rows, columns]) => Mul(rows, columns),
  ).expand([3]);
  const images = compute(opx, prog, [getIndices(opx, 2).expand([1, 1])], ([index]) => Cast(index, FLOAT));
  const most = reduce(graph, counts, [0, 1, 2, 3], Operation.MAX, prog, debug);
  const turn = opx.addVariable("int32", [], "turn");
  zero(graph, turn, prog, debug);

  const [test, body] = [new Sequence(), new Sequence()];
  const goesOn = compute(opx, test, [turn, most], ([done, all]) => Lt(done, all));
  const samples = [Divide, Rem].map((part) =>
    compute(opx, body, [turn, sides[1].samples], ([done, columns]) => part(done, columns)),
  );
  const axes = [images, ...sides.map((side, i) => coordinateOf(opx, body, side, samples[i]))].map(
    (t, i): SampledAxis => ({
      coordinates: broadcastToMatch(t, shape).flatten().expand([0]),
      kernel: i === 0 ? "nearest" : "linear",
    }),
  );
  visit({ body, corners: new Corners(opx, body, [batch, height, width], axes), turn, counts });
  mapInPlace(graph, Add(_1, 1), [turn], body, debug);
  prog.add(new RepeatWhileTrue(test, goesOn, body, debug));
  return counts;
}

/** The whole batch as one image, with the channels last. */
const imageOf = (opx: RoiAlignOpx): Tensor => opx.getInTensor(0).dimRoll(1, 3).expand([0]);
const averaged = ([all, count]: expr.Expr[]): expr.Expr =>
  Divide(Cast(all, FLOAT), Cast(Max(count, 1), FLOAT));

function growRoiAlign(opx: RoiAlignOpx, prog: Sequence): void {
  const total = addTotals(opx, prog, binsShapeOf(opx));
  const isMax = opx.attrs.mode === "max";
  const join = isMax ? Max : Add;
  const samples = forEachSample(opx, prog, ({ body, corners, turn, counts }) => {
    const values = corners.interpolate(corners.read(imageOf(opx)), join).reshape(total.shape());
    const joined = Select(Select(_2, join(_1, _2), Equal(_3, 0)), _1, Lt(_3, _4));
    mapInPlace(opx.graph(), joined, [total, values, turn, counts], body, opx.debugContext());
  });
  setFloatOutput(opx, (isMax ? total : compute(opx, prog, [total, samples], averaged)).dimRoll(3, 1));
}

/** Each corner's part of `left`, which loses it: the first weighted corner to equal the bin's maximum takes all. */
function takenByMaximum(opx: RoiAlignOpx, { body, corners, turn, counts }: Turn, left: Tensor): Tensor {
  const [y, type] = [opx.getInTensor(4).dimRoll(1, 3), deviceType(opx.inType(0))];
  const [values, weights] = [corners.read(imageOf(opx)), corners.weights()].map((t) =>
    t.reshape([corners.count, ...y.shape().with(3, t.dim(3))]),
  );
  const parts = range(corners.count).map((i) => {
    const operands = [values.at(i), weights.at(i), y, turn, counts];
    const isFound = compute(opx, body, operands, ([value, weight, most, done, all]) =>
      And(Equal(Cast(Mul(Cast(value, FLOAT), weight), type), most), Lt(done, all)),
    );
    const part = compute(opx, body, [left, isFound], ([own, found]) => Select(own, 0, found));
    mapInPlace(opx.graph(), Select(0, _1, _2), [left, isFound], body, opx.debugContext());
    return part;
  });
  return concat(parts, 0);
}

/** The float32 gradient of RoiAlign's input, from its three inputs, its output's gradient and its output. */
export const RoiAlignGrad = defineOp({
  inputs: 5,
  attributes,
  grow(opx, prog) {
    const [batch, channels, height, width] = opx.inShape(0);
    const totals = addTotals(opx, prog, [1, batch, height, width, channels]);
    const isMax = opx.attrs.mode === "max";
    const dy = (isMax ? opx.getWritableInTensor(3, prog) : opx.getInTensor(3)).dimRoll(1, 3);
    const points = dy.numElements() / channels;
    forEachSample(opx, prog, (sample) => {
      const { body, corners, turn, counts } = sample;
      const parts = isMax
        ? takenByMaximum(opx, sample, dy)
        : compute(opx, body, [dy, counts, turn], (given) =>
            Select(averaged(given), 0, Lt(given[2], given[1])),
          );
      corners.spread(totals, parts.reshape([1, isMax ? corners.count : 1, points, channels]));
    });
    opx.setOutTensor(0, totals.at(0).dimRoll(3, 1), "float32");
  },
});

export const roiAlignOps = {
  RoiAlign: defineOp({
    since: 10,
    inputs: 3,
    attributes,
    grow: growRoiAlign,
    // As in PopART and PyTorch, the regions get none. The opset decides on half pixels.
    gradient: ({ opx, nodes, attrs, y, dy }) => [
      nodes.add(
        { domain: EMU_DOMAIN, type: "RoiAlignGrad", opset: opx.opset },
        [...nodes.inputs, dy, y],
        attrs,
      ),
    ],
  }),
};
