import {
  BOOL,
  type ComputeSet,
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
import { UNMAPPED } from "@emu/poplar/internal/layout";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkTensors,
  checkWritable,
  mapOnNextTiles,
  tileBoxesOf,
} from "@emu/poputil/internal";
import { applyInto, applyToNew } from "../elementwise/apply.js";
import { cast } from "../elementwise/cast.js";
import { map } from "../elementwise/map.js";
import { outputBoxes } from "../elementwise/output-boxes.js";
import { checkComputeSet, Placement } from "../elementwise/placement.js";
import * as expr from "../expr/index.js";
import { checkArithmeticType, checkDimensions } from "./arguments.js";
import { laneType, selects } from "./monoid.js";
import { Operation, ReduceParams, SingleReduceOp } from "./operation.js";
import { Repeats } from "./repeats.js";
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
  readonly repeats: Repeats;
  readonly params: ReduceParams;
  readonly fold: Fold;
  readonly outType: Type;
  readonly out: Tensor | undefined;
  readonly debugName: string;
}

/** A program to add to, or compute sets that the caller runs in order. */
type Steps = Sequence | ComputeSet[];

function checkSteps(api: string, graph: Graph, tensors: Record<string, Tensor>, prog: Steps): void {
  if (Array.isArray(prog)) {
    checkTensors(api, graph, tensors);
    for (const computeSet of prog) checkComputeSet(api, graph, computeSet);
  } else checkCall(api, graph, tensors, prog);
}

function isUnmapped(graph: Graph, t: Tensor): boolean {
  return tileBoxesOf(graph.getTopLevelGraph(), t).at(-1)?.tile === UNMAPPED;
}

/** With no program to copy in, vertices write `out` where it lies, while they read the scale. */
function checkComputedInPlace(api: string, graph: Graph, out: Tensor, { scale }: ReduceParams): void {
  if (!isUnmapped(graph, out)) outputBoxes(api, graph, out);
  if (scale?.intersectsWith(out) && out.numElements() > 1)
    throw new PoplarError("invalid-argument", `${api}: scale is part of out, ${out}. Duplicate it first.`);
}

function check(
  api: string,
  graph: Graph,
  op: SingleReduceOp,
  out: Tensor | undefined,
  prog: Steps,
): Reduction {
  const { input, dims } = op;
  const params = op.params instanceof ReduceParams ? op.params : new ReduceParams(op.params ?? null);
  checkSteps(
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
    if (Array.isArray(prog)) checkComputedInPlace(api, graph, out, params);
    const shape = input.shape().filter((_, axis) => !dims.includes(axis));
    const squeezed = (sizes: number[]): number[] => sizes.filter((size) => size !== 1);
    if (!sameShape(squeezed(out.shape()), squeezed(shape))) {
      const message = `${api}: reducing ${show(dims)} of ${input} gives ${showShape(shape)}, but out is ${out}.`;
      throw new PoplarError("shape-mismatch", message);
    }
  } else if (params.update)
    throw new PoplarError("invalid-argument", `${api}: there is no output to update. Use reduceWithOutput.`);
  const repeats = new Repeats(input, dims);
  return { input, dims, repeats, params, fold: FOLDS[params.op], outType, out, debugName: op.debugName };
}

function checkOptions(api: string, options: ReduceOptions | undefined): void {
  parseOptions(api, options, {}, ["accumType.interTile", "accumType.inVertex"]);
}

function sameLanes(a: Type, b: Type): boolean {
  return a.isFloatingPoint() === b.isFloatingPoint() && (a.size === 8) === (b.size === 8);
}

/** How often the finishing takes in each total. A minimum or a maximum is the same however often. */
function timesTaken({ repeats, fold }: Reduction): number {
  return selects(fold.monoid) ? 1 : repeats.count;
}

/** `total`, combined with itself until it is taken in `times`. */
function repeated(total: expr.Expr, fold: Fold, times: number): expr.Expr {
  if (times === 1) return total;
  if (fold.monoid === "add") return expr.Mul(total, times);
  if (fold.monoid === "logAdd") return expr.Add(total, Math.log(times));
  const even = expr.Square(repeated(total, fold, Math.floor(times / 2)));
  return times % 2 === 0 ? even : expr.Mul(even, total);
}

/** Whether the stages' totals need no more arithmetic, and so can be rounded to the output's type. */
function isComplete(reduction: Reduction): boolean {
  return !reduction.params.scale && !reduction.params.update && timesTaken(reduction) === 1;
}

/** The expression, with its inputs, that scales `total`, adds what the output held, and converts it, rounding once. */
function finishing(reduction: Reduction, total: Tensor): [expr.Expr, Tensor[]] {
  const { _1, Abs, Add, Cast, Const, Equal, Exp, Log1p, Max, Mul, Neg, PlaceHolder, Select, Sub } = expr;
  const { params, outType, out } = reduction;
  const isLog = params.op === Operation.LOG_ADD;
  const operands = [total];
  const operand = (t: Tensor): expr.Expr => PlaceHolder(operands.push(t));
  let result = repeated(_1, reduction.fold, timesTaken(reduction));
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
  return [Cast(result, outType), operands];
}

