import { sum } from "../base/arithmetic.js";
import { unreachable } from "../base/errors.js";
import { accessesOf, childrenOf, type ProgramNode } from "../program/node.js";
import type { Program } from "../program/program.js";
import { countElements, footprintOf, leavesOf } from "../tensor/footprint.js";
import type { Tensor } from "../tensor/tensor.js";
import { concatView, type View } from "../tensor/view.js";
import type { Graph } from "./graph.js";

/** What a program itself reads, and what it gives values to, its vertices' edges included. */
function viewsOf(graph: Graph, node: ProgramNode): { reads: View[]; writes: View[] } {
  const views = (tensors: readonly Tensor[]): View[] => tensors.map(({ view }) => view);
  const { reads, writes } = accessesOf(node);
  const accesses = { reads: views(reads), writes: node.kind === "writeUndef" ? [] : views(writes) };
  for (const table of node.kind === "execute" ? node.computeSet.tables.values() : []) {
    table.forEachConnection(graph.state.variables, (_, field, view) =>
      accesses[field.access === "output" ? "writes" : "reads"].push(view),
    );
  }
  return accesses;
}

function alwaysRuns(node: ProgramNode, child: ProgramNode): boolean {
  switch (node.kind) {
    case "sequence":
    case "call":
      return true;
    case "repeat":
      return node.count > 0;
    case "while":
      return child === node.condition;
    case "switch":
    case "execute":
    case "copy":
    case "writeUndef":
    case "host":
      return false;
    default:
      return unreachable(node);
  }
}

function distinctElements(views: readonly View[]): number {
  return sum(Array.from(footprintOf(concatView(views, 1)).values(), countElements));
}

/** Whether every run of `program` is sure to overwrite all of `tensor` before reading any. Writes in a branch don't count. */
export function alwaysOverwrites(graph: Graph, program: Program, tensor: Tensor): boolean {
  const variables = new Set(leavesOf(tensor.view));
  const touches = (view: View): boolean => [...leavesOf(view)].some((variable) => variables.has(variable));
  const written: View[] = [];
  /** The nodes met so far, and whether each was sure to run. */
  const met = new Map<ProgramNode, boolean>();
  const walkUntilRead = (node: ProgramNode, isSure: boolean): boolean => {
    if (met.get(node) === true || met.get(node) === isSure) return false;
    met.set(node, isSure);
    const { reads, writes } = viewsOf(graph, node);
    if (reads.some(touches)) return true;
    for (const view of isSure ? writes.filter(touches) : []) written.push(view);
    return childrenOf(node).some((child) => walkUntilRead(child, isSure && alwaysRuns(node, child)));
  };
  walkUntilRead(program.toNode(), true);
  return distinctElements([...written, tensor.view]) === distinctElements(written);
}
