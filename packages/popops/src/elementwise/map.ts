import { type DebugContextLike, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import type { Expr } from "../expr/tree.js";
import { applyInto, applyToNew, type MapOptions } from "./apply.js";

/** How an expression appears among a call's arguments in the profile. */
const EXPRESSION = "<expr::Expr>";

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
): Tensor {
  return applyToNew(
    { api: "map", graph, prog, args: { expr: EXPRESSION, ts, options }, debugContext, options },
    e,
    ts,
  );
}

/** `map`, into the first of `ts`. Every input is read as it was before the call. */
export function mapInPlace(
  graph: Graph,
  e: Expr,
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
  applyInto(
    { api: "mapInPlace", graph, prog, args: { expr: EXPRESSION, ts, options }, debugContext, options },
    e,
    ts,
    ts[0],
  );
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
): void {
  applyInto(
    {
      api: "mapWithOutput",
      graph,
      prog,
      args: { expr: EXPRESSION, ts, out, options },
      debugContext,
      options,
    },
    e,
    ts,
    out,
  );
}
