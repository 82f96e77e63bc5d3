/** Operators whose outputs are known while compiling. */
import { PoplarError } from "@emu/poplar";
import { checkShape, product, show } from "@emu/poplar/internal";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import { Literal, type Scalar } from "../tensors/literal.js";

/** The host lists a range's elements, so it bounds them more tightly than a tensor's. */
const MAX_RANGE = 2 ** 24;

function rangeOf(start: Literal, limit: Literal, delta: Literal): Literal {
  const { type } = start;
  if ([start, limit, delta].some((input) => input.length !== 1 || input.type !== type))
    throw new PoplarError(
      "type-mismatch",
      `Its inputs must be scalars of one type, but are ${start}, ${limit} and ${delta}.`,
    );
  // The same arithmetic serves numbers and bigints.
  const [first, end, step] = [start.first(), limit.first(), delta.first()] as number[];
  const length = Math.max(0, Math.ceil(Number(end - first) / Number(step)));
  if (Number(step) === 0 || Number.isNaN(length))
    throw new PoplarError(
      "invalid-argument",
      `There is no range from ${first} to ${end} in steps of ${step}.`,
    );
  if (length > MAX_RANGE)
    throw new PoplarError(
      "limit-exceeded",
      `A range of ${length} elements is past the limit of ${MAX_RANGE}.`,
    );
  const at = (i: number): Scalar => first + ((typeof step === "bigint" ? BigInt(i) : i) as number) * step;
  return Literal.of(
    type,
    [length],
    Array.from({ length }, (_, i) => at(i)),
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
    view: true,
    grow: (opx) => opx.setOutConstant(0, rangeOf(opx.getInValue(0), opx.getInValue(1), opx.getInValue(2))),
  }),

  Shape: defineOp({
    attributes: { start: attr.int(0), end: attr.int() },
    view: true,
    shapeOnly: true,
    grow(opx) {
      const sizes = opx.inShape(0).slice(opx.attrs.start, opx.attrs.end);
      opx.setOutConstant(0, Literal.of("int64", [sizes.length], sizes));
    },
  }),

  Size: defineOp({
    view: true,
    shapeOnly: true,
    grow: (opx) => opx.setOutConstant(0, Literal.of("int64", [], [product(opx.inShape(0))])),
  }),
};
