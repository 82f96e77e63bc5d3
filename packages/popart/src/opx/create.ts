import { PoplarError } from "@emu/poplar";
import type { Node } from "../ir/model.js";
import { hasPopartRules } from "../ir/popart-rules.js";
import { readAttributes } from "./attributes.js";
import { boundsOf, type OpDefinition, type OpSchema } from "./definition.js";
import type { Devicex } from "./devicex.js";
import { Op } from "./op.js";
import type { Opx } from "./opx.js";

/** Throws unless the node has as many inputs and outputs as its operator takes. */
export function checkCounts(node: Pick<Node, "inputs" | "outputs">, definition: OpSchema): void {
  for (const side of ["inputs", "outputs"] as const) {
    const [least, most] = boundsOf(definition[side]);
    const count = node[side].length;
    if (count >= least && (count <= most || node[side].slice(most).every((name) => name === ""))) continue;
    const range = most === Infinity ? `at least ${least}` : `${least} to ${most}`;
    throw new PoplarError(
      "argument-count",
      `It has ${count} ${side}, but takes ${least === most ? least : range}.`,
    );
  }
}

/** The opx that grows `node`. */
export function createOpx(node: Node, definition: OpDefinition, devicex: Devicex, inplace = false): Opx {
  checkCounts(node, definition);
  const attributes = readAttributes(node, definition.attributes, (index) => {
    const input = devicex.inputs[index];
    return input && devicex.evaluate(input);
  });
  const form = inplace ? definition.inplace : undefined;
  const opid = { domain: node.domain, type: form ? `${node.type}Inplace` : node.type, version: node.opset };
  return new (form ?? definition).opx(new Op(opid, node.name, attributes, hasPopartRules(node)), devicex);
}
