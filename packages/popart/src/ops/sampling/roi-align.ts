/** The number of samples in a bin can depend on the region's size, so a loop on the device takes one at a time. */
import { FLOAT, INT, RepeatWhileTrue, Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, checkShape } from "@emu/poplar/internal";
import { expr, mapInPlace, Operation, reduce, zero } from "@emu/popops";
import { broadcastToMatch } from "@emu/poputil";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { compute } from "../compute.js";
import { checkInShape, getIndices, positions } from "../indexing/rows.js";
import { imageShapeOf, interpolate, type SampledAxis, setFloatOutput } from "./interpolate.js";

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

function growRoiAlign(opx: RoiAlignOpx, prog: Sequence): void {
  checkInShape(opx, 0, "input", [undefined, undefined, undefined, undefined]);
  checkInShape(opx, 1, "rois", [undefined, 4]);
  const [, channels, height, width] = imageShapeOf(opx);
  const shape = checkShape("Its output", [
    opx.inShape(1)[0],
    opx.attrs.output_height,
    opx.attrs.output_width,
  ]);
  checkInShape(opx, 2, "batch_indices", [shape[0]]);
  const [graph, debug] = [opx.graph(), opx.debugContext()];
  const sides = [sideOf(opx, prog, 1, shape[1], height), sideOf(opx, prog, 0, shape[2], width)];
  const counts = compute(
    opx,
    prog,
    sides.map((side) => side.samples),
    ([rows, columns]) => Mul(rows, columns),
  );
  const images = compute(opx, prog, [getIndices(opx, 2).expand([1, 1])], ([index]) => Cast(index, FLOAT));
  const most = reduce(graph, counts, [0, 1, 2], Operation.MAX, prog, debug);
  const turn = opx.addVariable("int32", [], "turn");
  const total = opx.addVariable("float32", [...shape, channels], "total");
  for (const t of [turn, total]) zero(graph, t, prog, debug);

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
  const isMax = opx.attrs.mode === "max";
  const join = isMax ? Max : Add;
  const values = interpolate(opx, body, opx.getInTensor(0).dimRoll(1, 3).expand([0]), axes, { join });
  const joined = Select(Select(_2, join(_1, _2), Equal(_3, 0)), _1, Lt(_3, _4));
  mapInPlace(graph, joined, [total, values.reshape(total.shape()), turn, counts.expand([3])], body, debug);
  mapInPlace(graph, Add(_1, 1), [turn], body, debug);
  prog.add(new RepeatWhileTrue(test, goesOn, body, debug));

  const result = isMax
    ? total
    : compute(opx, prog, [total, counts.expand([3])], ([all, count]) =>
        Divide(all, Cast(Max(count, 1), FLOAT)),
      );
  setFloatOutput(opx, result.dimRoll(3, 1));
}

export const roiAlignOps = { RoiAlign: defineOp({ since: 10, inputs: 3, attributes, grow: growRoiAlign }) };
