/** NonZero and Compress: both list where a mask is true. */
import { PoplarError } from "@emu/poplar";
import { product, rowMajorStrides } from "@emu/poplar/internal";
import { paddedOf, sizesOf } from "../../ir/compound.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis } from "../../opx/opx.js";
import { Padding } from "../../padding/padding.js";
import { flattened } from "../../padding/reshape.js";
import { showType } from "../../tensors/model-tensor.js";

export const NonZero = defineOp({
  since: 9,
  takes: "bounded",
  expand(_, nodes) {
    const [x, padding] = [nodes.input(0), new Padding(nodes)];
    const flags = padding.view(padding.cast(padding.fill(x, 0), "bool"), [product(x.dims)]);
    const found = padding.truePositions(flags, flags.dims[0], x);
    const places = padding.view(paddedOf(found), [1, found.dims[0]]);
    const strides = rowMajorStrides(x.dims);
    const rows = x.dims.map((size, axis) => {
      const above = strides[axis] > 1 ? nodes.add("Div", [places, padding.tensor(strides[axis])]) : places;
      return axis > 0 ? nodes.add("Mod", [above, padding.tensor(Math.max(1, size))]) : above;
    });
    // A scalar has no coordinates, but its count is still 0 or 1.
    const all = rows.length > 0 ? nodes.add("Concat", rows, { axis: 0 }) : places;
    return [padding.bound(padding.cast(all, "int64"), [rows.length, ...sizesOf(found)])];
  },
});

export const Compress = defineOp({
  since: 9,
  inputs: 2,
  attributes: { axis: attr.int() },
  takes: "bounded",
  expand({ attrs }, nodes) {
    const [condition, padding] = [nodes.input(1), new Padding(nodes)];
    if (condition.type !== "bool" || condition.dims.length !== 1)
      throw new PoplarError(
        "type-mismatch",
        `Its condition must be a vector of bools, but is ${showType(condition)}.`,
      );
    const x = attrs.axis === undefined ? flattened(padding, nodes.input(0)) : nodes.input(0);
    const axis = normalizeAxis(attrs.axis ?? 0, x.dims.length);
    // Entries and flags that have no partner are left out.
    const [flagged] = sizesOf(condition);
    const size = padding.min(flagged, sizesOf(x)[axis]);
    const flags = padding.fill(padding.bound(paddedOf(condition), [size]), 0);
    const found = padding.truePositions(flags, flags.dims[0], size === flagged ? condition : flags);
    return [padding.take(x, axis, paddedOf(found), sizesOf(found)[0])];
  },
});
