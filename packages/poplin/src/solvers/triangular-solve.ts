/** Solves triangular systems by substitution, a panel of unknowns at a time. */

import {
  Copy,
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { checkShape, sameShape, showShape } from "@emu/poplar/internal";
import { divInPlace, fill, mapInPlace, zero } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkFlags, checkTensors, checkTypeAmong } from "@emu/poputil/internal";
import { matMulGroupedAcc } from "../mat-mul/mat-mul.js";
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

/** The options of a solver, with those of its matrix products. */
export type TriangularSolveOptions = PlanOptions & {
  /** The unknowns that are found between two matrix products. By default 64. */
  readonly blockSize?: number | string;
};

type SolverArguments = [
  debugContext?: DebugContextLike,
  options?: TriangularSolveOptions,
  cache?: PlanningCache | null,
];

interface System extends Panels {
  /** The number of right-hand sides. */
  readonly width: number;
}

function describe(
  api: string,
  type: Type,
  aShape: readonly number[],
  bShape: readonly number[],
  leftSide: boolean,
  options?: TriangularSolveOptions,
  cache?: PlanningCache | null,
): System {
  const squares = checkSquares(api, type, aShape);
  checkFlags(api, { leftSide });
  const free = aShape.length - (leftSide ? 1 : 2);
  const width = checkShape(api, bShape)[free];
  if (!sameShape(bShape, aShape.with(free, width)))
    throw new PoplarError(
      "shape-mismatch",
      `${api}: a is ${showShape(aShape)}, so b may differ only in its ${leftSide ? "columns" : "rows"}, but is ${showShape(bShape)}.`,
    );
  return { ...cutPanels(api, squares, 64, options, cache), width };
}

/** Turns `x`, [groups, n, width], into the solution of a · solution = x. */
function substitute(
  graph: Graph,
  a: Tensor,
  x: Tensor,
  { size, panels, planning }: System,
  { lower, unitDiagonal }: { lower: boolean; unitDiagonal: boolean },
  prog: Sequence,
  debug: DebugContextLike,
): void {
  // An upper triangle is solved from its last row, so its positions count from there.
  const span = (t: Tensor, dim: number, begin: number, end: number): Tensor =>
    lower ? t.slice(begin, end, dim) : t.slice(size - end, size - begin, dim);
  const rows = (begin: number, end: number): Tensor => span(x, 1, begin, end);
  const block = (top: number, bottom: number, left: number, right: number): Tensor =>
    span(span(a, 1, top, bottom), 2, left, right);
  for (const [begin, end] of panels) {
    for (let at = begin, next = at + 1; at < end; at = next++) {
      if (!unitDiagonal) divInPlace(graph, rows(at, next), block(at, next, at, next), prog, debug);
      if (next < end)
        mapInPlace(
          graph,
          ELIMINATE,
          [rows(next, end), block(next, end, at, next), rows(at, next)],
          prog,
          debug,
        );
    }
    if (end < size)
      matMulGroupedAcc(
        graph,
        rows(end, size),
        -1,
        block(end, size, begin, end),
        rows(begin, end),
        prog,
        debug,
        ...planning,
      );
  }
}

/**
 * The x of a · x = b, or without `leftSide`, of x · a = b, for each matrix of `a`, […, n, n]. Only one triangle of `a`
 * is read, and with `unitDiagonal`, not its diagonal.
 */
export function triangularSolve(
  graph: Graph,
  a: Tensor,
  b: Tensor,
  leftSide: boolean,
  lower: boolean,
  unitDiagonal: boolean,
  prog: Sequence,
  ...[debugContext, options, cache]: SolverArguments
): Tensor {
  const api = "triangularSolve";
  checkCall(api, graph, { a, b }, prog);
  checkFlags(api, { lower, unitDiagonal });
  const system = describe(api, a.elementType(), a.shape(), b.shape(), leftSide, options, cache);
  checkElementType(api, "b", b, [a.elementType()]);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
    a,
    b,
    leftSide,
    lower,
    unitDiagonal,
    options,
  });
  const x = addMatrices(graph, b.elementType(), b.shape(), leftSide, debug);
  if (x.numElements() === 0) return debug.addOutput(x);
  prog.add(new Copy(b, x, false, debug));
  // x · a = b is aᵀ · xᵀ = bᵀ, in which the other triangle counts.
  const form = { lower: lower === leftSide, unitDiagonal };
  substitute(graph, asMatrices(a, leftSide), asMatrices(x, leftSide), system, form, prog, debug);
  return debug.addOutput(x);
}

/** A copy of `a`, […, n, n], with zeros outside one triangle, and with `unitDiagonal`, ones on the diagonal. */
export function triangularMask(
  graph: Graph,
  a: Tensor,
  lower: boolean,
  unitDiagonal: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "triangularMask";
  checkCall(api, graph, { a }, prog);
  checkFlags(api, { lower, unitDiagonal });
  const { groups, size } = checkSquares(api, a.elementType(), a.shape());
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { a, lower, unitDiagonal });
  const masked = addMatrices(graph, a.elementType(), a.shape(), lower, debug);
  if (a.numElements() === 0) return debug.addOutput(masked);
  prog.add(new Copy(a, masked, false, debug));
  zero(graph, aboveDiagonals(asMatrices(masked, lower)), prog, debug);
  if (unitDiagonal) fill(graph, masked.reshape([groups, size * size]).subSample(size + 1, 1), prog, 1, debug);
  return debug.addOutput(masked);
}

/** Makes an operand of `triangularSolve`, of `inputType`, spread evenly. */
export type TriangularSolveInputCreator = (
  graph: Graph,
  inputType: Type,
  outputType: Type,
  aShape: readonly number[],
  bShape: readonly number[],
  leftSide: boolean,
  ...rest: SolverArguments
) => Tensor;

function creator(side: "LHS" | "RHS"): TriangularSolveInputCreator {
  const api = `createTriangularSolveInput${side}`;
  return (graph, inputType, outputType, aShape, bShape, leftSide, ...[debugContext, options, cache]) => {
    checkTensors(api, graph, {});
    checkTypeAmong(api, "outputType", outputType, [FLOAT, HALF]);
    describe(api, inputType, aShape, bShape, leftSide, options, cache);
    const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
      inputType,
      outputType,
      aShape,
      bShape,
      leftSide,
      options,
    });
    return debug.addOutput(addMatrices(graph, inputType, side === "LHS" ? aShape : bShape, leftSide, debug));
  };
}

/** The `a` of `triangularSolve`. */
export const createTriangularSolveInputLHS: TriangularSolveInputCreator = creator("LHS");
/** The `b` of `triangularSolve`. */
export const createTriangularSolveInputRHS: TriangularSolveInputCreator = creator("RHS");

/** The matrix products that `triangularSolve` would make, each with its options, for `preplan`. */
export function getTriangularSolveMatMulPrePlanParameters(
  inputType: Type,
  outputType: Type,
  aShape: readonly number[],
  bShape: readonly number[],
  leftSide: boolean,
  lower: boolean,
  options?: TriangularSolveOptions,
): [params: MatMulParams, options: PlanOptions][] {
  const api = "getTriangularSolveMatMulPrePlanParameters";
  checkTypeAmong(api, "outputType", outputType, [FLOAT, HALF]);
  checkFlags(api, { lower });
  const system = describe(api, inputType, aShape, bShape, leftSide, options);
  return panelProducts(system, inputType, outputType, () => system.width);
}
