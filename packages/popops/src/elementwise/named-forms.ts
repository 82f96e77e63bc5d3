import {
  type DebugContextLike,
  type Graph,
  type HostValue,
  PoplarError,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { isHostValue } from "@emu/poplar/internal";
import { Const, PlaceHolder } from "../expr/build.js";
import type { Expr } from "../expr/tree.js";
import { applyInto, applyToNew, type Call, type MapOptions } from "./apply.js";

/** A tensor, or a value for every element. */
export type TensorOrValue = Tensor | HostValue;

export type Unary = [a: Tensor];
export type Binary = [a: TensorOrValue, b: TensorOrValue];
export type Ternary = [a: TensorOrValue, b: TensorOrValue, c: TensorOrValue];

type Tail = [prog: Sequence, debugContext?: DebugContextLike, options?: MapOptions];

/** A function that returns a new tensor, one that overwrites its first operand, and one that writes to `out`. */
interface NamedForms<Operands extends unknown[]> {
  readonly toNew: (graph: Graph, ...args: [...Operands, ...Tail]) => Tensor;
  readonly inPlace: (graph: Graph, ...args: [...Operands, ...Tail]) => void;
  readonly withOutput: (graph: Graph, ...args: [...Operands, out: Tensor, ...Tail]) => void;
}

type Build = (...operands: Expr[]) => Expr;

/** Turns operands into expressions: a constant for each value, and a placeholder for anything else. */
export function bindOperands(operands: readonly unknown[]): { exprs: Expr[]; tensors: Tensor[] } {
  const tensors: Tensor[] = [];
  const exprs = operands.map((operand) =>
    isHostValue(operand) ? Const(operand) : PlaceHolder(tensors.push(operand as Tensor)),
  );
  return { exprs, tensors };
}

/** The three functions named after `name` that apply `build` to their operands. */
function namedForms<Operands extends unknown[]>(
  name: string,
  arity: Operands["length"],
  build: Build,
): NamedForms<Operands> {
  const parse = (api: string, graph: Graph, given: readonly unknown[]): [Call, Expr, Tensor[]] => {
    const operands = Array.from({ length: arity }, (_, i) => given[i]);
    const [prog, debugContext, options] = given.slice(arity) as Tail;
    const { exprs, tensors } = bindOperands(operands);
    if (tensors.length === 0)
      throw new PoplarError("invalid-argument", `${api}: at least one operand must be a tensor.`);
    const args = Object.fromEntries(operands.map((operand, i) => ["ABC"[i], operand]));
    return [{ api, graph, prog, args, debugContext, options }, build(...exprs), tensors];
  };
  return {
    toNew: (graph, ...args) => applyToNew(...parse(name, graph, args)),
    inPlace: (graph, ...args) => applyInto(...parse(`${name}InPlace`, graph, args), args[0] as Tensor),
    withOutput: (graph, ...args) =>
      applyInto(...parse(`${name}WithOutput`, graph, args.toSpliced(arity, 1)), args[arity] as Tensor),
  };
}

export function unary(name: string, build: Build): NamedForms<Unary> {
  return namedForms(name, 1, build);
}

export function binary(name: string, build: Build): NamedForms<Binary> {
  return namedForms(name, 2, build);
}

export function ternary(name: string, build: Build): NamedForms<Ternary> {
  return namedForms(name, 3, build);
}