/** A result must be writable, so totals that are themselves a broadcast are written out. */
function isFinished(reduction: Reduction, total: Tensor): boolean {
  return isComplete(reduction) && total.elementType() === reduction.outType && !total.containsAliases();
}

/** Integers that are summed into floats, or into 64 bits, must not wrap on the way. */
function mustWiden({ input, outType }: Reduction): boolean {
  const type = input.elementType();
  return (
    !type.isFloatingPoint() && (outType.isFloatingPoint() || outType.size === 8) && !sameLanes(type, outType)
  );
}

/** Adds the stages that fold `source`, which is the compact input or a wider copy, to `computeSets`. */
function addStages(
  graph: Graph,
  reduction: Reduction,
  source: Tensor,
  computeSets: ComputeSet[],
  debug: DebugInfo,
): { total: Tensor; depth: number } {
  const { repeats, fold, outType, debugName } = reduction;
  const stages = new Stages(graph, debug, computeSets, debugName && `${debugName}/`);
  const type = source.elementType();
  const converts = sameLanes(type, outType) && (outType !== BOOL || (type === BOOL && selects(fold.monoid)));
  const total = stages.reduce(
    source,
    repeats.dims,
    fold,
    converts && isComplete(reduction) ? outType : laneType(type),
  );
  return { total: repeats.restore(total), depth: stages.depth };
}

/** As in PopLibs, an output that is on no tile yet goes where its result is. */
function mapIfUnmapped(graph: Graph, out: Tensor, result: Tensor): void {
  const topLevel = graph.getTopLevelGraph();
  if (!isUnmapped(graph, out)) return;
  if (result.containsAliases()) mapOnNextTiles(graph, out);
  else topLevel.setTileMapping(out, topLevel.getTileMapping(result));
}

function addReductions(
  graph: Graph,
  reductions: readonly Reduction[],
  prog: Sequence,
  debug: DebugInfo,
): Tensor[] {
  const computeSets: ComputeSet[] = [];
  const totals = reductions.map((reduction) => {
    const { outType } = reduction;
    const input = reduction.repeats.compact;
    const source = mustWiden(reduction) ? cast(graph, input, laneType(outType), prog, debug) : input;
    return addStages(graph, reduction, source, computeSets, debug).total;
  });
  new Stages(graph, debug, computeSets).addTo(prog);
  const results = reductions.map((reduction, i) =>
    isFinished(reduction, totals[i])
      ? totals[i]
      : map(graph, ...finishing(reduction, totals[i]), prog, debug),
  );
  return reductions.map(({ out }, i) => {
    if (!out) return results[i];
    mapIfUnmapped(graph, out, results[i]);
    prog.add(new Copy(results[i].reshape(out.shape()), out, debug));
    return out;
  });
}

/** A reduction with no step but compute sets: vertices write the output, where a program would copy to it. */
function addToComputeSets(
  api: string,
  graph: Graph,
  reduction: Reduction,
  css: ComputeSet[],
  debug: DebugInfo,
): Tensor {
  const { outType, out } = reduction;
  const input = reduction.repeats.compact;
  const callAt = (step: number) => {
    css[step] ??= graph.addComputeSet(debug.child(`stage${step}`));
    return { api, graph, prog: new Placement(api, graph, css[step]), args: {}, debugContext: debug };
  };
  const first = mustWiden(reduction) ? 1 : 0;
  const source = first > 0 ? applyToNew(callAt(0), expr.Cast(expr._1, laneType(outType)), [input]) : input;
  const later = css.slice(first);
  const { total, depth } = addStages(graph, reduction, source, later, debug);
  css.splice(first, later.length, ...later);
  if (!out)
    return isFinished(reduction, total)
      ? total
      : applyToNew(callAt(first + depth), ...finishing(reduction, total));
  mapIfUnmapped(graph, out, total);
  applyInto(callAt(first + depth), ...finishing(reduction, total), out.reshape(total.shape()));
  return out;
}

function addOne(
  api: string,
  graph: Graph,
  reduction: Reduction,
  prog: Steps,
  debugContext: DebugContextLike | undefined,
): Tensor {
  const { input, dims, params, outType } = reduction;
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { input, dims, ...params, outType });
  return debug.addOutput(
    Array.isArray(prog)
      ? addToComputeSets(api, graph, reduction, prog, debug)
      : addReductions(graph, [reduction], prog, debug)[0],
  );
}

type ReduceArguments = [
  dims: readonly number[],
  params: ReduceParams | Operation,
  prog: Sequence | ComputeSet[],
  debugContext?: DebugContextLike,
  options?: ReduceOptions,
];

/**
 * Reduces the dimensions `dims` of `input`. The result has the others, in their order. `prog` may be an array of
 * compute sets for the caller to run in order: it grows as needed, and reductions that share it run side by side.
 */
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
  checkSteps(api, graph, { out }, prog);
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
