/** BatchNormalization, by its stored statistics or by the batch's. */
import { FLOAT, PoplarError, type Sequence } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { moments } from "@emu/popnn/internal";
import { expr, map } from "@emu/popops";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, reshaped } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { assign, isVariable } from "../variables.js";
import { normGradient } from "./gradient.js";
import { EPSILON, floating, onlyAlong, parameter, setFromFloats } from "./operands.js";

const { _1, _2, Add, Cast, Const, Divide, Mul, Sqrt, Sub } = expr;

const SHARED = { ...EPSILON, momentum: attr.float(0.9) };

type BatchAttributes = { readonly epsilon: number; readonly momentum: number; readonly spatial?: number };

interface Mode {
  /** Whether it normalises by the batch's statistics. */
  readonly trains: boolean;
  /** Whether the running variance takes the unbiased estimate. */
  readonly isUnbiased?: boolean;
  /** Whether the batch's statistics leave as float32, and not in the running ones' type. */
  readonly savesFloats?: boolean;
}

/** The axes that the parameters lie along, and the others. */
function axesOf(opx: Opx<BatchAttributes>): { axes: number[]; dims: number[] } {
  const all = range(opx.inShape(0).length);
  const axes = opx.attrs.spatial === 0 ? all.slice(1) : [1];
  return { axes, dims: all.filter((axis) => !axes.includes(axis)) };
}

function growBatchNorm(
  opx: Opx<BatchAttributes>,
  { trains, isUnbiased, savesFloats }: Mode,
  prog: Sequence,
): void {
  const { epsilon, momentum } = opx.attrs;
  const x = floating(opx.getInTensor(0));
  const { axes, dims } = axesOf(opx);
  const [gamma, beta, ...running] = [1, 2, 3, 4].map((index) => parameter(opx, index, x, axes));
  let [mean, variance] = running;
  if (trains) {
    ({ mean, variance } = moments(opx.graph(), x, dims, true, prog, opx.debugContext()));
    const count = product(dims.map((dim) => x.dim(dim)));
    const corrections = [1, isUnbiased && count > 1 ? count / (count - 1) : 1];
    for (const [i, statistic] of [mean, variance].entries()) {
      const operands = [running[i], statistic].map((t) => t.reshape(opx.inShape(3 + i)));
      const blend = ([old, seen]: expr.Expr[]): expr.Expr =>
        Add(Mul(old, Const(momentum)), Mul(seen, Const((1 - momentum) * corrections[i])));
      if (opx.hasOutput(1 + i)) setFromFloats(opx, 1 + i, blend, operands, 3 + i);
      if (!opx.hasOutput(3 + i)) continue;
      if (savesFloats) opx.setOutTensor(3 + i, operands[1], "float32");
      else setFromFloats(opx, 3 + i, ([, seen]) => seen, operands, 3 + i);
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
}

/** What a node that trains becomes in a training session. No gradient passes through its statistics' outputs. */
export const TrainingBatchNormalization = defineOp({
  inputs: 5,
  outputs: [1, 5],
  attributes: { ...SHARED, spatial: attr.int(1), unbiased: attr.int(0) },
  grow: (opx, prog) =>
    growBatchNorm(opx, { trains: true, isUnbiased: opx.attrs.unbiased !== 0, savesFloats: true }, prog),
  gradient(node) {
    const { axes, dims } = axesOf(node.opx);
    const statistics = [node.output(3), node.output(4)];
    return normGradient(node, {
      dims,
      epsilon: node.attrs.epsilon,
      parameterShape: onlyAlong(node.x.dims, axes),
      statistics,
    });
  },
});

/** A node that trains also writes the running statistics to their variables. */
function inTraining(nodes: NodeWriter, { trains, isUnbiased }: Mode): ModelTensor[] | undefined {
  if (!trains) return undefined;
  const operator = emuOperator("TrainingBatchNormalization");
  const attributes = { ...nodes.own("epsilon", "momentum", "spatial"), unbiased: isUnbiased };
  const [y, ...statistics] = nodes.addMany(5, operator, nodes.inputs, attributes);
  const stored = [nodes.input(3), nodes.input(4)];
  for (const [i, variable] of stored.entries())
    if (isVariable(variable)) assign(nodes, variable, statistics[i]);
  return [y, ...statistics.map((t, i) => castTo(nodes, t, stored[i % 2].type))];
}

/** Stored statistics count as constants. */
function inferenceGradient(node: Backward<BatchAttributes>): Gradients {
  const { nodes, apply, minus, over, plus, times } = node;
  const { axes, dims } = axesOf(node.opx);
  const [x, dy] = [node.x, node.dy].map((t) => castTo(nodes, t, "float32"));
  const [scale, mean, variance] = [1, 3, 4].map((index) =>
    reshaped(nodes, castTo(nodes, node.input(index), "float32"), onlyAlong(x.dims, axes)),
  );
  const deviation = apply("Sqrt", plus(variance, node.attrs.epsilon));
  const sum = (t: ModelTensor): ModelTensor => nodes.add("ReduceSum", [t, nodes.ints(dims)]);
  return [
    times(dy, over(scale, deviation)),
    reshaped(nodes, over(sum(times(dy, minus(x, mean))), deviation), node.input(1).dims),
    reshaped(nodes, sum(dy), node.input(2).dims),
  ];
}

/** Before opset 14, a node shows that it trains by having more outputs. */
function onnxMode(opx: Opx<{ is_test: number; training_mode: number }>): Mode {
  return {
    trains: opx.opset >= 14 ? opx.attrs.training_mode !== 0 : opx.numOutputs() > 1 && !opx.attrs.is_test,
  };
}

export const BatchNormalization = defineOp({
  inputs: 5,
  outputs: [1, 5],
  attributes: {
    ...EPSILON,
    is_test: attr.int(0),
    momentum: SHARED.momentum,
    spatial: attr.int(1),
    training_mode: attr.int(0),
  },
  countOutputs: ({ training_mode }) => (training_mode ? 3 : 1),
  grow: (opx, prog) => growBatchNorm(opx, onnxMode(opx), prog),
  inTraining: (opx, nodes) => inTraining(nodes, onnxMode(opx)),
  gradient: inferenceGradient,
});

const graphcoreMode = (opx: Opx<unknown>): Mode => ({ trains: opx.numOutputs() > 1, isUnbiased: true });

/** Its running variance is PyTorch's. */
export const GraphcoreBatchNormalization = defineOp({
  inputs: 5,
  outputs: [1, 5],
  attributes: SHARED,
  grow: (opx, prog) => growBatchNorm(opx, graphcoreMode(opx), prog),
  inTraining: (opx, nodes) => inTraining(nodes, graphcoreMode(opx)),
  gradient: inferenceGradient,
});
