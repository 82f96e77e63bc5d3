/** What the operators that index at run time share: each sees its data as [groups, rows, columns]. */
import { INT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { gatherRows, type UpdateOptions, updateRows } from "@emu/popops/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import type { Opx } from "../../opx/opx.js";
import { compute } from "../compute.js";

const { Add, And, Cast, Clamp, Const, Lt, Mul, Select } = expr;

/** A row that no table has. */
export const NO_ROW = 0xffffffff;

/** Tables with an entry for each position of an axis are worked out while compiling. */
const MAX_AXIS = 2 ** 22;

/** 0, 1, … `length` − 1, for a table along an axis whose length a model declares. */
export function axisRange(length: number): number[] {
  if (length <= MAX_AXIS) return range(length);
  throw new PoplarError(
    "limit-exceeded",
    `It would work along an axis of ${length} entries, but the limit is ${MAX_AXIS}.`,
  );
}

/** An element of `like` as an int. One that is too large stays too large. */
export function narrowed(value: expr.Expr, like: Tensor): expr.Expr {
  const { size, kind } = like.elementType();
  const fits = kind === "float" || size < 4 || like.elementType() === INT;
  return Cast(fits ? value : Clamp(value, kind === "signed" ? -(2 ** 31) : 0, 2 ** 31 - 1), INT);
}

/** An int index that may count from the end, counted from the start. */
export function fromStart(index: expr.Expr, size: number): expr.Expr {
  return Select(Add(index, size), index, Lt(index, 0));
}

/** 0, 1, … `length` − 1, along the dimension that has `after` others after it. */
export function positions(opx: Opx<unknown>, length: number, after = 0): Tensor {
  return opx.getConst("int32", [length, ...range(after).map(() => 1)], axisRange(length));
}

/** The row that each tuple of `coordinates` names in dimensions of `sizes`. A tuple outside them names none. */
export function rowsAt(
  opx: Opx<unknown>,
  prog: Sequence,
  coordinates: readonly Tensor[],
  sizes: readonly number[],
): Tensor {
  const strides = rowMajorStrides(sizes);
  return compute(opx, prog, coordinates, (given) => {
    const places = given.map((value, i) =>
      Cast(fromStart(narrowed(value, coordinates[i]), sizes[i]), UNSIGNED_INT),
    );
    if (places.length === 1) return places[0];
    const row = places.map((place, i) => Mul(place, strides[i])).reduce((a, b) => Add(a, b));
    const inside = places.map((place, i) => Lt(place, sizes[i])).reduce((a, b) => And(a, b));
    return Select(row, Const(NO_ROW, UNSIGNED_INT), inside);
  });
}

/** `t` as [groups, rows, columns], where its dimensions from `begin` up to `end` make the rows. */
export function asTables(t: Tensor, begin: number, end: number): Tensor {
  const shape = t.shape();
  return t.reshape([shape.slice(0, begin), shape.slice(begin, end), shape.slice(end)].map(product));
}

/** The rows of `tables` that the [groups, lookups] `rows` name. `paddingIndex` gives zeros with no finding. */
export function readRows(
  opx: Opx<unknown>,
  prog: Sequence,
  tables: Tensor,
  rows: Tensor,
  paddingIndex?: number,
): Tensor {
  const debug = new PoplibsOpDebugInfo(opx.graph(), opx.debugContext(), "gatherRows", { tables, rows });
  return debug.addOutput(gatherRows(opx.graph(), tables, rows, prog, debug, { paddingIndex }));
}

/** Writes `updates`, of any shape, to the rows of `tables` that the [groups, lookups] `rows` name. */
export function writeRows(
  opx: Opx<unknown>,
  prog: Sequence,
  tables: Tensor,
  rows: Tensor,
  updates: Tensor,
  combine?: UpdateOptions["combine"],
  paddingIndex?: number,
): void {
  const debug = new PoplibsOpDebugInfo(opx.graph(), opx.debugContext(), "updateRows", {
    tables,
    rows,
    combine,
  });
  updateRows(opx.graph(), tables, rows, updates.reshape([...rows.shape(), tables.dim(2)]), prog, debug, {
    combine,
    paddingIndex,
  });
}
