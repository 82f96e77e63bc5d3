/** Which IPU each node runs on. A node's bodies run where the node does. */
import { PoplarError } from "@emu/poplar";
import { getOrCreate, sum } from "@emu/poplar/internal";
import { describeNode, type ModelGraph } from "../ir/model.js";
import { type TypedNode, type TypedTensor, tensorsReadBy } from "../ir/typed.js";
import { subgraphsOf } from "../ir/walk.js";
import { storedBytes, wideBytes } from "../tensors/stored-size.js";
import type { Transform } from "./patch.js";

/** Gives each node its IPU, or `undefined` for the tiles of all the IPUs. */
export type Sharding = (nodes: readonly TypedNode[], numIPUs: number) => (number | undefined)[];

export const shareAllIpus: Sharding = (nodes) => nodes.map(() => undefined);

/** Puts each node that no `virtualGraph` covered with the node before. Done before the analysis, which removes nodes. */
export function completeAnnotations(graph: ModelGraph): ModelGraph {
  let ipu = 0;
  const nodes = graph.nodes.map((node) => {
    // A Constant runs nowhere, so its IPU says nothing of the nodes that follow.
    if (node.inputs.length > 0 || subgraphsOf(node).length > 0) ipu = node.ipu ?? ipu;
    return { ...node, ipu: node.ipu ?? ipu };
  });
  return { ...graph, nodes };
}

/** Follows the annotations, once they are complete. */
export const asAnnotated: Sharding = (nodes, numIPUs) =>
  nodes.map(({ op }) => {
    const { ipu = 0 } = op;
    if (ipu >= 0 && ipu < numIPUs) return ipu;
    throw new PoplarError(
      "invalid-target",
      `${describeNode(op)} is on virtual graph ${ipu}, but the target has ${numIPUs} IPU${numIPUs === 1 ? "" : "s"} for each copy of the model. Use a larger target.`,
    );
  });

/** Cuts the nodes, in order, into one stage for each IPU, with about equal weights in each. */
export const byWeights: Sharding = (nodes, numIPUs) => {
  const bytesOf = (tensor: TypedTensor): number =>
    tensor.literal ? storedBytes(tensor.literal) : tensor.variable ? wideBytes(tensor) : 0;
  const costs = nodes.map((node) => 1 + sum(tensorsReadBy(node).map(bytesOf)));
  const total = sum(costs);
  let before = 0;
  const ipus = costs.map((cost) => {
    before += cost;
    return Math.floor(((before - cost / 2) / total) * numIPUs);
  });
  // No cut parts one operator's uses of a variable, as of a batch norm's statistics: a pipeline needs those on one IPU.
  const firstUses = new Map<TypedTensor, number>();
  for (const [at, node] of nodes.entries()) {
    if (node.op.origin !== nodes[at - 1]?.op.origin) firstUses.clear();
    for (const tensor of tensorsReadBy(node).filter(({ variable }) => variable)) {
      const first = getOrCreate(firstUses, tensor, () => at);
      ipus.fill(ipus[first], first, at + 1);
    }
  }
  return ipus;
};

export function shard(sharding: Sharding, numIPUs: number): Transform {
  return (patch) => {
    if (patch.isBody) return;
    const { nodes } = patch.graph;
    for (const [i, ipu] of sharding(nodes, numIPUs).entries())
      if (ipu !== nodes[i].op.ipu) patch.editNode(nodes[i], { op: { ...nodes[i].op, ipu } });
  };
}
