/** A matrix product as a convolution with no spatial dimensions: rows are pixels, and columns are channels. */
import { type Graph, PoplarError, type Tensor, type Type } from "@emu/poplar";
import { checkShape, showShape } from "@emu/poplar/internal";
import { checkTensors } from "@emu/poputil/internal";
import { chooseTypes, type PlanOptions, readSettings } from "../options.js";
import type { Plan } from "../plan/plan.js";
import { getPlan, type PlanningCache } from "../plan/planning-cache.js";
import { batchAxis } from "../plan/problem.js";

/** One call's description of a product. With `rank` 3, the first dimension counts groups. */
export interface Product {
  readonly api: string;
  readonly rank: 2 | 3;
  readonly inputType: Type;
  readonly outputType: Type | undefined;
  readonly aShape: readonly number[];
  readonly bShape: readonly number[];
  readonly options: PlanOptions | undefined;
  readonly cache: PlanningCache | null | undefined;
}

export function productShape({ aShape, bShape }: Product): number[] {
  return [...aShape.slice(0, -1), ...bShape.slice(-1)];
}

/** Checks a product, and plans it. */
export function planProduct(graph: Graph, product: Product): Plan {
  const { api, rank } = product;
  checkTensors(api, graph, {});
  const [a, b] = [checkShape(`${api}'s A`, product.aShape), checkShape(`${api}'s B`, product.bShape)];
  const mismatch = (problem: string): PoplarError =>
    new PoplarError(
      "shape-mismatch",
      `${api}: A is ${showShape(a)} and B is ${showShape(b)}, but ${problem}.`,
    );
  if (a.length !== rank || b.length !== rank)
    throw mismatch(
      rank === 2
        ? "both must have 2 dimensions. For a batch, use matMulGrouped"
        : "both must be [groups, rows, columns]",
    );
  if (a[rank - 1] !== b[rank - 2]) throw mismatch("A must have as many columns as B has rows");
  if (rank === 3 && a[0] !== b[0]) throw mismatch("they must have equally many groups");
  checkShape(`${api}'s result`, productShape(product));
  const settings = readSettings(api, product.options, product.cache);
  const problem = {
    types: chooseTypes(api, product.inputType, product.outputType, settings),
    axes: [batchAxis(a[rank - 2])],
    groups: rank === 3 ? a[0] : 1,
    inChans: a[rank - 1],
    outChans: b[rank - 1],
  };
  return getPlan(graph.getTarget(), problem, settings);
}

/** A matrix, or a group of them, as a problem has it: [rows, groups, columns]. */
export function toRowsFirst(matrix: Tensor): Tensor {
  return matrix.rank() === 2 ? matrix.expand([1]) : matrix.dimRoll(1);
}

export function fromRowsFirst(tensor: Tensor, rank: 2 | 3): Tensor {
  return rank === 2 ? tensor.squeeze([1]) : tensor.dimRoll(1);
}
