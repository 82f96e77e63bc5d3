/** A model while it is built: what a builder shares with its subgraph builders, and what each has for itself. */
import { DebugContext, type DebugContextLike, type DebugInfo, PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";
import type { Attribute, ModelGraph, Node, ValueInfo } from "../ir/model.js";
import type { ExternalPlace } from "../onnx/external.js";
import type { Literal } from "../tensors/literal.js";
import { type Definition, Inference } from "./infer/inference.js";

export class ModelDraft {
  /** Every tensor's name, in any graph: ONNX lets no subgraph hide one. */
  readonly names = new Set<string>();
  readonly nodeNames = new Set<string>();
  /** The call that made each tensor. */
  readonly calls = new Map<string, DebugInfo>();
  readonly opsets = new Map<string, number>();
  readonly metadata = new Map<string, string>();
  readonly nameScopes: string[] = [];
  /** What the open scopes give to each node that is added. */
  scopedAttributes: ReadonlyMap<string, Attribute> = new Map();
  /** The initializers that are in files of their own. */
  readonly external = new Map<string, ExternalPlace>();
  inference: Inference;
  /** For each name, a number below which all its variants are taken. */
  readonly #numbers = new Map<string, number>();

  constructor(readonly popartRules: boolean) {
    this.inference = new Inference(popartRules);
  }

  /** `debugContext`, inside the current name scopes. */
  scoped(debugContext: DebugContextLike | undefined): DebugContext {
    const context = new DebugContext(debugContext);
    const name = [...this.nameScopes, context.name].filter((part) => part !== "").join("/");
    return new DebugContext(context.parent ?? "", name, context.site?.location);
  }

  /** The name that a call gives what it adds. */
  labelOf(debugContext: DebugContextLike | undefined): string {
    return new DebugContext(debugContext).getPathName();
  }

  /** An unused name, by PopART's rule: scopes, then `name`, then a number if that is taken, then `suffix`. */
  nextName(name: string, suffix = ""): string {
    const base = [...this.nameScopes, name].join("/") + suffix;
    let id = base;
    for (let number = (this.#numbers.get(base) ?? 0) + 1; this.names.has(id); number++) {
      id = `${base}/${number}`;
      this.#numbers.set(base, number - 1);
    }
    return id;
  }
}

export class GraphDraft {
  name = "graph";
  readonly inputs: ValueInfo[] = [];
  readonly outputs: ValueInfo[] = [];
  readonly initializers = new Map<string, Literal>();
  readonly nodes: Node[] = [];
  readonly #defined = new Set<string>();
  readonly #definitions = new Map<string, Definition>();

  constructor(
    readonly model: ModelDraft,
    readonly parent?: GraphDraft,
  ) {}

  define(id: string, call?: DebugInfo): string {
    this.#defined.add(id);
    this.model.names.add(id);
    if (call) this.model.calls.set(id, call);
    return id;
  }

  addInput(input: ValueInfo): void {
    this.inputs.push(input);
    this.#definitions.set(input.name, { input });
  }

  addNode(node: Node): void {
    this.nodes.push(node);
    for (const name of node.outputs) this.#definitions.set(name, { node });
  }

  replaceNode(at: number, node: Node): void {
    this.nodes[at] = node;
    for (const name of node.outputs) this.#definitions.set(name, { node });
  }

  /** What defines a tensor that this graph can see. An initializer wins over the input of the same name. */
  definitionOf(id: string): Definition {
    const literal = this.initializers.get(id);
    return literal
      ? { literal }
      : (this.#definitions.get(id) ?? (this.parent as GraphDraft).definitionOf(id));
  }

  /** The place in `nodes` of the node that makes `id`. */
  indexOfMaker(api: string, id: string): number {
    const at = this.nodes.findLastIndex((node) => node.outputs.includes(id));
    if (at >= 0) return at;
    const hint = didYouMean(
      String(id),
      this.nodes.flatMap((node) => node.outputs),
    );
    throw new PoplarError("unknown-tensor", `${api}: no operator of this graph makes ${show(id)}.${hint}`);
  }

  defines(id: string): boolean {
    return this.#defined.has(id);
  }

  /** Whether this graph, or one around it, has the tensor. */
  sees(id: string): boolean {
    return this.defines(id) || (this.parent?.sees(id) ?? false);
  }

  checkVisible(what: string, id: unknown): void {
    if (this.sees(id as string)) return;
    const hint = Array.isArray(id)
      ? " An operator with several outputs returns a list: pass one of them."
      : didYouMean(String(id), this.#defined);
    throw new PoplarError("unknown-tensor", `${what}: the graph has no tensor ${show(id)}.${hint}`);
  }

  /** The graph as it is now. */
  toGraph(): ModelGraph {
    const { name, inputs, outputs, initializers, nodes } = this;
    return {
      name,
      inputs: inputs.slice(),
      outputs: outputs.slice(),
      initializers: new Map(initializers),
      nodes: nodes.slice(),
    };
  }
}
