import type { Attribute, ModelGraph } from "../ir/model.js";
import type { DataType } from "../tensors/data-type.js";
import type { Literal, Scalar } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { OperatorIdentifier } from "./op.js";

/** Attributes by name: as a model holds them, or as a user writes them. An undefined attribute is left out. */
export type NodeAttributes = Readonly<
  Record<
    string,
    Attribute | number | boolean | string | readonly number[] | readonly string[] | Literal | undefined
  >
>;

/** An operator. A bare type is one of ONNX's, in opset 21. */
export type OperatorName =
  string | { readonly type: string; readonly domain?: string; readonly opset?: number } | OperatorIdentifier;

export type Operands = readonly (ModelTensor | undefined)[];

/** Writes the nodes that one node stands for. Each is analysed as it is written, so every result has its shape. */
export interface NodeWriter {
  /** The inputs of the node that is expanded. */
  readonly inputs: readonly (ModelTensor | undefined)[];
  /** One of `inputs`, which must be given. */
  input(index: number): ModelTensor;
  /** Those of the expanded node's attributes that have these names, as the model wrote them. */
  own(...names: string[]): NodeAttributes;
  /** Adds a node, and returns its first output. */
  add(operator: OperatorName, inputs: Operands, attributes?: NodeAttributes): ModelTensor;
  /** `add`, for a node of `count` outputs. */
  addMany(
    count: number,
    operator: OperatorName,
    inputs: Operands,
    attributes?: NodeAttributes,
  ): ModelTensor[];
  constant(literal: Literal): ModelTensor;
  scalar(type: DataType, value: Scalar): ModelTensor;
  /** A constant list of int64, such as a shape or axes. */
  ints(values: readonly number[]): ModelTensor;
  /** Adds a subgraph's nodes, and returns the subgraph's outputs. */
  inline(graph: ModelGraph, inputs: readonly ModelTensor[]): ModelTensor[];
  /** The types that `inline` would return, or `undefined` if the subgraph does not suit the inputs. Adds nothing. */
  typesOf(graph: ModelGraph, inputs: readonly ModelTensor[]): ModelTensor[] | undefined;
  /** A tensor's elements, even if that ties the program to a feed's value. */
  valueOf(tensor: ModelTensor): Literal;
}
