/** How an input's elements line up with the output's. */
import type { Tensor } from "@emu/poplar";
import { getOrCreate, product, rowMajorStrides } from "@emu/poplar/internal";
import { type Box, sameView, stridedView, type Variable, type View } from "@emu/poplar/internal/layout";
import { memoryView, type Piece } from "./pieces.js";

/** `tensor` with each axis that merely repeats its elements cut to one, so that it is never materialised. */
export function withoutRepeats(tensor: Tensor): Tensor {
  const { view } = tensor;
  if (view.kind !== "strided" || !view.strides.includes(0)) return tensor;
  const shape = tensor.shape();
  const steps = rowMajorStrides(view.sizes);
  const repeats = (stride: number, size: number): boolean =>
    steps.some(
      (step, i) =>
        view.strides[i] === 0 && stride % step === 0 && (step * view.sizes[i]) % (stride * size) === 0,
    );
  const ends = rowMajorStrides(shape).map((stride, axis) => (repeats(stride, shape[axis]) ? 1 : shape[axis]));
  return tensor.slice(
    shape.map(() => 0),
    ends,
  );
}

/** If `b` is the same view of other variables, wherever those are mapped, the one that stands for each of `a`'s. */
function twinsOf(a: View, b: View): Map<Variable, Variable> | undefined {
  const twins = new Map<Variable, Variable>();
  return sameView(a, b, (own, twin) => getOrCreate(twins, own, () => twin) === twin) ? twins : undefined;
}

/** An input, seen from the output. */
export class Operand {
  /** The output's row-major indices at which it turns from varying to being broadcast, or back. */
  readonly periods: number[] = [];
  /** Its stride between each two periods, innermost first. */
  readonly #strides: number[] = [];
  /** They save resolving its view again for every piece. */
  readonly #twins: Map<Variable, Variable> | undefined;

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
    this.#twins = twinsOf(out.view, tensor.view);
  }

  get isScalar(): boolean {
    return this.tensor.numElements() === 1;
  }

  /** Where it holds the output's element `index`. Also right for a stride within a box that is cut at `periods`. */
  locate(index: number): number {
    let rest = Math.abs(index);
    let position = 0;
    for (let i = this.periods.length - 1; i >= 0; i--) {
      position += Math.floor(rest / this.periods[i]) * this.#strides[i + 1];
      rest %= this.periods[i];
    }
    return Math.sign(index) * (position + rest * (this.#strides[0] ?? 0)) + 0;
  }

  /** Its elements for a piece of the output. With `repeating`, it has one for each; without, each just once. */
  viewFor({ variable, box }: Piece, repeating: boolean): View {
    const twin = this.#twins?.get(variable);
    return twin ? memoryView(twin, box) : this.#gather(box, repeating);
  }

  #gather(box: Box, repeating: boolean): View {
    const sizes: number[] = [];
    const strides: number[] = [];
    for (let i = box.dims.length - 1; i >= 0; i--) {
      const stride = this.locate(box.dims[i].to);
      if (stride === 0 && !repeating) continue;
      sizes.push(box.dims[i].size);
      strides.push(stride);
    }
    return stridedView(this.tensor.view, this.locate(box.to), sizes, strides);
  }
}
