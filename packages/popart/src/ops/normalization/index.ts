/** Operators that rescale their input by its statistics. */

import { FLOAT, type Sequence, type Tensor } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { keepDims, moments, type Normalised, normalise } from "@emu/popnn/internal";
import { expr, map, Operation, reduce } from "@emu/popops";
import { broadcastToMatch } from "@emu/poputil";
import { type AttributesOf, attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import { normalizeAxes, normalizeAxis, type Opx } from "../../opx/opx.js";
import { widened } from "../elementwise/gradients.js";
import { channelsFirstInput } from "../reductions.js";
import { BatchNormalization, GraphcoreBatchNormalization, TrainingBatchNormalization } from "./batch.js";
import { NormalizationGrad, normGradient } from "./gradient.js";
import { EPSILON, floating, inverseRms, onlyAlong, parameter, setFromFloats } from "./operands.js";

const { _1, Abs, Add, Const, Divide, Equal, Mul, Select, Sqrt, Sub } = expr;

/** MeanVarianceNormalization adds this to the standard deviation. */
const LEAST_DEVIATION = 1e-9;
/** ONNX's number for bfloat16, which is the other type that statistics may be stashed in. */
const STASH_BFLOAT16 = 16;

/** Normalises [batch, channels, ...field] over every axis but the batch and `kept`, with inputs 1 and 2 along `axes`. */
function normaliseFrom(
  opx: Opx<{ epsilon: number }>,
  x: Tensor,
  kept: number,
  axes: readonly number[],
  prog: Sequence,
): Normalised {
  const affine = { gamma: parameter(opx, 1, x, axes), beta: parameter(opx, 2, x, axes) };
  return normalise(
    opx.graph(),
    floating(x),
    range(x.rank()).filter((axis) => axis !== 0 && axis !== kept),
    opx.attrs.epsilon,
    affine,
    prog,
    opx.debugContext(),
  );
}

/** Marks a group norm whose channel `c` is in group `c % num_groups`. */
export const STRIDED_GROUPS = "__strided_groups";

type GroupAttributes = { epsilon: number; num_groups: number };

/** The input's shape with its channels split into groups, the axis of the groups, and those of the scale and the bias. */
function groupsOf(
  opx: Opx<GroupAttributes>,
  perChannel: boolean,
): { shape: number[]; kept: number; axes: number[] } {
  const [batch, channels, ...field] = opx.inShape(0);
  const groups = intAttribute(opx.attrs, "num_groups", 1, Math.max(1, channels));
  if (channels % groups !== 0)
    throw invalidAttribute("num_groups", `is ${groups}, which does not divide the ${channels} channels.`);
  const split = [groups, channels / groups];
  const isStrided = opx.devicex.node.attributes.has(STRIDED_GROUPS);
  const shape = [batch, ...(isStrided ? split.toReversed() : split), ...field];
  return { shape, kept: isStrided ? 2 : 1, axes: perChannel ? [1, 2] : [1] };
}

/** Opset 18 has a scale for each group, but exporters wrote one for each channel even then. */
function hasChannelScales(opx: Opx<GroupAttributes>): boolean {
  return opx.opset >= 21 || product(opx.inShape(1)) !== opx.attrs.num_groups;
}

function normaliseGroups(opx: Opx<GroupAttributes>, perChannel: boolean, prog: Sequence): Normalised {
  const x = channelsFirstInput(opx);
  const { shape, kept, axes } = groupsOf(opx, perChannel);
  const result = normaliseFrom(opx, x.reshape(shape), kept, axes, prog);
  return { ...result, output: result.output.reshape(x.shape()) };
}

/** The gradient of `normaliseFrom`, whose `x` had this `shape`. */
function gradientFrom(
  node: Backward<{ epsilon: number }>,
  { shape, kept, axes }: ReturnType<typeof groupsOf>,
): Gradients {
  const dims = range(shape.length).filter((axis) => axis !== 0 && axis !== kept);
  return normGradient(node, {
    dims,
    epsilon: node.attrs.epsilon,
    shape,
    parameterShape: onlyAlong(shape, axes),
  });
}

const LAYER = { ...EPSILON, axis: attr.int(-1), stash_type: attr.int(1) };

/** The input's axes from `axis` on. There may be none. */
function trailingAxes(opx: Opx<{ axis: number }>): number[] {
  const [{ axis }, rank] = [opx.attrs, opx.inShape(0).length];
  return range(rank).slice(axis === rank ? axis : normalizeAxis(axis, rank));
}

function layerGradient(isUncentred: boolean): (node: Backward<AttributesOf<typeof LAYER>>) => Gradients {
  return (node) =>
    normGradient(node, { dims: trailingAxes(node.opx), epsilon: node.attrs.epsilon, isUncentred });
}

/** MeanVarianceNormalization's axes. None stands for all. */
function whitenedAxes(opx: Opx<{ axes: readonly number[] }>): number[] {
  const [{ axes }, rank] = [opx.attrs, opx.inShape(0).length];
  return axes.length > 0 ? normalizeAxes(axes, rank) : range(rank);
}

/** Divides by the root of the mean square, and scales. The result has the scale's type. */
function growRmsNorm(opx: Opx<AttributesOf<typeof LAYER>>, prog: Sequence): void {
  const x = floating(opx.getInTensor(0));
  const scale = broadcastToMatch(floating(opx.getInTensor(1)), x.shape());
  const dims = trailingAxes(opx);
  const inverse = inverseRms(opx, x, dims, prog);
  setFromFloats(opx, 0, ([value, factor, gamma]) => Mul(Mul(value, factor), gamma), [x, inverse, scale], 1);
  if (opx.hasOutput(1)) opx.setOutTensor(1, inverse, "float32");
}

export const normalizationOps = {
  BatchNormalization,
  InstanceNormalization: defineOp({
    inputs: 3,
    attributes: EPSILON,
    grow: (opx, prog) => normaliseFrom(opx, channelsFirstInput(opx), 1, [1], prog).output,
    gradient: (node) => gradientFrom(node, { shape: [...node.x.dims], kept: 1, axes: [1] }),
  }),
  GroupNormalization: defineOp({
    since: 18,
    inputs: 3,
    attributes: { ...EPSILON, num_groups: attr.int().required(), stash_type: attr.int(1) },
    grow: (opx, prog) => normaliseGroups(opx, hasChannelScales(opx), prog).output,
    gradient: (node) => gradientFrom(node, groupsOf(node.opx, hasChannelScales(node.opx))),
  }),
  LayerNormalization: defineOp({
    since: 17,
    inputs: [2, 3],
    outputs: [1, 3],
    attributes: LAYER,
    grow(opx, prog) {
      const { epsilon, stash_type } = opx.attrs;
      const x = floating(opx.getInTensor(0));
      const dims = trailingAxes(opx);
      const affine = { gamma: opx.getInTensor(1), beta: opx.getOptionalInTensor(2) };
      for (const t of Object.values(affine)) if (t) broadcastToMatch(t, x.shape());
      const { output, mean, invStdDev } = normalise(
        opx.graph(),
        x,
        dims,
        epsilon,
        affine,
        prog,
        opx.debugContext(),
      );
      for (const [i, statistic] of [mean, invStdDev].entries())
        if (opx.hasOutput(1 + i))
          opx.setOutTensor(1 + i, statistic, stash_type === STASH_BFLOAT16 ? "bfloat16" : "float32");
      return output;
    },
    gradient: layerGradient(false),
  }),
  RMSNormalization: defineOp({
    since: 23,
    inputs: 2,
    attributes: LAYER,
    grow: growRmsNorm,
    gradient: layerGradient(true),
  }),
  // onnxruntime's tools wrote it under this name, in ONNX's domain, before ONNX had it.
  SimplifiedLayerNormalization: defineOp({
    inputs: 2,
    outputs: [1, 2],
    attributes: LAYER,
    grow: growRmsNorm,
    gradient: layerGradient(true),
  }),
  LpNormalization: defineOp({
    attributes: { axis: attr.int(-1), p: attr.int(2) },
    grow(opx, prog) {
      const { p } = opx.attrs;
      if (p !== 1 && p !== 2) throw invalidAttribute("p", `must be 1 or 2, but is ${p}.`);
      const x = floating(opx.getInTensor(0));
      const dims = [normalizeAxis(opx.attrs.axis, x.rank())];
      const terms = p === 1 ? map(opx.graph(), Abs(_1), [x], prog, opx.debugContext()) : x;
      const totals = reduce(
        opx.graph(),
        terms,
        FLOAT,
        dims,
        p === 1 ? Operation.ADD : Operation.SQUARE_ADD,
        prog,
        opx.debugContext(),
      );
      const divide = ([value, total]: expr.Expr[]): expr.Expr =>
        Select(Const(0), Divide(value, p === 1 ? total : Sqrt(total)), Equal(total, Const(0)));
      setFromFloats(opx, 0, divide, [x, keepDims(totals, x, dims)]);
    },
    gradient(node) {
      const { x, y, dy, attrs, nodes, apply, minus, over, times, where } = widened(node);
      const axes = nodes.ints([attrs.axis]);
      const norm = nodes.add(`ReduceL${attrs.p}`, [x, axes]);
      const along = times(attrs.p === 1 ? apply("Sign", x) : y, nodes.add("ReduceSum", [times(dy, y), axes]));
      return [where(apply("Equal", norm, 0), 0, over(minus(dy, along), norm))];
    },
  }),
  MeanVarianceNormalization: defineOp({
    since: 9,
    attributes: { axes: attr.ints([0, 2, 3]) },
    grow(opx, prog) {
      const x = floating(opx.getInTensor(0));
      const dims = whitenedAxes(opx);
      const { mean, variance } = moments(opx.graph(), x, dims, true, prog, opx.debugContext());
      const whiten = ([value, centre, spread]: expr.Expr[]): expr.Expr =>
        Divide(Sub(value, centre), Add(Sqrt(spread), Const(LEAST_DEVIATION)));
      setFromFloats(opx, 0, whiten, [x, mean, variance]);
    },
    gradient: (node) => normGradient(node, { dims: whitenedAxes(node.opx), epsilon: LEAST_DEVIATION ** 2 }),
  }),
};

export const graphcoreNormalizationOps = {
  BatchNormalization: GraphcoreBatchNormalization,
  GroupNormalization: defineOp({
    inputs: 3,
    outputs: [1, 3],
    attributes: { ...EPSILON, num_groups: attr.int().required() },
    countOutputs: () => 3,
    signature: { parameters: ["num_groups", "epsilon"] },
    grow(opx, prog) {
      const { output, mean, invStdDev } = normaliseGroups(opx, true, prog);
      for (const [i, statistic] of [mean, invStdDev].entries())
        if (opx.hasOutput(1 + i)) setFromFloats(opx, 1 + i, ([value]) => value, [statistic.flatten()]);
      return output;
    },
    gradient: (node) => gradientFrom(node, groupsOf(node.opx, true)),
  }),
};

export const normalizationTrainingOps = { TrainingBatchNormalization, NormalizationGrad };
