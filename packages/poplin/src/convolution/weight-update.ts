/** The gradients of a convolution's weights and biases, and their updates. */

import {
  Copy,
  type DebugContextLike,
  FLOAT,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { checkInstance, range } from "@emu/poplar/internal";
import { Operation, reduce, scaledAddTo } from "@emu/popops";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkFloats,
  checkScale,
  checkTensorShape,
  checkWritable,
} from "@emu/poputil/internal";
import { chooseTypes, type PlanOptions, readSettings, type Settings } from "../options.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import { channelsOf } from "./bias.js";
import { ConvParams } from "./conv-params.js";
import { checkOperand, shapesOf } from "./conv-plan.js";
import { addWeightDeltas, transposedAndFlipped } from "./weight-deltas.js";

function checkDeltas(
  api: string,
  zDeltas: Tensor,
  activations: Tensor,
  params: ConvParams,
  settings: Settings,
): void {
  checkInstance(`${api}'s params`, params, ConvParams).validate();
  checkFloats(api, { zDeltas, activations });
  chooseTypes(api, params.inputType, params.outputType, settings);
  const { input, output } = shapesOf(params);
  checkOperand(api, "zDeltas", zDeltas, params, output, "the shape of the forward output");
  checkOperand(api, "activations", activations, params, input, "the shape of the forward input");
}

function checkResult(api: string, name: string, t: Tensor, shape: readonly number[]): void {
  checkTensorShape(api, name, t, shape);
  checkWritable(api, name, t);
}

/** The gradient of a convolution's weights, from the gradient of its output, `zDeltas`, and its input. */
export function calculateWeightDeltas(
  graph: Graph,
  zDeltas: Tensor,
  activations: Tensor,
  fwdParams: ConvParams,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): Tensor {
  const api = "calculateWeightDeltas";
  checkCall(api, graph, { zDeltas, activations }, prog);
  const settings = readSettings(api, options, cache);
  checkDeltas(api, zDeltas, activations, fwdParams, settings);
  const args = { zDeltas, activations, params: { ...fwdParams }, options };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, args);
  return debug.addOutput(addWeightDeltas(graph, zDeltas, activations, fwdParams, settings, prog, debug));
}

/** Adds `scale` times `calculateWeightDeltas` to `weights`. To descend, the scale is minus the learning rate. */
export function convolutionWeightUpdate(
  graph: Graph,
  zDeltas: Tensor,
  weights: Tensor,
  activations: Tensor,
  params: ConvParams,
  scale: number | Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
  cache?: PlanningCache | null,
): void {
  const api = "convolutionWeightUpdate";
  const tensors = { zDeltas, weights, activations };
  checkCall(api, graph, tensors, prog);
  const settings = readSettings(api, options, cache);
  checkDeltas(api, zDeltas, activations, params, settings);
  checkFloats(api, { weights });
  checkResult(api, "weights", weights, shapesOf(params).weights);
  checkScale(api, graph, "scale", scale);
  const args = { ...tensors, params: { ...params }, scale, options };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, args);
  const deltas = addWeightDeltas(graph, zDeltas, activations, params, settings, prog, debug);
  scaledAddTo(graph, weights, deltas, scale, prog, debug);
}

/** Adds `scale` times the sum of each channel of `zDeltas` to `biases`. */
export function convolutionBiasUpdate(
  graph: Graph,
  zDeltas: Tensor,
  biases: Tensor,
  scale: number | Tensor,
  options: PlanOptions | undefined,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  const api = "convolutionBiasUpdate";
  checkCall(api, graph, { zDeltas, biases }, prog);
  readSettings(api, options, undefined);
  checkFloats(api, { zDeltas, biases });
  checkResult(api, "biases", biases.flatten(), [channelsOf(api, zDeltas)]);
  checkScale(api, graph, "scale", scale);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { zDeltas, biases, scale, options });
  const dims = range(zDeltas.rank()).filter((dim) => dim !== 1);
  const sums = reduce(graph, zDeltas, FLOAT, dims, Operation.ADD, prog, debug);
  scaledAddTo(graph, biases.flatten(), sums, scale, prog, debug);
}

/** Copies weights with their input and output channels exchanged and their kernel reversed. */
export function weightsTransposeChansFlipXY(
  graph: Graph,
  weightsIn: Tensor,
  weightsOut: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PlanOptions,
): void {
  const api = "weightsTransposeChansFlipXY";
  checkCall(api, graph, { weightsIn, weightsOut }, prog);
  readSettings(api, options, undefined);
  if (weightsIn.rank() < 3)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: weightsIn is ${weightsIn}, but must be [groups, output channels, input channels, kernel…].`,
    );
  checkElementType(api, "weightsOut", weightsOut, [weightsIn.elementType()]);
  const view = transposedAndFlipped(weightsIn);
  checkResult(api, "weightsOut", weightsOut, view.shape());
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { weightsIn, weightsOut, options });
  const source = view.intersectsWith(weightsOut) ? duplicate(graph, view, prog, debug) : view;
  prog.add(new Copy(source, weightsOut, false, debug));
}
