/** The one way to rewrite a typed graph: a transform reads the old graph, and records its changes in a patch. */

import { getOrCreate } from "@emu/poplar/internal";
import type { Analysis } from "../analyse/analysis.js";
import type { Constants } from "../analyse/constants.js";
import type { Node } from "../ir/model.js";
import { hasEffect } from "../ir/prune.js";
import {
  allTypedNodes,
  capturedBy,
  inputsOf,
  outputsOf,
  type Read,
  type Storage,
  substitute,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../ir/typed.js";
import type { NodeWriter } from "../opx/node-writer.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** One read of a tensor on the tiles. A body or the graph's caller, which may read at any time, has no `node`. */
export interface Reader {
  readonly node?: TypedNode;
  readonly read: Read;
}

/** Records its changes to one graph: the model's, or a body. */
export type Transform = (patch: Patch) => void;

export class Patch {
  readonly #nodes = new Map<TypedNode, readonly TypedNode[]>();
  readonly #tensors = new Map<TypedTensor, TypedTensor>();
  readonly #marked = new Map<TypedTensor, TypedTensor>();
  #producers: Map<TypedTensor, TypedNode> | undefined;
  #readers: Map<TypedTensor, Reader[]> | undefined;

  constructor(
    /** The graph before the patch. */
    readonly graph: TypedGraph,
    readonly isBody: boolean,
    private readonly analysis: Analysis,
  ) {}

  get constants(): Constants {
    return this.analysis.constants;
  }

  /** The node of this graph that makes `tensor`. */
  producerOf(tensor: TypedTensor | undefined): TypedNode | undefined {
    this.#producers ??= new Map(
      this.graph.nodes.flatMap((node) => outputsOf(node).map((output) => [output, node])),
    );
    return tensor && this.#producers.get(tensor);
  }

  /** A node appears once for each of its inputs that is `tensor`. */
  readersOf(tensor: TypedTensor): readonly Reader[] {
    this.#readers ??= findReaders(this.graph);
    return this.#readers.get(tensor) ?? [];
  }

  /** What stands for `tensor` after the changes so far. */
  current(tensor: TypedTensor): TypedTensor {
    const next = this.#tensors.get(tensor);
    return next ? this.current(next) : tensor;
  }

  /** Has every reader of `tensor` read `replacement`. A node that then has no reader is dropped. */
  replaceTensor(tensor: TypedTensor, replacement: TypedTensor): void {
    this.#tensors.set(tensor, replacement);
  }

  /** Puts the operator `op` of `inputs` in the place of `node`. The analysis finds what the new node reads and makes. */
  replaceNode(node: TypedNode, op: Node, inputs: readonly (TypedTensor | undefined)[]): void {
    const names = { inputs: inputs.map((input) => input?.name ?? ""), outputs: node.op.outputs };
    const { nodes, outputs } = this.analysis.analyseNode({ ...op, ...names }, inputs);
    this.#replace(node, nodes, outputs);
  }

  /** Puts the nodes that `write` adds in the place of `node`, which has no subgraphs. `write` returns its outputs. */
  expandNode(node: TypedNode, write: (nodes: NodeWriter) => readonly ModelTensor[]): void {
    const written: TypedNode[] = [];
    this.#replace(node, written, this.analysis.write(node.op, inputsOf(node), written, write));
  }

  #replace(
    node: TypedNode,
    nodes: readonly TypedNode[],
    outputs: readonly (ModelTensor | undefined)[],
  ): void {
    this.#nodes.set(node, nodes);
    for (const [i, output] of node.outputs.entries())
      if (output) this.replaceTensor(output, outputs[i] as TypedTensor);
  }

  /** Puts `nodes`, which are analysed already, in the place of `node`. Some node must still make what others read of it. */
  spliceNodes(node: TypedNode, nodes: readonly TypedNode[]): void {
    this.#nodes.set(node, nodes);
  }

  /** Changes a node in a way that needs no analysis: its IPU, or an input for another of equal elements. */
  editNode(node: TypedNode, changes: Partial<Pick<TypedNode, "op" | "inputs">>): void {
    this.#nodes.set(node, [{ ...node, ...changes }]);
  }

  /** Says how a tensor that this graph defines is held. */
  setStorage(tensor: TypedTensor, storage: Storage): void {
    const marked = { ...tensor, storage };
    this.#marked.set(tensor, marked);
    this.replaceTensor(tensor, marked);
  }

  apply(): TypedGraph {
    const { inputs, outputs, nodes } = this.graph;
    if (this.#nodes.size + this.#tensors.size === 0) return this.graph;
    const current = (tensor: TypedTensor): TypedTensor => this.current(tensor);
    const marked = (tensor: TypedTensor): TypedTensor => this.#marked.get(tensor) ?? tensor;
    const edited = nodes.flatMap((node) => this.#nodes.get(node) ?? [node]);
    return {
      ...this.graph,
      inputs: inputs.map(marked),
      outputs: outputs.map(current),
      nodes: edited.map((node) => ({
        ...substitute(node, current),
        outputs: node.outputs.map((output) => output && marked(output)),
      })),
    };
  }
}

export function findReaders({ nodes, outputs }: TypedGraph): Map<TypedTensor, Reader[]> {
  const readers = new Map<TypedTensor, Reader[]>();
  const add = (tensor: TypedTensor, reader: Reader): void => {
    getOrCreate(readers, tensor, (): Reader[] => []).push(reader);
  };
  for (const node of nodes) {
    for (const input of node.inputs) if (input?.read) add(input.tensor, { node, read: input.read });
    for (const tensor of node.bodies.flatMap(capturedBy)) add(tensor, { read: "tensor" });
    if (node.op.isPinned) for (const tensor of outputsOf(node)) add(tensor, { read: "tensor" });
  }
  for (const tensor of outputs) add(tensor, { read: "tensor" });
  return readers;
}

/** Drops the nodes whose outputs the tiles never read, such as those that only computed a shape. */
export function withoutDeadNodes(graph: TypedGraph): TypedGraph {
  const needed = new Set(graph.outputs);
  const live = graph.nodes.toReversed().filter((node) => {
    const isRead = outputsOf(node).some((output) => needed.has(output));
    if (!isRead && !allTypedNodes([node]).some(({ op }) => hasEffect(op))) return false;
    for (const tensor of tensorsReadBy(node)) needed.add(tensor);
    return true;
  });
  return live.length === graph.nodes.length ? graph : { ...graph, nodes: live.reverse() };
}

/** Runs a transform on the model's graph and then on each body. A graph that nothing changes stays the same object. */
export function rewrite(model: TypedGraph, transform: Transform, analysis: Analysis): TypedGraph {
  // Equal calls share one body, and still do afterwards.
  const rewritten = new Map<TypedGraph, TypedGraph>();
  const visit = (graph: TypedGraph): TypedGraph =>
    getOrCreate(rewritten, graph, () => {
      const patch = new Patch(graph, graph !== model, analysis);
      transform(patch);
      const patched = patch.apply();
      const nodes = patched.nodes.map((node) => {
        const bodies = node.bodies.map(visit);
        return bodies.some((body, i) => body !== node.bodies[i]) ? { ...node, bodies } : node;
      });
      return withoutDeadNodes(
        nodes.some((node, i) => node !== patched.nodes[i]) ? { ...patched, nodes } : patched,
      );
    });
  return visit(model);
}
