import { concat, FLOAT, type Sequence, type Tensor } from "@emu/poplar";
import { checkShape, product, range, show } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { reshaped, transposed } from "../../opx/shorthands.js";
import { deviceType } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import { compute } from "../compute.js";
import { emuOperator } from "../emu-operator.js";
import { axisRange } from "../indexing/rows.js";
import { checkInShape, mismatch } from "../inputs.js";
import { addTotals, Corners, setFloatOutput, spatialShapeOf } from "./interpolate.js";

const { Abs, Add, Cast, Clamp, Mul, Rem, Sub } = expr;

const MODES = {
  linear: "linear",
  bilinear: "linear",
  nearest: "nearest",
  cubic: "cubic",
  bicubic: "cubic",
} as const;

/** Mirrors a position at the centres of the outermost pixels or, without `alignCorners`, at their edges. */
function reflect(position: expr.Expr, size: number, alignCorners: boolean): expr.Expr {
  const [low, span] = alignCorners && size > 1 ? [0, size - 1] : [-0.5, size];
  return Sub(low + span, Abs(Sub(Rem(Abs(Sub(position, low)), 2 * span), span)));
}

const attributes = {
  mode: attr.oneOf("linear", "nearest", "cubic", "bilinear", "bicubic"),
  padding_mode: attr.oneOf("zeros", "border", "reflection"),
  align_corners: attr.int(0),
};

function cornersOf(opx: Opx<AttributesOf<typeof attributes>>, prog: Sequence): Corners {
  const [batch, , ...sizes] = spatialShapeOf(opx);
  checkInShape(opx, 1, "grid", [batch, ...sizes.map(() => undefined), sizes.length]);
  const alignCorners = opx.attrs.align_corners !== 0;
  const grid = opx.getInTensor(1).reshape([batch, product(opx.inShape(1).slice(1, -1)), sizes.length]);
  // The grid lists the innermost dimension first.
  const axes = sizes.map((size, i) => ({
    kernel: MODES[opx.attrs.mode],
    coordinates: compute(opx, prog, [grid.dimRoll(2).at(sizes.length - 1 - i)], ([given]) => {
      const doubled = Add(Cast(given, FLOAT), 1);
      return Mul(alignCorners ? Mul(doubled, size - 1) : Sub(Mul(doubled, size), 1), 0.5);
    }),
  }));
  const fold = {
    zeros: undefined,
    border: (position: expr.Expr, size: number) => Clamp(position, 0, size - 1),
    reflection: (position: expr.Expr, size: number) => reflect(position, size, alignCorners),
  }[opx.attrs.padding_mode];
  return new Corners(opx, prog, sizes, axes, fold);
}

const channelsLast = (t: Tensor): Tensor => t.dimRoll(1, t.rank() - 1);

/** From GridSample's inputs and its output's gradient, the float32 gradient of the input that `of` names. */
export const GridSampleGrad = defineOp({
  inputs: 3,
  attributes: { ...attributes, of: attr.oneOf("input", "grid") },
  grow(opx, prog) {
    const [batch, channels, ...sizes] = opx.inShape(0);
    const corners = cornersOf(opx, prog);
    const dy = channelsLast(opx.getInTensor(2))
      .flatten(1, sizes.length + 1)
      .expand([1]);
    if (opx.attrs.of === "input") {
      const totals = addTotals(opx, prog, [batch, ...sizes, channels]);
      corners.spread(totals, dy);
      opx.setOutTensor(0, totals.dimRoll(sizes.length + 1, 1), "float32");
      return;
    }
    const inPixels = corners.coordinateGradients(corners.read(channelsLast(opx.getInTensor(0))), dy);
    const scales = sizes.toReversed().map((size) => (opx.attrs.align_corners ? size - 1 : size) / 2);
    const operands = [
      concat(
        inPixels.toReversed().map((t) => t.expand([2])),
        2,
      ).reshape(opx.inShape(1)),
      opx.getConst("float32", [sizes.length], scales),
    ];
    opx.setOutExpr(0, ([gradient, scale]) => Mul(gradient, scale), operands, "float32");
  },
});

export const gridOps = {
  GridSample: defineOp({
    since: 16,
    inputs: 2,
    attributes,
    grow(opx, prog) {
      const corners = cornersOf(opx, prog);
      const result = corners.interpolate(corners.read(channelsLast(opx.getInTensor(0))));
      const shape = [...opx.inShape(0).slice(0, 2), ...opx.inShape(1).slice(1, -1)];
      setFloatOutput(opx, result.dimRoll(2, 1).reshape(shape));
    },
    gradient: ({ nodes, attrs, needs, dy }) =>
      ["input", "grid"].map(
        (of, i) =>
          needs(i) &&
          nodes.add(emuOperator("GridSampleGrad"), [...nodes.inputs, dy], {
            ...attrs,
            of,
          }),
      ),
  }),

  AffineGrid: defineOp({
    since: 20,
    inputs: 2,
    attributes: { size: attr.ints().required().orInput(1), align_corners: attr.int(0) },
    grow(opx) {
      const [batch, , ...sizes] = checkShape("Its size", opx.attrs.size);
      const rank = sizes.length;
      if (rank !== 2 && rank !== 3)
        throw mismatch(`Its size must have 4 or 5 entries, but is ${show(opx.attrs.size)}.`);
      checkInShape(opx, 0, "theta", [batch, rank, rank + 1]);
      const theta = opx
        .getInTensor(0)
        .dimRoll(2)
        .reshape([rank + 1, batch, ...sizes.map(() => 1), rank]);
      const centres = sizes.toReversed().map((size, i) => {
        const span = opx.attrs.align_corners ? Math.max(1, size - 1) : size;
        const values = axisRange(size).map((pixel) => (2 * pixel + 1 - size) / span);
        return opx.getConst("float32", [size, ...range(i + 1).map(() => 1)], values);
      });
      const transform = (given: expr.Expr[]): expr.Expr => {
        const terms = range(rank).map((i) => Mul(Cast(given[i], FLOAT), given[rank + 1 + i]));
        return Cast(
          terms.reduce((a, b) => Add(a, b), Cast(given[rank], FLOAT)),
          deviceType(opx.inType(0)),
        );
      };
      opx.setOutExpr(0, transform, [...range(rank + 1).map((i) => theta.at(i)), ...centres], opx.inType(0));
    },
    gradient({ nodes, attrs, x, dy }) {
      const [batch, rank] = x.dims;
      const points = product(attrs.size.slice(2));
      // The grid of the identity holds the points that theta multiplies.
      const ones = range(rank * (rank + 1)).map((i) => Number(i % (rank + 2) === 0));
      const identity = nodes.constant(Literal.of(x.type, [1, rank, rank + 1], ones));
      const grid = nodes.add(
        "AffineGrid",
        [identity, nodes.ints(attrs.size.with(0, 1))],
        nodes.own("align_corners"),
      );
      const places = nodes.add("Pad", [
        reshaped(nodes, grid, [points, rank]),
        nodes.ints([0, 0, 0, 1]),
        nodes.scalar(x.type, 1),
      ]);
      return [
        nodes.add("MatMul", [
          transposed(nodes, reshaped(nodes, dy, [batch, points, rank]), [0, 2, 1]),
          places,
        ]),
      ];
    },
  }),
};
