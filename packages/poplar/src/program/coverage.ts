import type { Graph } from "../graph/graph.js";
import { countElements, footprintOf } from "../tensor/footprint.js";
import type { Tensor } from "../tensor/tensor.js";
import { concatView, type View } from "../tensor/view.js";
import { childrenOf, type ProgramNode } from "./node.js";
import type { Program } from "./program.js";

function alwaysRun(node: ProgramNode): readonly ProgramNode[] {
  if (node.kind === "switch" || (node.kind === "repeat" && node.count === 0)) return [];
  return node.kind === "while" ? [node.condition] : childrenOf<ProgramNode>(node);
}

function distinctElements(views: readonly View[]): number {
  return [...footprintOf(concatView(views, 1)).values()].reduce(
    (count, runs) => count + countElements(runs),
    0,
  );
}

/** Whether every run of `program` is sure to overwrite all of `tensor`. What is in a branch doesn't count. */
export function alwaysOverwrites(graph: Graph, program: Program, tensor: Tensor): boolean {
  const written: View[] = [];
  const nodes = new Set([program.toNode()]);
  for (const node of nodes) {
    for (const child of alwaysRun(node)) nodes.add(child);
    if (node.kind === "copy") written.push(node.to.view);
    else if (node.kind === "host") written.push(...node.writes.map(({ view }) => view));
    else if (node.kind === "execute") {
      for (const table of node.computeSet.tables.values()) {
        table.forEachConnection(
          graph.state.variables,
          (_, field, view) => field.access === "output" && written.push(view),
        );
      }
    }
  }
  return distinctElements([...written, tensor.view]) === distinctElements(written);
}
