/** Conv and ConvTranspose, and what the quantised convolutions share with them. */

import type { Sequence, Tensor, Type } from "@emu/poplar";
import { range, sameShape, show, showShape } from "@emu/poplar/internal";
import {
  ConvParams,
  calculateWeightDeltas,
  convolution,
  createInput,
  createWeights,
  getGradientParams,
} from "@emu/poplin";
import { type Fused, fusedConvolution } from "@emu/poplin/internal";
import { MAX_WINDOW } from "@emu/popnn/internal";
import { POPART_RULES } from "../../ir/popart-rules.js";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { planOptionsOf } from "../../opx/plan-options.js";
import { deviceType, fromDeviceType } from "../../tensors/data-type.js";
import { checkFits } from "../../tensors/limits.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { commonType, mismatch } from "../inputs.js";
import { autoPad, leadingShare, listOf, paddingOf, slidingAttributes } from "../sliding.js";
import type { Product } from "./product.js";

export const convAttributes = {
  ...slidingAttributes,
  auto_pad: autoPad,
  group: attr.int(1),
  kernel_shape: attr.ints(),
};

const transposeAttributes = { ...convAttributes, output_padding: attr.ints(), output_shape: attr.ints() };

type ConvAttributes = AttributesOf<typeof convAttributes>;

/** The parts of a convolution that read the same in either direction. */
function readWindow(
  attrs: ConvAttributes,
  x: readonly number[],
  w: readonly number[],
): Record<"field" | "kernel" | "strides" | "dilations" | "spans" | "pads", number[]> {
  if (x.length < 3 || w.length !== x.length) {
    throw mismatch(
      `The input is ${showShape(x)} and the weights are ${showShape(w)}, but both must have two dimensions and then equally many spatial ones.`,
    );
  }
  const [field, kernel] = [x.slice(2), w.slice(2)];
  if (attrs.kernel_shape?.length && !sameShape(attrs.kernel_shape, kernel))
    throw invalidAttribute(
      "kernel_shape",
      `is ${show(attrs.kernel_shape)}, but the weights are ${showShape(w)}.`,
    );
  if (attrs.group < 1 || w[0] % attrs.group !== 0)
    throw invalidAttribute(
      "group",
      `is ${attrs.group}, but must divide the first dimension of the weights, ${showShape(w)}.`,
    );
  const dilations = listOf("dilations", attrs.dilations, field.length, 1);
  return {
    field,
    kernel,
    strides: listOf("strides", attrs.strides, field.length, 1),
    dilations,
    spans: kernel.map((size, dim) => (size - 1) * dilations[dim] + 1),
    pads: listOf(
      "pads",
      attrs.auto_pad === "NOTSET" ? attrs.pads : undefined,
      2 * field.length,
      0,
      -MAX_WINDOW,
    ),
  };
}

function checkChannels(x: readonly number[], w: readonly number[], group: number, needed: number): void {
  if (x[1] === needed) return;
  throw mismatch(
    `The input ${showShape(x)} has ${x[1]} channels, but the weights ${showShape(w)}, with group ${group}, take ${needed}.`,
  );
}

/** A convolution of `x` with `w`, as ONNX shapes them. */
export function convParams(
  attrs: ConvAttributes,
  x: readonly number[],
  w: readonly number[],
  input: Type,
  output: Type,
): ConvParams {
  const { field, kernel, strides, dilations, spans, pads } = readWindow(attrs, x, w);
  checkChannels(x, w, attrs.group, w[1] * attrs.group);
  const [paddingLower, paddingUpper]: number[][] = [[], []];
  for (const [dim, size] of field.entries()) {
    const given = [pads[dim], pads[field.length + dim]] as const;
    [paddingLower[dim], paddingUpper[dim]] = paddingOf(attrs.auto_pad, given, size, spans[dim], strides[dim]);
    const padded = paddingLower[dim] + size + paddingUpper[dim];
    if (padded >= spans[dim]) continue;
    throw mismatch(
      `The kernel spans ${spans[dim]} along dimension ${dim + 2}, but the input ${showShape(x)} has only ${padded} there, with its padding.`,
    );
  }
  const chans = [w[1], w[0] / attrs.group, attrs.group] as const;
  return new ConvParams(
    input,
    output,
    x[0],
    field,
    kernel,
    ...chans,
    { paddingLower, paddingUpper },
    { dilation: dilations },
    { stride: strides },
  );
}

