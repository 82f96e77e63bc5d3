/** Operators that rescale their input by its statistics. */
import { FLOAT, HALF, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, product, range, showShape } from "@emu/poplar/internal";
import { keepDims, moments, type Normalised, normalise } from "@emu/popnn/internal";
import { expr, map, Operation, reduce } from "@emu/popops";
import { broadcastToMatch } from "@emu/poputil";
import { checkElementType } from "@emu/poputil/internal";
import { type AttributesOf, attr, invalidAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { normalizeAxes, normalizeAxis, type Opx } from "../opx/opx.js";
import { channelsFirstInput } from "./reductions.js";

const { _1, _2, Abs, Add, Cast, Const, Divide, Equal, Mul, Rsqrt, Select, Sqrt, Sub } = expr;

const EPSILON = { epsilon: attr.float(1e-5) };
/** ONNX's number for bfloat16, which is the other type that statistics may be stashed in. */
const STASH_BFLOAT16 = 16;

function floating(x: Tensor): Tensor {
  checkElementType("A normalization", "the input", x, [FLOAT, HALF]);
  return x;
}

/** An input with one element for each entry of the `axes` of `x`, shaped so as to broadcast against it. */
function parameter(opx: Opx<unknown>, index: number, x: Tensor, axes: readonly number[]): Tensor {
  const shape = x.shape().map((size, axis) => (axes.includes(axis) ? size : 1));
  if (product(opx.inShape(index)) === product(shape)) return opx.getInTensor(index).reshape(shape);
  const message = `Input ${index} must have ${product(shape)} elements, but is ${showShape(opx.inShape(index))}.`;
  throw new PoplarError("shape-mismatch", message);
}

/** Sets an output to `build` of its operands as floats, in the type of input `like`. */
function setFromFloats(
  opx: Opx<unknown>,
  index: number,
  build: (operands: expr.Expr[]) => expr.Expr,
  operands: readonly Tensor[],
  like = 0,
): void {
  const type = opx.inType(like);
  const inFloat = (inputs: expr.Expr[]): expr.Expr => build(inputs.map((input) => Cast(input, FLOAT)));
  opx.setOutExpr(index, (inputs) => Cast(inFloat(inputs), type === "float16" ? HALF : FLOAT), operands, type);
}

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

function normaliseGroups(
  opx: Opx<{ epsilon: number; num_groups: number }>,
  perChannel: boolean,
  prog: Sequence,
): Normalised {
  const x = channelsFirstInput(opx);
  const groups = checkInteger(
    "num_groups",
    opx.attrs.num_groups,
    1,
    Math.max(1, x.dim(1)),
    "invalid-attribute",
  );
  if (x.dim(1) % groups !== 0)
    throw invalidAttribute("num_groups", `is ${groups}, which does not divide the ${x.dim(1)} channels.`);
  const split = [groups, x.dim(1) / groups];
  const isStrided = opx.devicex.node.attributes.has(STRIDED_GROUPS);
  const result = normaliseFrom(
    opx,
    x.reshapePartial(1, 2, isStrided ? split.toReversed() : split),
    isStrided ? 2 : 1,
    perChannel ? [1, 2] : [1],
    prog,
  );
  return { ...result, output: result.output.reshape(x.shape()) };
}

const BatchNormalization = defineOp({
  inputs: 5,
  outputs: [1, 5],
  attributes: {
    ...EPSILON,
    is_test: attr.int(0),
    momentum: attr.float(0.9),
    spatial: attr.int(1),
    training_mode: attr.int(0),
  },
  countOutputs: ({ training_mode }) => (training_mode ? 3 : 1),
  grow(opx, prog) {
    const { epsilon, momentum, spatial, training_mode } = opx.attrs;
    const x = floating(opx.getInTensor(0));
    const axes = spatial ? [1] : range(x.rank()).slice(1);
    const [gamma, beta, ...running] = [1, 2, 3, 4].map((index) => parameter(opx, index, x, axes));
    let [mean, variance] = running;
    // Before opset 14, a node shows that it trains by having more outputs.
    if (opx.opset >= 14 ? training_mode : opx.numOutputs() > 1 && !opx.attrs.is_test) {
      const dims = range(x.rank()).filter((axis) => !axes.includes(axis));
      ({ mean, variance } = moments(opx.graph(), x, dims, true, prog, opx.debugContext()));
      for (const [i, statistic] of [mean, variance].entries()) {
        const operands = [running[i], statistic].map((t) => t.reshape(opx.inShape(3 + i)));
        const blend = ([old, seen]: expr.Expr[]): expr.Expr =>
          Add(Mul(old, Const(momentum)), Mul(seen, Const(1 - momentum)));
        if (opx.hasOutput(1 + i)) setFromFloats(opx, 1 + i, blend, operands, 3 + i);
        if (opx.hasOutput(3 + i)) setFromFloats(opx, 3 + i, ([, seen]) => seen, operands, 3 + i);
      }
    } else if (range(4).some((i) => opx.hasOutput(1 + i)))
      throw new PoplarError("argument-count", "Outside training there is only one output.");
    const scaling = Divide(Cast(_1, FLOAT), Sqrt(Add(Cast(_2, FLOAT), Const(epsilon))));
    const scale = map(opx.graph(), scaling, [gamma, variance], prog, opx.debugContext("scale"));
    setFromFloats(opx, 0, ([value, centre, factor, shift]) => Add(Mul(Sub(value, centre), factor), shift), [
      x,
      mean,
      scale,
      beta,
    ]);
  },
});

const LAYER = { ...EPSILON, axis: attr.int(-1), stash_type: attr.int(1) };

/** The axes of `x` from `axis` on. There may be none. */
function trailingAxes(x: Tensor, axis: number): number[] {
  return range(x.rank()).slice(axis === x.rank() ? axis : normalizeAxis(axis, x.rank()));
}

/** Divides by the root of the mean square, and scales. The result has the scale's type. */
function growRmsNorm(opx: Opx<AttributesOf<typeof LAYER>>, prog: Sequence): void {
  const x = floating(opx.getInTensor(0));
  const scale = broadcastToMatch(floating(opx.getInTensor(1)), x.shape());
  const dims = trailingAxes(x, opx.attrs.axis);
  const squares = reduce(opx.graph(), x, FLOAT, dims, Operation.SQUARE_ADD, prog, opx.debugContext());
  const mean = Divide(_1, Const(product(dims.map((dim) => x.dim(dim))), FLOAT));
  const inverse = map(
    opx.graph(),
    Rsqrt(Add(mean, Const(opx.attrs.epsilon, FLOAT))),
    [keepDims(squares, x, dims)],
    prog,
    opx.debugContext(),
  );
  setFromFloats(opx, 0, ([value, factor, gamma]) => Mul(Mul(value, factor), gamma), [x, inverse, scale], 1);
  if (opx.hasOutput(1)) opx.setOutTensor(1, inverse, "float32");
}

export const normalizationOps = {
  BatchNormalization,
  InstanceNormalization: defineOp({
    inputs: 3,
    attributes: EPSILON,
    grow: (opx, prog) => normaliseFrom(opx, channelsFirstInput(opx), 1, [1], prog).output,
  }),
  GroupNormalization: defineOp({
    since: 18,
    inputs: 3,
    attributes: { ...EPSILON, num_groups: attr.int().required(), stash_type: attr.int(1) },
    // Opset 18 has a scale for each group, but exporters wrote one for each channel even then.
    grow: (opx, prog) =>
      normaliseGroups(opx, opx.opset >= 21 || product(opx.inShape(1)) !== opx.attrs.num_groups, prog).output,
  }),
  LayerNormalization: defineOp({
    since: 17,
    inputs: [2, 3],
    outputs: [1, 3],
    attributes: LAYER,
    grow(opx, prog) {
      const { axis, epsilon, stash_type } = opx.attrs;
      const x = floating(opx.getInTensor(0));
      const dims = trailingAxes(x, axis);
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
  }),
  RMSNormalization: defineOp({ since: 23, inputs: 2, attributes: LAYER, grow: growRmsNorm }),
  // onnxruntime's tools wrote it under this name, in ONNX's domain, before ONNX had it.
  SimplifiedLayerNormalization: defineOp({
    inputs: 2,
    outputs: [1, 2],
    attributes: LAYER,
    grow: growRmsNorm,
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
  }),
  MeanVarianceNormalization: defineOp({
    since: 9,
    attributes: { axes: attr.ints([0, 2, 3]) },
    grow(opx, prog) {
      const x = floating(opx.getInTensor(0));
      const { axes } = opx.attrs;
      const dims = axes.length > 0 ? normalizeAxes(axes, x.rank()) : range(x.rank());
      const { mean, variance } = moments(opx.graph(), x, dims, true, prog, opx.debugContext());
      const whiten = ([value, centre, spread]: expr.Expr[]): expr.Expr =>
        Divide(Sub(value, centre), Add(Sqrt(spread), Const(1e-9)));
      setFromFloats(opx, 0, whiten, [x, mean, variance]);
    },
  }),
};

export const graphcoreNormalizationOps = {
  GroupNormalization: defineOp({
    inputs: 3,
    outputs: [1, 3],
    attributes: { ...EPSILON, num_groups: attr.int().required() },
    countOutputs: () => 3,
    grow(opx, prog) {
      const { output, mean, invStdDev } = normaliseGroups(opx, true, prog);
      for (const [i, statistic] of [mean, invStdDev].entries())
        if (opx.hasOutput(1 + i)) setFromFloats(opx, 1 + i, ([value]) => value, [statistic.flatten()]);
      return output;
    },
  }),
};
