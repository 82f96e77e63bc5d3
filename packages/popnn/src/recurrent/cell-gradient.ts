/** Differentiates one time step, so that no cell has equations of its own for the backward pass. */
import { expr } from "@emu/popops";
import { derivative } from "@emu/popops/internal";
import { newSymbol, type Product, type Trace } from "./trace.js";

/** A product of the forward pass, taken backward. */
export interface ProductGradient {
  readonly product: Product;
  /** For each of its gates, an index in `deltas`. */
  readonly deltas: readonly number[];
  /** The symbol for those deltas times the transposed weights. */
  readonly result: expr.Expr;
}

export interface CellGradient {
  /** Symbols for the gradients of the next states. */
  readonly incoming: readonly expr.Expr[];
  /** What the backward intermediates hold of each step, in order. An undefined one is 0. */
  readonly deltas: readonly (expr.Expr | undefined)[];
  /** In the order that the backward pass takes them. */
  readonly products: readonly ProductGradient[];
  /** Indices in `deltas`: for each gate's share of the weighted input, and for each row of the peepholes. */
  readonly inputDeltas: readonly number[];
  readonly peepholeDeltas: readonly number[];
  /** The gradients of the states before the step. */
  readonly outgoing: readonly expr.Expr[];
}

export function differentiate(trace: Trace): CellGradient {
  const { states, inputs, peepholes, statements, nextStates } = trace;
  const defined = statements.flatMap((each) => (each.kind === "product" ? each.shares : [each.symbol]));
  const symbols = [...states, ...inputs, ...peepholes, ...defined];
  const incoming = nextStates.map(newSymbol);
  const gradients = new Map(nextStates.map((symbol, i) => [symbol, incoming[i]]));
  const accumulate = (symbol: expr.Expr, part: expr.Expr | undefined): void => {
    const earlier = gradients.get(symbol);
    if (part) gradients.set(symbol, earlier ? expr.Add(earlier, part) : part);
  };
  const deltas: (expr.Expr | undefined)[] = [];
  // The two shares that a gate adds have the same gradient, which is stored once.
  const deltaOf = (symbol: expr.Expr): number => {
    const gradient = gradients.get(symbol);
    return deltas.includes(gradient) ? deltas.indexOf(gradient) : deltas.push(gradient) - 1;
  };
  const products: ProductGradient[] = [];
  for (const statement of statements.toReversed()) {
    if (statement.kind === "product") {
      const result = newSymbol();
      products.push({ product: statement, deltas: statement.shares.map(deltaOf), result });
      accumulate(statement.rows, result);
      continue;
    }
    const gradient = gradients.get(statement.symbol);
    if (gradient)
      for (const symbol of symbols) accumulate(symbol, derivative(statement.value, symbol, gradient));
  }
  return {
    incoming,
    deltas,
    products,
    inputDeltas: inputs.map(deltaOf),
    peepholeDeltas: peepholes.map(deltaOf),
    outgoing: states.map((state) => gradients.get(state) as expr.Expr),
  };
}