/** A transposed convolution is a plain one, of the input dilated by the strides with the kernel flipped. */
function transposedParams(
  attrs: AttributesOf<typeof transposeAttributes>,
  x: readonly number[],
  w: readonly number[],
  type: Type,
  popartRules: boolean,
): ConvParams {
  const { field, kernel, strides, dilations, spans, pads } = readWindow(attrs, x, w);
  checkChannels(x, w, attrs.group, w[0]);
  const rank = field.length;
  const extra = listOf("output_padding", attrs.output_padding, rank, 0);
  // Some exporters give the batch and the channels too.
  const given = attrs.output_shape?.length === x.length ? attrs.output_shape.slice(2) : attrs.output_shape;
  const same = attrs.auto_pad.startsWith("SAME") ? field.map((size, dim) => size * strides[dim]) : undefined;
  const wanted = given?.length ? listOf("output_shape", given, rank, 0) : same;
  const [paddingLower, paddingUpper]: number[][] = [[], []];
  for (const [dim, size] of field.entries()) {
    const full = (size - 1) * strides[dim] + spans[dim] + extra[dim];
    const total = wanted ? full - wanted[dim] : pads[dim] + pads[dim + rank];
    if (total > full)
      throw invalidAttribute(
        "pads",
        `removes ${total} along dimension ${dim + 2}, where the output has ${full}.`,
      );
    const cropped = Math.max(0, total);
    const share = leadingShare(cropped, attrs.auto_pad);
    // For an output_shape, PopART crops an odd element from the other end.
    const first = !wanted ? pads[dim] : popartRules && given?.length ? cropped - share : share;
    paddingLower.push(spans[dim] - 1 - first);
    paddingUpper.push(spans[dim] - 1 - (total - first) + extra[dim]);
  }
  const chans = [w[0] / attrs.group, w[1], attrs.group] as const;
  const flip = kernel.map(() => true);
  return new ConvParams(
    type,
    x[0],
    field,
    kernel,
    ...chans,
    { dilation: strides, paddingLower, paddingUpper },
    { dilation: dilations, flip },
  );
}

/** The model's weights as poplin has them. With `transposed`, the model has the input channels before the output channels. */
function toGrouped(w: Tensor, { numConvGroups }: ConvParams, transposed: boolean): Tensor {
  const grouped = w.reshapePartial(0, 1, [numConvGroups, w.dim(0) / numConvGroups]);
  return transposed ? grouped.dimRoll(2, 1) : grouped;
}

function fromGrouped(weights: Tensor, transposed: boolean): Tensor {
  return (transposed ? weights.dimRoll(2, 1) : weights).flatten(0, 2);
}

export function convProduct(opx: Opx<unknown>, params: ConvParams, transposed: boolean): Product<Fused> {
  const graph = opx.graph();
  // Planning takes time in proportion to the output's sides.
  checkFits({
    type: fromDeviceType(params.outputType),
    dims: [params.batchSize, params.getNumOutputChans(), ...params.getOutputFieldShape()],
  });
  const options = planOptionsOf(opx, "convolution");
  return {
    createFirst: (debug) => createInput(graph, params, debug, options),
    createSecond: (debug) => fromGrouped(createWeights(graph, params, debug, options), transposed),
    apply: (x, w, fused, prog) =>
      fusedConvolution(
        graph,
        x,
        toGrouped(w, params, transposed),
        params,
        false,
        fused,
        prog,
        opx.debugContext(),
        options,
      ),
  };
}

