/** Reads images between their pixels, at coordinates that are known only when the model runs. */

import { FLOAT, INT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, range, rowMajorStrides } from "@emu/poplar/internal";
import { expr, Operation, reduce, zero } from "@emu/popops";
import type { Opx } from "../../opx/opx.js";
import { deviceType, isFloat } from "../../tensors/data-type.js";
import { compute } from "../compute.js";
import { asTables, NO_ROW, readRows, writeRows } from "../indexing/rows.js";
import { mismatch } from "../inputs.js";
import { cubicCoefficients } from "./resize-taps.js";

const { Abs, Add, And, Cast, Const, Floor, Gte, Lte, Mul, NearbyInt, Neg, Select, Sub } = expr;

/** The cubic kernel of GridSample. */
const CUBIC_A = -0.75;

interface Kernel {
  /** The pixel that the taps are counted from. */
  origin(x: expr.Expr): expr.Expr;
  readonly taps: readonly number[];
  weight(distance: expr.Expr): expr.ExprLike;
  /** The weight's derivative. */
  slope(distance: expr.Expr): expr.Expr;
}

/** One of two polynomials, each highest power first: for distances up to 1, and beyond. */
function piecewise(pieces: readonly number[][]): (distance: expr.Expr) => expr.Expr {
  return (distance) => {
    const [near, far] = pieces.map(([first, ...rest]) =>
      rest.reduce((total: expr.Expr, next) => Add(Mul(total, distance), next), Const(first, FLOAT)),
    );
    return Select(near, far, Lte(distance, 1));
  };
}

const KERNELS: Record<"nearest" | "linear" | "cubic", Kernel> = {
  nearest: { origin: NearbyInt, taps: [0], weight: () => 1, slope: () => Const(0, FLOAT) },
  linear: {
    origin: Floor,
    taps: [0, 1],
    weight: (distance) => Sub(1, distance),
    slope: () => Const(-1, FLOAT),
  },
  cubic: {
    origin: Floor,
    taps: [-1, 0, 1, 2],
    weight: piecewise(cubicCoefficients(CUBIC_A)),
    slope: piecewise(cubicCoefficients(CUBIC_A).map(([a, b, c]) => [3 * a, 2 * b, c])),
  },
};

/** Where to read along one dimension of the images. */
export interface SampledAxis {
  /** In pixels: floats of [images, points]. */
  readonly coordinates: Tensor;
  readonly kernel: keyof typeof KERNELS;
}

/** Moves a pixel's position into the image. A pixel that stays outside is 0. */
export type Fold = (position: expr.Expr, size: number) => expr.Expr;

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

/** The pixels around the points that `axes` give, which are the points' corners, in images of [images, …, channels]. */
export class Corners {
  readonly count: number;
  readonly #kernels: readonly Kernel[];
  /** Two for each axis, which broadcast to [images, corners, points]: the coordinates, and each corner's tap. */
  readonly #operands: readonly Tensor[];
  readonly #rows: Tensor;

