import { seededRandom } from "@emu/testing";
import { describe, expect, test } from "vitest";
import type { DataType, HostTensor } from "../src/index.js";
import { floats, ints, numbers, runOp, tensor } from "./run-op.js";

const shown = (host: HostTensor) => ({ dims: host.dims, values: numbers(host) });
const count = (length: number): number[] => Array.from({ length }, (_, i) => i);
const TYPES: DataType[] = [
  "bool",
  "uint8",
  "int8",
  "int16",
  "uint32",
  "int64",
  "uint64",
  "float16",
  "bfloat16",
  "float64",
];

describe("NonZero", () => {
  test.each(TYPES)("of %s", (type) => {
    const [found] = runOp("NonZero", [tensor(type, [2, 1, 3], [0, 1, 0, 1, 0, 1])]);
    expect(shown(found)).toEqual({ dims: [3, 3], values: [0, 1, 1, 0, 0, 0, 1, 0, 2] });
  });

  test("takes NaN and the smallest float for nonzero, and −0 for zero", () =>
    expect(numbers(runOp("NonZero", [floats([4], [-0, Number.NaN, 1e-45, 0])])[0])).toEqual([1, 2]));

  test.each([
    [[], [0], [0, 0]],
    [[], [5], [0, 1]],
    [[2, 0], [], [2, 0]],
    [[3], [0, 0, 0], [1, 0]],
  ])("of %j holding %j is %j", (dims, values, expected) => {
    for (const constants of [[], [0]])
      expect(runOp("NonZero", [floats(dims, values)], {}, { constants })[0].dims).toEqual(expected);
  });

  test.each([0, 0.001, 0.5, 1])(
    "joins the lists of several tiles, where %f of the flags are set",
    (share) => {
      const random = seededRandom(1);
      const flags = count(3501).map(() => Number(random() < share));
      const [found] = runOp("NonZero", [tensor("bool", [flags.length], flags)]);
      expect(numbers(found)).toEqual(count(flags.length).filter((i) => flags[i]));
    },
  );
});

describe("Compress", () => {
  const flags = (...values: number[]) => tensor("bool", [values.length], values);

  test("leaves out the entries that have no flag, and the flags that have no entry", () => {
    expect(shown(runOp("Compress", [floats([2, 3]), flags(0, 1)], { axis: -1 })[0])).toEqual({
      dims: [2, 1],
      values: [1, 4],
    });
    expect(numbers(runOp("Compress", [floats([2]), flags(0, 1, 1)])[0])).toEqual([1]);
  });

  test("refuses a condition that is no vector of bools", () =>
    expect(() => runOp("Compress", [floats([2]), floats([2])])).toThrow(
      /vector of bools, but is float32\[2\]/,
    ));
});

describe("Unique", () => {
  function oracle(rows: number[][], isSorted: boolean) {
    const keys = rows.map(String);
    const firsts = count(rows.length).filter((i) => keys.indexOf(keys[i]) === i);
    if (isSorted) firsts.sort((a, b) => rows[a].map((value, i) => value - rows[b][i]).find(Boolean) ?? 0);
    return [
      firsts.flatMap((i) => rows[i]),
      firsts,
      keys.map((key) => firsts.indexOf(keys.indexOf(key))),
      firsts.map((i) => keys.filter((key) => key === keys[i]).length),
    ];
  }

  test.each(TYPES.map((type, i) => [type, i] as const))("of rows of %s", (type, seed) => {
    const random = seededRandom(seed);
    const [width, sorted] = [1 + (seed % 5), seed % 2];
    const rows = count(30).map(() =>
      count(width).map(() => Math.floor(random() * (type === "bool" ? 2 : 3))),
    );
    const outputs = runOp(
      "Unique",
      [tensor(type, [30, width], rows.flat())],
      { axis: 0, sorted },
      { outputs: 4 },
    );
    expect(outputs.map(numbers)).toEqual(oracle(rows, sorted === 1));
  });

  test("takes the two zeros for one value, and all NaNs for one", () => {
    const x = floats([5], [Number.NaN, 0, Infinity, -0, Number.NaN]);
    const [values, , , counts] = runOp("Unique", [x], {}, { outputs: 4 });
    expect([numbers(values), numbers(counts)]).toEqual([
      [0, Infinity, Number.NaN],
      [2, 1, 2],
    ]);
  });

  test.each([
    [[0], undefined, [[0], [0], [0], [0]]],
    [[], undefined, [[1], [1], [1], [1]]],
    [[3, 0], 0, [[1, 0], [1], [3], [1]]],
  ])("of %j along %s", (dims, axis, expected) =>
    expect(runOp("Unique", [floats(dims)], { axis }, { outputs: 4 }).map((output) => output.dims)).toEqual(
      expected,
    ),
  );
});

