/** A convolution as the planner's problem, and its tensors in that problem's shapes. */

import type { Graph, Tensor } from "@emu/poplar";
import { checkInstance, checkShape, range } from "@emu/poplar/internal";
import { checkElementType, checkTensorShape, checkTensors } from "@emu/poputil/internal";
import { chooseTypes, type PlanOptions, readSettings } from "../options.js";
import type { Plan } from "../plan/plan.js";
import { getPlan, type PlanningCache } from "../plan/planning-cache.js";
import { type Axis, batchAxis } from "../plan/problem.js";
import { ConvParams, type InputTransform } from "./conv-params.js";

/** The padding that comes first once a dimension is flipped. */
function leadingPadding({ flip, paddingLower, paddingUpper }: InputTransform, dim: number): number {
  return flip[dim] ? paddingUpper[dim] : paddingLower[dim];
}

export function axisOf(params: ConvParams, dim: number): Axis {
  const { inputTransform, kernelTransform, outputTransform } = params;
  const stride = outputTransform.stride[dim];
  const firstOutput = outputTransform.paddingLower[dim];
  const outputSize = params.getOutputSize(dim);
  const padding = leadingPadding(inputTransform, dim) - leadingPadding(kernelTransform, dim);
  return {
    inputSize: params.getTruncatedInputSize(dim),
    kernelSize: params.getTruncatedKernelSize(dim),
    outputSize,
    origin: outputTransform.truncationLower[dim] - firstOutput * stride - padding,
    stride,
    inputDilation: inputTransform.dilation[dim],
    kernelDilation: kernelTransform.dilation[dim],
    firstOutput,
    endOutput: outputSize - outputTransform.paddingUpper[dim],
  };
}

export function shapesOf(params: ConvParams): Record<"input" | "weights" | "output", number[]> {
  const { batchSize, numConvGroups, outputChannelsPerConvGroup, inputChannelsPerConvGroup } = params;
  return {
    input: [batchSize, params.getNumInputChans(), ...params.inputFieldShape],
    weights: [numConvGroups, outputChannelsPerConvGroup, inputChannelsPerConvGroup, ...params.kernelShape],
    output: [batchSize, params.getNumOutputChans(), ...params.getOutputFieldShape()],
  };
}

/** Checks a convolution's parameters and options, and plans it. */
export function planFor(
  api: string,
  graph: Graph,
  params: ConvParams,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Plan {
  checkTensors(api, graph, {});
  checkInstance(`${api}'s params`, params, ConvParams).validate();
  for (const [name, shape] of Object.entries(shapesOf(params))) checkShape(`${api}'s ${name}`, shape);
  const settings = readSettings(api, options, cache);
  const problem = {
    types: chooseTypes(api, params.inputType, params.outputType, settings),
    axes: [batchAxis(params.batchSize), ...range(params.getNumFieldDims()).map((dim) => axisOf(params, dim))],
    groups: params.numConvGroups,
    inChans: params.inputChannelsPerConvGroup,
    outChans: params.outputChannelsPerConvGroup,
  };
  return getPlan(graph.getTarget(), problem, settings);
}

/** Dimension 0 of `tensor` is the batch, or for weights stands in for it, and the spatial ones follow. */
export function flipped(tensor: Tensor, flips: readonly boolean[]): Tensor {
  return flips.reduce((result, flip, dim) => (flip ? result.reverse(dim + 1) : result), tensor);
}

/** The transforms that are views. The rest are in the plan's axes. */
export function truncatedAndFlipped(
  tensor: Tensor,
  { truncationLower, truncationUpper, flip }: InputTransform,
): Tensor {
  const ends = truncationUpper.map((count, dim) => tensor.dim(dim + 1) - count);
  return flipped(tensor.slice([0, ...truncationLower], [tensor.dim(0), ...ends]), flip);
}

/** [batch, channels, field…] as [batch, field…, groups, channels of a group]. */
export function toChannelsLast(tensor: Tensor, groups: number, chans: number): Tensor {
  const last = tensor.rank() - 1;
  return tensor.dimRoll(1, last).reshapePartial(last, last + 1, [groups, chans]);
}

export function toChannelsFirst(tensor: Tensor): Tensor {
  const last = tensor.rank() - 2;
  return tensor.flatten(last, last + 2).dimRoll(last, 1);
}

/** Where a problem's weights keep the groups, the output channels and the input channels. */
export function channelAxes(rank: number): number[] {
  return [rank + 2, rank + 3, rank + 1];
}

export function checkOperand(
  api: string,
  name: string,
  tensor: Tensor,
  params: ConvParams,
  shape: readonly number[],
  layout: string,
): void {
  checkElementType(api, name, tensor, [params.inputType]);
  checkTensorShape(api, name, tensor, shape, layout);
}
