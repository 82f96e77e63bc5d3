import { type DebugContextLike, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { duplicate } from "@emu/poputil";
import type { Expr } from "../expr/tree.js";
import { applyInto, applyToNew, type Call, checkInto, type MapOptions, prepareToNew } from "./apply.js";

/** How an expression appears among a call's arguments in the profile. */
const EXPRESSION = "<expr::Expr>";

function isList(e: Expr | readonly Expr[]): e is readonly Expr[] {
  return Array.isArray(e);
}

/** Evaluates each of `exprs` into its output, in turn, from copies of the inputs that an earlier one overwrites. */
function applyEachInto(
  call: Call & { readonly prog: Sequence },
  exprs: readonly Expr[],
  ts: readonly Tensor[],
  outs: readonly Tensor[],
): void {
  if (!Array.isArray(outs) || outs.length !== exprs.length)
    throw new PoplarError(
      "argument-count",
      `${call.api}: there are ${exprs.length} expressions, so it needs an array with a tensor to write for each.`,
    );
  for (const [i, e] of exprs.entries()) checkInto(call, e, ts, outs[i]);
  const earlier = outs.slice(0, -1);
  const inputs = ts.map((t) =>
    earlier.some((out) => t.intersectsWith(out)) ? duplicate(call.graph, t, call.prog, call.debugContext) : t,
  );
  for (const [i, e] of exprs.entries()) applyInto(call, e, inputs, outs[i]);
}

/**
 * Evaluates `e` for each element, as one fused vertex. `_1` stands for the first of `ts`, and the tensors
 * broadcast by NumPy's rules. The result is laid out like one of them.
 */
export function map(
  graph: Graph,
  e: Expr,
  ts: readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): Tensor;
/** A result for each of several expressions. */
export function map(
  graph: Graph,
  exprs: readonly Expr[],
  ts: readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): Tensor[];
export function map(
  graph: Graph,
  e: Expr | readonly Expr[],
  ts: readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): Tensor | Tensor[] {
  const call = { api: "map", graph, prog, args: { expr: EXPRESSION, ts, options }, debugContext, options };
  if (!isList(e)) return applyToNew(call, e, ts);
  return e.map((one) => prepareToNew(call, one, ts)).map((add) => add());
}

/** `map`, into the first of `ts`, or the first few for several expressions. Every input is read as it was before the call. */
export function mapInPlace(
  graph: Graph,
  e: Expr | readonly Expr[],
  ts: readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): void {
  if (!Array.isArray(ts) || ts.length === 0)
    throw new PoplarError(
      "argument-count",
      "mapInPlace takes an array of at least one tensor, and writes to the first.",
    );
  const call = {
    api: "mapInPlace",
    graph,
    prog,
    args: { expr: EXPRESSION, ts, options },
    debugContext,
    options,
  };
  if (isList(e)) applyEachInto(call, e, ts, ts.slice(0, e.length));
  else applyInto(call, e, ts, ts[0]);
}

/** `map`, into `out`. Every input is read as it was before the call. */
export function mapWithOutput(
  graph: Graph,
  e: Expr,
  ts: readonly Tensor[],
  out: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): void;
/** The same, with an output for each of several expressions. */
export function mapWithOutput(
  graph: Graph,
  exprs: readonly Expr[],
  ts: readonly Tensor[],
  outs: readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): void;
export function mapWithOutput(
  graph: Graph,
  e: Expr | readonly Expr[],
  ts: readonly Tensor[],
  out: Tensor | readonly Tensor[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: MapOptions,
): void {
  const args = { expr: EXPRESSION, ts, out, options };
  const call = { api: "mapWithOutput", graph, prog, args, debugContext, options };
  if (isList(e)) applyEachInto(call, e, ts, out as readonly Tensor[]);
  else applyInto(call, e, ts, out as Tensor);
}
