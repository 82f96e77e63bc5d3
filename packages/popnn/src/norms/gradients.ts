/** The backward pass of PopLibs' norms. */

import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  Tensor,
  type Type,
} from "@emu/poplar";
import { parseOptions, range, show } from "@emu/poplar/internal";
import { cast, scaledAddTo } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFloats, checkScale, checkTensorShape, checkWritable } from "@emu/poputil/internal";
import { type NormBackwardOperands, normBackward } from "./backward.js";
import {
  checkActivations,
  type Grouping,
  group,
  type NormContext,
  type NormOptions,
  OPTIONS,
  perChannel,
  shaped,
} from "./grouping.js";

/** How every call for gradients ends. Halves accumulate in float, whatever `partialsType` says. */
export type NormGradientContext = [
  prog: Sequence,
  partialsType?: Type,
  debugContext?: DebugContextLike,
  options?: NormOptions,
];

/** The gradients of `gamma` and `beta`. */
export type NormParamDeltas = [gammaDelta: Tensor, betaDelta: Tensor];

/** A `…NormParamGradients` function. `gradsIn` is the gradient of the norm's output. */
export interface NormParamGradientsFunction {
  (
    graph: Graph,
    acts: Tensor,
    gradsIn: Tensor,
    mean: Tensor,
    iStdDev: Tensor,
    ...context: NormGradientContext
  ): NormParamDeltas;
  (graph: Graph, actsWhitened: Tensor, gradsIn: Tensor, ...context: NormGradientContext): NormParamDeltas;
}

/** A `…NormGradients` function. `gradsIn` is the gradient of the norm's output. */
export interface NormGradientsFunction {
  (
    graph: Graph,
    acts: Tensor,
    gradsIn: Tensor,
    mean: Tensor,
    invStdDev: Tensor,
    gamma: Tensor,
    ...context: NormGradientContext
  ): Tensor;
  (
    graph: Graph,
    actsWhitened: Tensor,
    gradsIn: Tensor,
    invStdDev: Tensor,
    gamma: Tensor,
    ...context: NormGradientContext
  ): Tensor;
}

/** A `…NormParamUpdate` function. */
export type NormParamUpdateFunction = (
  graph: Graph,
  gammaDelta: Tensor,
  betaDelta: Tensor,
  scale: number | Tensor,
  gamma: Tensor,
  beta: Tensor,
  ...context: NormContext
) => void;

type Given = { acts: Tensor; gradsIn: Tensor } & Partial<Record<"mean" | "invStdDev" | "gamma", Tensor>>;

interface Prepared {
  /** With the channels split into groups, if the statistics are of groups. */
  readonly operands: NormBackwardOperands;
  readonly dims: readonly number[];
  /** The dimensions that are not the channels'. */
  readonly paramDims: readonly number[];
  readonly debug: PoplibsOpDebugInfo;
}

function prepare(
  api: string,
  grouping: Grouping,
  graph: Graph,
  given: Given,
  [prog, partialsType = FLOAT, debugContext, options]: NormGradientContext,
): Prepared {
  const { acts, gradsIn, mean, invStdDev, gamma } = given;
  checkActivations(api, graph, acts, given, prog);
  if (partialsType !== FLOAT && partialsType !== HALF)
    throw new PoplarError(
      "invalid-argument",
      `${api}: before the debug context comes partialsType, FLOAT or HALF; not ${show(partialsType)}.`,
    );
  checkTensorShape(api, "gradsIn", gradsIn, acts.shape(), "that of acts");
  const { view, dims, statistics } = group(api, acts, grouping, options, invStdDev);
  const channelDims = view.rank() > acts.rank() ? [1, 2] : [1];
  const paramShape = view.shape().map((size, axis) => (channelDims.includes(axis) ? size : 1));
  const operands = {
    acts: view,
    gradient: gradsIn.reshape(view.shape()),
    mean: mean && shaped(api, "mean", mean, statistics),
    invStdDev: invStdDev && shaped(api, "invStdDev", invStdDev, statistics),
    gamma: gamma && perChannel(api, "gamma", gamma, acts).reshape(paramShape),
  };
  const paramDims = range(view.rank()).filter((axis) => !channelDims.includes(axis));
  return { operands, dims, paramDims, debug: new PoplibsOpDebugInfo(graph, debugContext, api, given) };
}

