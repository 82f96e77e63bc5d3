/** The softmax family, and the losses that follow it. */
import { FLOAT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { range, sameShape, showShape } from "@emu/poplar/internal";
import { argMax, logSoftmax, softmax } from "@emu/popnn";
import { expr, map, Operation, reduce } from "@emu/popops";
import { type AttributesOf, attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { normalizeAxis, type Opx } from "../opx/opx.js";
import { channelsFirstInput } from "./reductions.js";

const { _1, _2, _3, _4, Cast, Const, Divide, Equal, Mul, Neg, Select } = expr;

/** Works along the last axis, and keeps the shape. */
type RowFunction = (opx: Opx<unknown>, rows: Tensor, prog: Sequence) => Tensor;

function alongAxis(opx: Opx<unknown>, x: Tensor, axis: number, apply: RowFunction, prog: Sequence): Tensor {
  const last = x.rank() - 1;
  return apply(opx, x.dimRoll(axis, last), prog).dimRoll(last, axis);
}

function rowOp(apply: RowFunction) {
  return defineOp({
    attributes: { axis: attr.int() },
    grow(opx, prog) {
      const { axis } = opx.attrs;
      const x = opx.getInTensor(0);
      if (opx.opset >= 13) return alongAxis(opx, x, normalizeAxis(axis ?? -1, x.rank()), apply, prog);
      // Before that, a row is all the axes from `axis` on.
      return apply(opx, x.flatten(normalizeAxis(axis ?? 1, x.rank()), x.rank()), prog).reshape(x.shape());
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

export const softmaxOps = {
  Softmax: rowOp((opx, rows, prog) => softmax(opx.graph(), rows, prog, opx.debugContext())),
  LogSoftmax: rowOp(logSoftmaxRows),
  Hardmax: rowOp(hardmaxRows),
  NegativeLogLikelihoodLoss: defineOp({
    since: 12,
    inputs: [2, 3],
    attributes: LOSS,
    grow: (opx, prog) => growLoss(opx, channelsFirstInput(opx), prog),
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
  }),
};
