/** Which IPU each node runs on. A node's subgraphs run where it does. */
import { PoplarError } from "@emu/poplar";
import { sum } from "@emu/poplar/internal";
import { describeNode, type ModelGraph, type Node } from "../ir/model.js";
import { mapSubgraphs, readsOf } from "../ir/walk.js";
import { deviceType } from "../tensors/data-type.js";

function place(graph: ModelGraph, ipuOf: (node: Node, index: number) => number | undefined): ModelGraph {
  const nodes = graph.nodes.map((node, index) => {
    const ipu = ipuOf(node, index);
    return mapSubgraphs({ ...node, ipu }, (subgraph) => place(subgraph, () => ipu));
  });
  return { ...graph, nodes };
}

/** Spreads every node over all the tiles there are. */
export function shareAllIpus(graph: ModelGraph): ModelGraph {
  return place(graph, () => undefined);
}

/** Follows `virtualGraph`. A node that it did not cover stays with the node before. */
export function shardManually(graph: ModelGraph, numIPUs: number): ModelGraph {
  let ipu = 0;
  return place(graph, (node) => {
    ipu = node.ipu ?? ipu;
    if (ipu >= 0 && ipu < numIPUs) return ipu;
    throw new PoplarError(
      "invalid-target",
      `${describeNode(node)} is on virtual graph ${ipu}, but the target has ${numIPUs} IPUs. Use a larger target.`,
    );
  });
}

/** Cuts the nodes, in order, into one stage for each IPU, with about equal weights in each. */
export function shardByWeights(graph: ModelGraph, numIPUs: number): ModelGraph {
  const bytesOf = (name: string): number => {
    const weight = graph.initializers.get(name);
    return weight ? weight.length * deviceType(weight.type).size : 0;
  };
  const costs = graph.nodes.map((node) => 1 + sum(readsOf(node).map(bytesOf)));
  const total = sum(costs);
  let before = 0;
  return place(graph, (_, index) => {
    before += costs[index];
    return Math.floor(((before - costs[index] / 2) / total) * numIPUs);
  });
}
