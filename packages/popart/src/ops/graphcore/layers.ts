/** The layers of the domain ai.graphcore that are ONNX's, with their operands arranged in another way. */

import { PoplarError } from "@emu/poplar";
import { checkInteger, range, show, sum } from "@emu/poplar/internal";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { castTo, reshaped, sliced, transposed, zeros } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { checkInRank, checkInShape, commonType, givenInputs, integerInput } from "../inputs.js";
import { spreadZeros } from "../partial-gradients.js";

/** Where ONNX's gates (input, output, forget, candidate) are among PopLibs' (forget, input, candidate, output). */
const GATES = [1, 3, 0, 2];

/** A list attribute, cut into a part of each length. Every part of an absent one is `undefined`. */
function partsOf<T>(name: string, list: readonly T[], lengths: readonly number[]): (T[] | undefined)[] {
  const total = sum(lengths);
  if (list.length !== 0 && list.length !== total)
    throw invalidAttribute(name, `must have ${total} entries for these convolutions, but is ${show(list)}.`);
  const left = [...list];
  return lengths.map((length) => (list.length > 0 ? left.splice(0, length) : undefined));
}

export const graphcoreLayerOps = {
  /** Takes X, weights of [4, inputs + hidden, hidden], biases, both initial states, and lengths. Gives Y and the cell's state. */
  LSTM: defineOp({
    inputs: [2, 5],
    outputs: 2,
    attributes: { output_full_sequence: attr.int(1) },
    signature: { parameters: ["outputFullSequence:output_full_sequence"] },
    expand(opx, nodes) {
      const floats = givenInputs(opx, range(4));
      const type = commonType(opx, "floats", floats);
      checkInRank(opx, 0, "input", 3);
      const [steps, batch, width] = opx.inShape(0);
      const hidden = opx.inShape(1).at(-1) ?? 0;
      checkInShape(opx, 1, "weights", [4, width + hidden, hidden]);
      if (opx.hasInput(2)) checkInShape(opx, 2, "biases", [4, hidden]);
      if (opx.hasInput(3)) checkInShape(opx, 3, "initial state", [2, batch, hidden]);
      const [x, weights, biases, state] = nodes.inputs;
      const inOrder = (t: ModelTensor): ModelTensor => nodes.add("Gather", [t, nodes.ints(GATES)]);
      const rows = transposed(nodes, inOrder(weights as ModelTensor), [0, 2, 1]);
      const stacked = reshaped(nodes, rows, [1, 4 * hidden, width + hidden]);
      const bothBiases =
        biases && nodes.add("Concat", [inOrder(biases), zeros(nodes, type, biases.dims)], { axis: 0 });
      const [sequence, last, cell] = nodes.addMany(3, "LSTM", [
        x,
        sliced(nodes, stacked, 0, width, 2),
        sliced(nodes, stacked, width, width + hidden, 2),
        bothBiases && reshaped(nodes, bothBiases, [1, 8 * hidden]),
        opx.hasInput(4) ? castTo(nodes, integerInput(nodes, 4, "lengths"), "int32") : undefined,
        ...range(2).map((i) => state && sliced(nodes, state, i, i + 1, 0)),
      ]);
      return [
        opx.attrs.output_full_sequence
          ? reshaped(nodes, sequence, [steps, batch, hidden])
          : reshaped(nodes, last, [batch, hidden]),
        reshaped(nodes, cell, [batch, hidden]),
      ];
    },
  }),

  /** Each convolution has three inputs, and its own part of each list. They run one after another, whatever the plan. */
  MultiConv: defineOp({
    inputs: [2, Infinity],
    outputs: [1, Infinity],
    attributes: {
      numConvs: attr.int(),
      dilations: attr.ints([]),
      inDilations: attr.ints([]),
      pads: attr.ints([]),
      outPads: attr.ints([]),
      strides: attr.ints([]),
      planType: attr.oneOf("parallel", "serial"),
      perConvReservedTiles: attr.int(),
      cycleBackOff: attr.float(),
      __available_memory: attr.floats([]),
      __partials_type: attr.strings([]),
      __enable_conv_dithering: attr.ints([]),
    },
    signature: {
      parameters:
        `dilations inDilations pads outPads strides availableMemoryProportions partialsTypes planType
        perConvReservedTiles cycleBackOff enableConvDithering`.split(/\s+/),
    },
    countOutputs: (_, numInputs) => Math.ceil(numInputs / 3),
    expand(opx, nodes) {
      const { attrs } = opx;
      const count = Math.ceil(opx.numInputs() / 3);
      checkInteger("Its numConvs", attrs.numConvs ?? count, count, count, "invalid-attribute");
      if (opx.numOutputs() > count)
        throw new PoplarError(
          "argument-count",
          `It has ${opx.numOutputs()} outputs for ${count} convolutions.`,
        );
      for (const [name, neutral] of Object.entries({ inDilations: 1, outPads: 0 }))
        if (attrs[name as "inDilations" | "outPads"].some((value) => value !== neutral))
          throw invalidAttribute(name, `is not supported, unless each entry is ${neutral}.`);
      const ranks = range(count).map((i) => Math.max(0, opx.inShape(3 * i).length - 2));
      const [ends, ones] = [ranks.map((rank) => 2 * rank), ranks.map(() => 1)];
      const lengths = {
        dilations: ranks,
        pads: ends,
        strides: ranks,
        __available_memory: ones,
        __partials_type: ones,
      };
      const parts = Object.entries(lengths).map(
        ([name, each]) =>
          [name, partsOf<number | string>(name, attrs[name as keyof typeof lengths], each)] as const,
      );
      return range(count).map((i) =>
        nodes.add(
          "Conv",
          nodes.inputs.slice(3 * i, 3 * i + 3),
          Object.fromEntries(parts.map(([name, each]) => [name, each[i] as number[] | string[] | undefined])),
        ),
      );
    },
  }),

  /** (image × scale − offsets) × scales, with a fourth channel of zeros. An image of uint8 gives float16. */
  NormalizeImage: defineOp({
    inputs: 3,
    attributes: { scale: attr.float(1) },
    expand(opx, nodes) {
      const isBytes = opx.inType(0) === "uint8";
      const given = commonType(opx, "floats", isBytes ? [1, 2] : [0, 1, 2]);
      const type = isBytes ? "float16" : given;
      const outer = opx.inShape(0).slice(0, -1);
      checkInShape(opx, 0, "image", [outer[0], ...outer.slice(1), 3]);
      checkInShape(opx, 1, "offsets", [3]);
      checkInShape(opx, 2, "scales", [3]);
      if (opx.attrs.scale === 0) throw invalidAttribute("scale", "must not be 0.");
      const { minus, times } = arithmeticOf(nodes, "float32");
      const [image, offsets, scales] = range(3).map((index) => castTo(nodes, nodes.input(index), "float32"));
      const colours = castTo(nodes, times(minus(times(image, opx.attrs.scale), offsets), scales), type);
      return [nodes.add("Concat", [colours, spreadZeros(nodes, type, [...outer, 1])], { axis: -1 })];
    },
  }),
};
