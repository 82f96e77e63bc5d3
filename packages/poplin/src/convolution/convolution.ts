import { Copy, type DebugContextLike, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { checkInstance } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkFlags,
  checkTensorShape,
  checkWritable,
} from "@emu/poputil/internal";
import { type Fused, lower } from "../lower/lower.js";
import { createInputOperand, createWeightsOperand } from "../lower/operands.js";
import type { PlanOptions } from "../options.js";
import { describePlan, type Plan } from "../plan/plan.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import { ConvParams } from "./conv-params.js";
import {
  channelAxes,
  checkOperand,
  flipped,
  planFor,
  shapesOf,
  toChannelsFirst,
  toChannelsLast,
  truncatedAndFlipped,
} from "./conv-plan.js";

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
  checkTensorShape(api, "out", out, shapesOf(params).output, "that of the result");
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
