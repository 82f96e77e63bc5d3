import type { Graph } from "@emu/poplar";
import { checkTensors } from "@emu/poputil/internal";

/** Accepted, so that C++ ports line by line. It is not needed: operations generate their own codelets. */
export function addCodelets(graph: Graph): void {
  checkTensors("addCodelets", graph, {});
}
