/** What a builder starts from: nothing, or a model that exists. */
import { checkInteger, option, parseOptions, show } from "@emu/poplar/internal";
import { GRAPHCORE_DOMAIN, ONNX_DOMAIN } from "../ir/model.js";
import { allNames, allNodes, definedNames } from "../ir/walk.js";
import { readModel } from "../onnx/read.js";
import type { ModelSource } from "../onnx/source.js";
import { checkReadable } from "../registry.js";
import { readCalls } from "./debug-metadata.js";
import { GraphDraft, ModelDraft } from "./draft.js";

export const DEFAULT_OPSETS = { [ONNX_DOMAIN]: 21, [GRAPHCORE_DOMAIN]: 1 };
export const POPART_DEFAULT_OPSETS = { ...DEFAULT_OPSETS, [ONNX_DOMAIN]: 10 };

/** What a builder starts from. */
export interface BuilderOptions {
  /** The version of each domain. By default `{ "ai.onnx": 21, "ai.graphcore": 1 }`. */
  readonly opsets?: Readonly<Record<string, number>>;
  /** Gives PopART's meaning to operators and to a subgraph's inputs, and makes ONNX's default opset 10. */
  readonly popartRules?: boolean;
}

export function isSource(value: unknown): value is ModelSource {
  return typeof value === "string" || ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

export function startDraft(source: ModelSource | undefined, options: BuilderOptions | undefined): GraphDraft {
  const { opsets, ...unknown } = options ?? {};
  const { popartRules } = parseOptions("Builder", unknown, {
    opsets: option.text(undefined),
    popartRules: option.flag(false),
  });
  const model = new ModelDraft(popartRules);
  const draft = new GraphDraft(model);
  for (const [domain, version] of Object.entries(opsets ?? {}))
    model.opsets.set(
      domain || ONNX_DOMAIN,
      checkInteger(`The opset of ${show(domain)}`, version, 1, 2 ** 31 - 1, "invalid-option"),
    );
  if (source !== undefined) {
    const { graph, opsets: imported, metadata } = readModel(source);
    // A builder saves every node, so it needs them all whole.
    checkReadable(graph);
    for (const [domain, version] of imported) model.opsets.set(domain, version);
    for (const [key, value] of metadata) model.metadata.set(key, value);
    for (const [id, call] of readCalls(metadata, console.warn)) model.calls.set(id, call);
    for (const id of allNames(graph)) model.names.add(id);
    for (const { name } of allNodes(graph)) model.nodeNames.add(name);
    for (const id of definedNames(graph)) draft.define(id);
    for (const [id, literal] of graph.initializers) draft.initializers.set(id, literal);
    for (const input of graph.inputs) draft.addInput(input);
    for (const node of graph.nodes) draft.addNode(node);
    Object.assign(draft, { name: graph.name, outputs: [...graph.outputs] });
  }
  return draft;
}
