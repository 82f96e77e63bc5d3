/** A rule says what an operator does with bounded tensors, or with sizes that are known only at run time. */
import type { PoplarError } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import {
  boundedAxesOf,
  isBounded,
  paddedOf,
  refusal,
  SIZE_LISTS,
  type Size,
  sizesOf,
} from "../../ir/compound.js";
import type { Node } from "../../ir/model.js";
import { readAttributes } from "../../opx/attributes.js";
import type { OpDefinition } from "../../opx/definition.js";
import type { NodeWriter, Operands } from "../../opx/node-writer.js";
import { normalizeAxis } from "../../opx/opx.js";
import { mostOf } from "../../padding/arithmetic.js";
import { Padding } from "../../padding/padding.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

/** Returns the node's outputs. */
export type Rule = (node: BoundedNode) => ModelTensor | Operands;

/** The same rule for each of the operators in `names`. */
export function forEach(names: string, rule: Rule): Record<string, Rule> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, rule]));
}

/** The node that a rule is applied to. */
export class BoundedNode extends Padding {
  constructor(
    nodes: NodeWriter,
    readonly op: Node,
    private readonly definition: OpDefinition,
    /** Adds the node itself, with other inputs. Only an expansion can take bounded ones. */
    readonly addWith: (inputs: Operands) => Operands,
  ) {
    super(nodes);
  }

  /** The first input. */
  get x(): ModelTensor {
    return this.nodes.input(0);
  }

  /** An attribute, or the input that stands for it, which must then be known while compiling. */
  attribute<T>(name: string): T {
    const spec = this.definition.attributes?.[name];
    if (!spec) return undefined as T;
    const attributes = new Map([...this.op.attributes].filter(([own]) => own === name));
    return readAttributes({ ...this.op, attributes }, { [name]: spec }, (index) => {
      const input = this.nodes.inputs[index];
      return input && this.nodes.valueOf(input);
    })[name] as T;
  }

  /** The attribute `axis`, counted from the front. */
  axis(fallback = 0, rank = this.x.dims.length): number {
    return normalizeAxis(this.attribute<number | undefined>("axis") ?? fallback, rank);
  }

  /** `attribute`, for integers that may follow a bounded tensor's shape. */
  sizes(name: string): readonly Size[] | undefined {
    const input = this.nodes.inputs[this.definition.attributes?.[name].rules.input?.index ?? -1];
    const listed = input && SIZE_LISTS.get(input);
    const value = listed ?? this.attribute<number | number[] | undefined>(name);
    return typeof value === "number" ? [value] : value;
  }

  /** The elements of an input that decides a shape. */
  elements(index: number): readonly Size[] {
    const input = this.nodes.input(index);
    return SIZE_LISTS.get(input) ?? this.nodes.valueOf(input).numbers();
  }

  /** A constant of the bounds of `sizes`. */
  bounds(sizes: readonly Size[]): ModelTensor {
    return this.nodes.constant(Literal.of("int64", [sizes.length], sizes.map(mostOf)));
  }

  refuse(tensor: ModelTensor, axis?: number): PoplarError {
    return refusal(tensor, `and ${this.op.type} has no rule for such an axis`, axis);
  }

  /** Throws if any of `axes` of `tensor` is bounded. */
  checkFixed(
    tensor: ModelTensor | undefined,
    axes: readonly number[] = range(tensor?.dims.length ?? 0),
  ): void {
    const axis = tensor && boundedAxesOf(tensor).find((each) => axes.includes(each));
    if (tensor && axis !== undefined) throw this.refuse(tensor, axis);
  }

  /** Adds the node with `first` for its first inputs. The others must not be bounded. */
  add(...first: Operands): Operands {
    const rest = this.nodes.inputs.slice(first.length);
    for (const input of rest) if (isBounded(input)) throw this.refuse(input);
    return this.addWith([...first.map((input) => input && paddedOf(input)), ...rest]);
  }

  /** `add`, for a node whose outputs all have `sizes`. */
  addAs(sizes: readonly Size[], ...first: Operands): Operands {
    return this.add(...first).map((output) => output && this.bound(output, sizes));
  }

  /** `add`, for a node whose outputs have the bounded axes of its first input, in the same places. */
  addKeepingAxes(...first: Operands): Operands {
    const [sizes, axes] = [sizesOf(this.x), boundedAxesOf(this.x)];
    return this.add(...first).map((output) => {
      if (!output) return undefined;
      this.checkFixed(
        this.x,
        axes.filter((axis) => output.dims[axis] !== this.x.dims[axis]),
      );
      return this.bound(
        output,
        output.dims.map((size, axis) => (axes.includes(axis) ? sizes[axis] : size)),
      );
    });
  }
}
