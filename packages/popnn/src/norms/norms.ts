/** PopLibs' norms. Activations are [batch, channels, ...field], and `gamma` and `beta` are [channels]. */

import { type DebugContextLike, type Graph, PoplarError, type Sequence, Tensor } from "@emu/poplar";
import { range, sameShape } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkFloats } from "@emu/poputil/internal";
import {
  checkEpsilon,
  type Grouping,
  type NormContext,
  type StatisticsSettings,
  scaleChannels,
  statistics,
  whiten,
} from "./grouping.js";
import { normalise } from "./normalise.js";

/** The mean, and the inverse of the standard deviation. */
export type NormStatistics = [mean: Tensor, invStdDev: Tensor];
/** The activations after `gamma` and `beta`, and before. */
export type NormResults = [normalised: Tensor, whitened: Tensor];
/** What follows the activations in a call that whitens them. */
export type WhitenArguments = [mean: Tensor, invStdDev: Tensor, ...context: NormContext];
/** What follows the activations in a call that also scales and shifts them. */
export type NormaliseArguments = [gamma: Tensor, beta: Tensor, ...whiten: WhitenArguments];
/** A `…NormStatistics` function. */
export type StatisticsFunction = (
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  ...settings: StatisticsSettings
) => NormStatistics;
/** A `…NormWhiten` function. */
export type WhitenFunction = (graph: Graph, acts: Tensor, ...rest: WhitenArguments) => Tensor;
/** A `…Normalise` function. */
export type NormaliseFunction = (graph: Graph, acts: Tensor, ...rest: NormaliseArguments) => NormResults;

function measurer(api: string, grouping: Grouping): StatisticsFunction {
  return (graph, acts, eps, prog, ...settings) => statistics(api, grouping, graph, acts, eps, prog, settings);
}

function whitener(api: string, grouping: Grouping): WhitenFunction {
  return (graph, acts, mean, invStdDev, ...context) =>
    whiten(api, grouping, graph, { acts, mean, invStdDev }, undefined, context)[1];
}

function normaliser(api: string, grouping: Grouping): NormaliseFunction {
  return (graph, acts, gamma, beta, mean, invStdDev, ...context) =>
    whiten(api, grouping, graph, { acts, mean, invStdDev }, { gamma, beta }, context);
}

/** Statistics of each channel, over the batch and the field: [channels]. */
export const batchNormStatistics: StatisticsFunction = measurer("batchNormStatistics", "batch");
/** Statistics of each channel in each sample: [batch × channels]. */
export const instanceNormStatistics: StatisticsFunction = measurer("instanceNormStatistics", "instance");
/** Statistics of each sample, over its channels and field: [batch]. */
export const layerNormStatistics: StatisticsFunction = measurer("layerNormStatistics", "layer");

/** Statistics of each group of channels in each sample: [batch × numGroups]. */
export function groupNormStatistics(
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  numGroups: number,
  ...settings: StatisticsSettings
): NormStatistics {
  return statistics("groupNormStatistics", { groups: numGroups }, graph, acts, eps, prog, settings);
}

/** (acts − mean) · invStdDev, with the results of `batchNormStatistics`. */
export const batchNormWhiten: WhitenFunction = whitener("batchNormWhiten", "batch");
/** (acts − mean) · invStdDev, with the results of `instanceNormStatistics`. */
export const instanceNormWhiten: WhitenFunction = whitener("instanceNormWhiten", "instance");
/** (acts − mean) · invStdDev, with the results of `layerNormStatistics`. */
export const layerNormWhiten: WhitenFunction = whitener("layerNormWhiten", "layer");
/** (acts − mean) · invStdDev, with the results of `groupNormStatistics`. */
export const groupNormWhiten: WhitenFunction = whitener("groupNormWhiten", { groups: "inferred" });

/** `instanceNormWhiten`, times `gamma`, plus `beta`. */
export const instanceNormalise: NormaliseFunction = normaliser("instanceNormalise", "instance");
/** `layerNormWhiten`, times `gamma`, plus `beta`. */
export const layerNormalise: NormaliseFunction = normaliser("layerNormalise", "layer");
/** `groupNormWhiten`, times `gamma`, plus `beta`. */
export const groupNormalise: NormaliseFunction = normaliser("groupNormalise", { groups: "inferred" });

/** `batchNormWhiten`, times `gamma`, plus `beta`. */
export function batchNormalise(graph: Graph, acts: Tensor, ...rest: NormaliseArguments): NormResults;
/** The same for inference, with the statistics folded into one multiplicand and one addend for each channel. */
export function batchNormalise(
  graph: Graph,
  acts: Tensor,
  combinedMultiplicand: Tensor,
  addend: Tensor,
  ...context: NormContext
): Tensor;
export function batchNormalise(
  graph: Graph,
  acts: Tensor,
  gamma: Tensor,
  beta: Tensor,
  ...rest: unknown[]
): NormResults | Tensor {
  return rest[0] instanceof Tensor
    ? normaliser("batchNormalise", "batch")(graph, acts, gamma, beta, ...(rest as WhitenArguments))
    : scaleChannels("batchNormalise", graph, acts, gamma, beta, rest as NormContext);
}

/** A transformer's layer norm in one step, over the last dimensions of `acts`: those that `gamma` and `beta` have. */
export function layerNorm(
  graph: Graph,
  acts: Tensor,
  gamma: Tensor,
  beta: Tensor,
  eps: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "layerNorm";
  checkCall(api, graph, { acts, gamma, beta }, prog);
  checkFloats(api, { acts });
  checkEpsilon(api, eps);
  const dims = range(acts.rank()).slice(Math.max(0, acts.rank() - gamma.rank()));
  for (const [name, t] of Object.entries({ gamma, beta })) {
    checkElementType(api, name, t, [acts.elementType()]);
    if (
      dims.length === 0 ||
      !sameShape(
        t.shape(),
        dims.map((dim) => acts.dim(dim)),
      )
    )
      throw new PoplarError(
        "shape-mismatch",
        `${api}: ${name} is ${t}, but gamma and beta must both have the last dimensions of ${acts}.`,
      );
  }
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { acts, gamma, beta, eps });
  return debug.addOutput(normalise(graph, acts, dims, eps, { gamma, beta }, prog, debug).output);
}
