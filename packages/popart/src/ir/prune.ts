import { Literal } from "../tensors/literal.js";
import {
  EMU_DOMAIN,
  GRAPHCORE_DOMAIN,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
  undeclared,
} from "./model.js";
import { allNodes, definedNames, freeNamesOf, freshName, mapSubgraphs, readsOf } from "./walk.js";

export function isAssign({ domain, type }: Node): boolean {
  return domain === EMU_DOMAIN && type === "Assign";
}

/** Whether a node must run even if nothing reads its outputs. */
export function hasEffect({ domain, type }: Node): boolean {
  if (domain === EMU_DOMAIN) return type === "Print" || type === "Assign" || type === "SetSeed";
  return domain === GRAPHCORE_DOMAIN && type === "PrintTensor";
}

/** Adds to `needed` all that its tensors, and the nodes with an effect, are computed from. */
function addSources({ nodes }: ModelGraph, needed: Set<string>): void {
  for (const node of nodes.toReversed())
    if (node.outputs.some((name) => needed.has(name)) || allNodes({ nodes: [node] }).some(hasEffect))
      for (const name of readsOf(node)) needed.add(name);
}

/** The subgraph of an If or a Loop, computing nothing for the outputs that the node leaves blank. */
function withoutUnread(node: Node, body: ModelGraph): ModelGraph {
  // A Loop's body gives its condition first, and takes the turn before that.
  const first = node.domain === ONNX_DOMAIN ? ["If", "Loop"].indexOf(node.type) : -1;
  if (first < 0 || !node.outputs.includes("")) return body;
  const inputFor = (output: number) => body.inputs.at(output + 1);
  const isRead = body.outputs.map((_, i) => i < first || node.outputs[i - first] !== "");
  const needed = new Set<string>();
  // What a Loop carries also matters if a later turn needs it.
  for (let known = -1; known < needed.size; ) {
    known = needed.size;
    for (const [i, { name }] of body.outputs.entries()) {
      isRead[i] ||= needed.has(inputFor(i)?.name ?? "");
      if (isRead[i]) needed.add(name);
    }
    addSources(body, needed);
  }
  const nothing = freshName("unread", new Set([...definedNames(body), ...freeNamesOf(body)]));
  return {
    ...body,
    initializers: new Map(body.initializers).set(nothing, Literal.of("float32", [], [0])),
    outputs: body.outputs.map((output, i) => (isRead[i] ? output : (inputFor(i) ?? undeclared(nothing)))),
  };
}

/** Drops the nodes and initializers that no output needs, and blanks the outputs that nothing reads. */
export function prune(graph: ModelGraph): ModelGraph {
  const needed = new Set(graph.outputs.map((output) => output.name));
  const nodes: Node[] = [];
  for (const node of graph.nodes.toReversed()) {
    if (!node.outputs.some((name) => needed.has(name))) {
      if (!allNodes({ nodes: [node] }).some(hasEffect)) continue;
      // The analysis keeps only a node that has an output.
      for (const name of node.outputs) needed.add(name);
    }
    const blanked = { ...node, outputs: node.outputs.map((name) => (needed.has(name) ? name : "")) };
    const kept = mapSubgraphs(blanked, (body) => prune(withoutUnread(blanked, body)));
    for (const name of readsOf(kept)) needed.add(name);
    nodes.push(kept);
  }
  const initializers = new Map([...graph.initializers].filter(([name]) => needed.has(name)));
  return { ...graph, initializers, nodes: nodes.reverse() };
}
