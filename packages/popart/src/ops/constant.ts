/** Operators that read only shapes and constants. */
import { FLOAT, PoplarError, type Sequence } from "@emu/poplar";
import { checkInteger, checkShape, MAX_ELEMENTS, product, range, show } from "@emu/poplar/internal";
import { expr, iota } from "@emu/popops";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { Opx } from "../opx/opx.js";
import { deviceType, isFloat } from "../tensors/data-type.js";
import { Literal, type Scalar } from "../tensors/literal.js";
import { convert } from "./elementwise/declare.js";

/** A longer range is counted on the tiles, not stored as a constant. */
const MAX_STORED_RANGE = 2 ** 16;

function growRange(opx: Opx<unknown>, prog: Sequence): void {
  const inputs = [0, 1, 2].map((index) => opx.getInValue(index));
  const { type } = inputs[0];
  if (inputs.some((input) => input.length !== 1 || input.type !== type))
    throw new PoplarError(
      "type-mismatch",
      `Its inputs must be scalars of one type, but are ${inputs.join(", ")}.`,
    );
  // The same arithmetic serves numbers and bigints.
  const [start, limit, delta] = inputs.map((input) => input.first()) as number[];
  const span = type === "float32" ? Math.fround(limit - start) : Number(limit - start);
  const length = Math.max(0, Math.ceil(span / Number(delta)));
  if (Number(delta) === 0 || Number.isNaN(length))
    throw new PoplarError(
      "invalid-argument",
      `There is no range from ${start} to ${limit} in steps of ${delta}.`,
    );
  checkInteger("Its length", length, 0, MAX_ELEMENTS, "limit-exceeded");
  if (length <= MAX_STORED_RANGE) {
    const at = (i: number): Scalar => start + ((typeof delta === "bigint" ? BigInt(i) : i) as number) * delta;
    opx.setOutConstant(0, Literal.of(type, [length], range(length).map(at)));
    return;
  }
  const { Add, Cast, Const, Mul } = expr;
  const held = isFloat(type) ? FLOAT : deviceType(type);
  const counts = opx.addVariable("int32", [length]);
  iota(opx.graph(), counts, 0, prog, opx.debugContext());
  opx.setOutExpr(
    0,
    ([i]) => convert(Add(Const(start, held), Mul(Cast(i, held), Const(delta, held))), type),
    [counts],
    type,
  );
}

export const constantOps = {
  Constant: defineOp({
    inputs: 0,
    attributes: {
      value: attr.tensor(),
      sparse_value: attr.tensor(),
      value_float: attr.float(),
      value_floats: attr.floats(),
      value_int: attr.exactInt(),
      value_ints: attr.exactInts(),
    },
    view: true,
    grow(opx) {
      const given = Object.entries(opx.attrs).filter(([, value]) => value !== undefined);
      if (given.length !== 1)
        throw new PoplarError(
          "invalid-attribute",
          `It takes exactly one value, but has ${show(given.map(([name]) => name))}.`,
        );
      const [name, value] = given[0];
      const values = [value].flat() as Scalar[];
      const dims = Array.isArray(value) ? [values.length] : [];
      opx.setOutConstant(
        0,
        value instanceof Literal
          ? value
          : Literal.of(name.includes("int") ? "int64" : "float32", dims, values),
      );
    },
  }),

  ConstantOfShape: defineOp({
    since: 9,
    attributes: { value: attr.tensor() },
    view: true,
    grow(opx) {
      const value = opx.attrs.value ?? Literal.of("float32", [], [0]);
      if (value.length !== 1)
        throw new PoplarError("invalid-attribute", `Its value must be one element, but is ${value}.`);
      const dims = checkShape("Its input", opx.getInInts(0));
      opx.setOutConstant(0, product(dims) === 0 ? Literal.of(value.type, dims, []) : value.reshape(dims));
    },
  }),

  Range: defineOp({
    since: 11,
    inputs: 3,
    // No element is the sum of the one before, so none loses more than its own rounding, whatever this says.
    attributes: { stash_type: attr.int(1) },
    view: true,
    grow: growRange,
  }),

  Shape: defineOp({
    attributes: { start: attr.int(0), end: attr.int() },
    view: true,
    grow(opx) {
      const sizes = opx.inShape(0).slice(opx.attrs.start, opx.attrs.end);
      opx.setOutConstant(0, Literal.of("int64", [sizes.length], sizes));
    },
  }),

  Size: defineOp({
    view: true,
    grow: (opx) => opx.setOutConstant(0, Literal.of("int64", [], [product(opx.inShape(0))])),
  }),
};
