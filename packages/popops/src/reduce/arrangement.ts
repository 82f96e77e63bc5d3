import type { Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { memoryOrder } from "@emu/poputil/internal";

/** A tensor seen as [outer, length, width], with some of its dimensions along `length`, so as to suit its memory. */
export class Arrangement {
  readonly lines: Tensor;
  readonly #shape: readonly number[];
  readonly #order: readonly number[];
  readonly #dims: readonly number[];

  constructor(t: Tensor, dims: readonly number[]) {
    const order = memoryOrder(t);
    const innermost = order.findLastIndex((axis) => dims.includes(axis) && t.dim(axis) !== 1);
    const kept = (axes: number[]): number[] => axes.filter((axis) => !dims.includes(axis));
    const groups = [
      kept(order.slice(0, innermost + 1)),
      order.filter((axis) => dims.includes(axis)),
      kept(order.slice(innermost + 1)),
    ];
    this.#shape = t.shape();
    this.#order = groups.flat();
    this.#dims = dims;
    this.lines = t.dimShuffle(this.#order).reshape(groups.map((axes) => product(axes.map((i) => t.dim(i)))));
  }

  /** Another tensor of the original's shape, arranged as `lines` is. */
  arrange(t: Tensor): Tensor {
    return t.dimShuffle(this.#order).reshape(this.lines.shape());
  }

  /** Something arranged as `lines` is, in the original's shape. */
  restore(lines: Tensor): Tensor {
    return this.#unshuffle(lines, this.#order);
  }

  /** One value for each line, in the original's shape without the dimensions that lines run along. */
  restoreReduced(values: Tensor): Tensor {
    return this.#unshuffle(
      values,
      this.#order.filter((axis) => !this.#dims.includes(axis)),
    );
  }

  #unshuffle(t: Tensor, order: readonly number[]): Tensor {
    const positions = order.toSorted((a, b) => a - b).map((axis) => order.indexOf(axis));
    return t.reshape(order.map((axis) => this.#shape[axis])).dimShuffle(positions);
  }
}
