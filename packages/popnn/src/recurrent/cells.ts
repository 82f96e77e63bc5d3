/** The equations of each kind of cell. A `gates` list says where each gate lies in the weights. */
import type { Tensor } from "@emu/poplar";
import { expr } from "@emu/popops";
import type { Cell, Term } from "./layer.js";

const { Add, Mul, Sub } = expr;

/** An activation function, on floats. */
export type Activation = (x: expr.Expr) => expr.Expr;

function sum(a: Term, b: Term): Term {
  return (read) => Add(a(read), b(read));
}

/** h′ = f(Wx + Rh). */
export function simpleCell(activation: Activation): Cell {
  return ({ states: [h], fromInput, fromState, evaluate }) => {
    const total = sum(fromInput(0), fromState(h, [0])[0]);
    return [evaluate((read) => activation(total(read)))];
  };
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
  return ({ states: [h], fromInput, fromState, evaluate }) => {
    const recurrent = fromState(h, resetAfter ? gates : gates.slice(0, 2));
    const [reset, update] = [0, 1].map(
      (i): Term =>
        (read) =>
          gateActivation(sum(fromInput(gates[i]), recurrent[i])(read)),
    );
    const carried: Term = resetAfter
      ? (read) => Mul(reset(read), recurrent[2](read))
      : fromState(
          evaluate((read) => Mul(reset(read), read(h))),
          [gates[2]],
        )[0];
    const next = evaluate((read) => {
      const u = update(read);
      const candidate = candidateActivation(sum(fromInput(gates[2]), carried)(read));
      return Add(Mul(u, read(h)), Mul(Sub(1, u), candidate));
    });
    return [next];
  };
}

export interface LstmCell {
  /** Forget, input, candidate, output. */
  readonly gates: readonly number[];
  readonly gateActivation: Activation;
  readonly candidateActivation: Activation;
  readonly outputActivation: Activation;
  /** Weights of the shape [outputs] through which the gates see the cell state. */
  readonly peepholes?: Readonly<Record<"forget" | "input" | "output", Tensor>>;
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
  return ({ states: [h, c], fromInput, fromState, evaluate }) => {
    const [forget, input, candidate, output] = fromState(h, gates).map((term, i) =>
      sum(fromInput(gates[i]), term),
    );
    const gate =
      (total: Term, peephole: Tensor | undefined, seen: Tensor): Term =>
      (read) =>
        gateActivation(peephole ? Add(total(read), Mul(read(peephole), read(seen))) : total(read));
    const nextC = evaluate((read) => {
      const admitted = gate(input, peepholes?.input, c)(read);
      const kept = coupled ? Sub(1, admitted) : gate(forget, peepholes?.forget, c)(read);
      return Add(Mul(kept, read(c)), Mul(admitted, candidateActivation(candidate(read))));
    });
    const shown = gate(output, peepholes?.output, nextC);
    return [evaluate((read) => Mul(shown(read), outputActivation(read(nextC)))), nextC];
  };
}
