/**
 * A model once it is analysed: every tensor has its type and shape, and every node says what it reads. Nodes refer
 * to tensors themselves and not to names, so inlining renames nothing. No stage changes these objects in place.
 */
import { getOrCreate } from "@emu/poplar/internal";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { Node } from "./model.js";

/** What a tensor's elements depend on. Each level includes the levels before. */
export const Dependence = {
  constants: 0,
  /** Feeds that are a scalar or a few integers. Such feeds may decide a shape through any operator. */
  sizes: 1,
  /** Feeds that are a few floats. Such feeds may decide a shape through the operators that the host can compute. */
  scales: 2,
  data: 3,
} as const;

/**
 * `fused`: never stored, since one `map` computes the tensor on the way to its own result.
 * `readOnce`: the tensor's one reader may overwrite it, unless it shares memory with a tensor that others read.
 * `deferred`: its node is grown when its one reader asks for it, so that it is made in the layout that the reader wants.
 */
export type Storage = "fused" | "readOnce" | "deferred";

export interface TypedTensor extends ModelTensor {
  /** For messages and debug info. Each turn of an unrolled loop repeats the body's names. */
  readonly name: string;
  readonly dependence: number;
  /** A constant's elements. No node makes a constant, and any graph may read one. */
  readonly literal?: Literal;
  /** By default a tensor is stored, and never overwritten. */
  readonly storage?: Storage;
  /** Set for an input that stays on the tiles, and that Assign changes. It is laid out `like` another, or by its first reader. */
  readonly variable?: { readonly like?: TypedTensor };
}

/** `operand`: only within the node's expression. `weight`: in a layout of the operator's choice, if there is none yet. */
export type Read = "operand" | "tensor" | "weight";

export interface TypedInput {
  readonly tensor: TypedTensor;
  /** How the tiles read the elements. An input that the tiles don't read needs no node that makes it. */
  readonly read?: Read;
  /** The elements, if the operator asks for them while compiling. */
  readonly value?: Literal;
}

/** What growing a node gives: only views of its inputs, one output that ends in an expression, or anything else. */
export type Form = "view" | "expression" | "program";

export interface TypedNode {
  /** The operator, its attributes, its IPU and its place in the user's program. */
  readonly op: Node;
  readonly inputs: readonly (TypedInput | undefined)[];
  readonly outputs: readonly (TypedTensor | undefined)[];
  /** The subgraphs that the operator grows, in that order. A body runs on the IPU of the node that holds it. */
  readonly bodies: readonly TypedGraph[];
  readonly form: Form;
  /** For a call of an outlined body: the nodes that the body's nodes stand for in this call. */
  readonly standsFor?: readonly Node[];
}

/** The model's graph, whose inputs are the feeds and any variables; or a body, whose inputs are its parameters. */
export interface TypedGraph {
  readonly inputs: readonly TypedTensor[];
  readonly outputs: readonly TypedTensor[];
  /** Each node comes after the nodes whose outputs it reads. */
  readonly nodes: readonly TypedNode[];
  /** Whether several calls share this body. Each call names the nodes by their places, so none may be added or dropped. */
  readonly isOutlined?: boolean;
  /** For a model whose nodes run in stages. */
  readonly pipeline?: Pipeline;
}

/** Where one stage's tensor is needed later: an IPU, and the stages there that read the tensor, in order. */
export interface Stop {
  readonly ipu: number;
  readonly readers: readonly number[];
}

/** How a feed, or a tensor that one stage makes, reaches the later stages. */
export interface Route {
  readonly tensor: TypedTensor;
  /** The stage that makes the tensor, or that the host streams the tensor to. */
  readonly from: number;
  readonly stops: readonly Stop[];
  /** Whether all micro-batches of a batch have the same elements, so that none need wait in a ring. */
  readonly isSteady: boolean;
}

/** In cycle `c`, stage `s` works on micro-batch `c − s`. */
export interface Pipeline {
  /** How many micro-batches pass before the pipeline is empty again. */
  readonly depth: number;
  /** Each stage's IPU. A stage that has nothing left to do has none. */
  readonly ipus: readonly (number | undefined)[];
  readonly routes: readonly Route[];
  /** For each of the model's outputs, the stage after which the output is ready. */
  readonly outputStages: readonly number[];
}

export function constantTensor(name: string, literal: Literal): TypedTensor {
  checkFits(literal);
  return { name, type: literal.type, dims: literal.dims, dependence: Dependence.constants, literal };
}

export function isConstant(tensor: ModelTensor): boolean {
  return (tensor as TypedTensor).dependence === Dependence.constants;
}

export function inputsOf(node: TypedNode): (TypedTensor | undefined)[] {
  return node.inputs.map((input) => input?.tensor);
}

export function outputsOf(node: TypedNode): TypedTensor[] {
  return node.outputs.filter((output) => output !== undefined);
}

const captures = new WeakMap<TypedGraph, TypedTensor[]>();

/** The constants and outer tensors that a graph reads on the tiles, or returns. */
export function capturedBy(graph: TypedGraph): TypedTensor[] {
  return getOrCreate(captures, graph, () => {
    const own = new Set([...graph.inputs, ...graph.nodes.flatMap(outputsOf)]);
    const read = new Set([...graph.nodes.flatMap(tensorsReadBy), ...graph.outputs]);
    return [...read].filter((tensor) => !own.has(tensor));
  });
}

/** The tensors that must be on the tiles for a node to run. */
export function tensorsReadBy({ inputs, bodies }: Pick<TypedNode, "inputs" | "bodies">): TypedTensor[] {
  return [...inputs.flatMap((input) => (input?.read ? [input.tensor] : [])), ...bodies.flatMap(capturedBy)];
}

/** Every node, however deeply it is nested. */
export function allTypedNodes(nodes: readonly TypedNode[]): TypedNode[] {
  return nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => allTypedNodes(body.nodes))]);
}

/** `node`, reading `replace(tensor)` in place of each tensor, in its bodies too. */
export function substitute(node: TypedNode, replace: (tensor: TypedTensor) => TypedTensor): TypedNode {
  const isReplaced = (tensor: TypedTensor): boolean => replace(tensor) !== tensor;
  if (!tensorsReadBy(node).some(isReplaced)) return node;
  const inBody = (body: TypedGraph): TypedGraph => ({
    ...body,
    outputs: body.outputs.map(replace),
    nodes: body.nodes.map((inner) => substitute(inner, replace)),
  });
  return {
    ...node,
    inputs: node.inputs.map((input) => input && { ...input, tensor: replace(input.tensor) }),
    bodies: node.bodies.map((body) => (capturedBy(body).some(isReplaced) ? inBody(body) : body)),
  };
}
