/** A cell's equations as data, which the forward pass follows and the backward pass differentiates. */
import { type DebugContextLike, FLOAT, type Graph, type Sequence, type Tensor, type Type } from "@emu/poplar";
import { getOrCreate, range } from "@emu/poplar/internal";
import { expr, map } from "@emu/popops";
import { substitute } from "@emu/popops/internal";

const { Cast, PlaceHolder } = expr;

/** What a cell works with during one time step. Each expression stands for floats, [batch, outputs]. */
export interface TimeStep {
  readonly states: readonly expr.Expr[];
  /** One gate's share of the weighted input, with its bias. */
  fromInput(gate: number): expr.Expr;
  /** Multiplies a state or an evaluated value by the output weights of these gates, and gives each one's share, with its bias. */
  fromState(state: expr.Expr, gates: readonly number[]): expr.Expr[];
  /** One row of the layer's peepholes. */
  peephole(row: number): expr.Expr;
  /** Computes a value in one fused `map`, rounding once. */
  evaluate(value: expr.Expr): expr.Expr;
  /** Saves a value for the backward pass, which has no gate's shares: a share may only be added to, until it is kept. */
  keep(value: expr.Expr): expr.Expr;
}

/** Returns the next states, each from `evaluate`. Each gate's output weights are used once. */
export type Cell = (timeStep: TimeStep) => expr.Expr[];

/** A product with the output weights. `gates` are in their stored order, with a symbol in `shares` for each. */
export interface Product {
  readonly kind: "product";
  readonly rows: expr.Expr;
  readonly gates: readonly number[];
  readonly shares: readonly expr.Expr[];
}

export type Statement =
  Product | { readonly kind: "evaluate" | "keep"; readonly symbol: expr.Expr; readonly value: expr.Expr };

/** One time step. Each list of expressions holds symbols. */
export interface Trace {
  readonly states: readonly expr.Expr[];
  /** Each gate's share of the weighted input. */
  readonly inputs: readonly expr.Expr[];
  readonly peepholes: readonly expr.Expr[];
  readonly statements: readonly Statement[];
  readonly nextStates: readonly expr.Expr[];
  /** What the intermediates hold of each step, in order: the states before it, what is kept, and what is multiplied. */
  readonly saved: readonly expr.Expr[];
}

/** Stands for a value that a `Scope` gives later. */
export function newSymbol(): expr.Expr {
  return PlaceHolder(1);
}

export function traceCell(cell: Cell, counts: Record<"states" | "gates" | "peepholes", number>): Trace {
  const [states, inputs, peepholes] = [counts.states, counts.gates, counts.peepholes].map((count) =>
    range(count).map(newSymbol),
  );
  const statements: Statement[] = [];
  const saved = new Set(states);
  const define = (kind: "evaluate" | "keep", value: expr.Expr): expr.Expr => {
    const symbol = newSymbol();
    statements.push({ kind, symbol, value });
    if (kind === "keep") saved.add(symbol);
    return symbol;
  };
  const nextStates = cell({
    states,
    fromInput: (gate) => inputs[gate],
    fromState(rows, gates) {
      // In their stored order, the gates are the matrix that their weights were laid out for.
      const stored = gates.toSorted((a, b) => a - b);
      const shares = stored.map(newSymbol);
      statements.push({ kind: "product", rows, gates: stored, shares });
      saved.add(rows);
      return gates.map((gate) => shares[stored.indexOf(gate)]);
    },
    peephole: (row) => peepholes[row],
    evaluate: (value) => define("evaluate", value),
    keep: (value) => define("keep", value),
  });
  return { states, inputs, peepholes, statements, nextStates, saved: [...saved] };
}

/** What symbols stand for in the body of a loop: a tensor, or an expression of other symbols. */
export class Scope {
  readonly #meanings = new Map<expr.Expr, Tensor | expr.Expr>();

  constructor(
    private readonly graph: Graph,
    private readonly type: Type,
    private readonly body: Sequence,
    private readonly debug: DebugContextLike,
  ) {}

  bind(symbol: expr.Expr, meaning: Tensor | expr.Expr): void {
    this.#meanings.set(symbol, meaning);
  }

  /** A new symbol for a tensor. */
  read(tensor: Tensor): expr.Expr {
    const symbol = newSymbol();
    this.bind(symbol, tensor);
    return symbol;
  }

  /** The tensor that a symbol stands for. Anything else is computed, in one fused `map`. */
  tensorOf(value: expr.Expr): Tensor {
    const bound = this.#meanings.get(value);
    if (bound && !(bound instanceof expr.Expr)) return bound;
    const operands: Tensor[] = [];
    const resolved = new Map<expr.Expr, expr.Expr>();
    const resolve = (symbol: expr.Expr): expr.Expr =>
      getOrCreate(resolved, symbol, () => {
        const meaning = this.#meanings.get(symbol);
        if (!meaning) throw new Error("A cell's gradient needs a value that the cell did not keep.");
        if (meaning instanceof expr.Expr) return substitute(meaning, resolve);
        return Cast(PlaceHolder(operands.push(meaning)), FLOAT);
      });
    return map(this.graph, Cast(substitute(value, resolve), this.type), operands, this.body, this.debug);
  }
}
