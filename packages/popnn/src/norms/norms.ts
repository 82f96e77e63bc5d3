/** PopLibs' norms. Activations are [batch, channels, ...field], and `gamma` and `beta` are [channels]. */
import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  Tensor,
} from "@emu/poplar";
import { range, sameShape } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType } from "@emu/poputil/internal";
import {
  checkEpsilon,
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

/** Statistics of each channel, over the batch and the field: [channels]. */
export function batchNormStatistics(
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  ...settings: StatisticsSettings
): NormStatistics {
  return statistics("batchNormStatistics", "batch", graph, acts, eps, prog, settings);
}

/** (acts − mean) · invStdDev, with the results of `batchNormStatistics`. */
export function batchNormWhiten(
  graph: Graph,
  acts: Tensor,
  ...[mean, invStdDev, ...context]: WhitenArguments
): Tensor {
  return whiten("batchNormWhiten", "batch", graph, { acts, mean, invStdDev }, undefined, context)[1];
}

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
  if (!(rest[0] instanceof Tensor))
    return scaleChannels("batchNormalise", graph, acts, gamma, beta, rest as NormContext);
  const [mean, invStdDev, ...context] = rest as WhitenArguments;
  return whiten("batchNormalise", "batch", graph, { acts, mean, invStdDev }, { gamma, beta }, context);
}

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

/** (acts − mean) · invStdDev, with the results of `groupNormStatistics`. */
export function groupNormWhiten(
  graph: Graph,
  acts: Tensor,
  ...[mean, invStdDev, ...context]: WhitenArguments
): Tensor {
  return whiten(
    "groupNormWhiten",
    { groups: "inferred" },
    graph,
    { acts, mean, invStdDev },
    undefined,
    context,
  )[1];
}

/** `groupNormWhiten`, times `gamma`, plus `beta`. */
export function groupNormalise(graph: Graph, acts: Tensor, ...rest: NormaliseArguments): NormResults {
  const [gamma, beta, mean, invStdDev, ...context] = rest;
  return whiten(
    "groupNormalise",
    { groups: "inferred" },
    graph,
    { acts, mean, invStdDev },
    { gamma, beta },
    context,
  );
}

/** Statistics of each channel in each sample: [batch × channels]. */
export function instanceNormStatistics(
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  ...settings: StatisticsSettings
): NormStatistics {
  return statistics("instanceNormStatistics", "instance", graph, acts, eps, prog, settings);
}

/** (acts − mean) · invStdDev, with the results of `instanceNormStatistics`. */
export function instanceNormWhiten(
  graph: Graph,
  acts: Tensor,
  ...[mean, invStdDev, ...context]: WhitenArguments
): Tensor {
  return whiten("instanceNormWhiten", "instance", graph, { acts, mean, invStdDev }, undefined, context)[1];
}

/** `instanceNormWhiten`, times `gamma`, plus `beta`. */
export function instanceNormalise(graph: Graph, acts: Tensor, ...rest: NormaliseArguments): NormResults {
  const [gamma, beta, mean, invStdDev, ...context] = rest;
  return whiten("instanceNormalise", "instance", graph, { acts, mean, invStdDev }, { gamma, beta }, context);
}

/** Statistics of each sample, over its channels and field: [batch]. */
export function layerNormStatistics(
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  ...settings: StatisticsSettings
): NormStatistics {
  return statistics("layerNormStatistics", "layer", graph, acts, eps, prog, settings);
}

/** (acts − mean) · invStdDev, with the results of `layerNormStatistics`. */
export function layerNormWhiten(
  graph: Graph,
  acts: Tensor,
  ...[mean, invStdDev, ...context]: WhitenArguments
): Tensor {
  return whiten("layerNormWhiten", "layer", graph, { acts, mean, invStdDev }, undefined, context)[1];
}

/** `layerNormWhiten`, times `gamma`, plus `beta`. */
export function layerNormalise(graph: Graph, acts: Tensor, ...rest: NormaliseArguments): NormResults {
  const [gamma, beta, mean, invStdDev, ...context] = rest;
  return whiten("layerNormalise", "layer", graph, { acts, mean, invStdDev }, { gamma, beta }, context);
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
  checkElementType(api, "acts", acts, [FLOAT, HALF]);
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
