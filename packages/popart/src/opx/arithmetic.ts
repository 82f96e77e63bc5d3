/** Element-wise nodes, written as formulas. Gradient rules and optimisers are mostly these. */
import type { DataType } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { NodeWriter } from "./node-writer.js";

/** A number takes the type of the first tensor beside it. */
export type Term = ModelTensor | number;

export interface Arithmetic {
  /** Any element-wise operator of ONNX's that needs no attributes: `apply("Cos", x)`. */
  apply(type: string, ...terms: Term[]): ModelTensor;
  plus(...terms: Term[]): ModelTensor;
  minus(a: Term, b: Term): ModelTensor;
  times(...terms: Term[]): ModelTensor;
  over(a: Term, b: Term): ModelTensor;
  square(a: ModelTensor): ModelTensor;
  /** `a` where `condition` holds, and `b` elsewhere. If both are numbers, they are of the type `fallback`. */
  where(condition: ModelTensor, a: Term, b: Term): ModelTensor;
}

export function arithmeticOf(nodes: NodeWriter, fallback: DataType): Arithmetic {
  const tensorsOf = (terms: readonly Term[]): ModelTensor[] => {
    const type = terms.find((term) => typeof term !== "number")?.type ?? fallback;
    return terms.map((term) => (typeof term === "number" ? nodes.scalar(type, term) : term));
  };
  const apply = (type: string, ...terms: Term[]): ModelTensor => nodes.add(type, tensorsOf(terms));
  const folding =
    (type: string, neutral: number) =>
    (...terms: Term[]): ModelTensor => {
      const kept = terms.filter((term) => term !== neutral);
      return tensorsOf(kept.length > 0 ? kept : [neutral]).reduce((a, b) => nodes.add(type, [a, b]));
    };
  return {
    apply,
    plus: folding("Add", 0),
    minus: (a, b) => apply("Sub", a, b),
    times: folding("Mul", 1),
    over: (a, b) => apply("Div", a, b),
    square: (a) => apply("Mul", a, a),
    where: (condition, a, b) => nodes.add("Where", [condition, ...tensorsOf([a, b])]),
  };
}
