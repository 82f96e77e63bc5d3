/** Operators that reduce or scan some axes. */
import {
  FLOAT,
  LONGLONG,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { keepDims } from "@emu/popnn/internal";
import { argMax, argMin, expr, map, Operation, reduce } from "@emu/popops";
import { cumulative, Repeats, reducePropagatingNaN } from "@emu/popops/internal";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { Backward, Gradients } from "../opx/gradient.js";
import { normalizeAxes, normalizeAxis, type Opx } from "../opx/opx.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import { deviceType } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { widened } from "./elementwise/gradients.js";

const { _1, Abs, Cast, Const, Divide, Log, Sqrt, Sub } = expr;

/** Sets the output to the reduction of the first input over `dims`. */
type Reducer = (opx: Opx<unknown>, dims: readonly number[], keep: boolean, prog: Sequence) => void;

interface Recipe {
  readonly op: Operation;
  /** The type to accumulate in. By default, the input's. */
  readonly accumulator?: (input: Type) => Type;
  readonly before?: (x: expr.Expr, type: Type) => expr.Expr;
  /** `count` elements went into each total. */
  readonly after?: (total: expr.Expr, count: number) => expr.Expr;
}

function reducer({ op, accumulator, before, after }: Recipe): Reducer {
  return (opx, dims, keep, prog) => {
    const x = opx.getInTensor(0);
    const type = x.elementType();
    const repeats = new Repeats(x, []);
    const source = before
      ? repeats.restore(map(opx.graph(), before(_1, type), [repeats.compact], prog, opx.debugContext()))
      : x;
    const totalType = accumulator?.(type) ?? type;
    const reduced =
      op === Operation.MIN || op === Operation.MAX
        ? reducePropagatingNaN(opx.graph(), source, dims, op, prog, opx.debugContext())
        : reduce(opx.graph(), source, totalType, dims, op, prog, opx.debugContext());
    const totals = keep ? keepDims(reduced, x, dims) : reduced;
    const count = product(dims.map((dim) => x.dim(dim)));
    if (!after && totalType === type) opx.setOutTensor(0, totals, opx.inType(0));
    else opx.setOutExpr(0, ([total]) => Cast(after?.(total, count) ?? total, type), [totals], opx.inType(0));
  };
}

const inFloat = (): Type => FLOAT;

export const reduceMean: Reducer = reducer({
  op: Operation.ADD,
  accumulator: (type) =>
    type.isFloatingPoint() ? FLOAT : type.kind === "signed" ? LONGLONG : UNSIGNED_LONGLONG,
  after: (total, count) => Divide(total, Const(count)),
});

/** The first input, which must be [batch, channels, ...field]. */
export function channelsFirstInput(opx: Opx<unknown>): Tensor {
  const x = opx.getInTensor(0);
  if (x.rank() >= 2) return x;
  throw new PoplarError("invalid-shape", `The input must be [batch, channels, ...field], but is ${x}.`);
}

/** The gradient of a reduction over `axes`. Its `y` and `dy` keep those axes, and so broadcast against `x`. */
type ReductionRule = (node: Backward<unknown>, axes: readonly number[]) => ModelTensor;

function reducedAxes(opx: Opx<{ axes: readonly number[]; noop_with_empty_axes: number }>): number[] {
  const { axes, noop_with_empty_axes } = opx.attrs;
  const rank = opx.inShape(0).length;
  // In PopART, only a node with no list at all reduces every axis.
  const isListed = opx.popartRules && opx.opset <= 11 && opx.devicex.node.attributes.has("axes");
  return axes.length > 0 || noop_with_empty_axes || isListed ? normalizeAxes(axes, rank) : range(rank);
}

function reduceOp(grow: Reducer, rule: ReductionRule, axesInputSince = 18) {
  return defineOp({
    inputs: [1, 2],
    attributes: {
      axes: attr.ints([]).orInput(1, axesInputSince),
      keepdims: attr.int(1),
      noop_with_empty_axes: attr.int(0),
    },
    grow: (opx, prog) => grow(opx, reducedAxes(opx), opx.attrs.keepdims !== 0, prog),
    gradient(node) {
      const axes = reducedAxes(node.opx);
      const kept = node.x.dims.map((size, axis) => (axes.includes(axis) ? 1 : size));
      const [y, dy] = [node.y, node.dy].map((t) => reshaped(node.nodes, t, kept));
      return [rule({ ...node, y, dy }, axes)];
    },
  });
}

/** Each element that equals the result gets the whole gradient. */
const toExtremes: ReductionRule = ({ x, y, dy, apply, where }) => where(apply("Equal", x, y), dy, 0);

/** `rule`, computed in float32. */
function wide(rule: ReductionRule): ReductionRule {
  return (node, axes) => rule(widened(node), axes);
}

/** The product of the other elements, which dividing the whole product would not give for a zero. */
const productGradient: ReductionRule = ({ x, dy, nodes, apply, over, times, where }, axes) => {
  const along = (type: string, t: ModelTensor): ModelTensor =>
    nodes.add(type, [t, nodes.ints(axes)], { noop_with_empty_axes: 1 });
  const isZero = apply("Equal", x, 0);
  const [zero, factor] = [castTo(nodes, isZero, x.type), where(isZero, 1, x)];
  const hasNoOtherZero = apply("Equal", along("ReduceSum", zero), zero);
  return where(hasNoOtherZero, times(dy, over(along("ReduceProd", factor), factor)), 0);
};

function argOp(find: typeof argMax) {
  return defineOp({
    attributes: { axis: attr.int(0), keepdims: attr.int(1), select_last_index: attr.int(0) },
    grow(opx, prog) {
      const { keepdims, select_last_index } = opx.attrs;
      const x = opx.getInTensor(0);
      const axis = normalizeAxis(opx.attrs.axis, x.rank());
      const searched = (select_last_index ? x.reverse(axis) : x).dimRoll(axis, x.rank() - 1);
      const found = find(opx.graph(), searched, prog, opx.debugContext());
      const type = opx.popartRules ? "int32" : "int64";
      opx.setOutExpr(
        0,
        ([index]) => Cast(select_last_index ? Sub(Const(x.dim(axis) - 1), index) : index, deviceType(type)),
        [keepdims ? found.expand([axis]) : found],
        type,
      );
    },
  });
}

type Scan = Backward<{ readonly exclusive: number; readonly reverse: number }>;

/** For each element, the sum of `t` over the outputs that the element went into. */
function sumOfLater({ add, input, attrs: { exclusive, reverse } }: Scan, t: ModelTensor): ModelTensor {
  return add("CumSum", [t, input(1)], { exclusive, reverse: reverse === 0 });
}

/** Only a line's first zero has a gradient, which is found with a 1 in its place. */
function runningProductGradient(node: Scan): Gradients {
  const { x, y, dy, nodes, add, input, apply, over, times, where } = widened(node);
  const isZero = apply("Equal", x, 0);
  const zerosSoFar = add("CumSum", [castTo(nodes, isZero, x.type), input(1)], node.own("reverse"));
  const isFirstZero = apply("And", isZero, apply("Equal", zerosSoFar, 1));
  const products = add(
    { type: "CumProd", opset: 26 },
    [where(isFirstZero, 1, x), input(1)],
    node.own("exclusive", "reverse"),
  );
  const atOthers = where(isZero, 0, over(sumOfLater(node, times(dy, y)), x));
  return [where(isFirstZero, sumOfLater(node, times(dy, products)), atOthers)];
}

function scanOp(since: number, op: "add" | "mul", gradient: (node: Scan) => Gradients) {
  return defineOp({
    since,
    inputs: 2,
    attributes: { axis: attr.int().required().orInput(1), exclusive: attr.int(0), reverse: attr.int(0) },
    grow(opx, prog) {
      const { axis, exclusive, reverse } = opx.attrs;
      const x = opx.getInTensor(0);
      const options = { exclusive: exclusive !== 0, reverse: reverse !== 0 };
      return cumulative(op, opx.graph(), x, normalizeAxis(axis, x.rank()), prog, opx.debugContext(), options);
    },
    gradient,
  });
}

export const reductionOps = {
  ReduceSum: reduceOp(reducer({ op: Operation.ADD }), ({ dy }) => dy, 13),
  ReduceSumSquare: reduceOp(reducer({ op: Operation.SQUARE_ADD }), ({ x, dy, times }) => times(dy, x, 2)),
  ReduceProd: reduceOp(reducer({ op: Operation.MUL }), wide(productGradient)),
  ReduceMin: reduceOp(reducer({ op: Operation.MIN }), toExtremes),
  ReduceMax: reduceOp(reducer({ op: Operation.MAX }), toExtremes),
  ReduceMean: reduceOp(
    reduceMean,
    wide(({ x, dy, over }, axes) => over(dy, product(axes.map((axis) => x.dims[axis])))),
  ),
  ReduceL1: reduceOp(
    reducer({ op: Operation.ADD, before: (x, type) => (type.kind === "unsigned" ? x : Abs(x)) }),
    ({ x, dy, apply, times }) => times(dy, apply("Sign", x)),
  ),
  ReduceL2: reduceOp(
    reducer({ op: Operation.SQUARE_ADD, accumulator: inFloat, after: (total) => Sqrt(total) }),
    wide(({ x, y, dy, apply, over, times, where }) => where(apply("Equal", y, 0), 0, times(dy, over(x, y)))),
  ),
  ReduceLogSum: reduceOp(
    reducer({ op: Operation.ADD, accumulator: inFloat, after: (total) => Log(total) }),
    wide(({ y, dy, apply, over }) => over(dy, apply("Exp", y))),
  ),
  ReduceLogSumExp: reduceOp(
    reducer({ op: Operation.LOG_ADD, accumulator: inFloat, before: (x) => Cast(x, FLOAT) }),
    wide(({ x, y, dy, apply, minus, times }) => times(dy, apply("Exp", minus(x, y)))),
  ),
  ArgMax: argOp(argMax),
  ArgMin: argOp(argMin),
  CumSum: scanOp(11, "add", (node) => [sumOfLater(node, node.dy)]),
  CumProd: scanOp(26, "mul", runningProductGradient),
};
