import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { checkInShape } from "../inputs.js";
import { Attention } from "./attention.js";
import { CausalConvWithState, TensorScatter } from "./caches.js";
import { LinearAttention } from "./linear-attention.js";
import { RotaryEmbedding } from "./rotary-embedding.js";

const SwiGLU = defineOp({
  since: 28,
  inputs: 2,
  attributes: { alpha: attr.float(1) },
  expand(opx, nodes) {
    checkInShape(opx, 1, "second input", opx.inShape(0));
    const gate = nodes.add({ type: "Swish", opset: 24 }, [nodes.input(0)], opx.attrs);
    return [nodes.add("Mul", [gate, nodes.input(1)])];
  },
});

export const attentionOps = {
  Attention,
  RotaryEmbedding,
  LinearAttention,
  TensorScatter,
  CausalConvWithState,
  SwiGLU,
};
