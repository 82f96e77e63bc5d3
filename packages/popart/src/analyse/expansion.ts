import { PoplarError } from "@emu/poplar";
import { type Attribute, type ModelGraph, type Node, ONNX_DOMAIN } from "../ir/model.js";
import { constantTensor, type TypedTensor } from "../ir/typed.js";
import type { NodeAttributes, NodeWriter } from "../opx/node-writer.js";
import { missingInput } from "../opx/opx.js";
import type { Literal } from "../tensors/literal.js";

/** The first opset in which QuantizeLinear can be told its type. */
const OPSET = 21;

type Tensors = readonly (TypedTensor | undefined)[];

/** What a writer needs of the analysis. */
export interface WriterContext {
  add(op: Node, inputs: Tensors): Tensors;
  inline(graph: ModelGraph, inputs: readonly TypedTensor[], isKept: boolean): TypedTensor[];
  valueOf(tensor: TypedTensor): Literal;
}

/** The nodes that this writes keep the name, the IPU and the line of the node that is expanded. */
export class ExpansionWriter implements NodeWriter {
  #written = 0;

  constructor(
    private readonly op: Node,
    readonly inputs: Tensors,
    private readonly context: WriterContext,
  ) {}

  input(index: number): TypedTensor {
    const input = this.inputs[index];
    if (input) return input;
    throw missingInput(index);
  }

  own(...names: string[]): NodeAttributes {
    return Object.fromEntries(names.map((name) => [name, this.op.attributes.get(name)]));
  }

  add(type: string, inputs: Tensors, attributes: NodeAttributes = {}, opset = OPSET): TypedTensor {
    const given = Object.entries(attributes).filter(
      (entry): entry is [string, Attribute] => entry[1] !== undefined,
    );
    const op = {
      ...this.op,
      domain: ONNX_DOMAIN,
      type,
      opset,
      inputs: inputs.map((input) => input?.name ?? ""),
      outputs: [this.#nextName()],
      attributes: new Map(given),
    };
    return this.context.add(op, inputs)[0] as TypedTensor;
  }

  constant(literal: Literal): TypedTensor {
    return constantTensor(this.#nextName(), literal);
  }

  inline(graph: ModelGraph, inputs: readonly TypedTensor[]): TypedTensor[] {
    return this.context.inline(graph, inputs, true);
  }

  typesOf(graph: ModelGraph, inputs: readonly TypedTensor[]): TypedTensor[] | undefined {
    try {
      return this.context.inline(graph, inputs, false);
    } catch (error) {
      if (error instanceof PoplarError && error.code !== "needs-feed") return undefined;
      throw error;
    }
  }

  valueOf(tensor: TypedTensor): Literal {
    return this.context.valueOf(tensor);
  }

  #nextName(): string {
    return `${this.op.origin}/${this.#written++}`;
  }
}
