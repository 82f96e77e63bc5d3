import { Graph, PoplarError, Target, type Type } from "@emu/poplar";
import { checkInstance, show } from "@emu/poplar/internal";
import type { ConvParams } from "./convolution/conv-params.js";
import { planFor } from "./convolution/conv-plan.js";
import { planProduct } from "./mat-mul/mat-mul-plan.js";
import type { PlanOptions } from "./options.js";
import { PlanningCache } from "./plan/planning-cache.js";

/** A matrix product. With three dimensions, the first counts groups. */
export interface MatMulParams {
  readonly inputType: Type;
  readonly outputType: Type;
  readonly aShape: readonly number[];
  readonly bShape: readonly number[];
}

type Problems<Params> = readonly (readonly [target: Target, params: Params, options?: PlanOptions | null])[];

function* checked<Params>(
  name: string,
  problems: Problems<Params>,
): Generator<[Graph, Params, PlanOptions | undefined]> {
  if (!Array.isArray(problems) || !problems.every((problem) => problem?.length >= 2))
    throw new PoplarError(
      "invalid-argument",
      `preplan: ${name} must be a list of [target, params, options], but is ${show(problems)}.`,
    );
  for (const [target, params, options] of problems as Problems<Params>)
    yield [new Graph(checkInstance("preplan's target", target, Target)), params, options ?? undefined];
}

/** Plans convolutions and matrix products into `cache`, ahead of the calls that need them. */
export function preplan(
  convs: Problems<ConvParams>,
  matmuls: Problems<MatMulParams>,
  cache: PlanningCache,
): void {
  const api = "preplan";
  checkInstance(`${api}'s cache`, cache, PlanningCache);
  for (const [graph, params, options] of checked("convs", convs)) planFor(api, graph, params, options, cache);
  for (const [graph, params, options] of checked("matmuls", matmuls))
    planProduct(graph, { ...params, api, rank: params?.aShape?.length === 3 ? 3 : 2, options, cache });
}
