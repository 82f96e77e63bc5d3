import { type DebugContextLike, FLOAT, type Graph, PoplarError, Sequence, type Tensor } from "@emu/poplar";
import { parseOptions } from "@emu/poplar/internal";
import { checkCall } from "@emu/poputil/internal";
import { Add, Cast, type Expr, Mul, Sub } from "../expr/index.js";
import { applyInto } from "./apply.js";
import { bindOperands, type TensorOrValue } from "./named-forms.js";

/** PopLibs' options of a scaled add. They choose among its codelets, so they change nothing here. */
export interface ScaledAddOptions {
  readonly optimizeForSpeed?: boolean | string;
  readonly scaleFloatToHalfTolerance?: number | string;
}

/** What `scaledAddTo` computes from two scales: a·A + b·B, or A − a·A + b·B. */
export const ScaledAddSpecialisation = {
  DEFAULT: "DEFAULT",
  X_MINUS_AX_PLUS_BY: "X_MINUS_AX_PLUS_BY",
} as const;
/** One of `ScaledAddSpecialisation`'s values. */
export type ScaledAddSpecialisation = keyof typeof ScaledAddSpecialisation;

type Tail = [prog: Sequence, debugContext?: DebugContextLike, options?: ScaledAddOptions];

/** Overwrites `A`, which may be scaled first. A scale is a value or a tensor of one element. */
export interface ScaledUpdate {
  (graph: Graph, A: Tensor, B: Tensor, scaleB: TensorOrValue, ...tail: Tail): void;
  (graph: Graph, A: Tensor, scaleA: TensorOrValue, B: Tensor, scaleB: TensorOrValue, ...tail: Tail): void;
}

interface ScaledAdd extends ScaledUpdate {
  (
    graph: Graph,
    A: Tensor,
    scaleA: TensorOrValue,
    B: Tensor,
    scaleB: TensorOrValue,
    prog: Sequence,
    speciality: ScaledAddSpecialisation,
    debugContext?: DebugContextLike,
    options?: ScaledAddOptions,
  ): void;
}

/** Takes a speciality from after `prog`. A name that options follow is a debug context, whatever it says. */
function takeSpeciality(rest: unknown[]): unknown {
  const isNamed = typeof rest[3] === "string" && Object.hasOwn(ScaledAddSpecialisation, rest[3]);
  return isNamed && rest[4]?.constructor !== Object ? rest.splice(3, 1)[0] : undefined;
}

function scaledUpdate(api: string, combine: (a: Expr, b: Expr) => Expr): ScaledAdd {
  return (graph: Graph, A: Tensor, ...rest: unknown[]): void => {
    const scaleA = rest[3] instanceof Sequence ? rest.splice(0, 1) : [];
    const speciality = scaleA.length > 0 && combine === Add ? takeSpeciality(rest) : undefined;
    const [B, scaleB, prog, debugContext, options] = rest as [Tensor, TensorOrValue, ...Tail];
    checkCall(api, graph, { A, B }, prog);
    parseOptions(api, options, {}, ["optimizeForSpeed", "scaleFloatToHalfTolerance"]);
    const { exprs, tensors } = bindOperands([A, B, scaleB, ...scaleA]);
    const scales = tensors.slice(2);
    checkCall(api, graph, Object.fromEntries(scales.map((scale, i) => [`scale ${i + 1}`, scale])), prog);
    const large = scales.find((scale) => scale.numElements() !== 1);
    if (large)
      throw new PoplarError("shape-mismatch", `${api}: a scale must have one element, but is ${large}.`);

    // Halves and floats may be mixed. They are all computed as floats, and rounded once.
    const isFloat = tensors.every((tensor) => tensor.elementType().isFloatingPoint());
    const [a, b, bScale, aScale] = isFloat ? exprs.map((operand) => Cast(operand, FLOAT)) : exprs;
    const scaled = aScale ? Mul(a, aScale) : a;
    const kept = speciality === ScaledAddSpecialisation.X_MINUS_AX_PLUS_BY ? Sub(a, scaled) : scaled;
    const result = Cast(combine(kept, Mul(b, bScale)), A.elementType());
    const args = {
      A,
      B,
      scaleB,
      ...(aScale && { scaleA: scaleA[0] }),
      ...(speciality !== undefined && { speciality }),
    };
    applyInto(
      { api, graph, prog, args, debugContext },
      result,
      [A, B, ...scales.map((scale) => scale.reshape([]))],
      A,
    );
  };
}

/** A = scaleA × A + scaleB × B. */
export const scaledAddTo: ScaledAdd = scaledUpdate("scaledAddTo", Add);
/** A = scaleA × A − scaleB × B. */
export const scaledSubtractFrom: ScaledUpdate = scaledUpdate("scaledSubtractFrom", Sub);
