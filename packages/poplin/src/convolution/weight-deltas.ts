/** The gradient of a convolution's weights, as a product that sums over the batch and the field. */

import { concat, type DebugInfo, FLOAT, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import { Operation, pad, reduce } from "@emu/popops";
import { duplicate } from "@emu/poputil";
import { mapOnNextTiles } from "@emu/poputil/internal";
import { lower, type Operands } from "../lower/lower.js";
import { chooseTypes, type Settings } from "../options.js";
import { describePlan } from "../plan/plan.js";
import { getPlan } from "../plan/planning-cache.js";
import { type Axis, batchAxis, isDepthwise, type Problem, type Types } from "../plan/problem.js";
import { getGradientParams } from "./backward-params.js";
import type { ConvParams } from "./conv-params.js";
import { axisOf, channelAxes, flipped, toChannelsLast, truncatedAndFlipped } from "./conv-plan.js";

/** The longest kernel for `sumByRows`. The planner cannot share a kernel's taps among tiles. */
const MAX_ROW = 512;

/** `t` with zeros around it along `dim`. Each element of the edge has its own: one tile could not send them all. */
function bordered(graph: Graph, t: Tensor, dim: number, [before, after]: number[], debug: DebugInfo): Tensor {
  if (before + after === 0) return t;
  const edge = t.shape().with(dim, 1);
  const zeros = graph.addConstant(
    t.elementType(),
    edge,
    new Array(product(edge)).fill(0),
    debug.child("zeros"),
  );
  mapOnNextTiles(graph, zeros);
  return concat([zeros.broadcast(before, dim), t, zeros.broadcast(after, dim)], dim);
}

/** From [batch, field…, groups, chans] to [taps…, chans, groups, batch, outputs…]: what each tap meets at each output. */
function windowsOf(graph: Graph, input: Tensor, axes: readonly Axis[], debug: DebugInfo): Tensor {
  const outputs = axes.map((axis) => axis.endOutput - axis.firstOutput);
  const starts = axes.map((axis) => axis.origin + axis.firstOutput * axis.stride);
  const padded = axes.reduce((t, { stride, kernelSize, inputDilation, kernelDilation }, d) => {
    const spread = bordered(graph, t.expand([d + 2]), d + 2, [0, inputDilation - 1], debug).flatten(
      d + 1,
      d + 3,
    );
    const end = starts[d] + (outputs[d] - 1) * stride + (kernelSize - 1) * kernelDilation + 1;
    const margins = [-starts[d], end - spread.dim(d + 1)].map((count) => Math.max(0, count));
    return bordered(graph, spread, d + 1, margins, debug);
  }, input);
  const [batch, ...strides] = rowMajorStrides(padded.shape());
  const [groups, chans] = padded.shape().slice(-2);
  return viewRegion(padded, {
    offset: starts.reduce((offset, start, d) => offset + Math.max(0, start) * strides[d], 0),
    sizes: [...axes.map((axis) => axis.kernelSize), chans, groups, input.dim(0), ...outputs],
    strides: [
      ...axes.map((axis, d) => axis.kernelDilation * strides[d]),
      1,
      chans,
      batch,
      ...axes.map((axis, d) => axis.stride * strides[d]),
    ],
  });
}

/** Both operands are [batch, field…, groups, chans], without what the transforms cut off. */
interface DeltasCall {
  readonly graph: Graph;
  readonly settings: Settings;
  readonly types: Types;
  /** Of the forward pass. */
  readonly axes: readonly Axis[];
  readonly input: Tensor;
  readonly deltas: Tensor;
  readonly prog: Sequence;
  readonly debug: DebugInfo;
}

function multiply(
  { graph, settings, prog, debug }: DeltasCall,
  problem: Problem,
  operands: Operands,
): Tensor {
  const plan = getPlan(graph.getTarget(), problem, settings);
  debug.setValue("plan", describePlan(plan));
  return lower(graph, plan, operands, prog, debug);
}

/** One matrix product, with a row for each tap and input channel. */
function sumAsMatrices(call: DeltasCall): Tensor {
  const { graph, types, axes, input, deltas, debug } = call;
  const [groups, outChans] = deltas.shape().slice(-2);
  const rows = product(axes.map((axis) => axis.kernelSize)) * input.dim(input.rank() - 1);
  const summed = product(deltas.shape().slice(0, -2));
  return multiply(
    call,
    { types, axes: [batchAxis(rows)], groups, inChans: summed, outChans },
    {
      input: windowsOf(graph, input, axes, debug).reshape([rows, groups, summed]),
      weights: deltas.reshape([1, summed, groups, outChans]),
    },
  );
}

/**
 * A depthwise layer's matrices would have one column each. So every row of the output is the kernel of a depthwise
 * convolution, whose vectors lie along the channels, and the rows' results are added up.
 */
function sumByRows(call: DeltasCall): Tensor {
  const { graph, types, axes, input, deltas, prog, debug } = call;
  const [outer, last] = [axes.slice(0, -1), axes[axes.length - 1]];
  const [length, chans] = deltas.shape().slice(-3);
  const rows = deltas.numElements() / (length * chans);
  const taps = product(outer.map((axis) => axis.kernelSize));
  const along: Axis = {
    ...batchAxis(last.kernelSize),
    inputSize: last.inputSize,
    kernelSize: length,
    origin: last.origin + last.firstOutput * last.stride,
    stride: last.kernelDilation,
    inputDilation: last.inputDilation,
    kernelDilation: last.stride,
  };
  const groups = rows * chans;
  const windows = windowsOf(graph, input, [...outer, batchAxis(last.inputSize)], debug);
  const sums = multiply(
    call,
    {
      types: { ...types, partials: FLOAT, output: FLOAT },
      axes: [batchAxis(taps), along],
      groups,
      inChans: 1,
      outChans: 1,
    },
    {
      input: windows
        .reshape([taps, chans, rows, last.inputSize])
        .dimShuffle([0, 3, 2, 1])
        .reshape([taps, last.inputSize, groups, 1]),
      weights: deltas.reshape([rows, length, chans]).dimRoll(1).reshape([1, length, 1, groups, 1]),
    },
  );
  return reduce(
    graph,
    sums.reshape([taps * last.kernelSize, rows, chans]),
    types.output,
    [1],
    Operation.ADD,
    prog,
    debug,
  );
}

function sumOverOutputs(
  graph: Graph,
  zDeltas: Tensor,
  activations: Tensor,
  params: ConvParams,
  settings: Settings,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const rank = params.getNumFieldDims();
  const groups = params.numConvGroups;
  const [inChans, outChans] = [params.inputChannelsPerConvGroup, params.outputChannelsPerConvGroup];
  const axes = range(rank).map((dim) => axisOf(params, dim));
  const taps = axes.map((axis) => axis.kernelSize);
  const input = truncatedAndFlipped(toChannelsLast(activations, groups, inChans), params.inputTransform);
  const deltas = toChannelsLast(zDeltas, groups, outChans).slice(
    [0, ...axes.map((axis) => axis.firstOutput)],
    [params.batchSize, ...axes.map((axis) => axis.endOutput)],
  );
  const types = chooseTypes("calculateWeightDeltas", params.inputType, params.outputType, settings);
  const call = { graph, settings, types, axes, input, deltas, prog, debug };
  const rowLength = rank > 0 && deltas.numElements() > 0 ? deltas.dim(rank) : Infinity;
  const sum = isDepthwise({ groups, inChans, outChans }) && rowLength <= MAX_ROW ? sumByRows : sumAsMatrices;
  const sums = sum(call).reshape([1, ...taps, inChans, groups, outChans]);
  const { flip, truncationLower, truncationUpper } = params.kernelTransform;
  const isTruncated = [...truncationLower, ...truncationUpper].some((count) => count > 0);
  const kept = flipped(sums, flip);
  const all = isTruncated
    ? duplicate(graph, pad(graph, kept, [0, ...truncationLower], [0, ...truncationUpper]), prog, debug)
    : kept;
  return all.dimShufflePartial(channelAxes(rank), [1, 2, 3]).squeeze([0]);
}

/** The weights of the opposite pass: a view with the channels exchanged and the kernel reversed. */
export function transposedAndFlipped(weights: Tensor): Tensor {
  return range(weights.rank())
    .slice(3)
    .reduce((t, dim) => t.reverse(dim), weights.dimRoll(2, 1));
}

/** `calculateWeightDeltas`, of arguments that have been checked. */
export function addWeightDeltas(
  graph: Graph,
  zDeltas: Tensor,
  activations: Tensor,
  params: ConvParams,
  ...rest: [settings: Settings, prog: Sequence, debug: DebugInfo]
): Tensor {
  const isDilated = params.inputTransform.dilation.some((dilation) => dilation > 1);
  // Most of a dilated input's windows are zeros. The opposite pass has the same products, and strides over them.
  return isDilated && product(params.inputFieldShape) < product(params.getOutputFieldShape())
    ? transposedAndFlipped(sumOverOutputs(graph, activations, zDeltas, getGradientParams(params), ...rest))
    : sumOverOutputs(graph, zDeltas, activations, params, ...rest);
}
