/** Ways through a graph and the graphs nested in it. */
import { getOrCreate } from "@emu/poplar/internal";
import type { Attribute, ModelGraph, Node } from "./model.js";

export function subgraphsOf(node: Node): ModelGraph[] {
  return [...node.attributes.values()].flatMap((attribute) =>
    attribute.kind === "graph" ? [attribute.value] : [],
  );
}

/** `node`, with each of its subgraphs replaced. */
export function mapSubgraphs(node: Node, replace: (graph: ModelGraph) => ModelGraph): Node {
  if (subgraphsOf(node).length === 0) return node;
  const attributes = [...node.attributes].map(([name, attribute]): [string, Attribute] => [
    name,
    attribute.kind === "graph" ? { kind: "graph", value: replace(attribute.value) } : attribute,
  ]);
  return { ...node, attributes: new Map(attributes) };
}

/** Every node, however deeply it is nested. */
export function allNodes(graph: Pick<ModelGraph, "nodes">): Node[] {
  return graph.nodes.flatMap((node) => [node, ...subgraphsOf(node).flatMap(allNodes)]);
}

/** The tensors that a graph itself defines. */
export function definedNames(graph: ModelGraph): Set<string> {
  const names = new Set([
    ...graph.inputs.map((input) => input.name),
    ...graph.initializers.keys(),
    ...graph.nodes.flatMap((node) => node.outputs),
  ]);
  names.delete("");
  return names;
}

const freeNames = new WeakMap<ModelGraph, string[]>();

/** The tensors that a graph takes from outside. */
export function freeNamesOf(graph: ModelGraph): string[] {
  return getOrCreate(freeNames, graph, () => {
    const defined = definedNames(graph);
    const read = [...graph.nodes.flatMap(readsOf), ...graph.outputs.map((output) => output.name)];
    return [...new Set(read)].filter((name) => !defined.has(name));
  });
}

/** The tensors that a node's subgraphs take from outside. */
export function capturesOf(node: Node): string[] {
  return subgraphsOf(node).flatMap(freeNamesOf);
}

/** The tensors that a node needs: its inputs and its captures. */
export function readsOf(node: Node): string[] {
  return [...node.inputs.filter((name) => name !== ""), ...capturesOf(node)];
}

/** `wanted`, or a variant of it that `taken` lacks. The result is added to `taken`. */
export function freshName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let suffix = taken.size; taken.has(name); suffix++) name = `${wanted}/${suffix}`;
  taken.add(name);
  return name;
}

/** Every tensor's name, at any depth. */
export function allNames(graph: ModelGraph): Set<string> {
  return new Set([graph, ...allNodes(graph).flatMap(subgraphsOf)].flatMap((each) => [...definedNames(each)]));
}
