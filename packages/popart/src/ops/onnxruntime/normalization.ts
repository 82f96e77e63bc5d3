/** A transformer's layer norms, each with the sum that comes before it. */

import { PoplarError } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import { MICROSOFT_DOMAIN } from "../../ir/model.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { castTo, plus, sliced, zeros } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { checkInRank, checkInShape } from "../inputs.js";

const epsilon = attr.float(1e-12);

export const layerNormOps = {
  SkipLayerNormalization: defineOp({
    inputs: [3, 5],
    outputs: [1, 4],
    attributes: { epsilon },
    expand(opx, nodes) {
      const [, , gamma, beta, bias] = nodes.inputs;
      const total = plus(nodes, plus(nodes, nodes.input(0), nodes.input(1)), bias);
      return [...nodes.addMany(3, "LayerNormalization", [total, gamma, beta], opx.attrs), total];
    },
  }),

  SkipSimplifiedLayerNormalization: defineOp({
    inputs: [3, 4],
    outputs: [1, 4],
    attributes: { epsilon },
    expand(opx, nodes) {
      const [, , gamma, bias] = nodes.inputs;
      const total = plus(nodes, plus(nodes, nodes.input(0), nodes.input(1)), bias);
      const [output, inverse] = nodes.addMany(2, "SimplifiedLayerNormalization", [total, gamma], opx.attrs);
      // This norm takes the mean to be zero.
      return [output, zeros(nodes, inverse.type, inverse.dims), inverse, total];
    },
  }),

  EmbedLayerNormalization: defineOp({
    inputs: [7, 9],
    outputs: [1, 3],
    attributes: { epsilon, mask_index_type: attr.int() },
    expand(opx, nodes) {
      const [ids, segmentIds, words, , segments, gamma, beta, mask, positionIds] = nodes.inputs;
      if (!segmentIds !== !segments)
        throw new PoplarError(
          "argument-count",
          "It must have both segment_ids and segment_embedding, or neither.",
        );
      checkInRank(opx, 0, "input_ids", 2);
      checkInRank(opx, 2, "word_embedding", 2);
      checkInShape(opx, 3, "position_embedding", [undefined, opx.inShape(2)[1]]);
      const [batch, length] = opx.inShape(0);
      if (mask) checkInShape(opx, 7, "mask", [batch, length]);
      if (!positionIds)
        checkInteger("The length of its input_ids", length, 0, opx.inShape(3)[0], "shape-mismatch");
      const lookUp = (...operands: (ModelTensor | undefined)[]): ModelTensor => nodes.add("Gather", operands);
      const positions = positionIds
        ? lookUp(nodes.input(3), positionIds)
        : sliced(nodes, nodes.input(3), 0, length, 0);
      const total = plus(
        nodes,
        plus(nodes, lookUp(words, ids), positions),
        segments && lookUp(segments, segmentIds),
      );
      const isToken = mask && castTo(nodes, nodes.add("Equal", [mask, nodes.scalar(mask.type, 1)]), "int32");
      return [
        nodes.add("LayerNormalization", [total, gamma, beta], { epsilon: opx.attrs.epsilon }),
        isToken
          ? nodes.add("ReduceSum", [isToken, nodes.ints([1])], { keepdims: 0 })
          : zeros(nodes, "int32", [batch]),
        total,
      ];
    },
  }),

  QEmbedLayerNormalization: defineOp({
    inputs: 18,
    outputs: [1, 2],
    attributes: { epsilon },
    expand(opx, nodes) {
      const { inputs } = nodes;
      // The three tables, gamma and beta; after the mask come their five scales, and then their zero points.
      const weights = inputs
        .slice(2, 7)
        .map((weight, i) => weight && nodes.add("DequantizeLinear", [weight, inputs[8 + i], inputs[13 + i]]));
      const layer = { type: "EmbedLayerNormalization", domain: MICROSOFT_DOMAIN, opset: 1 };
      return nodes.addMany(2, layer, [inputs[0], inputs[1], ...weights, inputs[7]], opx.attrs);
    },
  }),
};
