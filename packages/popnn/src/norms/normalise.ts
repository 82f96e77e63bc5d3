/** Statistics and normalisation over any dimensions, of which every named norm is a case. Nothing is checked here. */
import { type DebugContextLike, FLOAT, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { expr, map, Operation, reduce, reduceMany, SingleReduceOp } from "@emu/popops";
import { Arrangement, type LineShape } from "@emu/popops/internal";
import { broadcastToMatch, PoplibsOpDebugInfo } from "@emu/poputil";
import { addBlockGrid } from "@emu/poputil/internal";
import { keepDims, mapWholeLines, wholeLineBlock } from "../whole-lines.js";
import { normVertex, type Varies } from "./vertex.js";

const { _1, _2, Add, Cast, Const, Divide, Max, Mul, PlaceHolder, Rsqrt, Square, Sub } = expr;

/** The operands of (t − mean) · invStdDev · gamma + beta. Each broadcasts against `t`, and may be absent. */
export interface NormTerms {
  readonly mean?: Tensor;
  readonly invStdDev?: Tensor;
  readonly gamma?: Tensor;
  readonly beta?: Tensor;
}

/** Computes in float, and returns `t`'s type. */
export function applyNorm(
  graph: Graph,
  t: Tensor,
  terms: NormTerms,
  prog: Sequence,
  debug: DebugContextLike,
): Tensor {
  const operands = [t];
  let result: expr.Expr = Cast(_1, FLOAT);
  const steps = [
    [Sub, terms.mean],
    [Mul, terms.invStdDev],
    [Mul, terms.gamma],
    [Add, terms.beta],
  ] as const;
  for (const [op, term] of steps)
    if (term) result = op(result, Cast(PlaceHolder(operands.push(term)), FLOAT));
  return map(graph, Cast(result, t.elementType()), operands, prog, debug);
}

/**
 * The mean and the biased variance over `dims`, as floats that broadcast against `t`. Unless `stable`, both come
 * from one pass, as E[x²] − E[x]², which cancels where the mean is large.
 */
export function moments(
  graph: Graph,
  t: Tensor,
  dims: readonly number[],
  stable: boolean,
  prog: Sequence,
  debug: DebugContextLike,
  divisor = product(dims.map((dim) => t.dim(dim))),
): { mean: Tensor; variance: Tensor } {
  const average = Divide(_1, Const(divisor, FLOAT));
  const finish = (e: expr.Expr, total: Tensor, ...others: Tensor[]): Tensor =>
    map(graph, e, [keepDims(total, t, dims), ...others], prog, debug);
  if (stable) {
    const mean = finish(average, reduce(graph, t, FLOAT, dims, Operation.ADD, prog, debug));
    const centred = map(graph, Sub(Cast(_1, FLOAT), _2), [t, mean], prog, debug);
    return {
      mean,
      variance: finish(average, reduce(graph, centred, dims, Operation.SQUARE_ADD, prog, debug)),
    };
  }
  const sums = [Operation.ADD, Operation.SQUARE_ADD].map((op) => new SingleReduceOp(t, dims, op, FLOAT));
  const [total, squares] = reduceMany(graph, sums, [], prog, debug);
  const mean = finish(average, total);
  return { mean, variance: finish(Max(Sub(average, Square(_2)), Const(0)), squares, mean) };
}

/** 1 / √(variance · correction + epsilon), as floats. */
export function invStdDevOf(
  graph: Graph,
  variance: Tensor,
  epsilon: number,
  prog: Sequence,
  debug: DebugContextLike,
  correction = 1,
): Tensor {
  const corrected = Mul(Cast(_1, FLOAT), Const(correction, FLOAT));
  return map(graph, Rsqrt(Add(corrected, Const(epsilon, FLOAT))), [variance], prog, debug);
}

export interface Normalised {
  readonly output: Tensor;
  /** Floats that broadcast against the input. */
  readonly mean: Tensor;
  readonly invStdDev: Tensor;
}

/** How the fused kernel would read a parameter, if it can. */
function variationOf(parameter: Tensor | undefined, t: Tensor, dims: readonly number[]): Varies | undefined {
  if (!parameter) return "absent";
  if (parameter.elementType() !== t.elementType()) return undefined;
  const added = t.rank() - parameter.rank();
  const axes = parameter.shape().flatMap((size, axis) => (size === 1 ? [] : [axis + added]));
  if (axes.every((axis) => dims.includes(axis))) return "position";
  return axes.some((axis) => dims.includes(axis)) ? undefined : "line";
}

/** Whitens `t` over `dims`, then scales and shifts it: in one kernel, if what is whitened together fits a tile. */
export function normalise(
  graph: Graph,
  t: Tensor,
  dims: readonly number[],
  epsilon: number,
  affine: Pick<NormTerms, "gamma" | "beta">,
  prog: Sequence,
  debugContext: DebugContextLike,
): Normalised {
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "normalise", { t, dims, epsilon });
  const arrangement = new Arrangement(t, dims);
  const { lines } = arrangement;
  const block = t.numElements() > 0 ? wholeLineBlock(graph, lines) : undefined;
  if (!block) {
    const { mean, variance } = moments(graph, t, dims, true, prog, debug);
    const invStdDev = invStdDevOf(graph, variance, epsilon, prog, debug);
    return { output: applyNorm(graph, t, { mean, invStdDev, ...affine }, prog, debug), mean, invStdDev };
  }

  const gammaVaries = variationOf(affine.gamma, t, dims);
  const betaVaries = variationOf(affine.beta, t, dims);
  if (!gammaVaries || !betaVaries) {
    const whitened = normalise(graph, t, dims, epsilon, {}, prog, debug);
    return { ...whitened, output: applyNorm(graph, whitened.output, affine, prog, debug) };
  }

  const edgeOf = (
    parameter: Tensor | undefined,
    varies: Varies,
  ): ((begin: LineShape, end: LineShape) => Tensor) => {
    const all = parameter ? arrangement.arrange(broadcastToMatch(parameter, t.shape())) : lines;
    if (varies === "line") return (begin, end) => all.slice(begin, end.with(1, 1));
    const shared = all.slice([0, 0, 0], [1, varies === "position" ? all.dim(1) : 0, 1]);
    return () => shared;
  };
  const gamma = edgeOf(affine.gamma, gammaVaries);
  const beta = edgeOf(affine.beta, betaVaries);
  const shape = lines.shape().with(1, 1);
  const statistics = ["mean", "invStdDev"].map((name) =>
    addBlockGrid(graph, FLOAT, shape, block.with(1, 1), debug.child(name)),
  );
  const output = mapWholeLines(
    graph,
    lines,
    block,
    (sizes) => normVertex(t.elementType(), gammaVaries, betaVaries, sizes),
    prog,
    debug,
    ({ begin, end }, index, tile) => {
      const [mean, invStdDev] = statistics.map((grid) => grid.storageOf(index));
      for (const statistic of [mean, invStdDev]) graph.setTileMapping(statistic, tile);
      return { gamma: gamma(begin, end), beta: beta(begin, end), mean, invStdDev, epsilon };
    },
  );
  const [mean, invStdDev] = statistics.map(({ tensor }) =>
    keepDims(arrangement.restoreReduced(tensor), t, dims),
  );
  return { output: arrangement.restore(output), mean, invStdDev };
}
