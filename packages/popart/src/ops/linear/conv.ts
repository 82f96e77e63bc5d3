/** Conv and ConvTranspose, and what the quantised convolutions share with them. */
import { PoplarError, type Sequence, type Tensor, type Type } from "@emu/poplar";
import { sameShape, show, showShape } from "@emu/poplar/internal";
import { ConvParams, createInput, createWeights } from "@emu/poplin";
import { type Fused, fusedConvolution } from "@emu/poplin/internal";
import { MAX_WINDOW } from "@emu/popnn/internal";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { planOptionsOf } from "../../opx/plan-options.js";
import { deviceType, fromDeviceType } from "../../tensors/data-type.js";
import { checkFits } from "../../tensors/limits.js";
import { commonType } from "../elementwise/declare.js";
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
    throw new PoplarError(
      "shape-mismatch",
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
  throw new PoplarError(
    "shape-mismatch",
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
    throw new PoplarError(
      "shape-mismatch",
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
    const first = wanted ? leadingShare(Math.max(0, total), attrs.auto_pad) : pads[dim];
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

/** With `transposed`, the model's weights have their input channels before their output channels. */
export function convProduct(opx: Opx<unknown>, params: ConvParams, transposed: boolean): Product<Fused> {
  const graph = opx.graph();
  // Planning takes time in proportion to the output's sides.
  checkFits({
    type: fromDeviceType(params.outputType),
    dims: [params.batchSize, params.getNumOutputChans(), ...params.getOutputFieldShape()],
  });
  const options = planOptionsOf(opx, "convolution");
  const exchanged = (weights: Tensor): Tensor => (transposed ? weights.dimRoll(2, 1) : weights);
  const grouped = (w: Tensor): Tensor =>
    w.reshapePartial(0, 1, [params.numConvGroups, w.dim(0) / params.numConvGroups]);
  return {
    createFirst: (debug) => createInput(graph, params, debug, options),
    createSecond: (debug) => exchanged(createWeights(graph, params, debug, options)).flatten(0, 2),
    apply: (x, w, fused, prog) =>
      fusedConvolution(
        graph,
        x,
        exchanged(grouped(w)),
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
  throw new PoplarError(
    "shape-mismatch",
    `The bias is ${showShape(opx.inShape(index))}, but there are ${channels} output channels.`,
  );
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

export const Conv = defineOp({
  inputs: [2, 3],
  attributes: convAttributes,
  grow(opx, prog) {
    const type = deviceType(commonType(opx, "floats"));
    const params = convParams(opx.attrs, opx.inShape(0), opx.inShape(1), type, type);
    return growConv(opx, params, false, { bias: readBias(opx, 2, params) }, prog);
  },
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
    );
    return growConv(opx, params, true, { bias: readBias(opx, 2, params) }, prog);
  },
});
