/** The two halves of a convolution on a graph whose kernel is a B-spline. */

import { range } from "@emu/poplar/internal";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { castTo, counted, reshaped, sliced } from "../../opx/shorthands.js";
import { Literal, uniformLiteral } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { checkInRank, checkInShape, commonType, integerInput } from "../inputs.js";
import { spreadZeros } from "../partial-gradients.js";

/**
 * For each degree and each power, the highest first: that power's coefficient in each piece of the spline. The first
 * piece is the last one's mirror image, and is computed as that, since its own terms would cancel near 1.
 */
const COEFFICIENTS = [
  [
    [1, 1],
    [0, 0],
  ],
  [
    [1 / 2, -1, 1 / 2],
    [0, 1, 0],
    [0, 1 / 2, 0],
  ],
  [
    [1 / 6, 1 / 2, -1 / 2, 1 / 6],
    [0, -1, 1 / 2, 0],
    [0, 0, 1 / 2, 0],
    [0, 2 / 3, 1 / 6, 0],
  ],
];

export const splineOps = {
  /** For each edge's coordinates, the (degree + 1)^dimensions splines that cover them: their values, and their indices. */
  SplineBasis: defineOp({
    inputs: 3,
    outputs: 2,
    attributes: { degree: attr.int().required() },
    expand(opx, nodes) {
      const degree = intAttribute(opx.attrs, "degree", 1, 3);
      const type = commonType(opx, "floats", [0]);
      checkInRank(opx, 0, "coordinates", 2);
      const [edges, rank] = opx.inShape(0);
      checkInShape(opx, 1, "kernel_size", [rank]);
      checkInShape(opx, 2, "is_open_spline", [rank]);
      const { apply, minus, plus, times, where } = arithmeticOf(nodes, "float32");
      const sizes = castTo(nodes, integerInput(nodes, 1, "kernel sizes"), "int32");
      const spans = minus(sizes, times(castTo(nodes, nodes.input(2), "int32"), degree));
      const scaled = times(castTo(nodes, nodes.input(0), "float32"), castTo(nodes, spans, "float32"));
      const places = reshaped(nodes, scaled, [edges, rank, 1]);
      const [pieces, fraction] = [counted(nodes, "int32", degree + 1), minus(places, apply("Floor", places))];
      const fractions = where(apply("Equal", pieces, 0), minus(1, fraction), fraction);
      const values = COEFFICIENTS[degree - 1]
        .map((row) => nodes.constant(Literal.of("float32", [degree + 1], row)))
        .reduce((sum, row) => plus(times(sum, fractions), row));
      const unwrapped = plus(castTo(nodes, places, "int32"), pieces);
      const knots = nodes.add("Mod", [unwrapped, reshaped(nodes, sizes, [rank, 1])], { fmod: 1 });
      // The first dimension varies fastest, so the last is taken first.
      let [basis, index] = [1, 0].map((value) =>
        nodes.constant(uniformLiteral(value ? "float32" : "int32", [edges, 1], value)),
      );
      for (const dim of range(rank).reverse()) {
        const count = basis.dims[1];
        const column = (t: ModelTensor): ModelTensor => reshaped(nodes, t, [edges, count, 1]);
        const [own, knot] = [values, knots].map((t) => sliced(nodes, t, dim, dim + 1, 1));
        [basis, index] = [
          times(column(basis), own),
          plus(times(column(index), sliced(nodes, sizes, dim, dim + 1, 0)), knot),
        ].map((t) => reshaped(nodes, t, [edges, count * (degree + 1)]));
      }
      return [castTo(nodes, basis, type), index];
    },
  }),

  /** Each edge's input, times the sum of the matrices that its indices name, weighed by its basis. */
  SplineWeighting: defineOp({
    inputs: 4,
    expand(opx, nodes) {
      const type = commonType(opx, "floats", [0, 1, 2]);
      checkInRank(opx, 0, "input", 2);
      const [edges, width] = opx.inShape(0);
      checkInShape(opx, 1, "weight", [undefined, width, undefined]);
      checkInShape(opx, 2, "basis", [edges, undefined]);
      checkInShape(opx, 3, "weight_index", opx.inShape(2));
      const [matrices, , outputs] = opx.inShape(1);
      // One product serves all edges, where a lookup would copy a matrix for each spline of each.
      const shares = nodes.add(
        "ScatterElements",
        [spreadZeros(nodes, type, [edges, matrices]), integerInput(nodes, 3, "indices"), nodes.input(2)],
        { axis: 1, reduction: "add" },
      );
      const spread = nodes.add("Mul", [
        reshaped(nodes, shares, [edges, matrices, 1]),
        reshaped(nodes, nodes.input(0), [edges, 1, width]),
      ]);
      return [
        nodes.add("MatMul", [
          reshaped(nodes, spread, [edges, matrices * width]),
          reshaped(nodes, nodes.input(1), [matrices * width, outputs]),
        ]),
      ];
    },
  }),
};
