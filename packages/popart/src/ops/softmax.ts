/** The softmax family, and the losses that follow it. */
import { FLOAT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { range, sameShape, showShape } from "@emu/poplar/internal";
import { argMax, logSoftmax, softmax } from "@emu/popnn";
import { expr, map, Operation, reduce } from "@emu/popops";
import { type AttributesOf, attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { type Backward, flat, type Gradients } from "../opx/gradient.js";
import { normalizeAxis, type Opx } from "../opx/opx.js";
import { castTo, counted, reshaped } from "../opx/shorthands.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { channelsFirstInput } from "./reductions.js";

const { _1, _2, _3, _4, Cast, Const, Divide, Equal, Mul, Neg, Select } = expr;

/** Works along the last axis, and keeps the shape. */
type RowFunction = (opx: Opx<unknown>, rows: Tensor, prog: Sequence) => Tensor;

function alongAxis(opx: Opx<unknown>, x: Tensor, axis: number, apply: RowFunction, prog: Sequence): Tensor {
  const last = x.rank() - 1;
  return apply(opx, x.dimRoll(axis, last), prog).dimRoll(last, axis);
}

/** The gradient of the input of a `RowFunction`. A row is the elements along `axes`. */
type RowRule = (
  node: Backward<unknown>,
  y: ModelTensor,
  dy: ModelTensor,
  axes: readonly number[],
) => ModelTensor;

/** Each use has a cast of its own: a shared cast would be stored, where these fuse. */
function wide({ nodes }: Backward<unknown>, t: ModelTensor): ModelTensor {
  return castTo(nodes, t, "float32");
}

const softmaxGradient: RowRule = (node, y, dy, axes) => {
  const { add, nodes, minus, times } = node;
  const mean = add("ReduceSum", [times(wide(node, y), wide(node, dy)), nodes.ints(axes)]);
  return times(wide(node, y), minus(wide(node, dy), mean));
};

const logSoftmaxGradient: RowRule = (node, y, dy, axes) => {
  const { add, nodes, apply, minus, times } = node;
  const total = add("ReduceSum", [wide(node, dy), nodes.ints(axes)]);
  return minus(wide(node, dy), times(apply("Exp", wide(node, y)), total));
};

function rowOp(apply: RowFunction, rule?: RowRule) {
  return defineOp({
    attributes: { axis: attr.int() },
    grow(opx, prog) {
      const { axis } = opx.attrs;
      const x = opx.getInTensor(0);
      if (opx.opset >= 13) return alongAxis(opx, x, normalizeAxis(axis ?? -1, x.rank()), apply, prog);
      // Before that, a row is all the axes from `axis` on.
      return apply(opx, x.flatten(normalizeAxis(axis ?? 1, x.rank()), x.rank()), prog).reshape(x.shape());
    },
    gradient(node) {
      if (!rule) return flat(node);
      const { opx, attrs, y, dy } = node;
      const first = normalizeAxis(attrs.axis ?? (opx.opset >= 13 ? -1 : 1), y.dims.length);
      return [rule(node, y, dy, opx.opset >= 13 ? [first] : range(y.dims.length).slice(first))];
    },
  });
}

const logSoftmaxRows: RowFunction = (opx, rows, prog) =>
  logSoftmax(opx.graph(), rows, prog, opx.debugContext());

function hardmaxRows(opx: Opx<unknown>, rows: Tensor, prog: Sequence): Tensor {
  if (rows.numElements() === 0) return rows;
  const last = rows.rank() - 1;
  const best = argMax(opx.graph(), rows, prog, opx.debugContext()).expand([last]);
  const positions = opx.getConst("uint32", [rows.dim(last)], range(rows.dim(last)));
  return map(
    opx.graph(),
    Cast(Equal(_1, _2), rows.elementType()),
    [best, positions],
    prog,
    opx.debugContext(),
  );
}

const LOSS = { ignore_index: attr.int(), reduction: attr.oneOf("mean", "sum", "none") };
/** Stands for the ignored class, so that no label matches it. */
const NO_CLASS = -(2 ** 31);

/** Sets the first output to the loss of `logProbabilities`, with the labels and weights of inputs 1 and 2. */
function growLoss(opx: Opx<AttributesOf<typeof LOSS>>, logProbabilities: Tensor, prog: Sequence): void {
  const { ignore_index, reduction } = opx.attrs;
  const shape = logProbabilities.shape();
  const classes = shape[1];
  const expect = (index: number, name: string, wanted: readonly number[]): void => {
    if (!opx.hasInput(index) || sameShape(opx.inShape(index), wanted)) return;
    const message = `For scores of ${showShape(shape)} the ${name} must be ${showShape(wanted)}, but are ${showShape(opx.inShape(index))}.`;
    throw new PoplarError("shape-mismatch", message);
  };
  expect(1, "labels", shape.toSpliced(1, 1));
  expect(2, "weights", [classes]);
  const labelType = opx.inType(1);
  if (labelType !== "int32" && labelType !== "int64")
    throw new PoplarError("type-mismatch", `The labels must be int32 or int64, but are ${labelType}.`);

  const perClass = shape.slice(1).map((size, axis) => (axis === 0 ? size : 1));
  const operands = [
    opx.getInTensor(1).expand([1]),
    opx.getConst(
      labelType,
      perClass,
      range(classes).map((id) => (id === ignore_index ? NO_CLASS : id)),
    ),
    opx.getOptionalInTensor(2)?.reshape(perClass) ?? opx.getConst("float32", [], 1),
  ];
  const dims = reduction === "none" ? [1] : range(shape.length);
  const sumAtLabels = (term: expr.Expr, ...more: Tensor[]): Tensor => {
    const terms = map(
      opx.graph(),
      Select(term, Const(0), Equal(_1, _2)),
      [...operands, ...more],
      prog,
      opx.debugContext(),
    );
    return reduce(opx.graph(), terms, dims, Operation.ADD, prog, opx.debugContext());
  };
  const weight = Cast(_3, FLOAT);
  const totals = [sumAtLabels(Neg(Mul(weight, Cast(_4, FLOAT))), logProbabilities)];
  if (reduction === "mean") totals.push(sumAtLabels(weight));
  const type = logProbabilities.elementType();
  opx.setOutExpr(
    0,
    ([loss, weights]) => Cast(weights ? Divide(loss, weights) : loss, type),
    totals,
    opx.inType(0),
  );
}

/** What the gradient of a loss needs of each sample. All broadcast against the scores. */
interface Samples {
  /** Whether the sample's label is a class, and is not ignored. */
  readonly counts: ModelTensor;
  /** For each class, whether it is the label of a sample that counts. */
  readonly isLabel: ModelTensor;
  /** In float32, the gradient of the sample's negated log-probability. */
  readonly share: ModelTensor;
}

/** As in PyTorch, the classes' weights are not trained. */
function samplesOf(node: Backward<AttributesOf<typeof LOSS>>): Samples {
  const { x, attrs, nodes, add, apply, over, times, where } = node;
  const perSample = (t: ModelTensor): ModelTensor => reshaped(nodes, t, x.dims.with(1, 1));
  const labels = perSample(node.input(1));
  const isClass = apply("And", apply("GreaterOrEqual", labels, 0), apply("Less", labels, x.dims[1]));
  const ignored = attrs.ignore_index ?? -1;
  const counts =
    ignored < 0 || ignored >= x.dims[1] ? isClass : where(apply("Equal", labels, ignored), 0, isClass);
  const label = where(counts, castTo(nodes, labels, "int32"), -1);
  const weight = node.hasInput(2)
    ? where(counts, wide(node, add("Gather", [node.input(2), label])), 0)
    : wide(node, counts);
  const dy = wide(node, attrs.reduction === "none" ? perSample(node.dy) : node.dy);
  return {
    counts,
    isLabel: apply("Equal", label, counted(nodes, "int32", x.dims[1], x.dims.length - 2)),
    share: times(weight, attrs.reduction === "mean" ? over(dy, add("ReduceSum", [weight])) : dy),
  };
}

function crossEntropyGradient(node: Backward<AttributesOf<typeof LOSS>>): Gradients {
  const { apply, minus, plus, times, where } = node;
  const logProbabilities = node.output(1);
  const terms: ModelTensor[] = [];
  if (node.hasOutputGradient(0)) {
    const { counts, isLabel, share } = samplesOf(node);
    const error = minus(apply("Exp", wide(node, logProbabilities)), wide(node, isLabel));
    terms.push(where(counts, times(error, share), 0));
  }
  if (node.hasOutputGradient(1))
    terms.push(logSoftmaxGradient(node, logProbabilities, node.outputGradient(1), [1]));
  return [plus(...terms)];
}

export const softmaxOps = {
  Softmax: rowOp((opx, rows, prog) => softmax(opx.graph(), rows, prog, opx.debugContext()), softmaxGradient),
  LogSoftmax: rowOp(logSoftmaxRows, logSoftmaxGradient),
  Hardmax: rowOp(hardmaxRows),
  NegativeLogLikelihoodLoss: defineOp({
    since: 12,
    inputs: [2, 3],
    attributes: LOSS,
    grow: (opx, prog) => growLoss(opx, channelsFirstInput(opx), prog),
    gradient(node) {
      const { isLabel, share } = samplesOf(node);
      return [node.where(isLabel, node.apply("Neg", share), 0)];
    },
  }),
  SoftmaxCrossEntropyLoss: defineOp({
    since: 12,
    inputs: [2, 3],
    outputs: [1, 2],
    attributes: LOSS,
    grow(opx, prog) {
      const logProbabilities = alongAxis(opx, channelsFirstInput(opx), 1, logSoftmaxRows, prog);
      growLoss(opx, logProbabilities, prog);
      if (opx.hasOutput(1)) opx.setOutTensor(1, logProbabilities);
    },
    inTraining: (opx, nodes) =>
      opx.hasOutput(1) ? undefined : nodes.addMany(2, "SoftmaxCrossEntropyLoss", nodes.inputs, opx.attrs),
    gradient: crossEntropyGradient,
  }),
};
