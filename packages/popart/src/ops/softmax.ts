/** The softmax family, and the losses that follow it. */

import { FLOAT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { range, sameShape, showShape } from "@emu/poplar/internal";
import { argMax, logSoftmax, softmax } from "@emu/popnn";
import { expr, map, Operation, reduce } from "@emu/popops";
import { type AttributesOf, attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { type Backward, flat, type Gradients } from "../opx/gradient.js";
import { normalizeAxis, type Opx } from "../opx/opx.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { compute } from "./compute.js";
import { asTables, NO_ROW, narrowed, readRows } from "./indexing/rows.js";
import { mismatch } from "./inputs.js";
import { spreadZeros } from "./partial-gradients.js";
import { channelsFirstInput } from "./reductions.js";

const { _1, _2, And, Cast, Divide, Equal, Gte, Lt, Mul, NotEqual, Select, Sub } = expr;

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
  const { add, nodes, apply, minus, times, where } = node;
  // A row that is all masked is NaN, which PyTorch's attention then replaces by zeros. No gradient comes to it, or leaves it.
  const weighed = (term: () => ModelTensor): ModelTensor =>
    where(apply("Equal", term(), 0), 0, times(wide(node, y), term()));
  const mean = add("ReduceSum", [weighed(() => wide(node, dy)), nodes.ints(axes)]);
  return weighed(() => minus(wide(node, dy), mean));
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

function isClassOf(label: number | undefined, classes: number): label is number {
  return label !== undefined && label >= 0 && label < classes;
}

/** Sets the first output to the loss of `logProbabilities`, with the labels and weights of inputs 1 and 2. */
function growLoss(opx: Opx<AttributesOf<typeof LOSS>>, logProbabilities: Tensor, prog: Sequence): void {
  const { ignore_index, reduction } = opx.attrs;
  const shape = logProbabilities.shape();
  const classes = shape[1];
  const expect = (index: number, name: string, wanted: readonly number[]): void => {
    if (!opx.hasInput(index) || sameShape(opx.inShape(index), wanted)) return;
    const message = `For scores of ${showShape(shape)} the ${name} must be ${showShape(wanted)}, but are ${showShape(opx.inShape(index))}.`;
    throw mismatch(message);
  };
  expect(1, "labels", shape.toSpliced(1, 1));
  expect(2, "weights", [classes]);
  const labelType = opx.inType(1);
  if (labelType !== "int32" && labelType !== "int64")
    throw new PoplarError("type-mismatch", `The labels must be int32 or int64, but are ${labelType}.`);

  const labels = opx.getInTensor(1);
  const rows = compute(opx, prog, [labels], ([given]) => {
    const label = narrowed(given, labels);
    const isClass = And(Gte(label, 0), Lt(label, classes));
    const counts = isClassOf(ignore_index, classes) ? And(isClass, NotEqual(label, ignore_index)) : isClass;
    return Cast(Select(label, -1, counts), UNSIGNED_INT);
  });
  const [samples, last] = [rows.numElements(), shape.length - 1];
  const lookUp = (tables: Tensor, lookups: readonly number[]): Tensor =>
    readRows(opx, prog, tables, rows.reshape(lookups), NO_ROW).reshape(rows.shape());
  const picked = lookUp(asTables(logProbabilities.dimRoll(1, last), last, last + 1), [samples, 1]);
  const weights = opx.hasInput(2)
    ? lookUp(asTables(opx.getInTensor(2), 0, 1), [1, samples])
    : compute(opx, prog, [rows], ([row]) => Cast(NotEqual(row, NO_ROW), FLOAT));
  const losses = compute(opx, prog, [picked, weights], ([log, weight]) =>
    Sub(0, Mul(Cast(weight, FLOAT), Cast(log, FLOAT))),
  );
  const sumOf = (t: Tensor): Tensor =>
    reduce(opx.graph(), t, FLOAT, range(last), Operation.ADD, prog, opx.debugContext());
  const totals =
    reduction === "none" ? [losses] : [losses, ...(reduction === "mean" ? [weights] : [])].map(sumOf);
  const type = logProbabilities.elementType();
  opx.setOutExpr(
    0,
    ([loss, weight]) => Cast(weight ? Divide(loss, weight) : loss, type),
    totals,
    opx.inType(0),
  );
}

/** What the gradient of a loss needs of each sample. All broadcast against the scores. */
interface Samples {
  /** Whether the sample's label is a class, and is not ignored. */
  readonly counts: ModelTensor;
  /** The label; 0 for an ignored one; and for any other that is no class, an index that is reported as out of range. */
  readonly label: ModelTensor;
  /** In float32, the gradient of the sample's negated log-probability: 0 if the sample does not count. */
  readonly share: ModelTensor;
}

/** As in PyTorch, the classes' weights are not trained. */
function samplesOf(node: Backward<AttributesOf<typeof LOSS>>): Samples {
  const { x, attrs, nodes, add, apply, over, times, where } = node;
  const perSample = (t: ModelTensor): ModelTensor => reshaped(nodes, t, x.dims.with(1, 1));
  const labels = perSample(node.input(1));
  const isClass = apply("And", apply("GreaterOrEqual", labels, 0), apply("Less", labels, x.dims[1]));
  const ignored = attrs.ignore_index;
  const counts = isClassOf(ignored, x.dims[1]) ? where(apply("Equal", labels, ignored), 0, isClass) : isClass;
  const stray = nodes.scalar("int32", x.dims[1]);
  const uncounted = ignored === undefined ? stray : where(apply("Equal", labels, ignored), 0, stray);
  const label = where(counts, castTo(nodes, labels, "int32"), uncounted);
  const weight = node.hasInput(2)
    ? where(counts, wide(node, add("Gather", [node.input(2), label])), 0)
    : wide(node, counts);
  const dy = wide(node, attrs.reduction === "none" ? perSample(node.dy) : node.dy);
  const share = times(weight, attrs.reduction === "mean" ? over(dy, add("ReduceSum", [weight])) : dy);
  return { counts, label, share: where(counts, share, 0) };
}

/** `t`, with each sample's one of `values` at its label. */
function withAtLabels(
  { add, nodes }: Backward<unknown>,
  t: ModelTensor,
  label: ModelTensor,
  values: ModelTensor,
): ModelTensor {
  return add("ScatterElements", [t, label, castTo(nodes, values, t.type)], { axis: 1 });
}

function crossEntropyGradient(node: Backward<AttributesOf<typeof LOSS>>): Gradients {
  const { x, nodes, add, apply, minus, plus, times, where } = node;
  const logs = node.output(1);
  const terms: ModelTensor[] = [];
  if (node.hasOutputGradient(0)) {
    const { counts, label, share } = samplesOf(node);
    // The scores of a sample that does not count may all be −infinity, and its probabilities NaN.
    const shared = (errors: ModelTensor): ModelTensor => where(counts, times(errors, share), 0);
    const probabilities = (t: ModelTensor): ModelTensor => apply("Exp", wide(node, t));
    const atLabels = shared(minus(probabilities(add("GatherElements", [logs, label], { axis: 1 })), 1));
    terms.push(withAtLabels(node, castTo(nodes, shared(probabilities(logs)), x.type), label, atLabels));
  }
  if (node.hasOutputGradient(1))
    terms.push(castTo(nodes, logSoftmaxGradient(node, logs, node.outputGradient(1), [1]), x.type));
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
      const { x, nodes, apply } = node;
      const { label, share } = samplesOf(node);
      return [withAtLabels(node, spreadZeros(nodes, x.type, x.dims), label, apply("Neg", share))];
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