/** Input `index`, if the node has it: one value for each output channel. */
export function readBias(opx: Opx<unknown>, index: number, params: ConvParams): Tensor | undefined {
  if (!opx.hasInput(index)) return undefined;
  const channels = params.getNumOutputChans();
  if (sameShape(opx.inShape(index), [channels])) return opx.getInTensor(index);
  throw mismatch(`The bias is ${showShape(opx.inShape(index))}, but there are ${channels} output channels.`);
}

export function growConv(
  opx: Opx<unknown>,
  params: ConvParams,
  transposed: boolean,
  fused: Fused,
  prog: Sequence,
): Tensor {
  const { createFirst, createSecond, apply } = convProduct(opx, params, transposed);
  return apply(opx.getInTensor(0, createFirst), opx.getInTensor(1, createSecond), fused, prog);
}

/** A gradient takes the forward input and weights, one of them only for its shape, and then the output's gradient. */
function convGradientOp(
  grow: (opx: Opx<unknown>, params: ConvParams, transposed: boolean, prog: Sequence) => Tensor,
) {
  return defineOp({
    inputs: 3,
    attributes: { ...transposeAttributes, transposed: attr.int(0) },
    grow(opx, prog) {
      const type = deviceType(commonType(opx, "floats"));
      const given = [opx.attrs, opx.inShape(0), opx.inShape(1), type] as const;
      const transposed = opx.attrs.transposed !== 0;
      return grow(
        opx,
        transposed ? transposedParams(...given, opx.popartRules) : convParams(...given, type),
        transposed,
        prog,
      );
    },
  });
}

export const convGradientOps = {
  ConvDataGrad: convGradientOp((opx, params, transposed, prog) => {
    const [graph, options] = [opx.graph(), planOptionsOf(opx, "convolution")];
    const back = getGradientParams(params);
    const dy = opx.getInTensor(2, (debug) => createInput(graph, back, debug, options));
    const weights = toGrouped(opx.getInTensor(1), params, transposed);
    return convolution(graph, dy, weights, back, true, prog, opx.debugContext(), options);
  }),
  ConvWeightsGrad: convGradientOp((opx, params, transposed, prog) => {
    const [x, dy, options] = [opx.getInTensor(0), opx.getInTensor(2), planOptionsOf(opx, "convolution")];
    return fromGrouped(
      calculateWeightDeltas(opx.graph(), dy, x, params, prog, opx.debugContext(), options),
      transposed,
    );
  }),
};

/** The sum of `dy` over every axis but the channels. */
export function biasGradient(nodes: NodeWriter, dy: ModelTensor): ModelTensor {
  return nodes.add("ReduceSum", [dy, nodes.ints(range(dy.dims.length).toSpliced(1, 1))], { keepdims: 0 });
}

function convGradient(
  { x, dy, input, needs, own, nodes }: Backward<unknown>,
  transposed: boolean,
): Gradients {
  const attributes = { ...own(POPART_RULES, ...Object.keys(transposeAttributes)), transposed };
  const by = (type: string) => nodes.add(emuOperator(type), [x, input(1), dy], attributes);
  return [
    needs(0) && by("ConvDataGrad"),
    needs(1) && by("ConvWeightsGrad"),
    needs(2) && biasGradient(nodes, dy),
  ];
}

export const Conv = defineOp({
  inputs: [2, 3],
  attributes: convAttributes,
  grow(opx, prog) {
    const type = deviceType(commonType(opx, "floats"));
    const params = convParams(opx.attrs, opx.inShape(0), opx.inShape(1), type, type);
    return growConv(opx, params, false, { bias: readBias(opx, 2, params) }, prog);
  },
  gradient: (node) => convGradient(node, false),
});

export const ConvTranspose = defineOp({
  inputs: [2, 3],
  attributes: transposeAttributes,
  grow(opx, prog) {
    const params = transposedParams(
      opx.attrs,
      opx.inShape(0),
      opx.inShape(1),
      deviceType(commonType(opx, "floats")),
      opx.popartRules,
    );
    return growConv(opx, params, true, { bias: readBias(opx, 2, params) }, prog);
  },
  gradient: (node) => convGradient(node, true),
});
