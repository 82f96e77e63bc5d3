import type { Attribute, ModelGraph } from "../ir/model.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** Attributes by name. An undefined attribute is left out. */
export type NodeAttributes = Readonly<Record<string, Attribute | undefined>>;

export const intAttribute = (value: number): Attribute => ({ kind: "int", value: BigInt(value) });

export const intsAttribute = (values: readonly number[]): Attribute => ({
  kind: "ints",
  value: values.map(BigInt),
});

/** Writes the nodes that one node stands for. Each is analysed as it is written, so every result has its shape. */
export interface NodeWriter {
  /** The inputs of the node that is expanded. */
  readonly inputs: readonly (ModelTensor | undefined)[];
  /** One of `inputs`, which must be given. */
  input(index: number): ModelTensor;
  /** Those of the expanded node's attributes that have these names, as the model wrote them. */
  own(...names: string[]): NodeAttributes;
  /** Adds one of ONNX's operators, by default of opset 21, and returns its one output. */
  add(
    type: string,
    inputs: readonly (ModelTensor | undefined)[],
    attributes?: NodeAttributes,
    opset?: number,
  ): ModelTensor;
  constant(literal: Literal): ModelTensor;
  /** Adds a subgraph's nodes, and returns the subgraph's outputs. */
  inline(graph: ModelGraph, inputs: readonly ModelTensor[]): ModelTensor[];
  /** The types that `inline` would return, or `undefined` if the subgraph does not suit the inputs. Adds nothing. */
  typesOf(graph: ModelGraph, inputs: readonly ModelTensor[]): ModelTensor[] | undefined;
  /** A tensor's elements, even if that ties the program to a feed's value. */
  valueOf(tensor: ModelTensor): Literal;
}
