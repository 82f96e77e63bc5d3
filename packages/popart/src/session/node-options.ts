/** The options that belong to single nodes. */
import { show } from "@emu/poplar/internal";
import { describeNode, GRAPHCORE_DOMAIN, type ModelGraph, type Node } from "../ir/model.js";
import { allNodes, mapSubgraphs } from "../ir/walk.js";
import { STRIDED_GROUPS } from "../ops/normalization/index.js";
import { NODE_OPTIONS, type NodeOption, readNodeOption } from "../opx/plan-options.js";

export function warnOfBadNodeOptions(graph: ModelGraph, warn: (message: string) => void): void {
  for (const node of allNodes(graph)) {
    for (const [name, { option }] of Object.entries(NODE_OPTIONS)) {
      const attribute = node.attributes.get(name);
      if (attribute && readNodeOption(name as NodeOption, attribute) === undefined)
        warn(
          `${describeNode(node)}: ${name} is ignored, since it must be ${option.expected}, but is ${show(attribute.value)}.`,
        );
    }
  }
}

/** Strided groups change what a group norm means, so the nodes must say so before any is folded. */
export function withStridedGroups(graph: ModelGraph): ModelGraph {
  const mark = (node: Node): Node =>
    node.domain === GRAPHCORE_DOMAIN && node.type === "GroupNormalization"
      ? { ...node, attributes: new Map(node.attributes).set(STRIDED_GROUPS, { kind: "int", value: 1n }) }
      : mapSubgraphs(node, withStridedGroups);
  return { ...graph, nodes: graph.nodes.map(mark) };
}
