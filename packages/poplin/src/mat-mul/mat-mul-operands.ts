import { Copy, type DebugContextLike, type Graph, type Sequence, type Tensor, Type } from "@emu/poplar";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall } from "@emu/poputil/internal";
import { createInputOperand, createWeightsOperand } from "../lower/operands.js";
import { createOutput } from "../lower/output.js";
import { tilesFor } from "../lower/tiles.js";
import type { PlanOptions } from "../options.js";
import { describePlan, type Plan } from "../plan/plan.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import { fromRowsFirst, type Product, planProduct } from "./mat-mul-plan.js";

type Shapes = [aShape: readonly number[], bShape: readonly number[]];
type Planning = [options?: PlanOptions, cache?: PlanningCache | null];
type Creation = [...Shapes, debugContext?: DebugContextLike, ...Planning];

/** Creates a mapped tensor, laid out for the product of these shapes with these options. */
export interface MatMulTensorCreator {
  (graph: Graph, type: Type, ...rest: Creation): Tensor;
  (graph: Graph, inputType: Type, outputType: Type, ...rest: Creation): Tensor;
}

/** Describes how the product of these shapes would be spread over the tiles. */
export interface MatMulPlanReporter {
  (graph: Graph, type: Type, ...rest: [...Shapes, ...Planning]): string;
  (graph: Graph, inputType: Type, outputType: Type, ...rest: [...Shapes, ...Planning]): string;
}

type Arranging = [debugContext?: DebugContextLike, ...Planning];

/** Copies `b` into the layout in which its product with a matrix of the shape `aShape` reads it. */
export interface MatMulPreArranger {
  (graph: Graph, aShape: readonly number[], b: Tensor, prog: Sequence, ...rest: Arranging): Tensor;
  (
    graph: Graph,
    aShape: readonly number[],
    b: Tensor,
    prog: Sequence,
    outputType: Type,
    ...rest: Arranging
  ): Tensor;
}

type Create = (graph: Graph, plan: Plan, debug: DebugContextLike) => Tensor;

const lhs: Create = (graph, plan, debug) =>
  createInputOperand(graph, plan, [plan.problem.axes[0].inputSize], debug);
const rhs: Create = (graph, plan, debug) => createWeightsOperand(graph, plan, [1], debug).squeeze([0]);
const result: Create = (graph, plan, debug) => createOutput(graph, plan, tilesFor(graph, plan), debug).tensor;

/** Removes the output type from the front of `rest`, if it is there. */
export function takeType(rest: unknown[]): Type | undefined {
  return rest[0] instanceof Type ? (rest.shift() as Type) : undefined;
}

function creator(api: string, rank: Product["rank"], create: Create): MatMulTensorCreator {
  return (graph: Graph, inputType: Type, ...rest: unknown[]): Tensor => {
    const outputType = takeType(rest);
    const [aShape, bShape, debugContext, options, cache] = rest as Creation;
    const plan = planProduct(graph, { api, rank, inputType, outputType, aShape, bShape, options, cache });
    const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
      inputType,
      outputType,
      aShape,
      bShape,
      options,
    });
    return debug.addOutput(fromRowsFirst(create(graph, plan, debug), rank));
  };
}

function preArranger(api: string, rank: Product["rank"]): MatMulPreArranger {
  return (graph: Graph, aShape: readonly number[], b: Tensor, prog: Sequence, ...rest: unknown[]): Tensor => {
    checkCall(api, graph, { B: b }, prog);
    const outputType = takeType(rest);
    const [debugContext, options, cache] = rest as Arranging;
    const [inputType, bShape] = [b.elementType(), b.shape()];
    const plan = planProduct(graph, { api, rank, inputType, outputType, aShape, bShape, options, cache });
    const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { aShape, B: b, outputType, options });
    const arranged = fromRowsFirst(rhs(graph, plan, debug), rank);
    prog.add(new Copy(b, arranged, false, debug));
    return debug.addOutput(arranged);
  };
}

function reporter(api: string, rank: Product["rank"]): MatMulPlanReporter {
  return (graph: Graph, inputType: Type, ...rest: unknown[]): string => {
    const outputType = takeType(rest);
    const [aShape, bShape, options, cache] = rest as [...Shapes, ...Planning];
    return describePlan(
      planProduct(graph, { api, rank, inputType, outputType, aShape, bShape, options, cache }),
    );
  };
}

/** The left operand of `matMul`. */
export const createMatMulInputLHS: MatMulTensorCreator = creator("createMatMulInputLHS", 2, lhs);
/** The right operand of `matMul`. */
export const createMatMulInputRHS: MatMulTensorCreator = creator("createMatMulInputRHS", 2, rhs);
/** A tensor that lies as `matMul`'s result does, for `matMulAcc` or `matMulWithOutput`. */
export const createMatMulOutput: MatMulTensorCreator = creator("createMatMulOutput", 2, result);
/** The left operand of `matMulGrouped`. */
export const createMatMulGroupedInputLHS: MatMulTensorCreator = creator(
  "createMatMulGroupedInputLHS",
  3,
  lhs,
);
/** The right operand of `matMulGrouped`. */
export const createMatMulGroupedInputRHS: MatMulTensorCreator = creator(
  "createMatMulGroupedInputRHS",
  3,
  rhs,
);
/** A tensor that lies as `matMulGrouped`'s result does. */
export const createMatMulGroupedOutput: MatMulTensorCreator = creator("createMatMulGroupedOutput", 3, result);
/** A right operand that many calls of `matMul` can read without rearranging it. */
export const preArrangeMatMulInputRHS: MatMulPreArranger = preArranger("preArrangeMatMulInputRHS", 2);
/** The same for `matMulGrouped`. */
export const preArrangeMatMulGroupedInputRHS: MatMulPreArranger = preArranger(
  "preArrangeMatMulGroupedInputRHS",
  3,
);
/** The plan of `matMul`, as text. */
export const matMulReportPlan: MatMulPlanReporter = reporter("matMulReportPlan", 2);
/** The plan of `matMulGrouped`, as text. */
export const matMulGroupedReportPlan: MatMulPlanReporter = reporter("matMulGroupedReportPlan", 3);