function paramGradients(api: string, grouping: Grouping): NormParamGradientsFunction {
  return (graph: Graph, acts: Tensor, gradsIn: Tensor, ...rest: unknown[]): NormParamDeltas => {
    const statistics = rest[0] instanceof Tensor && {
      mean: rest.shift() as Tensor,
      invStdDev: rest.shift() as Tensor,
    };
    const context = rest as NormGradientContext;
    const { operands, paramDims, debug } = prepare(
      api,
      grouping,
      graph,
      { acts, gradsIn, ...statistics },
      context,
    );
    const found = normBackward(
      graph,
      operands,
      { gammaDims: paramDims, betaDims: paramDims },
      context[0],
      debug,
    );
    const [gammaDelta, betaDelta] = [found.gamma, found.beta].map((t) =>
      cast(graph, t as Tensor, gradsIn.elementType(), context[0], debug).flatten(),
    );
    debug.addOutputs({ gammaDelta, betaDelta });
    return [gammaDelta, betaDelta];
  };
}

function inputGradients(api: string, grouping: Grouping): NormGradientsFunction {
  return (graph: Graph, acts: Tensor, gradsIn: Tensor, ...rest: unknown[]): Tensor => {
    const centre = rest[2] instanceof Tensor && { mean: rest.shift() as Tensor };
    const [invStdDev, gamma, ...context] = rest as [Tensor, Tensor, ...NormGradientContext];
    const given = { acts, gradsIn, ...centre, invStdDev, gamma };
    const { operands, dims, debug } = prepare(api, grouping, graph, given, context);
    const { input } = normBackward(graph, operands, { dims, isWhitened: !centre }, context[0], debug);
    return debug.addOutput((input as Tensor).reshape(acts.shape()));
  };
}

function paramUpdate(api: string): NormParamUpdateFunction {
  return (graph, gammaDelta, betaDelta, scale, gamma, beta, prog, debugContext, options) => {
    const tensors = { gammaDelta, betaDelta, gamma, beta };
    checkCall(api, graph, tensors, prog);
    parseOptions(api, options, OPTIONS);
    checkScale(api, graph, "scale", scale);
    checkFloats(api, tensors);
    const updates = (["gamma", "beta"] as const).map((name) => {
      checkWritable(api, name, tensors[name]);
      return [tensors[name], shaped(api, `${name}Delta`, tensors[`${name}Delta`], tensors[name].shape())];
    });
    const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...tensors, scale });
    for (const [parameter, delta] of updates) scaledAddTo(graph, parameter, delta, scale, prog, debug);
  };
}

const GROUPS: Grouping = { groups: "inferred" };

/** The gradients of `batchNormalise`'s gamma and beta: [channels]. */
export const batchNormParamGradients: NormParamGradientsFunction = paramGradients(
  "batchNormParamGradients",
  "batch",
);
/** The gradient of `batchNormalise`'s activations, through their statistics too. */
export const batchNormGradients: NormGradientsFunction = inputGradients("batchNormGradients", "batch");
/** Adds `scale` times its delta to each of `gamma` and `beta`. */
export const batchNormParamUpdate: NormParamUpdateFunction = paramUpdate("batchNormParamUpdate");

/** The gradients of `instanceNormalise`'s gamma and beta: [channels]. */
export const instanceNormParamGradients: NormParamGradientsFunction = paramGradients(
  "instanceNormParamGradients",
  "instance",
);
/** The gradient of `instanceNormalise`'s activations, through their statistics too. */
export const instanceNormGradients: NormGradientsFunction = inputGradients(
  "instanceNormGradients",
  "instance",
);
/** Adds `scale` times its delta to each of `gamma` and `beta`. */
export const instanceNormParamUpdate: NormParamUpdateFunction = paramUpdate("instanceNormParamUpdate");

/** The gradients of `layerNormalise`'s gamma and beta: [channels]. */
export const layerNormParamGradients: NormParamGradientsFunction = paramGradients(
  "layerNormParamGradients",
  "layer",
);
/** The gradient of `layerNormalise`'s activations, through their statistics too. */
export const layerNormGradients: NormGradientsFunction = inputGradients("layerNormGradients", "layer");
/** Adds `scale` times its delta to each of `gamma` and `beta`. */
export const layerNormParamUpdate: NormParamUpdateFunction = paramUpdate("layerNormParamUpdate");

/** The gradients of `groupNormalise`'s gamma and beta: [channels]. */
export const groupNormParamGradients: NormParamGradientsFunction = paramGradients(
  "groupNormParamGradients",
  GROUPS,
);
/** The gradient of `groupNormalise`'s activations, through their statistics too. */
export const groupNormGradients: NormGradientsFunction = inputGradients("groupNormGradients", GROUPS);
/** Adds `scale` times its delta to each of `gamma` and `beta`. */
export const groupNormParamUpdate: NormParamUpdateFunction = paramUpdate("groupNormParamUpdate");