  constructor(
    private readonly opx: Opx<unknown>,
    private readonly prog: Sequence,
    sizes: readonly number[],
    axes: readonly SampledAxis[],
    fold: Fold = (position) => position,
  ) {
    const strides = rowMajorStrides(sizes);
    this.#kernels = axes.map(({ kernel }) => KERNELS[kernel]);
    const counts = this.#kernels.map(({ taps }) => taps.length);
    this.count = product(counts);
    this.#operands = axes.flatMap(({ coordinates }, i) => {
      const [inner, { taps }] = [product(counts.slice(i + 1)), this.#kernels[i]];
      const offsets = range(this.count).map((corner) => taps[Math.floor(corner / inner) % counts[i]]);
      return [coordinates.expand([1]), opx.getConst("float32", [this.count, 1], offsets)];
    });
    this.#rows = compute(opx, prog, this.#operands, (given) => {
      const pixels = this.#pixelsOf(given).map((pixel, i) => fold(pixel, sizes[i]));
      const inside = pixels
        .map((pixel, i) => And(Gte(pixel, 0), Lte(pixel, sizes[i] - 1)))
        .reduce((a, b) => And(a, b));
      const row = pixels.map((pixel, i) => Mul(Cast(pixel, INT), strides[i])).reduce((a, b) => Add(a, b));
      return Select(Cast(row, UNSIGNED_INT), Const(NO_ROW, UNSIGNED_INT), inside);
    });
  }

  /** The [images, corners, points, channels] values of the corners. */
  read(images: Tensor): Tensor {
    const tables = asTables(images, 1, images.rank() - 1);
    const values = readRows(this.opx, this.prog, tables, this.#rows.flatten(1, 3), NO_ROW);
    return values.reshape([...this.#rows.shape(), tables.dim(2)]);
  }

  /** The corners' [images, corners, points, 1] weights; or, with `along`, their derivatives by that axis's coordinate. */
  weights(along?: number): Tensor {
    const weights = compute(this.opx, this.prog, this.#operands, (given) =>
      this.#pixelsOf(given).reduce(
        (total, pixel, i) => {
          const [{ weight, slope }, distance] = [this.#kernels[i], Abs(Sub(pixel, given[2 * i]))];
          if (i !== along) return Mul(total, weight(distance));
          return Mul(total, Select(slope(distance), Neg(slope(distance)), Lte(given[2 * i + 1], 0)));
        },
        Const(1, FLOAT),
      ),
    );
    return weights.expand([3]);
  }

  /** The [images, points, channels] values at the points: the weighted `values`, joined. They are floats, unless each is one pixel. */
  interpolate(values: Tensor, join: (a: expr.Expr, b: expr.Expr) => expr.Expr = Add): Tensor {
    if (this.count === 1) return values.squeeze([1]);
    const weights = this.weights();
    const terms = range(this.count).flatMap((corner) =>
      [values, weights].map((t) => t.slice(corner, corner + 1, 1).squeeze([1])),
    );
    return compute(this.opx, this.prog, terms, (given) =>
      range(this.count)
        .map((corner) => Mul(Cast(given[2 * corner], FLOAT), given[2 * corner + 1]))
        .reduce((a, b) => join(a, b)),
    );
  }

  /** Adds the gradient of the images to the floats `totals`. `dy` broadcasts to [images, corners, points, channels]. */
  spread(totals: Tensor, dy: Tensor): void {
    const { opx, prog } = this;
    const shares = compute(opx, prog, [dy, this.weights()], ([own, weight]) => Mul(Cast(own, FLOAT), weight));
    const tables = asTables(totals, 1, totals.rank() - 1);
    writeRows(opx, prog, tables, this.#rows.flatten(1, 3), shares, "add", NO_ROW);
  }

  /** The [images, points] gradient of each axis's coordinates. `dy` is as for `spread`. */
  coordinateGradients(values: Tensor, dy: Tensor): Tensor[] {
    const { opx, prog } = this;
    const sum = (operands: readonly Tensor[], axis: number): Tensor => {
      const products = compute(opx, prog, operands, ([a, b]) => Mul(Cast(a, FLOAT), Cast(b, FLOAT)));
      return reduce(opx.graph(), products, [axis], Operation.ADD, prog, opx.debugContext());
    };
    const ofWeights = sum([values, dy], 3);
    return this.#kernels.map((_, along) => sum([ofWeights, this.weights(along).squeeze([3])], 1));
  }

  #pixelsOf(given: readonly expr.Expr[]): expr.Expr[] {
    return this.#kernels.map(({ origin }, i) => Add(origin(given[2 * i]), given[2 * i + 1]));
  }
}

/** Floats that start as zeros. */
export function addTotals(opx: Opx<unknown>, prog: Sequence, shape: readonly number[]): Tensor {
  const totals = opx.addVariable("float32", shape, "totals");
  zero(opx.graph(), totals, prog, opx.debugContext());
  return totals;
}

/** Sets the output to what was worked out for input 0, in that input's type. */
export function setFloatOutput(opx: Opx<unknown>, result: Tensor): void {
  opx.setOutExpr(0, ([value]) => Cast(value, deviceType(opx.inType(0))), [result], opx.inType(0));
}
