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
  // An embedding's lookup.
  "gather-rows": {
    feeds: {},
    weights: { table: [30522, 768] },
    indices: { i: [[1, 384], (random) => random.int(0, 30521)] },
    nodes: [node("Gather", ["table", "i"])],
  },
  // Attention to a third of the tokens.
  "gather-inner": {
    feeds: { x: [12, 384, 384] },
    indices: { i: [[128], (random) => random.int(0, 383)] },
    nodes: [node("Gather", ["x", "i"], { axis: 2 })],
  },
  // Scores by relative position.
  "gather-elements": {
    feeds: { x: [12, 384, 512] },
    indices: { i: [[12, 384, 384], (random) => random.int(0, 511)] },
    nodes: [node("GatherElements", ["x", "i"], { axis: 2 })],
  },
  // The masked tokens of eight sequences.
  "gather-nd": {
    feeds: { x: [8, 384, 768] },
    indices: { i: [[8 * 56, 2], (random, i) => random.int(0, i % 2 === 0 ? 7 : 383)] },
    nodes: [node("GatherND", ["x", "i"])],
  },
  // 128 new keys for each head's cache. A scatter's indices all differ, or its result would be undefined.
  "scatter-nd": {
    feeds: { x: [12, 1024, 64], updates: [12, 128, 64] },
    indices: { i: [[12, 128, 2], (_, i) => (i % 2 === 0 ? Math.floor(i / 256) : (37 * (i >> 1)) % 1024)] },
    nodes: [node("ScatterND", ["x", "i", "updates"])],
  },
  // The best 32 scores of each row, put back in their places.
  "scatter-elements": {
    feeds: { x: [12, 384, 384], updates: [12, 384, 32] },
    indices: { i: [[12, 384, 32], (random, i) => 12 * ((5 * i) % 32) + random.int(0, 11)] },
    nodes: [node("ScatterElements", ["x", "i", "updates"], { axis: 2 })],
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
