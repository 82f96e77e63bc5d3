import {
  Copy,
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { checkInstance, checkShape, range, sameShape, showShape } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkFlags, checkTensors, checkWritable } from "@emu/poputil/internal";
import { ConvParams, type InputTransform } from "./conv-params.js";
import { type Fused, lower } from "./lower/lower.js";
import { createInputOperand, createWeightsOperand } from "./lower/operands.js";
import { chooseTypes, type PlanOptions, readSettings } from "./options.js";
import { describePlan, type Plan } from "./plan/plan.js";
import { getPlan, type PlanningCache } from "./plan/planning-cache.js";
import { type Axis, batchAxis } from "./plan/problem.js";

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

function toChannelsFirst(tensor: Tensor): Tensor {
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
  if (sameShape(tensor.shape(), shape)) return;
  throw new PoplarError(
    "shape-mismatch",
    `${api}: ${name} is ${tensor}, but the parameters call for ${showShape(shape)}, which is ${layout}.`,
  );
}

/** Checks all of a call to `convolution`, and plans it. */
export function checkConvolution(
  graph: Graph,
  input: Tensor,
  weights: Tensor,
  params: ConvParams,
  transposeAndFlipWeights: boolean,
  prog: Sequence,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Plan {
  checkCall("convolution", graph, { in: input, weights }, prog);
  checkFlags("convolution", { transposeAndFlipWeights });
  const plan = planFor("convolution", graph, params, options, cache);
  const { inChans, outChans } = plan.problem;
  const shapes = shapesOf(params);
  const chans = transposeAndFlipWeights
    ? "input channels, output channels"
    : "output channels, input channels";
  const weightsShape = transposeAndFlipWeights
    ? shapes.weights.toSpliced(1, 2, inChans, outChans)
    : shapes.weights;
  checkOperand("convolution", "in", input, params, shapes.input, "[batch, channels, field…]");
  checkOperand("convolution", "weights", weights, params, weightsShape, `[groups, ${chans}, kernel…]`);
  return plan;
}

/** `convolution`, with further work folded into its last stage. The caller vouches for `fused`. */
export function fusedConvolution(
  graph: Graph,
  input: Tensor,
  weights: Tensor,
  params: ConvParams,
  transposeAndFlipWeights: boolean,
  fused: Fused,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Tensor {
  const plan = checkConvolution(graph, input, weights, params, transposeAndFlipWeights, prog, options, cache);
  const { groups, inChans, outChans } = plan.problem;
  const args = { in: input, weights, params: { ...params }, transposeAndFlipWeights, options };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "convolution", args);
  debug.setValue("plan", describePlan(plan));
  const rank = params.getNumFieldDims();
  const source = transposeAndFlipWeights ? [1, 3, 2] : [1, 2, 3];
  const taps = weights.expand([0]).dimShufflePartial(source, channelAxes(rank));
  const forward = flipped(taps, new Array(rank).fill(transposeAndFlipWeights));
  const operands = {
    input: truncatedAndFlipped(toChannelsLast(input, groups, inChans), params.inputTransform),
    weights: truncatedAndFlipped(forward, params.kernelTransform),
    bias: fused.bias?.reshape([groups, outChans]),
    residual: fused.residual && toChannelsLast(fused.residual, groups, outChans),
    clamp: fused.clamp,
  };
  return debug.addOutput(toChannelsFirst(lower(graph, plan, operands, prog, debug)));
}

/**
 * Convolves `input`, [batch, channels, field…], with `weights`, [groups, output channels, input channels, kernel…].
 * With `transposeAndFlipWeights` they are those of the opposite pass: channels exchanged, and the kernel reversed.
 */
export function convolution(
  graph: Graph,
  input: Tensor,
  weights: Tensor,
  params: ConvParams,
  transposeAndFlipWeights: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Tensor {
  return fusedConvolution(
    graph,
    input,
    weights,
    params,
    transposeAndFlipWeights,
    {},
    prog,
    debugContext,
    options,
    cache,
  );
}

/** `convolution`, into a tensor that exists. */
export function convolutionWithOutput(
  graph: Graph,
  input: Tensor,
  weights: Tensor,
  out: Tensor,
  params: ConvParams,
  transposeAndFlipWeights: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): void {
  const api = "convolutionWithOutput";
  const tensors = { in: input, weights, out };
  checkCall(api, graph, tensors, prog);
  checkInstance(`${api}'s params`, params, ConvParams).validate();
  checkElementType(api, "out", out, [params.outputType]);
  const shape = shapesOf(params).output;
  if (!sameShape(out.shape(), shape))
    throw new PoplarError("shape-mismatch", `${api}: out is ${out}, but the result is ${showShape(shape)}.`);
  checkWritable(api, "out", out);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, tensors);
  const result = convolution(
    graph,
    input,
    weights,
    params,
    transposeAndFlipWeights,
    prog,
    debug,
    options,
    cache,
  );
  prog.add(new Copy(result, out, false, debug));
}

/** A mapped input for `convolution` with these parameters and options. */
export function createInput(
  graph: Graph,
  params: ConvParams,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Tensor {
  const plan = planFor("createInput", graph, params, options, cache);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "createInput", {
    params: { ...params },
    options,
  });
  const input = createInputOperand(graph, plan, [params.batchSize, ...params.inputFieldShape], debug);
  return debug.addOutput(toChannelsFirst(flipped(input, params.inputTransform.flip)));
}

/** Mapped weights for `convolution` with these parameters and options. */
export function createWeights(
  graph: Graph,
  params: ConvParams,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Tensor {
  const plan = planFor("createWeights", graph, params, options, cache);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "createWeights", {
    params: { ...params },
    options,
  });
  const taps = flipped(
    createWeightsOperand(graph, plan, [1, ...params.kernelShape], debug),
    params.kernelTransform.flip,
  );
  return debug.addOutput(
    taps.dimShufflePartial(channelAxes(params.getNumFieldDims()), [1, 2, 3]).squeeze([0]),
  );
}

/** How `convolution` would spread its work, as text. */
export function reportPlanInfo(
  graph: Graph,
  params: ConvParams,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): string {
  return describePlan(planFor("reportPlanInfo", graph, params, options, cache));
}
