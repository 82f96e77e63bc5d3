/**
 * Writes the nodes that make, mask and resize bounded tensors. Padding is always initialised, but may hold anything:
 * whoever computes with a padded tensor first fills the padding with a harmless value.
 */
import { range, sameShape } from "@emu/poplar/internal";
import { type BoundedTensor, boundedAxesOf, paddedOf, type Size, sizesOf } from "../ir/compound.js";
import { Dependence, type TypedTensor } from "../ir/typed.js";
import { reshaped } from "../opx/shorthands.js";
import { Literal, type Scalar } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { isSame, mostOf, SizeArithmetic } from "./arithmetic.js";
import { primitive } from "./primitives.js";

export class Padding extends SizeArithmetic {
  /** The first `sizes` entries of `tensor`. Where every size is a number, that is an ordinary tensor. */
  bound(tensor: ModelTensor, sizes: readonly Size[]): ModelTensor {
    const padded = this.resize(tensor, sizes.map(mostOf));
    if (sizes.every((size) => typeof size === "number")) return padded;
    const { name, type, dims } = padded as TypedTensor;
    const bounded: BoundedTensor = { name, type, dims, dependence: Dependence.data, padded, sizes };
    return bounded;
  }

  /** An ordinary tensor, cut or extended with zeros at the end of each axis. */
  resize(tensor: ModelTensor, dims: readonly number[]): ModelTensor {
    if (sameShape(tensor.dims, dims)) return tensor;
    const added = dims.map((size, axis) => size - tensor.dims[axis]);
    const [zeros, { nodes }] = [dims.map(() => 0), this];
    return added.some((amount) => amount > 0)
      ? nodes.add("Pad", [tensor, nodes.ints([...zeros, ...added])])
      : nodes.add("Slice", [tensor, nodes.ints(zeros), nodes.ints(dims)]);
  }

  /** An ordinary tensor in another shape. */
  view(tensor: ModelTensor, dims: readonly number[]): ModelTensor {
    return sameShape(tensor.dims, dims) ? tensor : reshaped(this.nodes, tensor, dims);
  }

  /** The int32 positions of `length` entries, along the axis that has `after` others after it. */
  positions(length: number, after = 0): ModelTensor {
    const { nodes } = this;
    const counts =
      length > 1
        ? nodes.add(primitive("Iota"), [], { length })
        : nodes.constant(Literal.of("int32", [length], range(length)));
    return this.view(counts, [length, ...range(after).map(() => 1)]);
  }

  /** Whether each position lies within `size`. */
  within(size: Size, after = 0): ModelTensor {
    return this.nodes.add("Less", [this.positions(mostOf(size), after), this.tensor(size)]);
  }

  /** Each of `indices` that lies from 0 up to `limits`, and `outside` for the others. */
  inside(indices: ModelTensor, limits: ModelTensor, outside: ModelTensor): ModelTensor {
    const { nodes } = this;
    const isPast = nodes.add("GreaterOrEqual", [indices, limits]);
    const isBefore = nodes.add("Less", [indices, nodes.scalar(indices.type, 0)]);
    return nodes.add("Where", [nodes.add("Or", [isBefore, isPast]), outside, indices]);
  }

  /** `x` as an ordinary tensor, with `value` in the padding of `axes`. */
  fill(x: ModelTensor, value: Scalar | ModelTensor, axes: readonly number[] = boundedAxesOf(x)): ModelTensor {
    const { nodes } = this;
    const masks = boundedAxesOf(x)
      .filter((axis) => axes.includes(axis))
      .map((axis) => this.within(sizesOf(x)[axis], x.dims.length - axis - 1));
    if (masks.length === 0) return paddedOf(x);
    const isPlain = typeof value !== "object" && Number.isFinite(Number(value));
    return nodes.add(isPlain ? "Where" : primitive("Mask"), [
      masks.reduce((a, b) => nodes.add("And", [a, b])),
      paddedOf(x),
      typeof value === "object" ? value : nodes.scalar(x.type, value),
    ]);
  }

  /** `x` with `size` entries along `axis`: those at `indices`, which must lie within the bound even past that size. */
  take(x: ModelTensor, axis: number, indices: ModelTensor, size: Size): ModelTensor {
    const taken = this.nodes.add("Gather", [paddedOf(x), indices], { axis });
    return this.bound(taken, sizesOf(x).with(axis, size));
  }

  /**
   * `x` with `size` entries along `axis`, which a valid model gives `x` anyway, or with `mayBroadcast` only one. If the
   * two sizes differ in a run, the entries are zeros, and are reported as an index that is out of range.
   */
  fit(x: ModelTensor, axis: number, size: Size, mayBroadcast = false): ModelTensor {
    const own = sizesOf(x)[axis];
    // Two fixed sizes are for the operator to compare.
    const isFixed = typeof own === "number" && (typeof size === "number" || (mayBroadcast && own === 1));
    if (isFixed || isSame(own, size)) return x;
    const { nodes } = this;
    const is = (other: Size): ModelTensor => nodes.add("Equal", [this.tensor(own), this.tensor(other)]);
    const [first, outside] = [this.tensor(0), this.tensor(x.dims[axis])];
    const otherwise = mayBroadcast ? nodes.add("Where", [is(1), first, outside]) : outside;
    const indices = nodes.add("Where", [is(size), this.positions(mostOf(size)), otherwise]);
    return this.take(x, axis, this.fill(this.bound(indices, [size]), 0), size);
  }

  /** `fit` for each of the last axes of `x` that `sizes` has. */
  fitAll(x: ModelTensor, sizes: readonly Size[], mayBroadcast = false): ModelTensor {
    return x.dims.reduce((fitted: ModelTensor, _, axis) => {
      const size = sizes[axis + sizes.length - x.dims.length];
      return size === undefined ? fitted : this.fit(fitted, axis, size, mayBroadcast);
    }, x);
  }

  /** The shape that `shapes` broadcast to. Fixed sizes that disagree are left for the operator to refuse. */
  broadcastShapes(shapes: readonly (readonly Size[])[]): Size[] {
    const rank = Math.max(...shapes.map((shape) => shape.length));
    return range(rank).map((axis) =>
      shapes
        .map((shape) => shape.at(axis - rank) ?? 1)
        .reduce((a, b) => {
          if (typeof a === "number") return a === 1 ? b : a;
          return typeof b === "number" ? (b === 1 ? a : b) : this.broadcast(a, b);
        }),
    );
  }

  /** The positions of the true elements of the ordinary vector `flags`, of which there are at most `most`. */
  truePositions(flags: ModelTensor, most = flags.dims[0], source: object = flags): ModelTensor {
    if (most === 0) return this.positions(0);
    const [positions, count] = this.nodes.addMany(2, primitive("TruePositions"), [flags], { most });
    return this.bound(positions, [this.measure(count, most, source)]);
  }

  /** The entries of `x` along `axis` whose `flags` are true, where `size` is known to count them. */
  compact(x: ModelTensor, axis: number, flags: ModelTensor, size: Size): ModelTensor {
    const positions = this.truePositions(flags, Math.min(mostOf(size), flags.dims[0]));
    return this.take(x, axis, this.resize(paddedOf(positions), [mostOf(size)]), size);
  }
}
