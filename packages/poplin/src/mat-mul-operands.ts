import { type DebugContextLike, type Graph, type Tensor, Type } from "@emu/poplar";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { createInputOperand, createWeightsOperand } from "./lower/operands.js";
import { createOutput } from "./lower/output.js";
import { tilesFor } from "./lower/tiles.js";
import { fromRowsFirst, type Product, planProduct } from "./mat-mul-plan.js";
import type { PlanOptions } from "./options.js";
import { describePlan, type Plan } from "./plan/plan.js";
import type { PlanningCache } from "./plan/planning-cache.js";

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
/** The plan of `matMul`, as text. */
export const matMulReportPlan: MatMulPlanReporter = reporter("matMulReportPlan", 2);
/** The plan of `matMulGrouped`, as text. */
export const matMulGroupedReportPlan: MatMulPlanReporter = reporter("matMulGroupedReportPlan", 3);
