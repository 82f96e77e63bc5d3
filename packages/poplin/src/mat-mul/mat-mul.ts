import {
  Copy,
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  Tensor,
  type Type,
} from "@emu/poplar";
import { show, toBytes } from "@emu/poplar/internal";
import { scaledAddTo } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkTensorShape,
  checkTensors,
  checkWritable,
} from "@emu/poputil/internal";
import { lower } from "../lower/lower.js";
import type { PlanOptions } from "../options.js";
import { describePlan } from "../plan/plan.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import { takeType } from "./mat-mul-operands.js";
import { fromRowsFirst, type Product, planProduct, productShape, toRowsFirst } from "./mat-mul-plan.js";

type Trailing = [debugContext?: DebugContextLike, options?: PlanOptions, cache?: PlanningCache | null];

/** Multiplies into a new tensor. Its type is by default the operands', but half for quarter and int for small integers. */
export interface MatMul {
  (graph: Graph, a: Tensor, b: Tensor, prog: Sequence, ...rest: Trailing): Tensor;
  (graph: Graph, a: Tensor, b: Tensor, prog: Sequence, outputType: Type, ...rest: Trailing): Tensor;
}

/** Multiplies into `out`, whose type is the result's. */
export type MatMulWithOutput = (
  graph: Graph,
  a: Tensor,
  b: Tensor,
  out: Tensor,
  prog: Sequence,
  ...rest: Trailing
) => void;

/** `c += k · a · b`, where `k` is a number or a tensor of one element. */
export type MatMulAcc = (
  graph: Graph,
  c: Tensor,
  k: number | bigint | Tensor,
  a: Tensor,
  b: Tensor,
  prog: Sequence,
  ...rest: Trailing
) => void;

/** What a call does besides multiplying. */
interface Use {
  readonly outputType?: Type;
  /** The caller's tensor that the result goes to, and its name there. */
  readonly target?: readonly [string, Tensor];
  readonly bias?: Tensor;
}

function multiply(
  api: string,
  rank: Product["rank"],
  graph: Graph,
  [a, b]: readonly [Tensor, Tensor],
  prog: Sequence,
  [debugContext, options, cache]: Trailing,
  { outputType, target, bias }: Use,
): { result: Tensor; debug: PoplibsOpDebugInfo } {
  const tensors = { A: a, B: b, ...(target && { [target[0]]: target[1] }) };
  checkCall(api, graph, tensors, prog);
  checkElementType(api, "B", b, [a.elementType()]);
  const product = {
    api,
    rank,
    inputType: a.elementType(),
    outputType: target?.[1].elementType() ?? outputType,
    aShape: a.shape(),
    bShape: b.shape(),
    options,
    cache,
  };
  const plan = planProduct(graph, product);
  if (target) {
    checkTensorShape(api, ...target, productShape(product), "that of the product");
    checkWritable(api, ...target);
  }

  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { ...tensors, options });
  debug.setValue("plan", describePlan(plan));
  const operands = {
    input: toRowsFirst(a),
    weights: toRowsFirst(b).expand([0]),
    bias: bias?.reshape([plan.problem.groups, plan.problem.outChans]),
  };
  return { result: fromRowsFirst(lower(graph, plan, operands, prog, debug), rank), debug };
}

function intoNew(api: string, rank: Product["rank"]): MatMul {
  return (graph: Graph, a: Tensor, b: Tensor, prog: Sequence, ...rest: unknown[]): Tensor => {
    const outputType = takeType(rest);
    const { result, debug } = multiply(api, rank, graph, [a, b], prog, rest as Trailing, { outputType });
    return debug.addOutput(result);
  };
}

function intoOutput(api: string, rank: Product["rank"]): MatMulWithOutput {
  return (graph, a, b, out, prog, ...rest) => {
    const { result, debug } = multiply(api, rank, graph, [a, b], prog, rest, { target: ["out", out] });
    prog.add(new Copy(result, out, false, debug));
  };
}

function checkFactor(api: string, graph: Graph, k: unknown, c: Tensor): void {
  checkTensors(api, graph, k instanceof Tensor ? { C: c, k } : { C: c });
  if (k instanceof Tensor ? k.numElements() !== 1 : typeof k !== "number" && typeof k !== "bigint") {
    const given = k instanceof Tensor ? k : show(k);
    throw new PoplarError(
      "invalid-argument",
      `${api}: k must be a number or a tensor of one element, not ${given}.`,
    );
  }
  const type = c.elementType();
  if (k instanceof Tensor) checkElementType(api, "k", k, type.isFloatingPoint() ? [FLOAT, HALF] : [type]);
  else if (!type.isFloatingPoint()) toBytes(`${api}'s k`, type, [k as number | bigint]);
}

function accumulating(api: string, rank: Product["rank"]): MatMulAcc {
  return (graph, c, k, a, b, prog, ...rest) => {
    checkFactor(api, graph, k, c);
    const { result, debug } = multiply(api, rank, graph, [a, b], prog, rest, { target: ["C", c] });
    scaledAddTo(graph, c, result, k, prog, debug);
  };
}

/** The product of `a`, [m, k], and `b`, [k, n]. */
export const matMul: MatMul = intoNew("matMul", 2);
/** For each group, the product of `a`, [groups, m, k], and `b`, [groups, k, n]. */
export const matMulGrouped: MatMul = intoNew("matMulGrouped", 3);
/** `matMul`, into a tensor that exists. */
export const matMulWithOutput: MatMulWithOutput = intoOutput("matMulWithOutput", 2);
/** `matMulGrouped`, into a tensor that exists. */
export const matMulGroupedWithOutput: MatMulWithOutput = intoOutput("matMulGroupedWithOutput", 3);
/** Adds a multiple of `matMul`'s result to `c`. */
export const matMulAcc: MatMulAcc = accumulating("matMulAcc", 2);
/** Adds a multiple of `matMulGrouped`'s result to `c`. */
export const matMulGroupedAcc: MatMulAcc = accumulating("matMulGroupedAcc", 3);

/** `matMulGrouped`, whose last stage adds a bias to each column of each group. The caller vouches for `bias`. */
export function matMulGroupedWithBias(
  graph: Graph,
  a: Tensor,
  b: Tensor,
  bias: Tensor | undefined,
  prog: Sequence,
  ...rest: Trailing
): Tensor {
  const { result, debug } = multiply("matMulGrouped", 3, graph, [a, b], prog, rest, { bias });
  return debug.addOutput(result);
}

/** Each matrix of [groups, rows, columns], transposed. It is a view. */
export function transposeGroupedMatrix(a: Tensor): Tensor {
  return a.dimShuffle([0, 2, 1]);
}
