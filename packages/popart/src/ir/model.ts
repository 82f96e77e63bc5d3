/** A model as it is read or built, before any shape is known: plain data, which nothing changes in place. */

import { PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";
import type { Literal } from "../tensors/literal.js";
import type { TensorInfo } from "../tensors/tensor-info.js";

export const ONNX_DOMAIN = "ai.onnx";
export const GRAPHCORE_DOMAIN = "ai.graphcore";
/** The domain of onnxruntime's own operators. */
export const MICROSOFT_DOMAIN = "com.microsoft";
/** The domain of the operators that only the analysis and the transforms make. */
export const EMU_DOMAIN = "ai.emu";

/** With functions inlined and loops unrolled. */
export const MAX_NODES = 200_000;

/** What each kind of attribute holds. */
export interface AttributeValues {
  int: bigint;
  float: number;
  string: string;
  ints: readonly bigint[];
  floats: readonly number[];
  strings: readonly string[];
  tensor: Literal;
  graph: ModelGraph;
  /** In a function's body: the name of the caller's attribute to use. */
  reference: string;
}

export type AttributeKind = keyof AttributeValues;
export type Attribute = {
  [K in AttributeKind]: { readonly kind: K; readonly value: AttributeValues[K] };
}[AttributeKind];

export interface Node {
  readonly name: string;
  readonly domain: string;
  readonly type: string;
  /** The version of `domain` that the model imports. */
  readonly opset: number;
  /** An empty name leaves an optional input or output out. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly attributes: ReadonlyMap<string, Attribute>;
  /** The IPU that `virtualGraph` put it on. */
  readonly ipu?: number;
  /** @internal The number that `pipelineStage` gave it. */
  readonly stageMark?: number;
  /** @internal The stage that runs it, in a step that is pipelined. An update has none. */
  readonly stage?: number;
  /** The tensor whose builder call it goes back to: its first output's name in the file. */
  readonly origin: string;
  /** Which of several model-local functions of one name it calls. */
  readonly overload?: string;
  /** @internal Why an attribute could not be read, such as a tensor of strings. That matters only if an output needs the node. */
  readonly unreadable?: PoplarError;
  /** @internal Other nodes whose work a transform has put in this node's steps. */
  readonly fused?: readonly Node[];
  /** @internal The part of a training step that the node is in, if not the forward pass. */
  readonly pass?: "backward" | "update";
  /** @internal Whether the node repeats one of the forward pass. */
  readonly isRecomputed?: boolean;
  /**
   * @internal Whether the outputs are held as if a later node read them. Recomputation then changes no fusion and no
   * layout, and so no sum's order.
   */
  readonly isPinned?: boolean;
}

/** A declared dimension: a size, a symbolic name, or `undefined` for any size. */
export type Dim = number | string | undefined;

export interface ValueInfo {
  readonly name: string;
  /** Its number in `TensorProto.DataType`, or 0 if it is not declared. */
  readonly typeCode: number;
  readonly dims: readonly Dim[] | undefined;
}

/** A model's graph, or the body of a control-flow node. */
export interface ModelGraph {
  readonly name: string;
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly initializers: ReadonlyMap<string, Literal>;
  readonly nodes: readonly Node[];
}

export interface ModelFunction {
  readonly body: ModelGraph;
  readonly defaults: ReadonlyMap<string, Attribute>;
}

export interface Model {
  readonly graph: ModelGraph;
  readonly opsets: ReadonlyMap<string, number>;
  readonly metadata: ReadonlyMap<string, string>;
}

export function undeclared(name: string): ValueInfo {
  return { name, typeCode: 0, dims: undefined };
}

export function toValueInfo(name: string, info: TensorInfo): ValueInfo {
  const dims = info.shape().map((dim) => (typeof dim === "string" ? dim : dim < 0 ? undefined : Number(dim)));
  return { name, typeCode: info.typeCode, dims };
}

/** A node with no name goes by its output. */
export function nameOf(node: Node): string {
  return node.name || node.origin;
}

/** Where a node runs. Marks count even with no pipeline, so that `enablePipelining` changes no layout, and so no sum's order. */
export function placeOf({
  ipu,
  stage,
  stageMark,
}: Node): [ipu: number | undefined, stage: number | undefined] {
  return [ipu, stage ?? stageMark];
}

export function runTogether(a: Node, b: Node): boolean {
  const other = placeOf(b);
  return placeOf(a).every((part, i) => part === other[i]);
}

/** `node`, doing the work of `others` too. */
export function fusedWith(node: Node, others: readonly Node[]): Node {
  return { ...node, fused: [...(node.fused ?? []), ...others] };
}

/** `Conv "conv1"`, for a message. */
export function describeNode(node: Node): string {
  const type = /^[\w.-]+$/.test(node.type) ? node.type : show(node.type);
  return `${type} ${show(nameOf(node))}`;
}

/** Refuses a name that the model lacks. `what` is the kind of thing that a user named, such as "input". */
export function checkNames(what: string, names: Iterable<string>, known: ReadonlySet<string>): void {
  for (const name of names)
    if (!known.has(name))
      throw new PoplarError(
        "unknown-tensor",
        `The model has no ${what} ${show(name)}.${didYouMean(name, known)}`,
      );
}
