import { geluOps } from "./activations.js";
import { Attention, MultiHeadAttention } from "./attention.js";
import { fusedProductOps } from "./linear.js";
import { layerNormOps } from "./normalization.js";

/** What onnxruntime's optimisers merge ONNX's nodes into. Each expands to such nodes again. */
export const onnxruntimeFusedOps = {
  Attention,
  MultiHeadAttention,
  ...geluOps,
  ...fusedProductOps,
  ...layerNormOps,
};
