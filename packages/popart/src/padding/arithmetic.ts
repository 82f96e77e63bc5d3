/** Arithmetic on sizes. What can be known while compiling is, and the rest becomes nodes on int32 scalars. */
import { getOrCreate } from "@emu/poplar/internal";
import type { Length, Measure, Size } from "../ir/compound.js";
import { isConstant } from "../ir/typed.js";
import type { NodeWriter } from "../opx/node-writer.js";
import { castTo } from "../opx/shorthands.js";
import type { DataType } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** An id that would be longer is made anew, which only forgets that two sizes are equal. */
const MAX_ID_LENGTH = 200;

const sourceIds = new WeakMap<object, string>();
let nextId = 0;

/** The least and the most that `size` can be. */
export function limitsOf(size: Size): [number, number] {
  if (typeof size === "number") return [size, size];
  return size.counts.reduce<[number, number]>(
    (limits, { least, most }) => corners(limits, [least, most], (a, b) => a * b),
    [size.factor, size.factor],
  );
}

export function mostOf(size: Size): number {
  return limitsOf(size)[1];
}

function corners(a: number[], b: number[], apply: (a: number, b: number) => number): [number, number] {
  // Adding 0 turns −0 into 0.
  const values = a.flatMap((x) => b.map((y) => apply(x, y) + 0));
  return [Math.min(...values), Math.max(...values)];
}

function asLength(size: Size): Length {
  return typeof size === "number" ? { factor: size, counts: [] } : size;
}

function simplest(length: Length): Size {
  return length.factor === 0 || length.counts.length === 0 ? length.factor + 0 : length;
}

function idOf(size: Size): string {
  const { factor, counts } = asLength(size);
  return [factor, ...counts.map(({ id }) => id)].join("*");
}

/** Whether two sizes are known to be equal in every run. */
export function isSame(a: Size, b: Size): boolean {
  return idOf(a) === idOf(b);
}

export function times(...sizes: readonly Size[]): Size {
  const lengths = sizes.map(asLength);
  return simplest({
    factor: lengths.reduce((all, { factor }) => all * factor, 1),
    counts: lengths.flatMap(({ counts }) => counts).sort((a, b) => Number(a.id > b.id) - Number(a.id < b.id)),
  });
}

/** `a` / `b`, if each factor of `b` cancels. */
function cancelled(a: Size, b: Size): Size | undefined {
  const [above, below] = [asLength(a), asLength(b)];
  const counts = [...above.counts];
  for (const { id } of below.counts) {
    const index = counts.findIndex((count) => count.id === id);
    if (index < 0) return undefined;
    counts.splice(index, 1);
  }
  const factor = above.factor / below.factor;
  return Number.isInteger(factor) ? simplest({ factor, counts }) : undefined;
}

export class SizeArithmetic {
  constructor(readonly nodes: NodeWriter) {}

  /** The size that an int32 scalar holds. Sizes that are measured from one `source` are equal. */
  measure(tensor: ModelTensor, most: number, source: object = tensor): Size {
    const id = getOrCreate(sourceIds, source, () => `#${nextId++}`);
    return isConstant(tensor) && most > 0
      ? Number(this.nodes.valueOf(tensor).first())
      : this.#count([0, most], id, () => tensor);
  }

  /** A scalar that holds `size`. */
  tensor(size: Size, type: DataType = "int32"): ModelTensor {
    if (typeof size === "number") return this.nodes.scalar(type, size);
    const factors = size.counts.map(({ tensor }) => tensor);
    if (size.factor !== 1) factors.push(this.tensor(size.factor));
    return this.cast(
      factors.reduce((a, b) => this.nodes.add("Mul", [a, b])),
      type,
    );
  }

  /** A vector that holds `sizes`, of which there must be at least one. */
  vector(sizes: readonly Size[], type: DataType = "int32"): ModelTensor {
    const { nodes } = this;
    const parts = sizes.map((size) => nodes.add("Reshape", [this.tensor(size, type), nodes.ints([1])]));
    return nodes.add("Concat", parts, { axis: 0 });
  }

  cast(tensor: ModelTensor, type: DataType): ModelTensor {
    return castTo(this.nodes, tensor, type);
  }

  plus(a: Size, b: Size): Size {
    if (a === 0 || b === 0) return a === 0 ? b : a;
    const [x, y] = [asLength(a), asLength(b)];
    if (isSame({ ...x, factor: 1 }, { ...y, factor: 1 }))
      return simplest({ ...x, factor: x.factor + y.factor });
    return this.#combine("Add", a, b, (p, q) => p + q);
  }

  minus(a: Size, b: Size): Size {
    return this.plus(a, times(b, -1));
  }

  /** Rounded towards 0. A divisor must not be negative, and 0 counts as 1. */
  quotient(a: Size, b: Size): Size {
    return cancelled(a, b) ?? this.#combine("Div", a, this.max(b, 1), (p, q) => Math.trunc(p / q));
  }

  /** How many steps of `step`, which is positive, cover `span`. */
  steps(span: Size, step: number): Size {
    const covered = this.max(span, 0);
    const reach = Math.min(step, Math.max(1, mostOf(covered)));
    return cancelled(covered, reach) ?? this.quotient(this.plus(covered, reach - 1), reach);
  }

  min(a: Size, b: Size): Size {
    return ordered(a, b)?.[0] ?? this.#combine("Min", a, b, Math.min);
  }

  max(a: Size, b: Size): Size {
    return ordered(a, b)?.[1] ?? this.#combine("Max", a, b, Math.max);
  }

  /** A position that may count from the end of `size` entries, counted from their start. */
  fromStart(position: Size, size: Size): Size {
    // Sentinels such as −2^63 don't fit the tiles' ints.
    const near = this.max(position, -mostOf(size) - 1);
    const isNegative = times(this.max(this.min(near, 0), -1), -1);
    return this.plus(near, times(isNegative, size));
  }

  /** The size that two lengths broadcast to. */
  broadcast(a: Length, b: Length): Size {
    if (isSame(a, b)) return a;
    const { nodes } = this;
    return this.#count([0, Math.max(mostOf(a), mostOf(b))], `Broadcast(${idOf(a)},${idOf(b)})`, () => {
      const [first, second] = [this.tensor(a), this.tensor(b)];
      return nodes.add("Where", [nodes.add("Equal", [first, this.tensor(1)]), second, first]);
    });
  }

  /** `apply` must rise or fall steadily with each operand. */
  #combine(type: string, a: Size, b: Size, apply: (a: number, b: number) => number): Size {
    return this.#count(corners(limitsOf(a), limitsOf(b), apply), `${type}(${idOf(a)},${idOf(b)})`, () =>
      this.nodes.add(type, [this.tensor(a), this.tensor(b)]),
    );
  }

  #count([least, most]: readonly number[], id: string, compute: () => ModelTensor): Size {
    if (least === most) return least;
    const count: Measure = {
      tensor: compute(),
      least,
      most,
      id: id.length > MAX_ID_LENGTH ? `#${nextId++}` : id,
    };
    return { factor: 1, counts: [count] };
  }
}

/** The smaller of two sizes and then the larger, if that is the same in every run. */
function ordered(a: Size, b: Size): [Size, Size] | undefined {
  if (isSame(a, b) || mostOf(a) <= limitsOf(b)[0]) return [a, b];
  return mostOf(b) <= limitsOf(a)[0] ? [b, a] : undefined;
}
