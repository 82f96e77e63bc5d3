/** Operators that slide a window over their input. */

import { FLOAT, INT, LONGLONG, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { product, range, rowMajorStrides, sameShape, showShape } from "@emu/poplar/internal";
import { PoolingType } from "@emu/popnn";
import {
  centredWindow,
  keepDims,
  MAX_WINDOW,
  poolWindows,
  poolWindowsGradient,
  spanOf,
  type Window,
  windowView,
} from "@emu/popnn/internal";
import { expr, map, Operation, reduce } from "@emu/popops";
import { memoryOrder, unshuffle } from "@emu/poputil/internal";
import { type AttributesOf, attr, intAttribute, invalidAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { Backward, Gradients } from "../opx/gradient.js";
import type { Opx } from "../opx/opx.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { widened } from "./elementwise/gradients.js";
import { emuOperator } from "./emu-operator.js";
import { commonType, mismatch } from "./inputs.js";
import { channelsFirstInput, reduceMean } from "./reductions.js";
import { autoPad, listOf, paddingOf, slidingAttributes } from "./sliding.js";

const { _1, _2, _3, Abs, Add, Cast, Const, Divide, Equal, Mul, Pow, Rem, Rsqrt, Select, Sqrt, Square } = expr;

const WINDOW = {
  ...slidingAttributes,
  auto_pad: autoPad,
  ceil_mode: attr.int(0),
  kernel_shape: attr.ints().required(),
};

function windowsOf(opx: Opx<AttributesOf<typeof WINDOW>>, countPadding = false): Window[] {
  const { auto_pad, ceil_mode } = opx.attrs;
  const field = opx.inShape(0).slice(2);
  if (field.length === 0)
    throw new PoplarError(
      "invalid-shape",
      "The input must be [batch, channels, ...field], of rank 3 or more.",
    );
  const rank = field.length;
  const [sizes, strides, dilations] = (["kernel_shape", "strides", "dilations"] as const).map((name) =>
    listOf(name, opx.attrs[name], rank, 1),
  );
  const pads = listOf("pads", opx.attrs.pads, 2 * rank, 0);
  return field.map((length, axis) => {
    const window = { size: sizes[axis], stride: strides[axis], dilation: dilations[axis] };
    const span = spanOf(window);
    const [lower, upper] = paddingOf(auto_pad, [pads[axis], pads[rank + axis]], length, span, window.stride);
    const steps = (length + lower + upper - span) / window.stride;
    // Rounding up may not add a window that starts past the input's end.
    const roundsUp = ceil_mode !== 0 && Math.ceil(steps) * window.stride < length + lower;
    // As in ONNX's shape inference, a kernel that overhangs by less than a stride still has one place.
    const outputs = (roundsUp ? Math.ceil(steps) : Math.trunc(steps)) + 1;
    if (outputs < 0)
      throw invalidAttribute(
        "kernel_shape",
        `spans ${span}, but the padded input has ${length + lower + upper} there.`,
      );
    return {
      ...window,
      start: 0 - lower,
      outputs,
      counted: countPadding ? [-lower, length + upper] : [0, length],
    };
  });
}

/** Sets `Indices`: where in the whole input each maximum is first met, or −1 if its window holds no number. */
function setMaxIndices(
  opx: Opx<{ storage_order: number }>,
  windows: readonly Window[],
  pooled: Tensor,
  prog: Sequence,
): void {
  const x = opx.getInTensor(0);
  const [batch, channels, ...field] = x.shape();
  const plane = product(field);
  const ones = field.map(() => 1);
  const operands = [
    windowView(opx.graph(), x, windows, 0),
    pooled.reshape([...pooled.shape(), ...ones]),
    windowView(opx.graph(), opx.getConst("int32", [1, 1, ...field], range(plane)), windows, plane),
  ];
  const found = map(
    opx.graph(),
    Select(_3, Const(plane, INT), Equal(_1, _2)),
    operands,
    prog,
    opx.debugContext(),
  );
  const first = reduce(
    opx.graph(),
    found,
    range(found.rank()).slice(x.rank()),
    Operation.MIN,
    prog,
    opx.debugContext(),
  );
  const planeStarts = opx.getConst(
    "int64",
    [batch, channels, ...ones],
    range(batch * channels).map((i) => i * plane),
  );
  const columnMajor = (index: expr.Expr): expr.Expr =>
    rowMajorStrides(field)
      .map(
        (stride, axis): expr.Expr =>
          Mul(Rem(Divide(index, Const(stride)), Const(field[axis])), Const(product(field.slice(0, axis)))),
      )
      .reduce((a, b) => Add(a, b));
  opx.setOutExpr(
    1,
    ([index, start]) => {
      const position = Cast(opx.attrs.storage_order ? columnMajor(index) : index, LONGLONG);
      return Select(Const(-1n), Add(start, position), Equal(index, Const(plane)));
    },
    [first, planeStarts],
    "int64",
  );
}

/** (Σ|x|^p)^(1/p), where `sum` adds up floats. */
function growLpPool(opx: Opx<{ p: number }>, prog: Sequence, sum: (powers: Tensor) => Tensor): void {
  const { p } = opx.attrs;
  if (!(p > 0)) throw invalidAttribute("p", `must be positive, but is ${p}.`);
  const x = channelsFirstInput(opx);
  const value = Cast(_1, FLOAT);
  const powers = map(
    opx.graph(),
    p === 2 ? Square(value) : Pow(Abs(value), Const(p, FLOAT)),
    [x],
    prog,
    opx.debugContext(),
  );
  const root = (total: expr.Expr): expr.Expr => (p === 2 ? Sqrt(total) : Pow(total, Const(1 / p, FLOAT)));
  opx.setOutExpr(0, ([total]) => Cast(root(total), x.elementType()), [sum(powers)], opx.inType(0));
}

function fieldAxes(t: Tensor): number[] {
  return range(t.rank()).slice(2);
}

function reduceField(opx: Opx<unknown>, t: Tensor, op: Operation, prog: Sequence): Tensor {
  return keepDims(reduce(opx.graph(), t, fieldAxes(t), op, prog, opx.debugContext()), t, fieldAxes(t));
}

/** For each element, the sum of `size` neighbouring channels. Whatever lies inside them in memory stays there. */
function sumChannels(opx: Opx<unknown>, t: Tensor, size: number, prog: Sequence): Tensor {
  const order = memoryOrder(t);
  const ordered = t.dimShuffle(order);
  const shape = ordered.shape();
  const at = order.indexOf(1);
  const inner = product(shape.slice(at + 1));
  const windows = [centredWindow(size, shape[at]), ...(inner === 1 ? [] : [centredWindow(1, inner)])];
  const planes = ordered.reshape([product(shape.slice(0, at)), 1, ...windows.map((w) => w.outputs)]);
  const sums = poolWindows(opx.graph(), PoolingType.SUM, windows, planes, prog, opx.debugContext());
  return unshuffle(sums.reshape(shape), order);
}

export const poolingGradientOps = {
  /** It takes the forward input and output, which but for a maximum give only their shapes, and the output's gradient. */
  PoolGrad: defineOp({
    inputs: 3,
    attributes: { ...WINDOW, count_include_pad: attr.int(0), kind: attr.oneOf("MAX", "AVG", "SUM") },
    grow(opx, prog) {
      const { kind, count_include_pad } = opx.attrs;
      const windows = windowsOf(opx, count_include_pad !== 0);
      const [batch, channels, ...field] = opx.inShape(0);
      const shape = [batch, channels, ...windows.map(({ outputs }) => outputs)];
      commonType(opx, "floats", kind === "MAX" ? [0, 1, 2] : [2]);
      if (![1, 2].every((index) => sameShape(opx.inShape(index), shape)))
        throw mismatch(`The output and its gradient must be ${showShape(shape)}.`);
      const forward = kind === "MAX" ? { input: opx.getInTensor(0), pooled: opx.getInTensor(1) } : undefined;
      return poolWindowsGradient(
        opx.graph(),
        kind,
        windows,
        field,
        opx.getInTensor(2),
        forward,
        prog,
        opx.debugContext(),
      );
    },
  }),
};

/** Takes `gradient`, which has the output's shape, back through the node's windows. */
function throughWindows(
  { x, y, add, own }: Backward<unknown>,
  kind: PoolingType,
  gradient: ModelTensor,
): ModelTensor {
  const attributes = { ...own(...Object.keys(WINDOW), "count_include_pad"), kind };
  return add(emuOperator("PoolGrad"), [x, y, gradient], attributes);
}

/** sign(x) · |x|^(p − 1) · Σ dy · y^(1 − p), where `sum` is over the windows that hold x. Zeros pass nothing. */
function lpPoolGradient(node: Backward<{ p: number }>, sum: (terms: ModelTensor) => ModelTensor): Gradients {
  const { x, y, dy, attrs, apply, times, where } = widened(node);
  const power = (t: ModelTensor, exponent: number): ModelTensor =>
    where(apply("Equal", t, 0), 0, apply("Pow", apply("Abs", t), exponent));
  const slope = attrs.p === 2 ? x : times(apply("Sign", x), power(x, attrs.p - 1));
  return [times(slope, sum(times(dy, power(y, 1 - attrs.p))))];
}

function lrnGradient(node: Backward<Record<"alpha" | "beta" | "bias" | "size", number>>): Gradients {
  const { nodes, apply, minus, over, plus, square, times } = node;
  const { alpha, beta, bias, size } = node.attrs;
  const [x, dy] = [node.x, node.dy].map((t) => castTo(nodes, t, "float32"));
  const [batch, channels, ...field] = x.dims;
  const meanOfNeighbours = (t: ModelTensor, before: number): ModelTensor => {
    const window = { kernel_shape: [size, 1], pads: [before, 0, size - 1 - before, 0], count_include_pad: 1 };
    return reshaped(
      nodes,
      nodes.add("AveragePool", [reshaped(nodes, t, [batch, 1, channels, product(field)])], window),
      x.dims,
    );
  };
  const base = plus(times(meanOfNeighbours(square(x), Math.floor((size - 1) / 2)), alpha), bias);
  const direct = times(dy, apply("Pow", base, -beta));
  const shared = meanOfNeighbours(over(times(direct, x), base), Math.floor(size / 2));
  return [minus(direct, times(x, shared, 2 * alpha * beta))];
}

export const poolingOps = {
  MaxPool: defineOp({
    outputs: [1, 2],
    attributes: { ...WINDOW, storage_order: attr.int(0) },
    grow(opx, prog) {
      const windows = windowsOf(opx);
      const pooled = poolWindows(
        opx.graph(),
        PoolingType.MAX,
        windows,
        opx.getInTensor(0),
        prog,
        opx.debugContext(),
      );
      if (opx.hasOutput(1)) setMaxIndices(opx, windows, pooled, prog);
      return pooled;
    },
    gradient: (node) => [throughWindows(node, "MAX", node.dy)],
  }),
  AveragePool: defineOp({
    attributes: { ...WINDOW, count_include_pad: attr.int(0) },
    grow(opx, prog) {
      const windows = windowsOf(opx, opx.attrs.count_include_pad !== 0);
      return poolWindows(opx.graph(), PoolingType.AVG, windows, opx.getInTensor(0), prog, opx.debugContext());
    },
    gradient: (node) => [throughWindows(node, "AVG", node.dy)],
  }),
  LpPool: defineOp({
    attributes: { ...WINDOW, p: attr.float(2) },
    grow(opx, prog) {
      const windows = windowsOf(opx);
      growLpPool(opx, prog, (powers) =>
        poolWindows(opx.graph(), PoolingType.SUM, windows, powers, prog, opx.debugContext()),
      );
    },
    gradient: (node) => lpPoolGradient(node, (terms) => throughWindows(node, "SUM", terms)),
  }),
  GlobalMaxPool: defineOp({
    grow: (opx, prog) => reduceField(opx, channelsFirstInput(opx), Operation.MAX, prog),
    gradient: ({ x, y, dy, apply, where }) => [where(apply("Equal", x, y), dy, 0)],
  }),
  GlobalAveragePool: defineOp({
    grow: (opx, prog) => reduceMean(opx, fieldAxes(channelsFirstInput(opx)), true, prog),
    // A half could not hold the size of a large field.
    gradient: ({ x, dy, nodes, over }) => [over(castTo(nodes, dy, "float32"), product(x.dims.slice(2)))],
  }),
  GlobalLpPool: defineOp({
    attributes: { p: attr.float(2) },
    grow: (opx, prog) => growLpPool(opx, prog, (powers) => reduceField(opx, powers, Operation.ADD, prog)),
    gradient: (node) => lpPoolGradient(node, (terms) => terms),
  }),
  LRN: defineOp({
    attributes: {
      alpha: attr.float(1e-4),
      beta: attr.float(0.75),
      bias: attr.float(1),
      size: attr.int().required(),
    },
    grow(opx, prog) {
      const { alpha, beta, bias } = opx.attrs;
      const size = intAttribute(opx.attrs, "size", 1, MAX_WINDOW);
      const x = channelsFirstInput(opx);
      const squares = map(opx.graph(), Square(Cast(_1, FLOAT)), [x], prog, opx.debugContext());
      // Nearly every network has this beta, and two roots cost a fraction of a power.
      const factor = (base: expr.Expr): expr.Expr =>
        beta === 0.75 ? Mul(Rsqrt(base), Sqrt(Rsqrt(base))) : Pow(base, Const(-beta, FLOAT));
      opx.setOutExpr(
        0,
        ([value, sum]) => {
          const base = Add(Const(bias, FLOAT), Mul(Const(alpha / size, FLOAT), sum));
          return Cast(Mul(Cast(value, FLOAT), factor(base)), x.elementType());
        },
        [0, sumChannels(opx, squares, size, prog)],
      );
    },
    gradient: lrnGradient,
  }),
};
