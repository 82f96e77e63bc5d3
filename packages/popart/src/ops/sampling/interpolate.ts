/** Reads images between their pixels, at coordinates that are known only when the model runs. */
import { FLOAT, INT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import type { Opx } from "../../opx/opx.js";
import { deviceType, isFloat } from "../../tensors/data-type.js";
import { compute } from "../compute.js";
import { asTables, mismatch, NO_ROW, readRows } from "../indexing/rows.js";
import { cubicCoefficients } from "./resize-taps.js";

const { Abs, Add, And, Cast, Const, Floor, Gte, Lte, Mul, NearbyInt, Select, Sub } = expr;

/** The cubic kernel of GridSample. */
const CUBIC_A = -0.75;

interface Kernel {
  /** The pixel that the taps are counted from. */
  origin(x: expr.Expr): expr.Expr;
  readonly taps: readonly number[];
  weight(distance: expr.Expr): expr.ExprLike;
}

const KERNELS: Record<"nearest" | "linear" | "cubic", Kernel> = {
  nearest: { origin: NearbyInt, taps: [0], weight: () => 1 },
  linear: { origin: Floor, taps: [0, 1], weight: (distance) => Sub(1, distance) },
  cubic: {
    origin: Floor,
    taps: [-1, 0, 1, 2],
    weight(distance) {
      const [near, far] = cubicCoefficients(CUBIC_A).map(([first, ...rest]) =>
        rest.reduce((total: expr.Expr, next) => Add(Mul(total, distance), next), Const(first, FLOAT)),
      );
      return Select(near, far, Lte(distance, 1));
    },
  },
};

/** Where to read along one dimension of the images. */
export interface SampledAxis {
  /** In pixels: floats of [images, points]. */
  readonly coordinates: Tensor;
  readonly kernel: keyof typeof KERNELS;
}

export interface InterpolationOptions {
  /** Moves a pixel's position into the image. A pixel that stays outside is 0. */
  readonly fold?: (position: expr.Expr, size: number) => expr.Expr;
  /** Joins the weighted pixels. By default, it adds them. */
  readonly join?: (a: expr.Expr, b: expr.Expr) => expr.Expr;
}

/** The shape of input 0, which must be [N, C, …] floats with at least one spatial dimension. */
export function imageShapeOf(opx: Opx<unknown>): number[] {
  if (!isFloat(opx.inType(0)))
    throw new PoplarError("type-mismatch", `Its input must hold floats, but is ${opx.inType(0)}.`);
  return spatialShapeOf(opx);
}

/** The shape of input 0, which must be [N, C, …] with at least one spatial dimension. */
export function spatialShapeOf(opx: Opx<unknown>): number[] {
  const shape = opx.inShape(0);
  if (shape.length < 3) throw mismatch(`Its input must have at least 3 dimensions, but has ${shape.length}.`);
  return shape;
}

/**
 * The [images, points, channels] values at the points that `axes` give in `images`, of [images, …, channels]. They
 * are floats, unless each is one pixel.
 */
export function interpolate(
  opx: Opx<unknown>,
  prog: Sequence,
  images: Tensor,
  axes: readonly SampledAxis[],
  { fold = (position) => position, join = Add }: InterpolationOptions = {},
): Tensor {
  const sizes = images.shape().slice(1, -1);
  const strides = rowMajorStrides(sizes);
  const kernels = axes.map(({ kernel }) => KERNELS[kernel]);
  const counts = kernels.map(({ taps }) => taps.length);
  const [groups, points] = axes[0].coordinates.shape();
  const corners = product(counts);
  // Two operands for each axis, which broadcast to [images, corners, points].
  const operands = axes.flatMap(({ coordinates }, i) => {
    const inner = product(counts.slice(i + 1));
    const offsets = range(corners).map((corner) => kernels[i].taps[Math.floor(corner / inner) % counts[i]]);
    return [coordinates.expand([1]), opx.getConst("float32", [corners, 1], offsets)];
  });
  const pixelsOf = (given: expr.Expr[]): expr.Expr[] =>
    kernels.map(({ origin }, i) => Add(origin(given[2 * i]), given[2 * i + 1]));

  const rows = compute(opx, prog, operands, (given) => {
    const pixels = pixelsOf(given).map((pixel, i) => fold(pixel, sizes[i]));
    const inside = pixels
      .map((pixel, i) => And(Gte(pixel, 0), Lte(pixel, sizes[i] - 1)))
      .reduce((a, b) => And(a, b));
    const row = pixels.map((pixel, i) => Mul(Cast(pixel, INT), strides[i])).reduce((a, b) => Add(a, b));
    return Select(Cast(row, UNSIGNED_INT), Const(NO_ROW, UNSIGNED_INT), inside);
  });
  const tables = asTables(images, 1, images.rank() - 1);
  const values = readRows(opx, prog, tables, rows.flatten(1, 3), NO_ROW).reshape([
    groups,
    corners,
    points,
    tables.dim(2),
  ]);
  if (corners === 1) return values.squeeze([1]);
  const weights = compute(opx, prog, operands, (given) =>
    pixelsOf(given).reduce(
      (total, pixel, i) => Mul(total, kernels[i].weight(Abs(Sub(pixel, given[2 * i])))),
      Const(1, FLOAT),
    ),
  );
  const terms = range(corners).flatMap((corner) =>
    [values, weights.expand([3])].map((t) => t.slice(corner, corner + 1, 1).squeeze([1])),
  );
  return compute(opx, prog, terms, (given) =>
    range(corners)
      .map((corner) => Mul(Cast(given[2 * corner], FLOAT), given[2 * corner + 1]))
      .reduce((a, b) => join(a, b)),
  );
}

/** Sets the output to what was worked out for input 0, in that input's type. */
export function setFloatOutput(opx: Opx<unknown>, result: Tensor): void {
  opx.setOutExpr(0, ([value]) => Cast(value, deviceType(opx.inType(0))), [result], opx.inType(0));
}
