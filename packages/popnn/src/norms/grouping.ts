/** The checked steps that batch, group, instance and layer norm share. They differ only in their `Grouping`. */

import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { checkInteger, option, parseOptions, product, range, show } from "@emu/poplar/internal";
import { cast } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFloats } from "@emu/poputil/internal";
import { applyNorm, invStdDevOf, moments } from "./normalise.js";

/** Options of the norms. */
export interface NormOptions {
  /** Whether channel c is in group `c % numGroups`, and not with its neighbours. False unless given. */
  readonly groupNormStridedChannelGrouping?: boolean | string;
}

export const OPTIONS = { groupNormStridedChannelGrouping: option.flag(false) };

/** How every norm's call ends. */
export type NormContext = [prog: Sequence, debugContext?: DebugContextLike, options?: NormOptions];

/** How every call for statistics ends. Halves accumulate in float, whatever `partialsType` says. */
export type StatisticsSettings = [
  unbiasedVarEstimate: boolean,
  stableAlgo?: boolean,
  partialsType?: Type,
  debugContext?: DebugContextLike,
  options?: NormOptions,
];

/** Which elements share statistics: those of a channel in the whole batch, or in one sample those of a group. */
export type Grouping = "batch" | "instance" | "layer" | { readonly groups: number | "inferred" };

/** Activations with their channels split into groups. */
interface Grouped {
  readonly view: Tensor;
  /** The dimensions of `view` that share statistics. */
  readonly dims: readonly number[];
  /** The shape in which statistics broadcast against `view`. */
  readonly statistics: readonly number[];
}

export function checkEpsilon(api: string, epsilon: number): void {
  if (Number.isFinite(epsilon) && epsilon >= 0) return;
  throw new PoplarError(
    "invalid-argument",
    `${api}: eps must be a number of at least 0, but is ${show(epsilon)}.`,
  );
}

export function checkActivations(
  api: string,
  graph: Graph,
  acts: Tensor,
  others: Record<string, Tensor>,
  prog: Sequence,
): void {
  checkCall(api, graph, { acts, ...others }, prog);
  checkFloats(api, { acts, ...others });
  if (acts.rank() < 2)
    throw new PoplarError(
      "invalid-shape",
      `${api}: acts is ${acts}, but must be [batch, channels, ...field].`,
    );
}

export function group(
  api: string,
  acts: Tensor,
  grouping: Grouping,
  options: NormOptions | undefined,
  mean?: Tensor,
): Grouped {
  const parsed = parseOptions(api, options, OPTIONS);
  const [batch, channels] = acts.shape();
  let view = acts;
  let kept = grouping === "batch" ? [1] : grouping === "layer" ? [0] : [0, 1];
  if (typeof grouping === "object") {
    const given = grouping.groups === "inferred" ? (mean?.numElements() ?? 0) / batch || 1 : grouping.groups;
    const groups = checkInteger(
      `${api}: the number of groups`,
      given,
      1,
      Math.max(1, channels),
      "shape-mismatch",
    );
    if (channels % groups !== 0)
      throw new PoplarError(
        "shape-mismatch",
        `${api}: ${groups} groups don't divide the ${channels} channels of ${acts}.`,
      );
    const strided = parsed.groupNormStridedChannelGrouping;
    view = acts.reshapePartial(1, 2, strided ? [channels / groups, groups] : [groups, channels / groups]);
    kept = [0, strided ? 2 : 1];
  }
  return {
    view,
    dims: range(view.rank()).filter((axis) => !kept.includes(axis)),
    statistics: view.shape().map((size, axis) => (kept.includes(axis) ? size : 1)),
  };
}

/** `t`, which must be a vector of the right length, in a shape that broadcasts. */
export function shaped(api: string, name: string, t: Tensor, shape: readonly number[]): Tensor {
  if (t.numElements() === product(shape)) return t.reshape(shape);
  throw new PoplarError(
    "shape-mismatch",
    `${api}: ${name} is ${t}, but must have ${product(shape)} elements.`,
  );
}

export function perChannel(api: string, name: string, t: Tensor, acts: Tensor): Tensor {
  return shaped(
    api,
    name,
    t,
    acts.shape().map((size, axis) => (axis === 1 ? size : 1)),
  );
}

export function statistics(
  api: string,
  grouping: Grouping,
  graph: Graph,
  acts: Tensor,
  eps: number,
  prog: Sequence,
  [unbiased, stable = false, partialsType = FLOAT, debugContext, options]: StatisticsSettings,
): [mean: Tensor, invStdDev: Tensor] {
  checkActivations(api, graph, acts, {}, prog);
  checkEpsilon(api, eps);
  const isFlag = (value: unknown): boolean => value === undefined || typeof value === "boolean";
  if (!isFlag(unbiased) || !isFlag(stable) || (partialsType !== FLOAT && partialsType !== HALF)) {
    throw new PoplarError(
      "invalid-argument",
      `${api}: before the debug context come unbiasedVarEstimate and stableAlgo, which are booleans, and partialsType, FLOAT or HALF; not ${show([unbiased, stable, partialsType])}.`,
    );
  }
  const { view, dims } = group(api, acts, grouping, options);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { acts, eps, unbiased, stable });
  const count = product(dims.map((dim) => view.dim(dim)));
  // In PopLibs, no elements have a mean and a variance of 0.
  const found = moments(graph, view, dims, stable, prog, debug, Math.max(1, count));
  const correction = unbiased && count > 1 ? count / (count - 1) : 1;
  const [mean, invStdDev] = [
    found.mean,
    invStdDevOf(graph, found.variance, eps, prog, debug, correction),
  ].map((t) => (acts.elementType() === FLOAT ? t : cast(graph, t, HALF, prog, debug)).flatten());
  debug.addOutputs({ mean, invStdDev });
  return [mean, invStdDev];
}

/** Without `affine`, the two results are the same. */
export function whiten(
  api: string,
  grouping: Grouping,
  graph: Graph,
  tensors: { acts: Tensor; mean: Tensor; invStdDev: Tensor },
  affine: { gamma: Tensor; beta: Tensor } | undefined,
  [prog, debugContext, options]: NormContext,
): [normalised: Tensor, whitened: Tensor] {
  const { acts, mean, invStdDev } = tensors;
  checkActivations(api, graph, acts, { mean, invStdDev, ...affine }, prog);
  const grouped = group(api, acts, grouping, options, mean);
  const terms = {
    mean: shaped(api, "mean", mean, grouped.statistics),
    invStdDev: shaped(api, "invStdDev", invStdDev, grouped.statistics),
  };
  const scaling = affine && {
    gamma: perChannel(api, "gamma", affine.gamma, acts),
    beta: perChannel(api, "beta", affine.beta, acts),
  };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...tensors, ...affine });
  const whitened = applyNorm(graph, grouped.view, terms, prog, debug).reshape(acts.shape());
  return [debug.addOutput(scaling ? applyNorm(graph, whitened, scaling, prog, debug) : whitened), whitened];
}

/** acts · gamma + beta, channel by channel. */
export function scaleChannels(
  api: string,
  graph: Graph,
  acts: Tensor,
  gamma: Tensor,
  beta: Tensor,
  [prog, debugContext, options]: NormContext,
): Tensor {
  checkActivations(api, graph, acts, { gamma, beta }, prog);
  parseOptions(api, options, OPTIONS);
  const terms = {
    gamma: perChannel(api, "the multiplicand", gamma, acts),
    beta: perChannel(api, "the addend", beta, acts),
  };
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { acts, gamma, beta });
  return debug.addOutput(applyNorm(graph, acts, terms, prog, debug));
}
