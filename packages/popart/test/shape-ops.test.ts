import { thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import type { HostTensor } from "../src/index.js";
import { floats, ints, numbers, type RunOptions, runOp, tensor } from "./run-op.js";

const x = floats([2, 3]);
const four = floats([4], [1, 2, 3, 4]);
const scalar = (value: number) => tensor("int32", [], [value]);

type Case = [string, (HostTensor | undefined)[], Record<string, unknown>, number[], number[], RunOptions?];

const CASES: Case[] = [
  ["Identity", [x], {}, [2, 3], [0, 1, 2, 3, 4, 5]],
  ["Reshape", [x, ints(0, -1, 1)], {}, [2, 3, 1], [0, 1, 2, 3, 4, 5]],
  ["Reshape", [x], { shape: [3, 2] }, [3, 2], [0, 1, 2, 3, 4, 5], { opset: 1 }],
  ["Reshape", [floats([2, 0]), ints(0, 5)], { allowzero: 1 }, [0, 5], []],
  ["Flatten", [floats([1, 2, 2])], { axis: -1 }, [2, 2], [0, 1, 2, 3]],
  ["Flatten", [x], { axis: 0 }, [1, 6], [0, 1, 2, 3, 4, 5]],
  ["Squeeze", [floats([1, 2, 1])], {}, [2], [0, 1]],
  ["Squeeze", [floats([1, 2, 1])], { axes: [-1] }, [1, 2], [0, 1], { opset: 11 }],
  ["Unsqueeze", [floats([2]), ints(-1, 0)], {}, [1, 2, 1], [0, 1]],
  ["Transpose", [x], {}, [3, 2], [0, 3, 1, 4, 2, 5]],
  ["Concat", [x, floats([2, 1], [8, 9])], { axis: -1 }, [2, 4], [0, 1, 2, 8, 3, 4, 5, 9]],
  ["Split", [floats([5])], {}, [3], [0, 1, 2], { outputs: 2 }],
  ["Split", [x], { axis: 1, split: [1, 2] }, [2, 1], [0, 3], { outputs: 2, opset: 11 }],
  ["Slice", [four, ints(1), ints(2n ** 63n - 1n)], {}, [3], [2, 3, 4]],
  ["Slice", [four, ints(-1), ints(-(2n ** 63n)), undefined, ints(-2)], {}, [2], [4, 2]],
  ["Slice", [four, ints(3), ints(1)], {}, [0], []],
  ["Slice", [x], { starts: [1], ends: [9], axes: [1] }, [2, 2], [1, 2, 4, 5], { opset: 9 }],
  ["Expand", [floats([2, 1]), ints(1, 1, 2)], {}, [1, 2, 2], [0, 0, 1, 1]],
  ["Tile", [floats([1, 2]), ints(2, 2)], {}, [2, 4], [0, 1, 0, 1, 0, 1, 0, 1]],
  ["DepthToSpace", [floats([1, 8, 1, 1])], { blocksize: 2 }, [1, 2, 2, 2], [0, 2, 4, 6, 1, 3, 5, 7]],
  [
    "DepthToSpace",
    [floats([1, 4, 1, 2])],
    { blocksize: 2, mode: "CRD" },
    [1, 1, 2, 4],
    [0, 2, 1, 3, 4, 6, 5, 7],
  ],
  ["SpaceToDepth", [floats([1, 2, 2, 2])], { blocksize: 2 }, [1, 8, 1, 1], [0, 4, 1, 5, 2, 6, 3, 7]],
  ["Shape", [floats([2, 3, 4])], { start: -2 }, [2], [3, 4]],
  ["Size", [x], {}, [], [6]],
  ["Range", [scalar(10), scalar(3), scalar(-3)], {}, [3], [10, 7, 4]],
  ["ConstantOfShape", [ints(2, 1)], { value: tensor("int8", [1], [-3]) }, [2, 1], [-3, -3]],
  ["Constant", [], { value_floats: [1, 2.5] }, [2], [1, 2.5]],
];

describe.each(CASES)("%s, case %#", (type, inputs, attributes, dims, values, options) => {
  test.each([
    ["on the tiles", []],
    ["folded", [0, 1, 2, 3, 4]],
  ])("%s", (_, constants) => {
    const [result] = runOp(type, inputs, attributes, { ...options, constants });
    expect([result.dims, numbers(result)]).toEqual([dims, values]);
  });
});

test("a long range is counted on the tiles", () => {
  const [{ data }] = runOp(
    "Range",
    [5, 200_006, 2].map((value) => tensor("int64", [], [value])),
  );
  expect([data.length, data[0], data[100_000]]).toEqual([100_001, 5n, 200_005n]);
});

test("an int64 constant keeps all its bits", () => {
  expect([...runOp("Constant", [], { value_int: 2n ** 63n - 1n })[0].data]).toEqual([2n ** 63n - 1n]);
});

test.each<[string, HostTensor[], Record<string, unknown>, string]>([
  ["Reshape", [x, ints(4, -1)], {}, "shape-mismatch"],
  ["Reshape", [x, ints(-1, -1)], {}, "shape-mismatch"],
  ["Squeeze", [x, ints(0)], {}, "shape-mismatch"],
  ["Unsqueeze", [x, ints(1, 1)], {}, "invalid-attribute"],
  ["Concat", [x, x], { axis: 2 }, "invalid-attribute"],
  ["Slice", [four, ints(0), ints(1), ints(0), ints(0)], {}, "invalid-argument"],
  ["Range", [scalar(0), scalar(2 ** 30), scalar(1)], {}, "limit-exceeded"],
  ["ConstantOfShape", [ints(2 ** 20, 2 ** 20)], {}, "limit-exceeded"],
])("%s refuses case %#, naming its node", (type, inputs, attributes, code) => {
  const error = thrownBy(() => runOp(type, inputs, attributes));
  expect(error.code).toBe(code);
  expect(error.message).toMatch(new RegExp(`^${type} "${type}" \\(.*run-op.ts:\\d+\\): `));
});
