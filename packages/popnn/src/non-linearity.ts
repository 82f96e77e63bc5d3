import {
  Copy,
  type DebugContextLike,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { checkEnum, show } from "@emu/poplar/internal";
import { expr, map, mapInPlace } from "@emu/popops";
import { internalExpr } from "@emu/popops/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFloats, checkWritable } from "@emu/poputil/internal";
import { addSoftmax, checkSoftmax, type SoftmaxKind } from "./softmax.js";

/** An activation function. */
export const NonLinearityType = {
  SIGMOID: "SIGMOID",
  /** 0.2x + 0.5, clamped from 0 to 1. */
  HARD_SIGMOID: "HARD_SIGMOID",
  RELU: "RELU",
  TANH: "TANH",
  /** The approximation by tanh. */
  GELU: "GELU",
  /** The exact form. */
  GELU_ERF: "GELU_ERF",
  /** x·sigmoid(x). */
  SWISH: "SWISH",
  /** Along the last dimension. Here it is as stable as `SOFTMAX_STABLE`. */
  SOFTMAX: "SOFTMAX",
  SOFTMAX_STABLE: "SOFTMAX_STABLE",
  /** `SOFTMAX_STABLE`, times `SOFTMAX_SCALING`. */
  SOFTMAX_SCALED: "SOFTMAX_SCALED",
} as const;
/** One of `NonLinearityType`'s values. */
export type NonLinearityType = (typeof NonLinearityType)[keyof typeof NonLinearityType];

const { _1, Add, Cast, Clamp, Const, GeluErf, Mul, Relu, Sigmoid, Tanh } = expr;

const DEFINITIONS: Record<NonLinearityType, SoftmaxKind | ((x: expr.Expr) => expr.Expr)> = {
  SIGMOID: Sigmoid,
  HARD_SIGMOID: (x) => Clamp(Add(Mul(x, Const(0.2)), Const(0.5)), Const(0), Const(1)),
  RELU: Relu,
  TANH: Tanh,
  GELU: internalExpr.Gelu,
  GELU_ERF: GeluErf,
  SWISH: internalExpr.Swish,
  SOFTMAX: "Softmax",
  SOFTMAX_STABLE: "Softmax",
  SOFTMAX_SCALED: "ScaledSoftmax",
};

/** The expression of a function that works on each element alone. */
export function elementwiseNonLinearity(api: string, kind: NonLinearityType): (x: expr.Expr) => expr.Expr {
  const definition = Object.hasOwn(DEFINITIONS, kind) ? DEFINITIONS[kind] : undefined;
  if (typeof definition === "function") return definition;
  throw new PoplarError("invalid-argument", `${api}: ${show(kind)} is not an element-wise NonLinearityType.`);
}

/** Checks a call, and returns what it computes. Halves are rounded once, at the end. */
export function definitionOf(
  api: string,
  graph: Graph,
  kind: NonLinearityType,
  t: Tensor,
  prog: Sequence,
): SoftmaxKind | expr.Expr {
  checkCall(api, graph, { t }, prog);
  checkEnum(api, "NonLinearityType", NonLinearityType, kind);
  checkFloats(api, { t });
  const definition = DEFINITIONS[kind];
  if (typeof definition !== "string")
    return t.elementType() === HALF ? Cast(definition(internalExpr.Widen(_1)), HALF) : definition(_1);
  checkSoftmax(api, graph, t, prog);
  return definition;
}

/** Applies an activation function to a tensor of floats or halves. */
export function nonLinearity(
  graph: Graph,
  kind: NonLinearityType,
  t: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const definition = definitionOf("nonLinearity", graph, kind, t, prog);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "nonLinearity", { kind, t });
  return debug.addOutput(
    typeof definition === "string"
      ? addSoftmax(graph, definition, t, prog, debug)
      : map(graph, definition, [t], prog, debug),
  );
}

/** `nonLinearity`, into `t`. */
export function nonLinearityInPlace(
  graph: Graph,
  kind: NonLinearityType,
  t: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  const definition = definitionOf("nonLinearityInPlace", graph, kind, t, prog);
  checkWritable("nonLinearityInPlace", "t", t);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "nonLinearityInPlace", { kind, t });
  if (typeof definition === "string")
    prog.add(new Copy(addSoftmax(graph, definition, t, prog, debug), t, debug));
  else mapInPlace(graph, definition, [t], prog, debug);
}
