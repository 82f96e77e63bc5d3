/** The reductions, and the vertices that do them. */

import {
  BOOL,
  type DebugInfo,
  FLOAT,
  type Graph,
  HALF,
  INT,
  LONGLONG,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { checkEnum } from "@emu/poplar/internal";
import { expr, mapWithOutput } from "@emu/popops";

/** How the members' elements are combined. */
export const CollectiveOperator = {
  ADD: "ADD",
  MEAN: "MEAN",
  MUL: "MUL",
  MIN: "MIN",
  MAX: "MAX",
  LOGICAL_AND: "LOGICAL_AND",
  LOGICAL_OR: "LOGICAL_OR",
  /** The sum of the squares. */
  SQUARE_ADD: "SQUARE_ADD",
  /** Each replica keeps its own data. */
  LOCAL: "LOCAL",
} as const;
/** One of `CollectiveOperator`'s values. */
export type CollectiveOperator = (typeof CollectiveOperator)[keyof typeof CollectiveOperator];

export type Reduction = Exclude<CollectiveOperator, "LOCAL">;

interface Rule {
  readonly types: readonly Type[];
  readonly join: (a: expr.Expr, b: expr.Expr) => expr.Expr;
  /** What an element of one of `count` rows contributes. */
  readonly term?: (x: expr.Expr, count: number) => expr.Expr;
  readonly finish?: (total: expr.Expr, count: number) => expr.Expr;
}

const FLOATS = [FLOAT, HALF];
const NUMBERS = [...FLOATS, INT, UNSIGNED_INT, LONGLONG, UNSIGNED_LONGLONG];

/** A power of two scales exactly, and this one keeps a sum of `count` floats finite. */
function meanScale(count: number): number {
  return 2 ** -Math.ceil(Math.log2(count));
}

const RULES: Readonly<Record<Reduction, Rule>> = {
  ADD: { types: NUMBERS, join: expr.Add },
  MEAN: {
    types: FLOATS,
    join: expr.Add,
    term: (x, count) => expr.Mul(x, meanScale(count)),
    finish: (total, count) =>
      count * meanScale(count) === 1 ? total : expr.Divide(total, count * meanScale(count)),
  },
  MUL: { types: NUMBERS, join: expr.Mul },
  MIN: { types: NUMBERS, join: expr.Min },
  MAX: { types: NUMBERS, join: expr.Max },
  LOGICAL_AND: { types: [BOOL], join: expr.And },
  LOGICAL_OR: { types: [BOOL], join: expr.Or },
  SQUARE_ADD: { types: NUMBERS, join: expr.Add, term: (x) => expr.Mul(x, x) },
};

/** An expression's length is limited, so a larger group takes several steps. */
const ROWS_PER_STEP = 32;

export function checkOperator(api: string, op: CollectiveOperator, data: Tensor): void {
  checkEnum(api, "CollectiveOperator", CollectiveOperator, op);
  if (op === "LOCAL" || RULES[op].types.includes(data.elementType())) return;
  throw new PoplarError(
    "unsupported-type",
    `${api}: ${op} takes ${RULES[op].types.join(", ")}, but data is ${data}. Cast it first.`,
  );
}

/** Combines `rows` into `out`, from the first to the last. Halves are combined as floats, and rounded once. */
export function combine(
  graph: Graph,
  op: Reduction,
  rows: readonly Tensor[],
  out: Tensor,
  prog: Sequence,
  debug: DebugInfo,
): void {
  const { join, term = (x) => x, finish = (total) => total } = RULES[op];
  const type = out.elementType();
  const wide = type === HALF ? FLOAT : type;
  const partial = rows.length > ROWS_PER_STEP ? graph.clone(wide, out, debug.child("partial")) : out;
  for (let begin = 0; begin < rows.length; begin += ROWS_PER_STEP) {
    const inputs = rows.slice(begin, begin + ROWS_PER_STEP);
    const isLast = begin + inputs.length === rows.length;
    const terms = inputs.map((_, i) => term(expr.Cast(expr.PlaceHolder(i + 1), wide), rows.length));
    if (begin > 0) terms.unshift(expr.PlaceHolder(inputs.push(partial)));
    const total = terms.reduce((left, right) => join(left, right));
    if (isLast) mapWithOutput(graph, expr.Cast(finish(total, rows.length), type), inputs, out, prog, debug);
    else mapWithOutput(graph, total, inputs, partial, prog, debug);
  }
}
