import { PoplarError } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { type Attribute, type ModelGraph, type Node, ONNX_DOMAIN } from "../ir/model.js";
import { constantTensor, type TypedTensor } from "../ir/typed.js";
import type { NodeAttributes, NodeWriter, OperatorName } from "../opx/node-writer.js";
import { missingInput } from "../opx/opx.js";
import { NODE_OPTIONS } from "../opx/plan-options.js";
import { toAttribute } from "../opx/write-attribute.js";
import { checkSupported, findDefinition } from "../registry.js";
import type { DataType } from "../tensors/data-type.js";
import { Literal, type Scalar } from "../tensors/literal.js";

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

  add(operator: OperatorName, inputs: Tensors, attributes?: NodeAttributes): TypedTensor {
    return this.addMany(1, operator, inputs, attributes)[0];
  }

  addMany(
    count: number,
    operator: OperatorName,
    inputs: Tensors,
    attributes: NodeAttributes = {},
  ): TypedTensor[] {
    const named = typeof operator === "string" ? { type: operator } : operator;
    const opset = "version" in named ? named.version : (named.opset ?? OPSET);
    const id = { domain: named.domain || ONNX_DOMAIN, type: named.type, opset };
    const definition = findDefinition(id);
    if (!definition) checkSupported({ nodes: [{ ...this.op, ...id }] });
    const schema = definition?.attributes;
    const given = Object.entries(attributes).flatMap(([name, value]): [string, Attribute][] => {
      if (value === undefined) return [];
      return [
        [
          name,
          typeof value === "object" && "kind" in value ? value : toAttribute(name, value, schema?.[name]),
        ],
      ];
    });
    const op = {
      ...this.op,
      ...id,
      inputs: inputs.map((input) => input?.name ?? ""),
      outputs: range(count).map(() => this.#nextName()),
      // An option such as a partials type holds for the nodes that stand for its node.
      attributes: new Map([
        ...[...this.op.attributes].filter(([name]) => Object.hasOwn(NODE_OPTIONS, name)),
        ...given,
      ]),
    };
    return this.context.add(op, inputs) as TypedTensor[];
  }

  constant(literal: Literal): TypedTensor {
    return constantTensor(this.#nextName(), literal);
  }

  scalar(type: DataType, value: Scalar): TypedTensor {
    return this.constant(Literal.of(type, [], [value]));
  }

  ints(values: readonly number[]): TypedTensor {
    return this.constant(Literal.of("int64", [values.length], values));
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
