/** A classifier's loss and accuracy. As in PopLibs, each call returns its program. */

import {
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  HALF,
  INT,
  PoplarError,
  Sequence,
  Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkEnum } from "@emu/poplar/internal";
import {
  argMax,
  encodeOneHot,
  expr,
  map,
  mapWithOutput,
  Operation,
  ReduceParams,
  reduceWithOutput,
} from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkElementType,
  checkFloats,
  checkOneElement,
  checkScale,
  checkTensorShape,
  checkTensors,
  checkWritable,
} from "@emu/poputil/internal";

/** What `calcLoss` gives for each sample. */
export const LossType = {
  /** Half the sum of the squared deltas. */
  SUM_SQUARED_LOSS: "SUM_SQUARED_LOSS",
  /** Minus the logarithm of the label's probability. */
  CROSS_ENTROPY_LOSS: "CROSS_ENTROPY_LOSS",
} as const;
/** One of `LossType`'s values. */
export type LossType = (typeof LossType)[keyof typeof LossType];

const { _1, _2, _3, _4, Add, Cast, Const, Divide, Equal, Log, Mul, Select, Square, Sub } = expr;

/** PopLibs adds these to a probability, so that the loss stays finite. */
const LEAST_PROBABILITY = { float: 2 ** -126, half: 2 ** -24 };

function checkBatch(
  api: string,
  modelOutputs: Tensor,
  expected: Tensor,
  numCorrect: Tensor | undefined,
): void {
  checkFloats(api, { modelOutputs });
  if (modelOutputs.rank() !== 2 || modelOutputs.dim(1) === 0)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: modelOutputs is ${modelOutputs}, but must be [batch, classes], with at least one class.`,
    );
  checkElementType(api, "expected", expected, [UNSIGNED_INT, INT]);
  checkTensorShape(api, "expected", expected, [modelOutputs.dim(0)]);
  if (!numCorrect) return;
  checkElementType(api, "numCorrect", numCorrect, [UNSIGNED_INT, INT]);
  checkOneElement(api, "numCorrect", numCorrect);
  checkWritable(api, "numCorrect", numCorrect);
}

/** No index equals the masked label. */
function countCorrect(
  graph: Graph,
  outputs: Tensor,
  expected: Tensor,
  count: Tensor,
  prog: Sequence,
  debug: DebugInfo,
): void {
  const operands = [argMax(graph, outputs, prog, debug), expected.reinterpret(UNSIGNED_INT)];
  const hits = map(graph, Cast(Equal(_1, _2), count.elementType()), operands, prog, debug);
  reduceWithOutput(graph, hits, count.reshape([]), [0], new ReduceParams(Operation.ADD, true), prog, debug);
}

/** A program that adds to `numCorrect` the rows of `modelOutputs` whose largest element is at their label. */
export function calcAccuracy(
  graph: Graph,
  modelOutputs: Tensor,
  expected: Tensor,
  numCorrect: Tensor,
  debugContext?: DebugContextLike,
): Sequence {
  const tensors = { modelOutputs, expected, numCorrect };
  checkTensors("calcAccuracy", graph, tensors);
  checkBatch("calcAccuracy", modelOutputs, expected, numCorrect);
  const prog = new Sequence();
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "calcAccuracy", tensors);
  countCorrect(graph, modelOutputs, expected, numCorrect, prog, debug);
  return prog;
}

type Batch = [modelOutputs: Tensor, expected: Tensor, loss: Tensor, deltas: Tensor];
type Scales = [deltasScale: Tensor, modelOutputScaling: Tensor];
type LossTail = [lossType: LossType, debugContext?: DebugContextLike];

/** A program that writes each sample's `loss`, and `deltas`: `modelOutputs` less the one-hot encoding of `expected`. */
export function calcLoss(graph: Graph, ...rest: [...Batch, ...LossTail]): Sequence;
/** The same, and `calcAccuracy`. */
export function calcLoss(graph: Graph, ...rest: [...Batch, numCorrect: Tensor, ...LossTail]): Sequence;
/** For cross entropy, the outputs are `modelOutputScaling` times the probabilities, and the deltas are scaled by `deltasScale`. */
export function calcLoss(graph: Graph, ...rest: [...Batch, ...Scales, ...LossTail]): Sequence;
/** The same, and `calcAccuracy`. */
export function calcLoss(
  graph: Graph,
  ...rest: [...Batch, ...Scales, numCorrect: Tensor, ...LossTail]
): Sequence;
export function calcLoss(graph: Graph, ...rest: unknown[]): Sequence {
  const api = "calcLoss";
  const [modelOutputs, expected, loss, deltas] = rest.splice(0, 4) as Batch;
  const scales = (rest[1] instanceof Tensor ? rest.splice(0, 2) : []) as Tensor[];
  const numCorrect = rest[0] instanceof Tensor ? (rest.shift() as Tensor) : undefined;
  const [lossType, debugContext] = rest as LossTail;
  const tensors = { modelOutputs, expected, loss, deltas, ...(numCorrect && { numCorrect }) };
  checkTensors(api, graph, tensors);
  checkEnum(api, "LossType", LossType, lossType);
  checkBatch(api, modelOutputs, expected, numCorrect);
  for (const [name, t, shape] of [
    ["loss", loss, expected.shape()],
    ["deltas", deltas, modelOutputs.shape()],
  ] as const) {
    checkElementType(api, name, t, [FLOAT, HALF]);
    checkTensorShape(api, name, t, shape);
    checkWritable(api, name, t);
  }
  for (const [i, scale] of scales.entries())
    checkScale(api, graph, ["deltasScale", "modelOutputScaling"][i], scale);

  const prog = new Sequence();
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...tensors, lossType });
  if (numCorrect) countCorrect(graph, modelOutputs, expected, numCorrect, prog, debug);
  const oneHot = graph.clone(modelOutputs, debug.child("oneHot"));
  encodeOneHot(graph, expected, oneHot, prog, debug);
  const isSquared = lossType === LossType.SUM_SQUARED_LOSS;
  const isScaled = scales.length > 0 && !isSquared;
  const labels = expected.reinterpret(INT).expand([1]);
  const operands = [modelOutputs, oneHot, ...(isScaled ? scales.map((t) => t.reshape([])) : []), labels];
  const isMasked = Equal(expr.PlaceHolder(operands.length), Const(-1));
  const [output, hot, deltasScale, outputScaling] = [_1, _2, _3, _4].map((operand) => Cast(operand, FLOAT));
  const unscaled = (value: expr.Expr): expr.Expr => (isScaled ? Divide(value, outputScaling) : value);
  const delta = Select(Const(0), Sub(unscaled(output), hot), isMasked);
  const least = Const(LEAST_PROBABILITY[modelOutputs.elementType() === HALF ? "half" : "float"]);
  const logScaling = isScaled ? Log(outputScaling) : Const(0, FLOAT);
  const term = isSquared
    ? Mul(Const(0.5), Square(delta))
    : Select(Const(0), Sub(logScaling, Log(Add(output, least))), Equal(hot, Const(0)));
  const terms = map(graph, term, operands, prog, debug);
  mapWithOutput(
    graph,
    Cast(isScaled ? Mul(delta, deltasScale) : delta, deltas.elementType()),
    operands,
    deltas,
    prog,
    debug,
  );
  reduceWithOutput(graph, terms, loss, [1], Operation.ADD, prog, debug);
  return prog;
}
