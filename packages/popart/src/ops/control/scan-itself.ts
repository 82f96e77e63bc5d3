import { undeclared } from "../../ir/model.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

/**
 * Writes a loop on the tiles whose body is the node that is being expanded, so an expansion need only write out the
 * case of one entry. Each of `inputs` gives a turn one entry of its first axis, except the input `state`, which is
 * given whole: with `advances`, as the node's second output of the turn before.
 *
 * Returns the last state, and the first output of every turn.
 */
export function scanItself(
  opx: Opx<unknown>,
  nodes: NodeWriter,
  inputs: readonly (ModelTensor | undefined)[],
  { state, advances }: { state: number; advances: boolean },
): ModelTensor[] {
  const { node } = opx.devicex;
  const nameOf = (part: number | string): string => `${node.origin}/turn/${part}`;
  const order = [state, ...[...inputs.keys()].filter((i) => inputs[i] && i !== state)];
  const turn = {
    ...node,
    inputs: inputs.map((input, i) => (input ? nameOf(i) : "")),
    outputs: (advances ? ["result", "next"] : ["result"]).map(nameOf),
  };
  const body = {
    name: nameOf("body"),
    inputs: order.map(nameOf).map(undeclared),
    outputs: [advances ? "next" : state, "result"].map(nameOf).map(undeclared),
    initializers: new Map(),
    nodes: [turn],
  };
  return nodes.addMany(
    2,
    "Scan",
    order.map((i) => inputs[i]),
    {
      body: { kind: "graph", value: body },
      num_scan_inputs: order.length - 1,
    },
  );
}
