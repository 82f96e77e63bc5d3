import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { plus } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

function biasedGelu(nodes: NodeWriter, approximate: string): ModelTensor[] {
  return [nodes.add("Gelu", [plus(nodes, nodes.input(0), nodes.inputs[1])], { approximate })];
}

export const geluOps = {
  Gelu: defineOp({ expand: (_, nodes) => biasedGelu(nodes, "none") }),
  BiasGelu: defineOp({ inputs: 2, expand: (_, nodes) => biasedGelu(nodes, "none") }),
  FastGelu: defineOp({ inputs: [1, 2], expand: (_, nodes) => biasedGelu(nodes, "tanh") }),
  QuickGelu: defineOp({
    attributes: { alpha: attr.float(1.702) },
    expand: (opx, nodes) => [nodes.add({ type: "Swish", opset: 24 }, nodes.inputs, opx.attrs)],
  }),
};
