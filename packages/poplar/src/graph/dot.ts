import { PoplarError, show } from "../base/errors.js";
import { childrenOf } from "../program/node.js";
import { type Program, snapshot } from "../program/program.js";
import type { GraphState } from "../state/graph-state.js";
import { variablesOf } from "../tensor/footprint.js";
import type { View } from "../tensor/view.js";

/** A string that Graphviz reads as text, whatever is in it. */
function quote(text: string): string {
  return `"${text.replace(/[\\"]/g, "\\$&").replace(/\p{Cc}/gu, " ")}"`;
}

/** The data flow of some programs, in Graphviz's language. */
export function drawGraph(
  graph: GraphState,
  programs: readonly Program[],
  detail: "compute-sets" | "vertices",
): string {
  if (!Array.isArray(programs))
    throw new PoplarError(
      "invalid-argument",
      `The programs to draw must be an array, but are ${show(programs)}.`,
    );
  const lines = new Set<string>();
  const box = (id: string, label: string): unknown => lines.add(`${id} [shape=box, label=${quote(label)}];`);
  const arrows = (id: string, view: View, direction: "read" | "write"): void => {
    for (const { id: index, debug, type, shape } of variablesOf(view)) {
      lines.add(`variable${index} [label=${quote(`${debug.getPathName()} ${type}${show(shape)}`.trim())}];`);
      lines.add(direction === "read" ? `variable${index} -> ${id};` : `${id} -> variable${index};`);
    }
  };

  const nodes = new Set(programs.map((program) => snapshot("Each program to draw", program)));
  for (const node of nodes) for (const child of childrenOf(node)) nodes.add(child);
  for (const [index, node] of [...nodes].entries()) {
    if (node.kind === "copy") {
      box(`copy${index}`, "Copy");
      arrows(`copy${index}`, node.from.view, "read");
      arrows(`copy${index}`, node.to.view, "write");
    }
    if (node.kind !== "execute") continue;
    const set = `set${node.computeSet.getId()}`;
    if (detail === "compute-sets") box(set, node.computeSet.debug.getPathName() || set);
    for (const [number, table] of [...node.computeSet.tables.values()].entries()) {
      table.forEachConnection(graph.variables, (vertex, field, view) => {
        const id = detail === "vertices" ? `${set}_${number}_${vertex}` : set;
        if (detail === "vertices") box(id, `${table.type.name} on tile ${table.tiles.data[vertex]}`);
        if (field.access !== "output") arrows(id, view, "read");
        if (field.access !== "input") arrows(id, view, "write");
      });
    }
  }
  return `digraph G {\n${[...lines].map((line) => `  ${line}\n`).join("")}}\n`;
}