describe("NonMaxSuppression", () => {
  function overlap(a: number[], b: number[]): number {
    const side = (i: number) => Math.max(0, Math.min(a[i + 2], b[i + 2]) - Math.max(a[i], b[i]));
    const area = (box: number[]) => (box[2] - box[0]) * (box[3] - box[1]);
    return (side(0) * side(1)) / (area(a) + area(b) - side(0) * side(1));
  }

  // 2,500 boxes make two blocks. Whole coordinates keep every area exact, and few scores give many ties.
  test.each([
    { length: 2500, most: 2 ** 40, constants: [2] },
    { length: 2500, most: 700, constants: [] },
    { length: 2500, most: 3, constants: [2, 3, 4] },
    { length: 9, most: 4, constants: [0, 1, 2, 3, 4] },
  ])("of $length boxes, at most $most, with the constants $constants", ({ length, most, constants }) => {
    const random = seededRandom(length + most);
    const upTo = (limit: number) => Math.floor(random() * limit);
    const boxes = count(length).map(() => {
      const corner = [upTo(100), upTo(100)];
      return [...corner, ...corner.map((low) => low + upTo(12))];
    });
    const scores = count(2).map(() => count(length).map(() => upTo(50)));
    const expected = scores.flatMap((line, label) => {
      const kept: number[] = [];
      for (const i of count(length).sort((a, b) => line[b] - line[a]))
        if (line[i] > 2 && kept.length < most && !kept.some((j) => overlap(boxes[i], boxes[j]) > 0.25))
          kept.push(i);
      return kept.flatMap((i) => [0, label, i]);
    });
    const inputs = [
      floats([1, length, 4], boxes.flat()),
      floats([1, 2, length], scores.flat()),
      ints(most),
      floats([1], [0.25]),
      floats([], [2]),
    ];
    expect(numbers(runOp("NonMaxSuppression", inputs, {}, { constants })[0])).toEqual(expected);
  });

  const [boxes, scores] = [floats([1, 2, 4]), floats([1, 1, 2])];

  test.each([[undefined], [ints(0)], [ints(-1)]])("selects nothing without room for a box", (most) =>
    expect(runOp("NonMaxSuppression", [boxes, scores, most])[0].dims).toEqual([0, 3]),
  );

  test.each([
    [[boxes, floats([1, 1, 3])], /must be \[batch, boxes, 4\] and \[batch, classes, boxes\]/],
    [[boxes, scores, ints(1, 2)], /Input 2 must be one number/],
    [[boxes, scores, ints(1), floats([1], [2])], /iou_threshold must be from 0 to 1, but is 2/],
  ])("refuses bad inputs", (inputs, message) =>
    expect(() => runOp("NonMaxSuppression", inputs, {}, { constants: [3] })).toThrow(message),
  );

  test.each([45, -0.5, Number.NaN])("a run reports a fed iou_threshold of %d", (threshold) =>
    expect(() => runOp("NonMaxSuppression", [boxes, scores, ints(1), floats([1], [threshold])])).toThrow(
      /out of range/,
    ),
  );
});
