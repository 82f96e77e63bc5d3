import type { Group } from "../benchmark.js";
import { againstOnnxruntime, generated, node, type Recipe } from "../models.js";

/** The sizes are MobileNetV2's, ResNet-50's, and BERT-base's at 384 tokens. */
const RECIPES: Record<string, Recipe> = {
  depthwise: {
    feeds: { x: [1, 144, 56, 56] },
    weights: { w: [144, 1, 3, 3] },
    nodes: [node("Conv", ["x", "w"], { group: 144, pads: [1, 1, 1, 1] })],
  },
  pointwise: {
    feeds: { x: [1, 256, 56, 56] },
    weights: { w: [64, 256, 1, 1] },
    nodes: [node("Conv", ["x", "w"])],
  },
  "batched-matmul": { feeds: { a: [12, 384, 64], b: [12, 64, 384] }, nodes: [node("MatMul", ["a", "b"])] },
  softmax: { feeds: { x: [12, 384, 384] }, nodes: [node("Softmax", ["x"])] },
  "layer-norm": {
    feeds: { x: [384, 768] },
    weights: { scale: [768], bias: [768] },
    nodes: [node("LayerNormalization", ["x", "scale", "bias"])],
  },
  reduction: { feeds: { x: [1, 144, 56, 56] }, nodes: [node("ReduceMean", ["x"], { axes: [2, 3] })] },
  transpose: { feeds: { x: [1, 384, 12, 64] }, nodes: [node("Transpose", ["x"], { perm: [0, 2, 3, 1] })] },
  pooling: {
    feeds: { x: [1, 64, 112, 112] },
    nodes: [node("MaxPool", ["x"], { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] })],
  },
};

export const operators: Group = {
  name: "operators",
  title: "Single operators, host transfers included",
  threads: [1],
  cold: false,
  benchmarks: Object.entries(RECIPES).map(([name, recipe]) =>
    againstOnnxruntime(name, () => generated(recipe)),
  ),
};
