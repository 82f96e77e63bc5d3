import type { Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { factorsAtRepeats, withoutRepeats } from "@emu/poplar/internal/layout";
import { broadcastToMatch } from "@emu/poputil";

/** A tensor that may be a broadcast, seen so that each element is read once when some dimensions are reduced. */
export class Repeats {
  /** The tensor without its repeats. It may have more dimensions. */
  readonly compact: Tensor;
  /** The dimensions of `compact` to reduce. */
  readonly dims: readonly number[];
  /** How many times each element of `compact` belongs in its total. */
  readonly count: number;
  readonly #keptFactors: readonly number[];
  readonly #keptShape: readonly number[];

  constructor(t: Tensor, dims: readonly number[]) {
    const factors = factorsAtRepeats(t);
    const shape = factors.flat();
    const isKept = (_: unknown, axis: number): boolean => !dims.includes(axis);
    this.compact = withoutRepeats(t.reshape(shape));
    this.dims = factors
      .flatMap((own, axis) => own.map(() => dims.includes(axis)))
      .flatMap((isReduced, axis) => (isReduced ? [axis] : []));
    this.count = product(this.dims.map((dim) => (this.compact.dim(dim) === 1 ? shape[dim] : 1)));
    this.#keptFactors = factors.filter(isKept).flat();
    this.#keptShape = t.shape().filter(isKept);
  }

  /** One value for each line of `compact`, as a view with one for each line of the original. */
  restore(totals: Tensor): Tensor {
    return broadcastToMatch(totals, this.#keptFactors).reshape(this.#keptShape);
  }
}
