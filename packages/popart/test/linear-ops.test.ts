import { thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { HostTensor } from "../src/index.js";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const u8 = (dims: number[], ...values: number[]) => tensor("uint8", dims, values);
const i8 = (dims: number[], ...values: number[]) => tensor("int8", dims, values);
const scalar = (value: number) => floats([], [value]);
const signal = floats([1, 1, 4], [1, 2, 3, 4]);
const pair = floats([1, 1, 2], [1, 10]);
const [a, b] = [floats([2, 3]), floats([3, 2])];

const CASES: [string, (HostTensor | undefined)[], Record<string, unknown>, number[], number[]][] = [
  ["Conv", [signal, pair, floats([1], [100])], {}, [1, 1, 3], [121, 132, 143]],
  ["Conv", [signal, pair], { auto_pad: "SAME_UPPER" }, [1, 1, 4], [21, 32, 43, 4]],
  ["Conv", [signal, pair], { auto_pad: "SAME_LOWER" }, [1, 1, 4], [10, 21, 32, 43]],
  ["Conv", [signal, pair], { pads: [2, 0], strides: [2], dilations: [2] }, [1, 1, 2], [10, 31]],
  ["Conv", [floats([1, 2, 1], [1, 2]), floats([4, 1, 1])], { group: 2 }, [1, 4, 1], [0, 1, 4, 6]],
  ["ConvTranspose", [pair, signal], { strides: [2] }, [1, 1, 6], [1, 2, 13, 24, 30, 40]],
  [
    "ConvTranspose",
    [pair, signal],
    { strides: [2], pads: [1, 0], output_padding: [1] },
    [1, 1, 6],
    [2, 13, 24, 30, 40, 0],
  ],
  ["ConvTranspose", [pair, signal], { auto_pad: "SAME_UPPER" }, [1, 1, 2], [12, 23]],
  ["ConvTranspose", [pair, signal], { output_shape: [2] }, [1, 1, 2], [23, 34]],
  [
    "ConvTranspose",
    [floats([1, 4, 1], [1, 2, 3, 4]), floats([4, 3, 1])],
    { group: 2 },
    [1, 6, 1],
    [6, 9, 12, 54, 61, 68],
  ],
  ["MatMul", [floats([3]), floats([3])], {}, [], [5]],
  ["MatMul", [floats([3]), b], {}, [2], [10, 13]],
  ["MatMul", [a, floats([3])], {}, [2], [5, 14]],
  ["MatMul", [floats([2, 0]), floats([0, 1])], {}, [2, 1], [0, 0]],
  [
    "MatMul",
    [tensor("int64", [2], [2n ** 40n, 1n]), tensor("int64", [2], [3n, -1n])],
    {},
    [],
    [3 * 2 ** 40 - 1],
  ],
  ["Gemm", [a, b, floats([2], [100, 200])], {}, [2, 2], [110, 213, 128, 240]],
  ["Gemm", [a, b, floats([2, 1], [100, 200])], {}, [2, 2], [110, 113, 228, 240]],
  ["Gemm", [b, a, scalar(1)], { transA: 1, transB: 1, alpha: 0.5, beta: 2 }, [2, 2], [7, 16, 8.5, 22]],
  [
    "Gemm",
    [tensor("int32", [1, 1], [2 ** 24 + 1]), tensor("int32", [1, 1], [1])],
    { alpha: -2 },
    [1, 1],
    [-(2 ** 25) - 2],
  ],
  [
    "MatMulInteger",
    [u8([2, 1], 0, 255), i8([1, 2], -128, 127), u8([2], 255, 0), i8([2], 127, 0)],
    {},
    [2, 2],
    [65025, -32385, -65025, 32385],
  ],
  [
    "ConvInteger",
    [u8([1, 1, 2], 5, 7), u8([2, 1, 2], 1, 2, 3, 4), u8([], 4), u8([2], 0, 1)],
    { pads: [1, 0] },
    [1, 2, 2],
    [2, 7, 3, 11],
  ],
  [
    "QLinearMatMul",
    [
      i8([3, 1], 5, 100, -100),
      scalar(1),
      i8([], 0),
      i8([1, 2], 1, 4),
      floats([2], [1, 2]),
      i8([2], 0, 0),
      scalar(2),
      i8([], 1),
    ],
    {},
    [3, 2],
    [3, 21, 51, 127, -49, -128],
  ],
  [
    "QLinearConv",
    [
      u8([1, 1, 1], 12),
      scalar(0.5),
      u8([], 2),
      i8([2, 1, 1], 3, -3),
      floats([2], [1, 2]),
      i8([], 0),
      scalar(1),
      u8([], 100),
      tensor("int32", [2], [2, 4]),
    ],
    {},
    [1, 2, 1],
    [116, 74],
  ],
];

test.each(CASES)("%s, case %#", (type, inputs, attributes, dims, values) => {
  for (const constants of [[], [1]]) {
    const [result] = runOp(type, inputs, attributes, { constants });
    expect([result.dims, numbers(result)]).toEqual([dims, values]);
  }
});

test("MatMul broadcasts its batches", () => {
  const axis = fc.tuple(fc.integer({ min: 2, max: 3 }), fc.constantFrom([1, 1], [1, 0], [0, 1]));
  fc.assert(
    fc.property(fc.array(axis, { maxLength: 3 }), (axes) => {
      const [aBatch, bBatch] = [0, 1].map((side) => axes.map(([size, has]) => (has[side] ? size : 1)));
      // Each pair is the batch's index in A and in B, which are also their first elements over 6.
      const pairs = axes.reduce(
        (outer, [size], d) =>
          outer.flatMap(([i, j]) =>
            Array.from({ length: size }, (_, at) => [
              i * aBatch[d] + (at % aBatch[d]),
              j * bBatch[d] + (at % bBatch[d]),
            ]),
          ),
        [[0, 0]],
      );
      const want = pairs.flatMap(([i, j]) =>
        [0, 1, 2, 3].map((at) =>
          [0, 1, 2].reduce((sum, k) => sum + (6 * i + 3 * (at >> 1) + k) * (6 * j + 2 * k + (at & 1)), 0),
        ),
      );
      const shorter = bBatch[0] === 1 ? bBatch.slice(1) : bBatch;
      const [result] = runOp("MatMul", [floats([...aBatch, 2, 3]), floats([...shorter, 3, 2])]);
      expect([result.dims, numbers(result)]).toEqual([[...axes.map(([size]) => size), 2, 2], want]);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test.each<[string, string, HostTensor[], Record<string, unknown>]>([
  ["shape-mismatch", "MatMul", [a, a], {}],
  ["shape-mismatch", "MatMul", [floats([2, 1, 1]), floats([3, 1, 1])], {}],
  ["type-mismatch", "MatMul", [a, tensor("float16", [3], [1, 2, 3])], {}],
  ["shape-mismatch", "Gemm", [signal, b], {}],
  ["shape-mismatch", "Gemm", [a, b, floats([2, 2, 2])], {}],
  ["shape-mismatch", "Conv", [pair, signal], {}],
  ["shape-mismatch", "Conv", [signal, floats([1, 2, 2])], {}],
  ["shape-mismatch", "Conv", [signal, pair, floats([2])], {}],
  ["invalid-attribute", "Conv", [signal, pair], { strides: [0] }],
  ["invalid-attribute", "Conv", [signal, pair], { kernel_shape: [3] }],
  ["invalid-attribute", "Conv", [signal, pair], { group: 2 }],
  ["invalid-attribute", "ConvTranspose", [signal, pair], { pads: [3, 3] }],
  ["type-mismatch", "MatMulInteger", [a, b], {}],
  ["shape-mismatch", "MatMulInteger", [u8([1, 1], 1), u8([1, 1], 1), u8([2], 1, 2)], {}],
])("%s from %s, case %#", (code, type, inputs, attributes) => {
  expect(thrownBy(() => runOp(type, inputs, attributes)).code).toBe(code);
});
