import { product, range, rowMajorStrides, sum } from "../base/arithmetic.js";
import { checkArray, checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { checkDeviceType, QUARTER_METADATA, type Type } from "../target/type.js";
import { equalViews } from "./compare-views.js";
import { hasAliases, variablesOf, viewsOverlap } from "./footprint.js";
import { Interval, type IntervalLike, isIntervalList, toInterval } from "./interval.js";
import { runsOf } from "./runs.js";
import { checkShape, MAX_ELEMENTS, sameShape, showShape } from "./shape.js";
import { type VariableInterval, VariableRef } from "./variable-ref.js";
import { concatView, resolve, stridedView, subView, type View } from "./view.js";

/** How `upsample` fills the new elements. */
export const UpsampleMethod = { REPEAT: "REPEAT" } as const;
/** One of `UpsampleMethod`'s values. */
export type UpsampleMethod = (typeof UpsampleMethod)[keyof typeof UpsampleMethod];

/** A shaped view of elements of variables. No method copies data, and none changes the tensor. */
export class Tensor {
  /** @internal */
  constructor(
    /** @internal The graph that it belongs to, which virtual graphs share. */
    readonly owner: object,
    /** @internal */
    readonly view: View,
    /** @internal */
    readonly sizes: readonly number[],
    /** @internal */
    readonly type: Type,
    /** @internal */
    readonly metadata: Tensor | undefined,
  ) {}

  elementType(): Type {
    return this.type;
  }
  shape(): number[] {
    return this.sizes.slice();
  }
  rank(): number {
    return this.sizes.length;
  }
  dim(dimension: number): number {
    return this.sizes[this.#axis("dim", dimension)];
  }
  numElements(): number {
    return this.view.length;
  }
  /** `{2,3}`. */
  shapeToString(): string {
    return `{${this.sizes.join(",")}}`;
  }
  /** Always true: where C++ has an empty handle, TypeScript has `undefined`. */
  valid(): boolean {
    return true;
  }

  /** C++'s `t[index]`: one entry of the outermost dimension, which is dropped. */
  at(index: number): Tensor {
    const size = this.sizes[this.#axis("at", 0)];
    this.#check("at", "the index", index, 0, size - 1);
    const length = this.view.length / size;
    return this.#with(subView(this.view, index * length, length), this.sizes.slice(1));
  }

  /** `at` for each of the outermost dimensions in turn. */
  index(indices: readonly number[]): Tensor {
    return checkArray("index", indices).reduce((tensor: Tensor, index) => tensor.at(index), this);
  }

  /** The entries from `begin` up to `end` of one dimension. */
  slice(begin: number, end: number, dimension?: number): Tensor;
  /** The entries from `begins[d]` up to `ends[d]` of each of the outermost dimensions. */
  slice(begins: readonly number[], ends: readonly number[]): Tensor;
  /** One interval of one dimension. */
  slice(interval: IntervalLike, dimension?: number): Tensor;
  slice(
    begin: number | readonly number[] | IntervalLike,
    end?: number | readonly number[],
    dimension = 0,
  ): Tensor {
    if (typeof begin !== "object") return this.#sliceAxis(begin, end as number, dimension);
    if (Array.isArray(begin) && Array.isArray(end)) return this.#sliceBox(begin, end);
    const interval = toInterval(begin as IntervalLike);
    return this.#sliceAxis(interval.begin(), interval.end(), (end as number | undefined) ?? 0);
  }

  /** One tensor for each interval of a dimension, or for each list of intervals, whose slices are joined. */
  slices(intervals: readonly (IntervalLike | readonly IntervalLike[])[], dimension = 0): Tensor[] {
    return checkArray("slices", intervals).map((entry) => {
      if (!isIntervalList(entry)) return this.slice(entry, dimension);
      const axis = this.#axis("slices", dimension);
      const parts = entry.map((interval) => this.slice(toInterval(interval), axis));
      const sizes = checkShape("slices", this.sizes.with(axis, sum(parts.map((part) => part.sizes[axis]))));
      const views = parts.map((part) => part.view);
      return this.#with(concatView(views, product(sizes.slice(0, axis))), sizes);
    });
  }

  /** The same elements, in row-major order, in another shape. */
  reshape(shape: readonly number[]): Tensor {
    const sizes = checkShape("reshape", shape);
    if (product(sizes) !== this.view.length) {
      throw new PoplarError(
        "shape-mismatch",
        `reshape: ${showShape(this.sizes)} has ${this.view.length} elements, but ${showShape(sizes)} has ${product(sizes)}.`,
      );
    }
    return this.#with(this.view, sizes);
  }

  /** Replaces the dimensions from `beginDim` up to `endDim` by `shape`. */
  reshapePartial(beginDim: number, endDim: number, shape: readonly number[]): Tensor {
    this.#checkDimensions("reshapePartial", beginDim, endDim);
    return this.reshape(
      this.sizes.toSpliced(beginDim, endDim - beginDim, ...checkArray("reshapePartial", shape)),
    );
  }

  /** Merges the dimensions from `beginDim` up to `endDim`; by default, all. */
  flatten(beginDim = 0, endDim = this.sizes.length): Tensor {
    this.#checkDimensions("flatten", beginDim, endDim);
    return this.#with(
      this.view,
      this.sizes.toSpliced(beginDim, endDim - beginDim, product(this.sizes.slice(beginDim, endDim))),
    );
  }

  /** Inserts a dimension of size 1 before each of `indices`, which count the dimensions as they are now. */
  expand(indices: readonly number[]): Tensor {
    const sizes = this.shape();
    for (const index of checkArray("expand", indices).toSorted((a, b) => b - a)) {
      sizes.splice(this.#check("expand", "an index", index, 0, this.sizes.length), 0, 1);
    }
    return this.reshape(sizes);
  }

  /** Removes dimensions of size 1. */
  squeeze(indices: readonly number[]): Tensor {
    for (const index of checkArray("squeeze", indices)) {
      if (this.sizes[this.#axis("squeeze", index)] === 1) continue;
      throw new PoplarError(
        "shape-mismatch",
        `squeeze: dimension ${index} of ${showShape(this.sizes)} does not have size 1.`,
      );
    }
    return this.#with(
      this.view,
      this.sizes.filter((_, axis) => !indices.includes(axis)),
    );
  }

  /** Dimension i of the result is dimension `permutation[i]` of this tensor. */
  dimShuffle(permutation: readonly number[]): Tensor {
    const { sizes } = this;
    if (
      checkArray("dimShuffle", permutation).length !== sizes.length ||
      !sizes.every((_, axis) => permutation.includes(axis))
    ) {
      throw new PoplarError(
        "invalid-argument",
        `dimShuffle: ${show(permutation)} must name each dimension of ${showShape(sizes)} once.`,
      );
    }
    const strides = rowMajorStrides(sizes);
    return this.#strided(
      0,
      permutation.map((axis) => sizes[axis]),
      permutation.map((axis) => strides[axis]),
    );
  }

  /** Moves each dimension `source[i]` to `destination[i]`; the others keep their order. */
  dimShufflePartial(source: readonly number[], destination: readonly number[]): Tensor {
    for (const axes of [source, destination])
      for (const axis of checkArray("dimShufflePartial", axes)) this.#axis("dimShufflePartial", axis);
    if (new Set(source).size !== destination.length || new Set(destination).size !== source.length) {
      throw new PoplarError(
        "invalid-argument",
        `dimShufflePartial: ${show(source)} and ${show(destination)} must be equally long, with no repeats.`,
      );
    }
    const others = range(this.sizes.length).filter((axis) => !source.includes(axis));
    return this.dimShuffle(this.sizes.map((_, axis) => source[destination.indexOf(axis)] ?? others.shift()));
  }

  /** Moves one dimension to `newIndex`. */
  dimRoll(dimension: number, newIndex = 0): Tensor {
    return this.dimShufflePartial([dimension], [newIndex]);
  }

  /** Exchanges the rows and columns of a matrix. */
  transpose(): Tensor {
    if (this.sizes.length === 2) return this.dimShuffle([1, 0]);
    throw new PoplarError(
      "shape-mismatch",
      `transpose needs 2 dimensions, but the shape is ${showShape(this.sizes)}. Use dimShuffle.`,
    );
  }

  /** One dimension, last entry first. */
  reverse(dimension: number): Tensor {
    const strides = rowMajorStrides(this.sizes);
    const stride = strides[this.#axis("reverse", dimension)];
    return this.#strided((this.sizes[dimension] - 1) * stride, this.sizes, strides.with(dimension, -stride));
  }

  /** Every `stride`th entry of one dimension, starting with the first. */
  subSample(stride: number, dimension: number): Tensor {
    this.#check("subSample", "the stride", stride, 1, MAX_ELEMENTS);
    const size = Math.ceil(this.sizes[this.#axis("subSample", dimension)] / stride);
    const strides = rowMajorStrides(this.sizes);
    return this.#strided(
      0,
      this.sizes.with(dimension, size),
      strides.with(dimension, strides[dimension] * stride),
    );
  }

  /** `n` copies of the tensor, end to end along one dimension. */
  broadcast(n: number, dimension: number): Tensor {
    return this.#repeat("broadcast", n, dimension, 0);
  }

  /** Each entry of one dimension `scale` times over. */
  upsample(scale: number, dimension: number, method: UpsampleMethod = UpsampleMethod.REPEAT): Tensor {
    if (method !== UpsampleMethod.REPEAT)
      throw new PoplarError("invalid-argument", `upsample: the only method is REPEAT, not ${show(method)}.`);
    return this.#repeat("upsample", scale, dimension, 1);
  }

  /** The same bits as another type of the same size. To become quarter they need `metadata`. */
  reinterpret(type: Type, metadata = this.metadata): Tensor {
    if (checkDeviceType("reinterpret's type", type).size !== this.type.size) {
      throw new PoplarError(
        "type-mismatch",
        `reinterpret: ${this.type} and ${type} differ in size. Use popops' cast to convert values.`,
      );
    }
    return new Tensor(
      this.owner,
      this.view,
      this.sizes,
      type,
      type.requiresMetadata() ? checkMetadata("reinterpret", metadata) : undefined,
    );
  }

  hasMetadata(): boolean {
    return this.metadata !== undefined;
  }

  /** The one-element tensor that holds a quarter tensor's format and scale. */
  getMetadata(): Tensor {
    if (this.metadata) return this.metadata;
    throw new PoplarError(
      "type-mismatch",
      `getMetadata: a tensor of ${this.type} has none; only quarter has.`,
    );
  }

  /** Whether the elements follow one another in one variable. */
  isContiguous(): boolean {
    const origins = new Set<string>();
    let ordered = true;
    resolve(this.view, (variable, box) => {
      ordered &&= box.dims.every((dim) => dim.from === dim.to);
      if (origins.size < 2) origins.add(`${variable.id} ${box.from - box.to}`);
    });
    return ordered && origins.size < 2;
  }

  /** Cuts the flattened tensor into the fewest intervals that are each contiguous in a variable. */
  getContiguousRegions(): Interval[] {
    return runsOf(this.view).map(({ position, length }) => new Interval(position, position + length));
  }

  /** Whether the two have the same type and shape, and name the same elements in the same order. */
  equals(other: Tensor): boolean {
    checkInstance("The tensor to compare with", other, Tensor);
    return (
      this.type === other.type && sameShape(this.sizes, other.sizes) && equalViews(this.view, other.view)
    );
  }

  /** For each of `getContiguousRegions`, its variable and its place there. */
  getVarRegions(): VariableInterval[] {
    return runsOf(this.view).map(({ variable, offset, length }) => ({
      var: new VariableRef(this.owner, variable.id),
      interval: new Interval(offset, offset + length),
    }));
  }

  /** Whether some element appears twice, as in a broadcast. */
  containsAliases(): boolean {
    return hasAliases(this.view);
  }
  containsConstant(): boolean {
    return [...variablesOf(this.view)].some((variable) => variable.isConstant);
  }
  /** Whether it can be written: it holds no constant and no element twice. */
  isParallelWriteable(): boolean {
    return !this.containsConstant() && !this.containsAliases();
  }

  /** Whether the two tensors share an element. */
  intersectsWith(other: Tensor): boolean {
    return (
      viewsOverlap(this.view, checkInstance("intersectsWith's argument", other, Tensor).view) !== undefined
    );
  }

  /** The path names of the variables behind it. A variable with no name is left out. */
  getDebugStr(): string {
    const names = Array.from(variablesOf(this.view), ({ debug }) => debug.getPathName());
    return names.filter((name) => name !== "").join(", ");
  }

  /** `float[2, 3]`. */
  toString(): string {
    return `${this.type}${showShape(this.sizes)}`;
  }

  #with(view: View, sizes: readonly number[]): Tensor {
    return new Tensor(this.owner, view, sizes, this.type, this.metadata);
  }

  #strided(offset: number, sizes: readonly number[], strides: readonly number[]): Tensor {
    return this.#with(stridedView(this.view, offset, sizes, strides), sizes);
  }

  #sliceAxis(begin: number, end: number, dimension: number): Tensor {
    this.#checkRange(begin, end, this.#axis("slice", dimension));
    const sizes = this.sizes.with(dimension, end - begin);
    const strides = rowMajorStrides(this.sizes);
    if (dimension > 0) return this.#strided(begin * strides[dimension], sizes, strides);
    return this.#with(subView(this.view, begin * strides[0], (end - begin) * strides[0]), sizes);
  }

  #sliceBox(begins: readonly number[], ends: readonly number[]): Tensor {
    if (begins.length !== ends.length || begins.length > this.sizes.length) {
      throw new PoplarError(
        "invalid-argument",
        `slice: ${show(begins)} and ${show(ends)} must be equally long, and no longer than ${showShape(this.sizes)}.`,
      );
    }
    const sizes = this.shape();
    const strides = rowMajorStrides(sizes);
    let offset = 0;
    for (let axis = 0; axis < begins.length; axis++) {
      this.#checkRange(begins[axis], ends[axis], axis);
      sizes[axis] = ends[axis] - begins[axis];
      offset += begins[axis] * strides[axis];
    }
    return this.#strided(offset, sizes, strides);
  }

  /** Inserts a dimension of stride 0 just outside or inside `dimension`, and merges the two. */
  #repeat(method: string, count: number, dimension: number, inside: 0 | 1): Tensor {
    this.#check(method, "the count", count, 0, MAX_ELEMENTS);
    const at = this.#axis(method, dimension) + inside;
    const sizes = checkShape(method, this.sizes.with(dimension, this.sizes[dimension] * count));
    return this.#with(
      stridedView(
        this.view,
        0,
        this.sizes.toSpliced(at, 0, count),
        rowMajorStrides(this.sizes).toSpliced(at, 0, 0),
      ),
      sizes,
    );
  }

  #axis(method: string, dimension: number): number {
    if (this.sizes.length > 0)
      return this.#check(method, "the dimension", dimension, 0, this.sizes.length - 1);
    throw new PoplarError("invalid-index", `${method}: a scalar has no dimensions. Use reshape([1]) first.`);
  }

  #checkRange(begin: number, end: number, axis: number): void {
    this.#check("slice", "the begin", begin, 0, this.sizes[axis]);
    this.#check("slice", "the end", end, begin, this.sizes[axis]);
  }

  #checkDimensions(method: string, begin: number, end: number): void {
    this.#check(method, "the first dimension", begin, 0, this.sizes.length);
    this.#check(method, "the end dimension", end, begin, this.sizes.length);
  }

  #check(method: string, what: string, value: number, min: number, max: number): number {
    // The message is built only on failure: programs slice millions of times.
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    return checkInteger(`${method} of ${this}: ${what}`, value, min, max, "invalid-index");
  }
}

export function checkMetadata(what: string, metadata: unknown): Tensor {
  if (metadata instanceof Tensor && metadata.type === QUARTER_METADATA && metadata.numElements() === 1)
    return metadata;
  const given = metadata instanceof Tensor ? metadata : show(metadata);
  throw new PoplarError(
    "type-mismatch",
    `${what}: quarter needs metadata, one element of QUARTER_METADATA, but got ${given}.`,
  );
}
