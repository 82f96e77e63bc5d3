import { expectClose, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import type { HostTensor } from "../src/index.js";
import { floats, ints, numbers, type RunOptions, runOp, tensor } from "./run-op.js";

type Inputs = (HostTensor | undefined)[];
/** The outputs give the types, shapes and values that are wanted. */
type Case = [type: string, what: string, Inputs, Record<string, unknown>, outputs: HostTensor[], RunOptions?];

const vector = (...values: number[]) => floats([values.length], values);
const row = (...values: number[]) => floats([1, 1, values.length], values);
const all = (dims: number[], value: number) =>
  floats(dims, new Array(dims.reduce((a, b) => a * b, 1)).fill(value));
const x = floats([2, 3]);
const cube = all([2, 3, 4], 0);
const channels = floats([1, 4, 1], [0, 2, 10, 14]);
const BIG = 2n ** 62n;

const CASES: Case[] = [
  [
    "MaxPool",
    "keeps a window that is longer than the input",
    [row(-3, -1)],
    { kernel_shape: [3], strides: [3] },
    [row(-1), tensor("int64", [1, 1, 1], [1])],
  ],
  [
    "AveragePool",
    "keeps a window that is longer than the input",
    [row(1, 2)],
    { kernel_shape: [3], strides: [3] },
    [row(1.5)],
  ],
  [
    "MaxPool",
    "drops a last window that starts in padding",
    [row(1, 2, 3, 4)],
    { kernel_shape: [2], strides: [2], pads: [0, 1], ceil_mode: 1 },
    [row(2, 4)],
  ],
  [
    "MaxPool",
    "never picks padding",
    [tensor("int8", [1, 1, 2], [-128, -5])],
    { kernel_shape: [2], pads: [1, 1] },
    [tensor("int8", [1, 1, 3], [-128, -5, -5]), tensor("int64", [1, 1, 3], [0, 1, 1])],
  ],
  [
    "MaxPool",
    "counts indices by column, through all channels",
    [floats([1, 2, 2, 3], [0, 0, 7, 7, 0, 0, 0, 0, 0, 0, 9, 0])],
    { kernel_shape: [2, 3], storage_order: 1 },
    [floats([1, 2, 1, 1], [7, 9]), tensor("int64", [1, 2, 1, 1], [4, 9])],
  ],
  [
    "AveragePool",
    "counts padding, but not what ceil_mode adds",
    [row(3, 6, 9, 12)],
    { kernel_shape: [3], strides: [2], pads: [1, 1], ceil_mode: 1, count_include_pad: 1 },
    [row(3, 9, 6)],
  ],
  [
    "AveragePool",
    "pads the front first under SAME_LOWER",
    [row(2, 4, 8)],
    { kernel_shape: [2], auto_pad: "SAME_LOWER" },
    [row(2, 3, 6)],
  ],
  ["LpPool", "takes opset 1's float p", [row(-1, 4)], { kernel_shape: [2], p: 0.5 }, [row(9)], { opset: 1 }],
  [
    "GlobalLpPool",
    "takes halves whose squares overflow",
    [tensor("float16", [1, 1, 2], [300, -400])],
    {},
    [tensor("float16", [1, 1, 1], [500])],
  ],
  [
    "LRN",
    "reaches ahead when its size is even",
    [floats([1, 3, 1], [1, 2, 3])],
    { size: 2, alpha: 2, beta: 1, bias: 0 },
    [floats([1, 3, 1], [1 / 5, 2 / 13, 3 / 9])],
  ],
  [
    "ReduceSum",
    "has axes as an attribute before opset 13",
    [x],
    { axes: [-1], keepdims: 0 },
    [vector(3, 12)],
    { opset: 11 },
  ],
  [
    "ReduceSumSquare",
    "still squares when it reduces nothing",
    [vector(2, 3), ints()],
    { noop_with_empty_axes: 1 },
    [vector(4, 9)],
  ],
  ["ReduceMax", "keeps a NaN", [vector(1, Number.NaN, 3)], {}, [vector(Number.NaN)]],
  [
    "ReduceMin",
    "of no integers is the greatest",
    [tensor("int8", [0], [])],
    {},
    [tensor("int8", [1], [127])],
  ],
  [
    "ReduceMean",
    "truncates integers, and does not overflow",
    [tensor("int32", [2], [-(2 ** 31), -(2 ** 31) + 1])],
    {},
    [tensor("int32", [1], [-(2 ** 31) + 1])],
  ],
  [
    "ReduceMean",
    "sums halves in float",
    [tensor("float16", [2], [60000, 60000])],
    {},
    [tensor("float16", [1], [60000])],
  ],
  ["ReduceMean", "of nothing is NaN", [vector()], {}, [vector(Number.NaN)]],
  [
    "ReduceMean",
    "takes unsigned integers",
    [tensor("uint64", [2], [3, 6])],
    {},
    [tensor("uint64", [1], [4])],
  ],
  ["ReduceL1", "keeps 64 bits", [ints(-BIG, 1)], {}, [ints(BIG + 1n)]],
  ["ReduceL2", "takes integers", [ints(3, -4)], {}, [ints(5)]],
  ["ReduceProd", "takes a scalar", [tensor("float64", [], [3])], {}, [tensor("float64", [], [3])]],
  ["ReduceLogSumExp", "does not overflow", [vector(1000, 1000)], {}, [vector(1000 + Math.LN2)]],
  [
    "ArgMax",
    "tells 64-bit neighbours apart",
    [ints(BIG, BIG + 1n, BIG + 1n, BIG)],
    { select_last_index: 1 },
    [ints(2)],
  ],
  [
    "CumSum",
    "runs backward along a negative axis",
    [tensor("int64", [2, 2], [1, 2, 3, 4]), tensor("int32", [], [-2])],
    { exclusive: 1, reverse: 1 },
    [tensor("int64", [2, 2], [3, 4, 0, 0])],
  ],
  ["Softmax", "flattens its input before opset 13", [cube], {}, [all([2, 3, 4], 1 / 12)], { opset: 11 }],
  ["Softmax", "takes the last axis from then on", [cube], {}, [all([2, 3, 4], 1 / 4)], { opset: 13 }],
  [
    "Hardmax",
    "marks the first maximum of the flattened row",
    [floats([1, 2, 2], [1, 5, 5, 2])],
    {},
    [floats([1, 2, 2], [0, 1, 0, 0])],
    { opset: 11 },
  ],
  [
    "NegativeLogLikelihoodLoss",
    "skips an ignored class, however unlikely",
    [floats([2, 2], [-Infinity, -1, -2, -3]), tensor("int32", [2], [0, 1]), vector(5, 2)],
    { ignore_index: 0 },
    [floats([], [3])],
  ],
  [
    "SoftmaxCrossEntropyLoss",
    "takes halves",
    [tensor("float16", [1, 2], [7, 7]), ints(1)],
    { reduction: "none" },
    [tensor("float16", [1], [Math.LN2])],
  ],
  [
    "BatchNormalization",
    "has parameters for each position unless spatial",
    [
      row(1, 2),
      ...[
        [1, 2],
        [0, 10],
        [0, 1],
        [1, 4],
      ].map((values) => floats([1, 2], values)),
    ],
    { spatial: 0, epsilon: 0 },
    [row(1, 11)],
    { opset: 7 },
  ],
  [
    "BatchNormalization",
    "trains when it has five outputs",
    [vector(1, 5), ...[2, 1, 1, 2].map((value) => vector(value))],
    { epsilon: 0, momentum: 0.5 },
    [vector(-1, 3), vector(2), vector(3), vector(3), vector(4)],
    { opset: 9 },
  ],
  [
    "GroupNormalization",
    "scales groups at opset 18",
    [channels, vector(1, 2), vector(0, 10)],
    { num_groups: 2, epsilon: 0 },
    [floats([1, 4, 1], [-1, 1, 8, 12])],
    { opset: 18 },
  ],
  [
    "GroupNormalization",
    "of Graphcore's also gives its statistics",
    [channels, vector(1, 2, 3, 4), vector(0, 0, 0, 1)],
    { num_groups: 2, epsilon: 0 },
    [floats([1, 4, 1], [-1, 2, -3, 5]), vector(1, 12), vector(1, 0.5)],
    { domain: "ai.graphcore" },
  ],
  [
    "LayerNormalization",
    "needs no bias, and keeps the statistics of halves as floats",
    [tensor("float16", [1, 2], [1, 5]), tensor("float16", [1], [3])],
    { epsilon: 0 },
    [tensor("float16", [1, 2], [-3, 3]), floats([1, 1], [3]), floats([1, 1], [0.5])],
  ],
  [
    "RMSNormalization",
    "squares halves as floats, and has its scale's type",
    [tensor("float16", [2, 2], [1000, -7000, 2, 2]), vector(5, 10)],
    { epsilon: 0 },
    [floats([2, 2], [1, -14, 5, 10])],
    { opset: 23 },
  ],
  [
    "SimplifiedLayerNormalization",
    "takes the axes from axis on",
    [floats([1, 2, 2], [1, 1, 1, -3]), vector(2, 4)],
    { axis: 1, epsilon: 1 },
    [floats([1, 2, 2], [1, 2, 1, -6]), floats([1, 1, 1], [0.5])],
  ],
  [
    "LpNormalization",
    "leaves zeros alone",
    [floats([2, 2], [0, 0, -1, 3])],
    { p: 1 },
    [floats([2, 2], [0, 0, -0.25, 0.75])],
  ],
  [
    "MeanVarianceNormalization",
    "takes its axes",
    [floats([2, 2], [1, 5, 7, 7])],
    { axes: [-1] },
    [floats([2, 2], [-1, 1, 0, 0])],
  ],
];

test.each(CASES)("%s %s", (type, _, inputs, attributes, wanted, options) => {
  const outputs = runOp(type, inputs, attributes, { ...options, outputs: wanted.length });
  for (const [i, want] of wanted.entries()) {
    expect([outputs[i].type, outputs[i].dims]).toEqual([want.type, want.dims]);
    if (want.type.includes("float")) expectClose(numbers(outputs[i]), numbers(want), 1e-6);
    else expect(outputs[i].data).toEqual(want.data);
  }
});

test.each<[string, Inputs, Record<string, unknown>, string]>([
  ["MaxPool", [x], { kernel_shape: [2] }, "invalid-shape"],
  ["MaxPool", [row(1, 2)], { kernel_shape: [2, 2] }, "invalid-attribute"],
  ["MaxPool", [row(1, 2)], { kernel_shape: [9] }, "invalid-attribute"],
  ["AveragePool", [row(1, 2)], { kernel_shape: [1], strides: [0] }, "invalid-attribute"],
  ["ReduceSum", [x, ints(2)], {}, "invalid-attribute"],
  ["Softmax", [ints(1, 2)], {}, "type-mismatch"],
  ["NegativeLogLikelihoodLoss", [x, ints(0, 1, 2)], {}, "shape-mismatch"],
  ["InstanceNormalization", [channels, vector(1), vector(1)], {}, "shape-mismatch"],
  ["GroupNormalization", [channels, vector(1), vector(1)], { num_groups: 3 }, "invalid-attribute"],
  ["LayerNormalization", [x, vector(1, 2)], {}, "shape-mismatch"],
])("%s refuses bad input, case %#", (type, inputs, attributes, code) => {
  expect(thrownBy(() => runOp(type, inputs, attributes)).code).toBe(code);
});
