import { type HostTensor, Literal } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { product } from "@emu/poplar/internal";
import type { Tensors } from "../reference.js";
import type { Seeded } from "../seeded.js";
import type { Attribute, NodeSpec } from "../write-model.js";

/** A tensor of the graph so far, with the values that onnxruntime computed for it. */
export interface Value extends HostTensor {
  name: string;
  /** Another right implementation may differ from it in the last bits. */
  approximate?: boolean;
}

/** Proposes one node that reads `draft.x`. */
export type Recipe = (draft: Draft) => Proposal | undefined;

/** A node's inputs, attributes and number of outputs. */
export type Proposal = [inputs: (Value | undefined)[], attributes?: NodeSpec["attributes"], outputs?: number];

/** The elements of a tensor, from `low` to `high`. */
export function randomValues(
  random: Seeded,
  type: HostTensor["type"],
  dims: readonly number[],
  low: number,
  high: number,
): number[] {
  return Array.from({ length: product(dims) }, () => {
    if (type === "float32") return random.real(low, high);
    return type === "bool" ? random.int(0, 1) : random.int(low, high);
  });
}

/** What a recipe draws on: the tensor to read, the opset, and new operands. */
export class Draft {
  /** The operands that this node adds to the graph. */
  readonly feeds: Tensors = {};
  readonly weights: Tensors = {};
  private operands = 0;

  constructor(
    readonly random: Seeded,
    readonly opset: number,
    readonly x: Value,
    private readonly earlier: readonly Value[],
    private readonly prefix: string,
  ) {}

  get rank(): number {
    return this.x.dims.length;
  }

  /** A new operand, which is fed at run time or is an initializer. */
  tensor(dims: readonly number[], type = this.x.type, low = -2, high = 2): Value {
    return this.constant(randomValues(this.random, type, dims, low, high), type, dims, this.random.chance());
  }

  constant(
    values: number[],
    type: HostTensor["type"],
    dims: readonly number[] = [values.length],
    fed = false,
  ): Value {
    const value = {
      name: `${this.prefix}_in${this.operands++}`,
      ...toHostTensor(Literal.of(type, dims, values)),
    };
    (fed ? this.feeds : this.weights)[value.name] = value;
    return value;
  }

  ints(values: number[]): Value {
    return this.constant(values, "int64");
  }

  /** An operand that broadcasts to `x`: often an earlier tensor, so that the graph is more than a chain. */
  partner(type = this.x.type, low = -2, high = 2): Value {
    const alike = this.earlier.filter((value) => value.type === type && `${value.dims}` === `${this.x.dims}`);
    if (low < 0 && alike.length > 0 && this.random.chance(0.4)) return this.random.pick(alike);
    const dims = this.x.dims
      .slice(this.random.int(0, this.rank))
      .map((n) => (this.random.chance(0.3) ? 1 : n));
    return this.tensor(dims, type, low, high);
  }

  /** `axis`, perhaps counted from the end where the opset allows that. */
  spell(axis: number, rank = this.rank): number {
    return this.opset >= 11 && this.random.chance() ? axis - rank : axis;
  }

  axis(): number {
    return this.random.int(0, this.rank - 1);
  }

  /** Between one and all of the axes, in any order. */
  axes(rank = this.rank): number[] {
    return this.random.shuffle([...Array(rank).keys()]).slice(0, this.random.int(1, rank));
  }

  /** `value`, or nothing, which leaves an attribute at its default. It does not exist before opset `since`. */
  maybe<T>(value: T, since = 1): T | undefined {
    return this.opset >= since && this.random.chance(0.7) ? value : undefined;
  }

  flag(since = 1): number | undefined {
    return this.maybe(this.random.int(0, 1), since);
  }

  float(low: number, high: number): Attribute | undefined {
    return this.maybe({ float: this.random.real(low, high) });
  }

  /** A list of integers that was an attribute before opset `since`, and is the second input from then on. */
  moved(
    name: string,
    values: number[] | undefined,
    since: number,
    others: NodeSpec["attributes"] = {},
  ): Proposal {
    if (this.opset < since) return [[this.x], { ...others, [name]: values }];
    return [values ? [this.x, this.ints(values)] : [this.x], others];
  }
}

/** The same recipe for each of the operators in `names`. */
export function each(names: string, recipe: Recipe): Record<string, Recipe> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, recipe]));
}
