import type { Graph } from "../graph/graph.js";
import { countElements, footprintOf, leavesOf } from "../tensor/footprint.js";
import type { Tensor } from "../tensor/tensor.js";
import { concatView, type View } from "../tensor/view.js";
import { childrenOf, type ProgramNode } from "./node.js";
import type { Program } from "./program.js";

/** What a step itself reads, and what it overwrites. */
function accessesOf(graph: Graph, node: ProgramNode): { reads: View[]; writes: View[] } {
  const views = (tensors: readonly Tensor[]): View[] => tensors.map(({ view }) => view);
  if (node.kind === "copy") return { reads: [node.from.view], writes: [node.to.view] };
  if (node.kind === "host") return { reads: views(node.reads), writes: views(node.writes) };
  if (node.kind === "while") return { reads: [node.predicate.view], writes: [] };
  if (node.kind === "switch") return { reads: [node.control.view], writes: [] };
  const accesses = { reads: [] as View[], writes: [] as View[] };
  for (const table of node.kind === "execute" ? node.computeSet.tables.values() : []) {
    table.forEachConnection(graph.state.variables, (_, field, view) =>
      accesses[field.access === "output" ? "writes" : "reads"].push(view),
    );
  }
  return accesses;
}

function alwaysRuns(node: ProgramNode, child: ProgramNode): boolean {
  if (node.kind === "switch" || (node.kind === "repeat" && node.count === 0)) return false;
  return node.kind !== "while" || child === node.condition;
}

function distinctElements(views: readonly View[]): number {
  return [...footprintOf(concatView(views, 1)).values()].reduce(
    (count, runs) => count + countElements(runs),
    0,
  );
}

/** Whether every run of `program` is sure to overwrite all of `tensor` before reading any. Writes in a branch don't count. */
export function alwaysOverwrites(graph: Graph, program: Program, tensor: Tensor): boolean {
  const variables = new Set(leavesOf(tensor.view));
  const touches = (view: View): boolean => [...leavesOf(view)].some((variable) => variables.has(variable));
  const written: View[] = [];
  /** The steps met so far, and whether each was sure to run. */
  const met = new Map<ProgramNode, boolean>();
  const walkUntilRead = (node: ProgramNode, isSure: boolean): boolean => {
    if (met.get(node) === true || met.get(node) === isSure) return false;
    met.set(node, isSure);
    const { reads, writes } = accessesOf(graph, node);
    if (reads.some(touches)) return true;
    for (const view of isSure ? writes.filter(touches) : []) written.push(view);
    return childrenOf<ProgramNode>(node).some((child) =>
      walkUntilRead(child, isSure && alwaysRuns(node, child)),
    );
  };
  walkUntilRead(program.toNode(), true);
  return distinctElements([...written, tensor.view]) === distinctElements(written);
}
