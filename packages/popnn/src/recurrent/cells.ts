/** The equations of each kind of cell. A `gates` list says where each gate lies in the weights. */
import { expr } from "@emu/popops";
import type { Cell } from "./trace.js";

const { Add, Mul, Sub } = expr;

/** An activation function, on floats. */
export type Activation = (x: expr.Expr) => expr.Expr;

/** h′ = f(Wx + Rh). */
export function simpleCell(activation: Activation): Cell {
  return ({ states: [h], fromInput, fromState, evaluate, keep }) => [
    evaluate(activation(keep(Add(fromInput(0), fromState(h, [0])[0])))),
  ];
}

export interface GruCell {
  /** Reset, update, candidate. */
  readonly gates: readonly number[];
  readonly gateActivation: Activation;
  readonly candidateActivation: Activation;
  /** The reset gate scales R·h, as in cuDNN, instead of h. */
  readonly resetAfter: boolean;
}

/** h′ = u·h + (1 − u)·candidate. */
export function gruCell({ gates, gateActivation, candidateActivation, resetAfter }: GruCell): Cell {
  return ({ states: [h], fromInput, fromState, evaluate, keep }) => {
    const recurrent = fromState(h, resetAfter ? gates : gates.slice(0, 2));
    const [reset, update] = [0, 1].map((i) => gateActivation(keep(Add(fromInput(gates[i]), recurrent[i]))));
    const carried = resetAfter
      ? Mul(reset, keep(recurrent[2]))
      : fromState(evaluate(Mul(reset, h)), [gates[2]])[0];
    const candidate = candidateActivation(keep(Add(fromInput(gates[2]), carried)));
    return [evaluate(Add(Mul(update, h), Mul(Sub(1, update), candidate)))];
  };
}

export interface LstmCell {
  /** Forget, input, candidate, output. */
  readonly gates: readonly number[];
  readonly gateActivation: Activation;
  readonly candidateActivation: Activation;
  readonly outputActivation: Activation;
  /** The row of the layer's peepholes through which each gate sees the cell state. */
  readonly peepholes?: Readonly<Record<"forget" | "input" | "output", number>>;
  /** The forget gate is 1 − the input gate. */
  readonly coupled?: boolean;
}

/** c′ = forget·c + input·candidate, and h′ = output·f(c′). */
export function lstmCell({
  gates,
  gateActivation,
  candidateActivation,
  outputActivation,
  peepholes,
  coupled,
}: LstmCell): Cell {
  return ({ states: [h, c], fromInput, fromState, peephole, evaluate, keep }) => {
    const [forget, input, candidate, output] = fromState(h, gates).map((share, i) =>
      Add(fromInput(gates[i]), share),
    );
    const gate = (total: expr.Expr, row: number | undefined, seen: expr.Expr): expr.Expr =>
      gateActivation(keep(row === undefined ? total : Add(total, Mul(peephole(row), seen))));
    const admitted = gate(input, peepholes?.input, c);
    const retained = coupled ? Sub(1, admitted) : gate(forget, peepholes?.forget, c);
    const nextC = evaluate(Add(Mul(retained, c), Mul(admitted, candidateActivation(keep(candidate)))));
    return [evaluate(Mul(gate(output, peepholes?.output, nextC), outputActivation(nextC))), nextC];
  };
}
