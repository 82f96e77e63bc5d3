import { geluOps } from "./activations.js";
import { Attention, MultiHeadAttention, QAttention } from "./attention.js";
import { GroupQueryAttention, RotaryEmbedding } from "./decoder.js";
import { fusedProductOps } from "./linear.js";
import { layerNormOps } from "./normalization.js";

/** What onnxruntime's optimisers merge ONNX's nodes into. Each expands to such nodes again. */
export const onnxruntimeFusedOps = {
  Attention,
  QAttention,
  MultiHeadAttention,
  GroupQueryAttention,
  RotaryEmbedding,
  ...geluOps,
  ...fusedProductOps,
  ...layerNormOps,
};
