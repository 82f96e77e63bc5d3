/** The Cholesky factorisation, a panel of columns at a time. */
import { Copy, type DebugContextLike, type Graph, type Sequence, type Tensor, type Type } from "@emu/poplar";
import { divInPlace, mapInPlace, sqrtInPlace, zero } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFlags, checkTensors, checkWritable } from "@emu/poputil/internal";
import { matMulGroupedAcc, transposeGroupedMatrix } from "../mat-mul/mat-mul.js";
import type { PlanOptions } from "../options.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import type { MatMulParams } from "../preplan.js";
import {
  aboveDiagonals,
  addMatrices,
  asMatrices,
  checkSquares,
  cutPanels,
  ELIMINATE,
  type Panels,
  panelProducts,
} from "./triangles.js";

/** The options of a factorisation, with those of its matrix products. */
export type CholeskyOptions = PlanOptions & {
  /** The columns that are finished between two matrix products. By default 8. */
  readonly blockSize?: number | string;
};

type CholeskyArguments = [
  debugContext?: DebugContextLike,
  options?: CholeskyOptions,
  cache?: PlanningCache | null,
];

interface Factorisation extends Panels {
  readonly lower: boolean;
}

/** Checks a call, and cuts its matrices into panels. */
function describe(
  api: string,
  type: Type,
  shape: readonly number[],
  lower: boolean,
  options?: CholeskyOptions,
  cache?: PlanningCache | null,
): Factorisation {
  const squares = checkSquares(api, type, shape);
  checkFlags(api, { lower });
  return { ...cutPanels(api, squares, 8, options, cache), lower };
}

function factorise(
  graph: Graph,
  a: Tensor,
  { groups, size, lower, panels, planning }: Factorisation,
  prog: Sequence,
  debug: DebugContextLike,
): void {
  if (a.numElements() === 0) return;
  const factors = asMatrices(a, lower);
  const block = (top: number, bottom: number, left: number, right: number): Tensor =>
    factors.slice([0, top, left], [groups, bottom, right]);
  for (const [begin, end] of panels) {
    for (let at = begin, next = at + 1; at < end; at = next++) {
      const [pivot, below] = [block(at, next, at, next), block(next, size, at, next)];
      sqrtInPlace(graph, pivot, prog, debug);
      if (next < size) divInPlace(graph, below, pivot, prog, debug);
      if (next === end) continue;
      const beside = transposeGroupedMatrix(block(next, end, at, next));
      mapInPlace(graph, ELIMINATE, [block(next, size, next, end), below, beside], prog, debug);
    }
    if (end === size) continue;
    const panel = block(end, size, begin, end);
    matMulGroupedAcc(
      graph,
      block(end, size, end, size),
      -1,
      panel,
      transposeGroupedMatrix(panel),
      prog,
      debug,
      ...planning,
    );
  }
  // The updates are rectangles, so they spill over the diagonal. Nothing there reaches the factor.
  zero(graph, aboveDiagonals(factors), prog, debug);
}

/** The triangular factor of each symmetric, positive definite matrix of `a`, […, n, n]. Only that triangle of `a` counts. */
export function cholesky(
  graph: Graph,
  a: Tensor,
  lower: boolean,
  prog: Sequence,
  ...[debugContext, options, cache]: CholeskyArguments
): Tensor {
  checkCall("cholesky", graph, { a }, prog);
  const factorisation = describe("cholesky", a.elementType(), a.shape(), lower, options, cache);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "cholesky", { a, lower, options });
  const factors = createCholeskyInput(graph, a.elementType(), a.shape(), lower, debug, options, cache);
  prog.add(new Copy(a, factors, false, debug));
  factorise(graph, factors, factorisation, prog, debug);
  return debug.addOutput(factors);
}

/** `cholesky`, into `a`. */
export function choleskyInPlace(
  graph: Graph,
  a: Tensor,
  lower: boolean,
  prog: Sequence,
  ...[debugContext, options, cache]: CholeskyArguments
): void {
  const api = "choleskyInPlace";
  checkCall(api, graph, { a }, prog);
  const factorisation = describe(api, a.elementType(), a.shape(), lower, options, cache);
  checkWritable(api, "a", a);
  factorise(
    graph,
    a,
    factorisation,
    prog,
    new PoplibsOpDebugInfo(graph, debugContext, api, { a, lower, options }),
  );
}

/** Matrices for `choleskyInPlace`, spread evenly, in which the rows of the lower factor are contiguous. */
export function createCholeskyInput(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  lower: boolean,
  ...[debugContext, options, cache]: CholeskyArguments
): Tensor {
  const api = "createCholeskyInput";
  checkTensors(api, graph, {});
  describe(api, type, shape, lower, options, cache);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, lower, options });
  return debug.addOutput(addMatrices(graph, type, shape, lower, debug));
}

/** The matrix products that `cholesky` would make, each with its options, for `preplan`. */
export function getCholeskyMatMulPrePlanParameters(
  type: Type,
  shape: readonly number[],
  lower: boolean,
  options?: CholeskyOptions,
): [params: MatMulParams, options: PlanOptions][] {
  const factorisation = describe("getCholeskyMatMulPrePlanParameters", type, shape, lower, options);
  return panelProducts(factorisation, type, type, (rows) => rows);
}
