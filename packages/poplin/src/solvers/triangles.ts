/** What the functions on triangular matrices share. They finish a panel by element-wise steps, and the rest by a product. */

import {
  concat,
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Tensor,
  type Type,
} from "@emu/poplar";
import {
  checkShape,
  option,
  parseOptions,
  product,
  range,
  type Span,
  showShape,
  spansOf,
} from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { mapTensorLinearly } from "@emu/poputil";
import { checkTypeAmong } from "@emu/poputil/internal";
import { transposeGroupedMatrix } from "../mat-mul/mat-mul.js";
import { type PlanOptions, readSettings } from "../options.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import type { MatMulParams } from "../preplan.js";

/** Some square matrices of one size. */
export interface Squares {
  readonly groups: number;
  readonly size: number;
}

export interface Panels extends Squares {
  readonly panels: readonly Span[];
  /** The last arguments of each matrix product. */
  readonly planning: readonly [PlanOptions, PlanningCache | undefined];
}

export function checkSquares(api: string, type: Type, given: readonly number[]): Squares {
  checkTypeAmong(api, "the type", type, [FLOAT, HALF]);
  const shape = checkShape(api, given);
  const size = shape[shape.length - 1];
  if (shape.length < 2 || shape.at(-2) !== size)
    throw new PoplarError(
      "invalid-shape",
      `${api}: the shape must be […, n, n], but is ${showShape(shape)}.`,
    );
  return { groups: product(shape.slice(0, -2)), size };
}

/** Checks a call's options, and cuts its matrices into panels of columns. */
export function cutPanels(
  api: string,
  { groups, size }: Squares,
  defaultBlockSize: number,
  options?: PlanOptions & { readonly blockSize?: number | string },
  cache?: PlanningCache | null,
): Panels {
  const { blockSize: _, ...planOptions } = options ?? {};
  const { blockSize } = parseOptions(
    api,
    options ?? undefined,
    { blockSize: option.integer(defaultBlockSize, 1) },
    Object.keys(planOptions),
  );
  return {
    groups,
    size,
    panels: spansOf(size, blockSize),
    planning: [planOptions, readSettings(api, planOptions, cache).cache],
  };
}

/** The product that follows each panel but the last. `widthOf` gives its result's columns from its rows. */
export function panelProducts(
  { groups, size, panels, planning }: Panels,
  inputType: Type,
  outputType: Type,
  widthOf: (rows: number) => number,
): [params: MatMulParams, options: PlanOptions][] {
  return panels.slice(0, groups * widthOf(size) === 0 ? 0 : -1).map(([begin, end]) => {
    const [rows, columns] = [size - end, end - begin];
    return [
      { inputType, outputType, aShape: [groups, rows, columns], bShape: [groups, columns, widthOf(rows)] },
      planning[0],
    ];
  });
}

/** Takes from a block the product of a column and a row. */
export const ELIMINATE = expr.Sub(expr._1, expr.Mul(expr._2, expr._3));

/** `t`, […, rows, columns], as [groups, rows, columns], and then transposed unless `upright`. */
export function asMatrices(t: Tensor, upright: boolean): Tensor {
  const shape = t.shape();
  const matrices = t.reshape([product(shape.slice(0, -2)), ...shape.slice(-2)]);
  return upright ? matrices : transposeGroupedMatrix(matrices);
}

/** A tensor of `shape`, spread evenly, in which the rows of `asMatrices` are contiguous. */
export function addMatrices(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  upright: boolean,
  debug: DebugContextLike,
): Tensor {
  const sides = shape.slice(-2);
  const stored = graph.addVariable(
    type,
    [product(shape.slice(0, -2)), ...(upright ? sides : sides.reverse())],
    debug,
  );
  mapTensorLinearly(graph, stored);
  return asMatrices(stored, upright).reshape(shape);
}

/** The elements above the diagonals of [groups, n, n], which must not be empty. */
export function aboveDiagonals(matrices: Tensor): Tensor {
  const [groups, size] = matrices.shape();
  return concat(
    range(size).map((row) => matrices.slice([0, row, row + 1], [groups, row + 1, size]).flatten()),
  );
}
