import {
  BOOL,
  Copy,
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  type Tensor,
  Type,
} from "@emu/poplar";
import { checkInstance, parseOptions, sameShape, show, showShape } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkWritable } from "@emu/poputil/internal";
import { cast } from "../elementwise/cast.js";
import { map } from "../elementwise/map.js";
import * as expr from "../expr/index.js";
import { checkArithmeticType, checkDimensions } from "./arguments.js";
import { laneType, selects } from "./monoid.js";
import { Operation, ReduceParams, SingleReduceOp } from "./operation.js";
import { Stages } from "./stages.js";
import type { Fold } from "./vertex.js";

/** PopLibs' options. They are accepted and ignored: halves always accumulate in float. */
export interface ReduceOptions {
  readonly "accumType.interTile"?: string;
  readonly "accumType.inVertex"?: string;
}

const FOLDS: Record<Operation, Fold> = {
  ADD: { monoid: "add" },
  MUL: { monoid: "mul" },
  MIN: { monoid: "min" },
  MAX: { monoid: "max" },
  LOGICAL_AND: { monoid: "min" },
  LOGICAL_OR: { monoid: "max" },
  SQUARE_ADD: { monoid: "add", square: true },
  LOG_ADD: { monoid: "logAdd" },
};

/** A reduction whose arguments have been checked. */
interface Reduction {
  readonly input: Tensor;
  readonly dims: readonly number[];
  readonly params: ReduceParams;
  readonly fold: Fold;
  readonly outType: Type;
  readonly out: Tensor | undefined;
}

function check(
  api: string,
  graph: Graph,
  op: SingleReduceOp,
  out: Tensor | undefined,
  prog: Sequence,
): Reduction {
  const { input, dims } = op;
  const params = op.params instanceof ReduceParams ? op.params : new ReduceParams(op.params ?? null);
  checkCall(
    api,
    graph,
    { input, ...(out !== undefined && { out }), ...(params.scale && { scale: params.scale }) },
    prog,
  );
  checkDimensions(api, input, dims);
  const outType = op.outputType ?? (out ?? input).elementType();
  for (const type of [input.elementType(), outType]) checkArithmeticType(api, type);
  if (params.op === Operation.LOG_ADD) checkElementType(api, "LOG_ADD's input", input, [FLOAT, HALF]);
  if (params.op.startsWith("LOGICAL")) checkElementType(api, `${params.op}'s input`, input, [BOOL]);
  if (out) {
    checkWritable(api, "out", out);
    checkElementType(api, "out", out, [outType]);
    const shape = input.shape().filter((_, axis) => !dims.includes(axis));
    const squeezed = (sizes: number[]): number[] => sizes.filter((size) => size !== 1);
    if (!sameShape(squeezed(out.shape()), squeezed(shape))) {
      const message = `${api}: reducing ${show(dims)} of ${input} gives ${showShape(shape)}, but out is ${out}.`;
      throw new PoplarError("shape-mismatch", message);
    }
  } else if (params.update)
    throw new PoplarError("invalid-argument", `${api}: there is no output to update. Use reduceWithOutput.`);
  return { input, dims, params, fold: FOLDS[params.op], outType, out };
}

function checkOptions(api: string, options: ReduceOptions | undefined): void {
  parseOptions(api, options, {}, ["accumType.interTile", "accumType.inVertex"]);
}

function sameLanes(a: Type, b: Type): boolean {
  return a.isFloatingPoint() === b.isFloatingPoint() && (a.size === 8) === (b.size === 8);
}

/** Scales `total`, adds what the output held, and converts it, rounding once. */
function finish(graph: Graph, reduction: Reduction, total: Tensor, prog: Sequence, debug: DebugInfo): Tensor {
  const { _1, Abs, Add, Cast, Const, Equal, Exp, Log1p, Max, Mul, Neg, PlaceHolder, Select, Sub } = expr;
  const { params, outType, out } = reduction;
  const isLog = params.op === Operation.LOG_ADD;
  const operands = [total];
  const operand = (t: Tensor): expr.Expr => PlaceHolder(operands.push(t));
  let result: expr.Expr = _1;
  if (params.scale) result = (isLog ? Add : Mul)(Cast(result, FLOAT), operand(params.scale.reshape([])));
  if (params.update && out) {
    const type = params.scale ? FLOAT : total.elementType();
    const old = Cast(operand(out.reshape(total.shape())), type);
    if (isLog) {
      // Equal infinities differ by NaN.
      const gap = Select(Const(0), Neg(Abs(Sub(old, result))), Equal(old, result));
      result = Add(Max(old, result), Log1p(Exp(gap)));
    } else result = Add(old, result);
  }
  if (operands.length === 1 && total.elementType() === outType) return total;
  return map(graph, Cast(result, outType), operands, prog, debug);
}

