/** The Cholesky factorisation, a panel of columns at a time. */
import {
  Copy,
  concat,
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import {
  ceilDiv,
  checkShape,
  option,
  parseOptions,
  product,
  range,
  show,
  showShape,
} from "@emu/poplar/internal";
import { divInPlace, expr, mapInPlace, sqrtInPlace, zero } from "@emu/popops";
import { mapTensorLinearly, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkTensors, checkWritable } from "@emu/poputil/internal";
import { matMulGroupedAcc, transposeGroupedMatrix } from "./mat-mul.js";
import { type PlanOptions, readSettings } from "./options.js";
import type { PlanningCache } from "./plan/planning-cache.js";
import type { MatMulParams } from "./preplan.js";

/** The options of a factorisation, with those of its matrix products. */
export type CholeskyOptions = PlanOptions & {
  /** The columns that are finished between two matrix products. By default 8. */
  readonly blockSize?: number | string;
};

type Trailing = [debugContext?: DebugContextLike, options?: CholeskyOptions, cache?: PlanningCache | null];

interface Factorisation {
  readonly groups: number;
  readonly size: number;
  readonly lower: boolean;
  readonly panels: readonly (readonly [begin: number, end: number])[];
  readonly planning: readonly [PlanOptions, PlanningCache | undefined];
}

/** Checks a call, and cuts its matrices into panels. */
function describe(
  api: string,
  type: Type,
  given: readonly number[],
  lower: boolean,
  options?: CholeskyOptions,
  cache?: PlanningCache | null,
): Factorisation {
  if (type !== FLOAT && type !== HALF)
    throw new PoplarError("unsupported-type", `${api}: the type must be float or half, not ${type}.`);
  const shape = checkShape(api, given);
  const size = shape[shape.length - 1];
  if (shape.length < 2 || shape.at(-2) !== size)
    throw new PoplarError(
      "invalid-shape",
      `${api}: the shape must be […, n, n], but is ${showShape(shape)}.`,
    );
  if (typeof lower !== "boolean")
    throw new PoplarError("invalid-argument", `${api}: lower must be true or false, not ${show(lower)}.`);
  const { blockSize: _, ...planOptions } = options ?? {};
  const { blockSize } = parseOptions(
    api,
    options ?? undefined,
    { blockSize: option.integer(8, 1) },
    Object.keys(planOptions),
  );
  return {
    groups: product(shape.slice(0, -2)),
    size,
    lower,
    panels: range(ceilDiv(size, blockSize)).map((i) => [i * blockSize, Math.min(size, (i + 1) * blockSize)]),
    planning: [planOptions, readSettings(api, planOptions, cache).cache],
  };
}

const { _1, _2, _3, Mul, Sub } = expr;

function factorise(
  graph: Graph,
  a: Tensor,
  { groups, size, lower, panels, planning }: Factorisation,
  prog: Sequence,
  debug: DebugContextLike,
): void {
  if (a.numElements() === 0) return;
  const matrices = a.reshape([groups, size, size]);
  const factors = lower ? matrices : transposeGroupedMatrix(matrices);
  const block = (top: number, bottom: number, left: number, right: number): Tensor =>
    factors.slice([0, top, left], [groups, bottom, right]);
  for (const [begin, end] of panels) {
    for (let at = begin, next = at + 1; at < end; at = next++) {
      const [pivot, below] = [block(at, next, at, next), block(next, size, at, next)];
      sqrtInPlace(graph, pivot, prog, debug);
      if (next < size) divInPlace(graph, below, pivot, prog, debug);
      if (next === end) continue;
      const beside = transposeGroupedMatrix(block(next, end, at, next));
      mapInPlace(graph, Sub(_1, Mul(_2, _3)), [block(next, size, next, end), below, beside], prog, debug);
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
  zero(graph, concat(range(size).map((row) => block(row, row + 1, row + 1, size).flatten())), prog, debug);
}

/** The triangular factor of each symmetric, positive definite matrix of `a`, […, n, n]. Only that triangle of `a` counts. */
export function cholesky(
  graph: Graph,
  a: Tensor,
  lower: boolean,
  prog: Sequence,
  ...[debugContext, options, cache]: Trailing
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
  ...[debugContext, options, cache]: Trailing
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
  ...[debugContext, options, cache]: Trailing
): Tensor {
  const api = "createCholeskyInput";
  checkTensors(api, graph, {});
  const { groups, size } = describe(api, type, shape, lower, options, cache);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, lower, options });
  const matrices = graph.addVariable(type, [groups, size, size], debug);
  mapTensorLinearly(graph, matrices);
  return debug.addOutput((lower ? matrices : transposeGroupedMatrix(matrices)).reshape(shape));
}

/** The matrix products that `cholesky` would make, each with its options, for `preplan`. */
export function getCholeskyMatMulPrePlanParameters(
  type: Type,
  shape: readonly number[],
  lower: boolean,
  options?: CholeskyOptions,
): [params: MatMulParams, options: PlanOptions][] {
  const { groups, size, panels, planning } = describe(
    "getCholeskyMatMulPrePlanParameters",
    type,
    shape,
    lower,
    options,
  );
  return panels.slice(0, groups === 0 ? 0 : -1).map(([begin, end]) => {
    const [rows, columns] = [size - end, end - begin];
    return [
      { inputType: type, outputType: type, aShape: [groups, rows, columns], bShape: [groups, columns, rows] },
      planning[0],
    ];
  });
}
