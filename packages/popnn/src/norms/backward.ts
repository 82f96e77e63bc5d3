/** The gradients of a normalisation over any dimensions, of which every named norm's are a case. Nothing is checked here. */
import { type DebugContextLike, FLOAT, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { expr, map, Operation, reduceMany, SingleReduceOp } from "@emu/popops";
import { keepDims } from "../whole-lines.js";
import type { NormTerms } from "./normalise.js";

const { Add, Cast, Const, Mul, PlaceHolder, Sub } = expr;

/** Each broadcasts against `acts`, and has its rank. */
export interface NormBackwardOperands extends Omit<NormTerms, "beta"> {
  readonly acts: Tensor;
  /** Of the norm's output. */
  readonly gradient: Tensor;
}

export interface NormBackwardRequest {
  /** The dimensions that share statistics, if the input's gradient is wanted. */
  readonly dims?: readonly number[];
  /** The dimensions that gamma and beta are broadcast along, if their gradients are wanted. */
  readonly gammaDims?: readonly number[];
  readonly betaDims?: readonly number[];
  /** Whether `acts` are whitened already. */
  readonly isWhitened?: boolean;
  /** Whether the norm subtracts no mean, as an RMS norm does not. */
  readonly isUncentred?: boolean;
}

/** Those that were asked for. The input's has the type of `acts`, and the others broadcast against it, as floats if anything was summed. */
export type NormBackward = Partial<Record<"input" | "gamma" | "beta", Tensor>>;

/** With x̂ for the whitened input and h = gradient · gamma, the input's gradient is (h − mean(h) − x̂ · mean(h · x̂)) · invStdDev. */
export function normBackward(
  graph: Graph,
  { acts, gradient, mean, invStdDev, gamma }: NormBackwardOperands,
  { dims, gammaDims, betaDims, isWhitened, isUncentred }: NormBackwardRequest,
  prog: Sequence,
  debug: DebugContextLike,
): NormBackward {
  const evaluate = (build: (read: (t: Tensor) => expr.Expr) => expr.Expr): Tensor => {
    const operands: Tensor[] = [];
    const e = build((t) => Cast(PlaceHolder(operands.indexOf(t) + 1 || operands.push(t)), FLOAT));
    return map(graph, e, operands, prog, debug);
  };
  const whitened = (read: (t: Tensor) => expr.Expr): expr.Expr => {
    const centred = mean ? Sub(read(acts), read(mean)) : read(acts);
    return invStdDev && !isWhitened ? Mul(centred, read(invStdDev)) : centred;
  };
  /** Sums side by side. With nothing to sum over, a tensor stays as it is. */
  const sums = (ts: readonly Tensor[], over: readonly number[]): Tensor[] => {
    if (over.every((dim) => ts[0].dim(dim) === 1)) return [...ts];
    const reductions = ts.map((t) => new SingleReduceOp(t, over, Operation.ADD, FLOAT));
    return reduceMany(graph, reductions, [], prog, debug).map((total, i) => keepDims(total, ts[i], over));
  };

  // What every sum is over is summed once. For a batch norm, that is all.
  const shared = range(acts.rank()).filter(
    (dim) =>
      [dims, gammaDims, betaDims].every((each) => each?.includes(dim) ?? true) &&
      (gamma?.dim(dim) ?? 1) === 1,
  );
  const [products, gradients] = sums(
    [evaluate((read) => Mul(read(gradient), whitened(read))), gradient],
    shared,
  );
  const found: NormBackward = {
    gamma: gammaDims && sums([products], gammaDims)[0],
    beta: betaDims && sums([gradients], betaDims)[0],
  };
  if (!dims) return found;

  const terms = isUncentred ? [products] : [products, gradients];
  const isOutside = dims.every((dim) => (gamma?.dim(dim) ?? 1) === 1);
  const scaled =
    gamma && !isOutside ? terms.map((t) => evaluate((read) => Mul(read(t), read(gamma)))) : terms;
  const [slope, offset] = sums(scaled, dims);
  const share = Const(1 / Math.max(1, product(dims.map((dim) => acts.dim(dim)))), FLOAT);
  const input = evaluate((read) => {
    const own = gamma && !isOutside ? Mul(read(gradient), read(gamma)) : read(gradient);
    const along = Mul(whitened(read), read(slope));
    const left = Sub(own, Mul(offset ? Add(along, read(offset)) : along, share));
    const factors = [invStdDev, isOutside ? gamma : undefined].filter((t) => t !== undefined);
    return Cast(
      factors.reduce((e: expr.Expr, t) => Mul(e, read(t)), left),
      acts.elementType(),
    );
  });
  return { ...found, input };
}
