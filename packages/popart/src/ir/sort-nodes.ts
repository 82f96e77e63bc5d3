import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { describeNode, type ModelGraph, type Node } from "./model.js";
import { definedNames, mapSubgraphs, readsOf } from "./walk.js";

function invalid(message: string): PoplarError {
  return new PoplarError("invalid-model", message);
}

function producersOf(graph: ModelGraph): Map<string, Node> {
  const given = new Set([...graph.inputs.map((input) => input.name), ...graph.initializers.keys()]);
  const producers = new Map<string, Node>();
  for (const node of graph.nodes) {
    for (const name of node.outputs.filter((output) => output !== "")) {
      if (given.has(name) || producers.has(name))
        throw invalid(`${describeNode(node)} makes the tensor ${show(name)}, which is defined already.`);
      producers.set(name, node);
    }
  }
  return producers;
}

function sortScope(graph: ModelGraph): ModelGraph {
  const producers = producersOf(graph);
  const sorted = new Set<Node>();
  // A stack of its own: a chain of nodes can be longer than the call stack.
  const path: { node: Node; reads: string[] }[] = [];
  const open = new Set<Node>();
  const enter = (node: Node | undefined): void => {
    if (!node || sorted.has(node)) return;
    if (open.has(node)) {
      const cycle = path.slice(path.findIndex((entry) => entry.node === node));
      const names = cycle.slice(0, 8).map((entry) => describeNode(entry.node));
      throw invalid(
        `The graph has a cycle: ${names.join(" needs ")}${cycle.length > 8 ? " …" : ""} needs ${names[0]}.`,
      );
    }
    open.add(node);
    path.push({ node, reads: readsOf(node) });
  };
  for (const root of graph.nodes) {
    enter(root);
    while (path.length > 0) {
      const { node, reads } = path[path.length - 1];
      if (reads.length > 0) enter(producers.get(reads.pop() as string));
      else {
        sorted.add(node);
        path.pop();
      }
    }
  }
  return { ...graph, nodes: [...sorted].map((node) => mapSubgraphs(node, sortScope)) };
}

/** Puts each node after those that it needs, otherwise keeping their order. Refuses cycles and unknown tensors. */
export function sortNodes(graph: ModelGraph): ModelGraph {
  const defined = definedNames(graph);
  for (const node of graph.nodes) {
    const missing = readsOf(node).find((name) => !defined.has(name));
    if (missing !== undefined)
      throw invalid(
        `${describeNode(node)} reads ${show(missing)}, which is no input, initializer or node's output.`,
      );
  }
  const missing = graph.outputs.find(({ name }) => !defined.has(name));
  if (missing) throw invalid(`Nothing in the graph makes its output ${show(missing.name)}.`);
  return sortScope(graph);
}
