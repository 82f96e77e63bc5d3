/** The operators of the domain ai.graphcore that find an element's place in an order. */

import { product, range, showShape } from "@emu/poplar/internal";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxes } from "../../opx/opx.js";
import { castTo, reshaped, sliced, transposed, zeros } from "../../opx/shorthands.js";
import { checkInRank, commonType, mismatch } from "../inputs.js";

export const rankOps = {
  /** The lower of two middle elements, and its index among the reduced axes, flattened. Empty `axes` reduce nothing. */
  ReduceMedian: defineOp({
    outputs: 2,
    attributes: { axes: attr.ints(), keepdims: attr.int(1) },
    expand(opx, nodes) {
      commonType(opx, "numbers");
      const x = nodes.input(0);
      const all = range(x.dims.length);
      const axes = normalizeAxes(opx.attrs.axes ?? all, all.length).sort((a, b) => a - b);
      const kept = all.filter((axis) => !axes.includes(axis));
      const [outer, inner] = [kept, axes].map((part) => part.map((axis) => x.dims[axis]));
      if (inner.includes(0)) throw mismatch(`It takes the median of no elements of ${showShape(x.dims)}.`);
      const lines = reshaped(nodes, transposed(nodes, x, [...kept, ...axes]), [outer, inner].map(product));
      const count = Math.ceil(product(inner) / 2);
      const least = nodes.addMany(2, "TopK", [lines, nodes.ints([count])], { largest: 0 });
      const dims = opx.attrs.keepdims ? x.dims.map((size, axis) => (axes.includes(axis) ? 1 : size)) : outer;
      const [value, index] = least.map((t) => reshaped(nodes, sliced(nodes, t, count - 1, count, 1), dims));
      return [value, castTo(nodes, index, "int32")];
    },
  }),

  /** How many boundaries lie below each element or, with `right`, not above it. A NaN lies above them all. */
  Bucketize: defineOp({
    inputs: 2,
    attributes: { right: attr.int(0) },
    expand(opx, nodes) {
      commonType(opx, "numbers");
      checkInRank(opx, 1, "boundaries", 1);
      const { apply, over, plus, where } = arithmeticOf(nodes, "int32");
      const [x, boundaries] = [nodes.input(0), nodes.input(1)];
      const [count] = boundaries.dims;
      // A binary search, in which each step at least halves what is left.
      let [begin, end] = [zeros(nodes, "int32", x.dims), nodes.scalar("int32", count)];
      for (let left = count; left > 0; left >>= 1) {
        const middle = over(plus(begin, end), 2);
        const boundary = nodes.add("Gather", [boundaries, apply("Min", middle, count - 1)]);
        const isBefore = apply(opx.attrs.right ? "Less" : "LessOrEqual", x, boundary);
        [begin, end] = [
          where(isBefore, begin, apply("Min", plus(middle, 1), end)),
          where(isBefore, middle, end),
        ];
      }
      return [begin];
    },
  }),
};
