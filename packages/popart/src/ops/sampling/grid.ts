import { FLOAT } from "@emu/poplar";
import { checkShape, product, range, show } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { deviceType } from "../../tensors/data-type.js";
import { compute } from "../compute.js";
import { axisRange, checkInShape, mismatch } from "../indexing/rows.js";
import { interpolate, setFloatOutput, spatialShapeOf } from "./interpolate.js";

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

export const gridOps = {
  GridSample: defineOp({
    since: 16,
    inputs: 2,
    attributes: {
      mode: attr.oneOf("linear", "nearest", "cubic", "bilinear", "bicubic"),
      padding_mode: attr.oneOf("zeros", "border", "reflection"),
      align_corners: attr.int(0),
    },
    grow(opx, prog) {
      const [batch, channels, ...sizes] = spatialShapeOf(opx);
      checkInShape(opx, 1, "grid", [batch, ...sizes.map(() => undefined), sizes.length]);
      const alignCorners = opx.attrs.align_corners !== 0;
      const outSizes = opx.inShape(1).slice(1, -1);
      const grid = opx.getInTensor(1).reshape([batch, product(outSizes), sizes.length]);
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
      const result = interpolate(opx, prog, opx.getInTensor(0).dimRoll(1, sizes.length + 1), axes, { fold });
      setFloatOutput(opx, result.dimRoll(2, 1).reshape([batch, channels, ...outSizes]));
    },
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
  }),
};
