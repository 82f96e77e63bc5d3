/** How an input's elements line up with the output's. */
import type { Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import {
  type Box,
  matchVariables,
  type Region,
  untangled,
  type Variable,
  viewBox,
  viewRegion,
} from "@emu/poplar/internal/layout";
import type { TileBox } from "@emu/poputil/internal";

/** The input's sizes and strides for the output's boxes of one shape. */
interface Axes extends Omit<Region, "offset"> {
  readonly dims: Box["dims"];
  readonly repeating: boolean;
}

/** An input, seen from the output. */
export class Operand {
  /** The output's row-major indices at which the input turns from varying to being broadcast, or back. */
  readonly periods: number[] = [];
  /** The input's stride between each two periods, innermost first. */
  readonly #strides: number[] = [];
  /** The input's variable for each of the output's, if the views are alike. Then the output's boxes serve for both. */
  readonly #twins: Map<Variable, Variable> | undefined;
  #last: Axes | undefined;

  constructor(
    readonly tensor: Tensor,
    out: Tensor,
  ) {
    const own = tensor.shape().reverse();
    const shape = out.shape().reverse();
    for (const [i, size] of shape.entries()) {
      if (size === 1) continue;
      const stride = own[i] === size ? product(own.slice(0, i)) : 0;
      if (this.#strides.length > 0 && (stride === 0) === (this.#strides.at(-1) === 0)) continue;
      if (this.#strides.length > 0) this.periods.push(product(shape.slice(0, i)));
      this.#strides.push(stride);
    }
    this.#twins = matchVariables(out, tensor);
  }

  get isScalar(): boolean {
    return this.tensor.numElements() === 1;
  }

  /** Where the input holds the output's element `index`. Also right for a stride within a box that is cut at `periods`. */
  locate(index: number): number {
    let rest = Math.abs(index);
    let position = 0;
    for (let i = this.periods.length - 1; i >= 0; i--) {
      position += Math.floor(rest / this.periods[i]) * this.#strides[i + 1];
      rest %= this.periods[i];
    }
    position += rest * (this.#strides[0] ?? 0);
    return (index < 0 ? 0 - position : position) | 0;
  }

  /** The input's elements for a box of the output. Only with `repeating` does a broadcast element appear many times. */
  viewFor({ variable, box }: TileBox, repeating: boolean): Tensor {
    const twin = this.#twins?.get(variable);
    return twin ? viewBox(this.tensor, twin, box) : this.#gather(box, repeating);
  }

  #gather(box: Box, repeating: boolean): Tensor {
    if (box.dims !== this.#last?.dims || repeating !== this.#last.repeating)
      this.#last = this.#axesOf(box, repeating);
    const { sizes, strides } = this.#last;
    return viewRegion(this.tensor, { offset: this.locate(box.to), sizes, strides });
  }

  #axesOf({ dims }: Box, repeating: boolean): Axes {
    const sizes: number[] = [];
    const strides: number[] = [];
    for (let i = dims.length - 1; i >= 0; i--) {
      const stride = this.locate(dims[i].to);
      if (stride === 0 && !repeating) continue;
      sizes.push(dims[i].size);
      strides.push(stride);
    }
    return { dims, repeating, sizes, strides };
  }
}

/** The inputs that line up with `untangled(out)`. There are none if `out` is tangled, and an input lies otherwise. */
export function untangledInputs(out: Tensor, inputs: readonly Tensor[]): readonly Tensor[] | undefined {
  const plain = untangled(out);
  if (plain === out) return inputs;
  const plainInputs = inputs.map(untangled);
  const linesUp = (input: Tensor, i: number): boolean =>
    input.numElements() === 1 || !!(matchVariables(out, input) && matchVariables(plain, plainInputs[i]));
  return inputs.every(linesUp) ? plainInputs : undefined;
}
