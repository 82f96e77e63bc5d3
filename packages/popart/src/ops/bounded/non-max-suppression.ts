/** Sorts each class's boxes by score, suppresses the overlaps, and lists the survivors. */

import { PoplarError } from "@emu/poplar";
import { product, showShape } from "@emu/poplar/internal";
import { isBounded, paddedOf, sizesOf } from "../../ir/compound.js";
import { isConstant } from "../../ir/typed.js";
import { attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { Padding } from "../../padding/padding.js";
import { primitive } from "../../padding/primitives.js";
import { Literal } from "../../tensors/literal.js";
import { type ModelTensor, showType } from "../../tensors/model-tensor.js";
import { mismatch } from "../inputs.js";

const IN = { boxes: 0, scores: 1, most: 2, overlap: 3, score: 4 } as const;

function checkInputs({ dims: boxes }: ModelTensor, { dims: scores }: ModelTensor): void {
  if (boxes.length !== 3 || scores.length !== 3 || `${boxes}` !== `${[scores[0], scores[2], 4]}`)
    throw mismatch(
      `Its boxes and scores must be [batch, boxes, 4] and [batch, classes, boxes], but are ${showShape(boxes)} and ${showShape(scores)}.`,
    );
}

/** Each box as its two lower coordinates, and then its two upper ones. */
function cornersOf({ nodes }: Padding, boxes: ModelTensor, isCentred: boolean): ModelTensor {
  const [first, second] = nodes.addMany(2, "Split", [boxes], { axis: 2 });
  const operands = [first, isCentred ? nodes.add("Mul", [second, nodes.scalar("float32", 0.5)]) : second];
  const corners = (isCentred ? ["Sub", "Add"] : ["Min", "Max"]).map((type) => nodes.add(type, operands));
  return nodes.add("Concat", corners, { axis: 2 });
}

/** A threshold from 0 to 1. A run reports any other as an index that is out of range, and takes 0 for it. */
function checkedFraction(padding: Padding, threshold: ModelTensor): ModelTensor {
  const { nodes } = padding;
  const clipped = nodes.add("Clip", [threshold, ...[0, 1].map((limit) => nodes.scalar("float32", limit))]);
  const isOutside = nodes.add("Not", [nodes.add("Equal", [threshold, clipped])]);
  return nodes.add("Gather", [padding.view(threshold, [1]), padding.cast(isOutside, "int32")]);
}

export const NonMaxSuppression = defineOp({
  since: 10,
  inputs: [2, 5],
  attributes: { center_point_box: attr.int(0) },
  takes: "bounded",
  expand(opx, nodes) {
    const padding = new Padding(nodes);
    const isCentred = intAttribute(opx.attrs, "center_point_box", 0, 1);
    const scores = nodes.input(IN.scores);
    const [images, , length] = sizesOf(scores);
    const boxes =
      scores.dims.length === 3
        ? padding.fitAll(nodes.input(IN.boxes), [images, length, 4])
        : nodes.input(IN.boxes);
    checkInputs(boxes, scores);
    const [batch, classes, count] = scores.dims;
    const scalar = (index: number, type: "int64" | "float32"): ModelTensor => {
      const given = nodes.inputs[index] ?? nodes.scalar(type, 0);
      if (!isBounded(given) && product(given.dims) === 1) return padding.cast(padding.view(given, []), type);
      throw mismatch(`Input ${index} must be one number, but is ${showType(given)}.`);
    };
    const [most, overlap, least] = [
      scalar(IN.most, "int64"),
      scalar(IN.overlap, "float32"),
      scalar(IN.score, "float32"),
    ];
    const threshold = opx.getInConstant(IN.overlap)?.numbers()[0] ?? 0;
    if (!(threshold >= 0 && threshold <= 1))
      throw new PoplarError(
        "invalid-argument",
        `Its iou_threshold must be from 0 to 1, but is ${threshold}.`,
      );
    const each = isConstant(most) ? Math.max(0, Math.min(count, nodes.valueOf(most).numbers()[0])) : count;
    const lines = batch * classes;
    if (lines * each === 0) return [nodes.constant(Literal.of("int64", [0, 3], []))];

    const [best, order] = nodes.addMany(2, "TopK", [
      padding.cast(padding.fill(scores, -Infinity), "float32"),
      nodes.ints([count]),
    ]);
    const passes = opx.hasInput(IN.score)
      ? nodes.add("Greater", [best, least])
      : nodes.constant(Literal.of("bool", scores.dims, [1]));
    const corners = cornersOf(padding, padding.cast(padding.fill(boxes, 0), "float32"), isCentred === 1);
    const ranked = nodes.add("GatherND", [corners, padding.view(order, [batch, classes * count, 1])], {
      batch_dims: 1,
    });
    const kept = nodes.add(primitive("SuppressOverlaps"), [
      padding.view(ranked, [lines, count, 4]),
      // Equal scores keep their order, so the padding of a bounded input is still last.
      padding.view(padding.fill(padding.bound(passes, sizesOf(scores)), 0), [lines, count]),
      isConstant(overlap) ? overlap : checkedFraction(padding, overlap),
      padding.cast(nodes.add("Clip", [most, ...[0, count].map((n) => nodes.scalar("int64", n))]), "int32"),
    ]);

    const found = padding.truePositions(padding.view(kept, [lines * count]), lines * each);
    const places = padding.view(paddedOf(found), [found.dims[0], 1]);
    const line = nodes.add("Div", [places, padding.tensor(count)]);
    const columns = [
      ...["Div", "Mod"].map((type) =>
        padding.cast(nodes.add(type, [line, padding.tensor(classes)]), "int64"),
      ),
      nodes.add("Gather", [padding.view(order, [lines * count]), places]),
    ];
    return [padding.bound(nodes.add("Concat", columns, { axis: 1 }), [...sizesOf(found), 3])];
  },
});
