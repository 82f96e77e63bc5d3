/** A loop on the tiles takes one region at a time, and hides from each bin the pixels outside it. */

import { show } from "@emu/poplar/internal";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { castTo, counted, plus, reshaped, scaled } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { scanItself } from "../control/scan-itself.js";
import { checkInRank, checkInShape, commonType } from "../inputs.js";

/** Which pixels lie in each bin, as [bins, pixels], of a side whose first and last pixels are `ends`. */
function binsOf(nodes: NodeWriter, ends: readonly ModelTensor[], bins: number, pixels: number): ModelTensor {
  const [half, one, count] = [0.5, 1, bins].map((value) => nodes.scalar("float32", value));
  // Halves round away from zero, which Round does not do.
  const [first, last] = ends.map((end) =>
    nodes.add("Mul", [
      nodes.add("Sign", [end]),
      nodes.add("Floor", [plus(nodes, nodes.add("Abs", [end]), half)]),
    ]),
  );
  const length = nodes.add("Max", [plus(nodes, nodes.add("Sub", [last, first]), one), one]);
  const step = nodes.add("Div", [length, count]);
  const bin = counted(nodes, "float32", bins, 1);
  const place = nodes.add("Sub", [counted(nodes, "float32", pixels), first]);
  return nodes.add("And", [
    nodes.add("GreaterOrEqual", [place, nodes.add("Floor", [nodes.add("Mul", [bin, step])])]),
    nodes.add("Less", [place, nodes.add("Ceil", [nodes.add("Mul", [plus(nodes, bin, one), step])])]),
  ]);
}

/** Pools the last axis of `t` into `bins`, which become the axis before the other spatial one. An empty bin gives 0. */
function pooled(nodes: NodeWriter, t: ModelTensor, bins: ModelTensor): ModelTensor {
  const largest = (each: ModelTensor): ModelTensor =>
    nodes.add("ReduceMax", [each, nodes.ints([-1])], { keepdims: 0 });
  const isInside = reshaped(nodes, bins, bins.dims.toSpliced(1, 0, 1));
  const shown = nodes.add("Where", [
    isInside,
    reshaped(nodes, t, t.dims.toSpliced(-2, 0, 1)),
    nodes.scalar(t.type, -Infinity),
  ]);
  return nodes.add("Where", [largest(isInside), largest(shown), nodes.scalar(t.type, 0)]);
}

export const MaxRoiPool = defineOp({
  inputs: 2,
  attributes: { pooled_shape: attr.ints().required(), spatial_scale: attr.float(1) },
  expand(opx, nodes) {
    const { pooled_shape: bins, spatial_scale } = opx.attrs;
    commonType(opx, "floats");
    checkInRank(opx, 0, "input", 4);
    checkInShape(opx, 1, "rois", [undefined, 5]);
    if (bins.length !== 2 || bins.some((count) => count < 1))
      throw invalidAttribute("pooled_shape", `must be a positive height and width, but is ${show(bins)}.`);
    const [x, rois] = [nodes.input(0), nodes.input(1)];
    const [[, channels, height, width], [count]] = [x.dims, rois.dims];
    if (count !== 1) {
      const [, results] = scanItself(opx, nodes, [x, reshaped(nodes, rois, [count, 1, 5])], {
        state: 0,
        advances: false,
      });
      return [reshaped(nodes, results, [count, channels, ...bins])];
    }
    const region = reshaped(nodes, castTo(nodes, rois, "float32"), [5]);
    const [index, ...corners] = nodes.addMany(5, "Split", [region], { num_outputs: 5 });
    const [left, top, right, bottom] = corners.map((corner) => scaled(nodes, corner, spatial_scale));
    const image = nodes.add("Gather", [x, castTo(nodes, index, "int32")]);
    const columns = pooled(nodes, image, binsOf(nodes, [left, right], bins[1], width));
    return [pooled(nodes, columns, binsOf(nodes, [top, bottom], bins[0], height))];
  },
});