function addReductions(
  graph: Graph,
  reductions: readonly Reduction[],
  prog: Sequence,
  debug: DebugInfo,
): Tensor[] {
  const stages = new Stages(graph, debug);
  const totals = reductions.map(({ input, dims, params, fold, outType }) => {
    // Integers that are summed into floats, or into 64 bits, must not wrap on the way.
    const widens =
      !input.elementType().isFloatingPoint() && (outType.isFloatingPoint() || outType.size === 8);
    const source =
      widens && !sameLanes(input.elementType(), outType)
        ? cast(graph, input, laneType(outType), prog, debug)
        : input;
    const type = source.elementType();
    const converts =
      sameLanes(type, outType) && (outType !== BOOL || (type === BOOL && selects(fold.monoid)));
    return stages.reduce(
      source,
      dims,
      fold,
      converts && !params.scale && !params.update ? outType : laneType(type),
    );
  });
  stages.addTo(prog);
  const results = reductions.map((reduction, i) => finish(graph, reduction, totals[i], prog, debug));
  return reductions.map(({ out }, i) => {
    if (out) prog.add(new Copy(results[i].reshape(out.shape()), out, debug));
    return out ?? results[i];
  });
}

function addOne(
  api: string,
  graph: Graph,
  reduction: Reduction,
  prog: Sequence,
  debugContext: DebugContextLike | undefined,
): Tensor {
  const { input, dims, params, outType } = reduction;
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { input, dims, ...params, outType });
  return debug.addOutput(addReductions(graph, [reduction], prog, debug)[0]);
}

type ReduceArguments = [
  dims: readonly number[],
  params: ReduceParams | Operation,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: ReduceOptions,
];

/** Reduces the dimensions `dims` of `input`. The result has the others, in their order. */
export function reduce(graph: Graph, input: Tensor, ...rest: ReduceArguments): Tensor;
/** The same, with a result of `outType`. */
export function reduce(graph: Graph, input: Tensor, outType: Type, ...rest: ReduceArguments): Tensor;
export function reduce(graph: Graph, input: Tensor, ...rest: unknown[]): Tensor {
  const outType = rest[0] instanceof Type ? (rest.shift() as Type) : undefined;
  const [dims, params, prog, debugContext, options] = rest as ReduceArguments;
  checkOptions("reduce", options);
  const reduction = check("reduce", graph, new SingleReduceOp(input, dims, params, outType), undefined, prog);
  return addOne("reduce", graph, reduction, prog, debugContext);
}

/** `reduce`, into `out`, which may also have dimensions of size 1. */
export function reduceWithOutput(graph: Graph, input: Tensor, out: Tensor, ...rest: ReduceArguments): void {
  const api = "reduceWithOutput";
  const [dims, params, prog, debugContext, options] = rest;
  checkOptions(api, options);
  checkCall(api, graph, { out }, prog);
  addOne(
    api,
    graph,
    check(api, graph, new SingleReduceOp(input, dims, params), out, prog),
    prog,
    debugContext,
  );
}

/**
 * Several reductions that share their compute sets. `outputs` holds a tensor for each, or is empty and is given
 * the new ones. It is also returned.
 */
export function reduceMany(
  graph: Graph,
  reductions: readonly SingleReduceOp[],
  outputs: Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: ReduceOptions,
): Tensor[] {
  const api = "reduceMany";
  checkOptions(api, options);
  checkCall(api, graph, {}, prog);
  for (const list of [reductions, outputs]) checkInstance(`Each of ${api}'s lists`, list, Array);
  if (outputs.length > 0 && outputs.length !== reductions.length) {
    const message = `${api}: there are ${reductions.length} reductions, but ${outputs.length} outputs. Give one each, or none.`;
    throw new PoplarError("argument-count", message);
  }
  const checked = reductions.map((op, i) =>
    check(api, graph, checkInstance(`Each of ${api}'s reductions`, op, SingleReduceOp), outputs[i], prog),
  );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
    inputs: checked.map(({ input }) => input),
  });
  return Object.assign(outputs, addReductions(graph, checked, prog, debug));
}

/** `reduce` with `MIN` or `MAX`, except that a NaN among the elements makes the result NaN, as in ONNX. */
export function reducePropagatingNaN(
  graph: Graph,
  input: Tensor,
  dims: readonly number[],
  op: "MIN" | "MAX",
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const reduction = check("reduce", graph, new SingleReduceOp(input, dims, op), undefined, prog);
  const fold: Fold = { monoid: op === Operation.MIN ? "nanMin" : "nanMax" };
  return addOne("reduce", graph, { ...reduction, fold }, prog, debugContext);
}
