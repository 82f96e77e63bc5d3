import { range } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Builder, TensorInfo } from "../src/index.js";
import { floats, ints, numbers, open, runOp, tensor } from "./run-op.js";

const values = (...args: Parameters<typeof runOp>) => numbers(runOp(...args)[0]);
const codeOf = (...args: Parameters<typeof runOp>) => thrownBy(() => runOp(...args)).code;

describe("Gather", () => {
  test.each([[[]], [[1]], [[0, 1]]])("gives the same with the inputs %j constant", (constants) => {
    for (const indices of [[], [4], [0, 0, 0, 1, 3, -1, 3, 2, 1, 4, 0], range(900).map((i) => (i * i) % 5)]) {
      const [y] = runOp("Gather", [floats([2, 5]), ints(...indices)], { axis: -1 }, { constants });
      expect(y.dims).toEqual([2, indices.length]);
      expect(numbers(y)).toEqual([0, 5].flatMap((row) => indices.map((index) => row + ((index + 5) % 5))));
    }
  });

  test("needs no vertex for constant indices", () => {
    const builder = new Builder();
    const x = builder.addInputTensor(new TensorInfo("FLOAT", [4, 2]));
    const y = builder.aiOnnx.gather([x, builder.addInitializedInputTensor(ints(3, 1))]);
    builder.addOutputTensor(y);
    const session = open(builder);
    expect(numbers(session.run({ [x]: floats([4, 2]) })[y])).toEqual([6, 7, 2, 3]);
    expect(session.getProfile().vertices).toBe(0);
  });

  test("keeps all 64 bits of its data and of its indices", () => {
    expect([...runOp("Gather", [ints(1n, 2n ** 62n + 1n), ints(-1)])[0].data]).toEqual([2n ** 62n + 1n]);
    for (const index of [2, -3, 2n ** 32n])
      expect(codeOf("Gather", [floats([2]), ints(index)])).toBe("index-out-of-range");
    expect(codeOf("Gather", [floats([2]), ints(2)], {}, { constants: [1] })).toBe("invalid-index");
  });
});

test("a coordinate outside its own dimension is reported, although its row exists", () => {
  expect(codeOf("GatherND", [floats([3, 2]), ints(0, 2)])).toBe("index-out-of-range");
});

test("scatters reduce any type, and leave a weight as it was", () => {
  const indices = ints(0, 0, -1);
  const scatter = (type, data, updates, reduction) =>
    values(
      "ScatterElements",
      [tensor(type, [2], data), indices, tensor(type, [3], updates)],
      { reduction },
      { constants: [0] },
    );
  expect(scatter("float16", [1, 2], [0.5, 3, 4], "mul")).toEqual([1.5, 8]);
  expect(scatter("float32", [1, 2], [Number.NaN, 3, 4], "max")).toEqual([Number.NaN, 4]);
  expect(scatter("int8", [1, 2], [-5, 3, 4], "min")).toEqual([-5, 2]);
  expect(scatter("uint64", [1, 2], [2 ** 40, 3, 4], "add")).toEqual([2 ** 40 + 4, 6]);
  expect(scatter("bool", [1, 0], [1, 1, 0], "add")).toEqual([1, 0]);
});

test("TopK keeps the order of ties, with k as an attribute or an input", () => {
  const x = floats([5], [1, 3, 1, 3, 2]);
  expect(runOp("TopK", [x], { k: 3 }, { opset: 1, outputs: 2 }).map(numbers)).toEqual([
    [3, 3, 2],
    [1, 3, 4],
  ]);
  expect(runOp("TopK", [x, ints(2)], { largest: 0 }, { outputs: 2 }).map(numbers)).toEqual([
    [1, 1],
    [0, 2],
  ]);
});

test("OneHot counts from the end only since opset 11", () => {
  const inputs = [floats([2], [-1, 1.9]), floats([], [2]), ints(7, 9)];
  expect([9, 11].map((opset) => values("OneHot", inputs, {}, { opset }))).toEqual([
    [7, 7, 7, 9],
    [7, 9, 7, 9],
  ]);
});

test("Trilu takes any diagonal, and EyeLike any type", () => {
  expect(values("Trilu", [floats([2, 2], [1, 2, 3, 4]), tensor("int64", [], [-(2n ** 40n)])])).toEqual([
    1, 2, 3, 4,
  ]);
  const [eye] = runOp("EyeLike", [floats([2, 3])], { k: 1, dtype: 9 });
  expect([eye.type, numbers(eye)]).toEqual(["bool", [0, 1, 0, 0, 0, 1]]);
});

test("Pad crops first, pads further than the axis is long, and reads opset 1", () => {
  const padded = (mode: string, ...pads: number[]) => values("Pad", [floats([3]), ints(...pads)], { mode });
  expect(padded("reflect", 5, 4)).toEqual([1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2]);
  expect(padded("wrap", 4, -1)).toEqual([0, 1, 0, 1, 0, 1]);
  expect(padded("edge", -1, 2)).toEqual([1, 2, 2, 2]);
  expect(values("Pad", [floats([2])], { paddings: [1, -1], value: 1.5 }, { opset: 1 })).toEqual([1.5, 0]);
});

describe("Resize", () => {
  const row = floats([1, 1, 1, 4]);

  test("reads the forms of opsets 1 to 10", () => {
    expect(
      values("Upsample", [row], { mode: "bilinear", height_scale: 1, width_scale: 2 }, { opset: 1 }),
    ).toEqual([0, 0.5, 1, 1.5, 2, 2.5, 3, 3]);
    expect(values("Resize", [row, floats([4], [1, 1, 1, 0.6])], {}, { opset: 10 })).toEqual([0, 2]);
  });

  test("rounds integers, and fills what lies outside the region", () => {
    expect(
      values("Resize", [tensor("uint8", [2], [0, 255]), undefined, undefined, ints(4)], { mode: "linear" }),
    ).toEqual([0, 64, 191, 255]);
    const attributes = {
      mode: "linear",
      coordinate_transformation_mode: "tf_crop_and_resize",
      extrapolation_value: 9,
      axes: [-1],
    };
    expect(values("Resize", [row, floats([2], [1.5, -0.5]), undefined, ints(5)], attributes)).toEqual([
      9, 3, 1.5, 0, 9,
    ]);
  });

  test("does not shift the axes that keep their size", () => {
    const attributes = {
      coordinate_transformation_mode: "tf_half_pixel_for_nn",
      nearest_mode: "round_prefer_ceil",
    };
    const inputs = [floats([2, 2]), floats([0]), floats([2], [1, 2])];
    expect(values("Resize", inputs, attributes, { opset: 11 })).toEqual([0, 1, 1, 1, 2, 3, 3, 3]);
  });

  test("keeps a ramp a ramp on the whole chip", () => {
    const [side, out] = [60, 119];
    const attributes = { mode: "linear", coordinate_transformation_mode: "align_corners" };
    const y = values(
      "Resize",
      [floats([side, side, 3]), undefined, undefined, ints(out, out, 3)],
      attributes,
      { tiles: 1472 },
    );
    expectClose(
      y,
      range(out * out * 3).map(
        (i) => 1.5 * (side * Math.floor(i / (3 * out)) + (Math.floor(i / 3) % out)) + (i % 3),
      ),
      1e-6,
    );
  });
});

test("the sampling operators take halves and integers", () => {
  const [sampled] = runOp(
    "GridSample",
    [tensor("float16", [1, 1, 3], [2, 4, 8]), floats([1, 2, 1], [-0.5, 0.5])],
    { align_corners: 1 },
  );
  expect([sampled.type, numbers(sampled)]).toEqual(["float16", [3, 6]]);
  expect(values("Col2Im", [tensor("int64", [1, 2, 2], [1, 2, 30, 2 ** 40]), ints(3), ints(2)])).toEqual([
    1,
    32,
    2 ** 40,
  ]);
  expect([...runOp("Col2Im", [tensor("bool", [1, 2, 2], [0, 1, 1, 1]), ints(3), ints(2)])[0].data]).toEqual([
    0, 1, 1,
  ]);
  const region = [
    tensor("float16", [2, 1, 2, 2], range(8)),
    tensor("float16", [1, 4], [0, 0, 2, 2]),
    ints(1),
  ];
  expect(values("RoiAlign", region)).toEqual([5.5]);
});

test("ai.graphcore's DynamicSlice and DynamicUpdate work at a fed offset", () => {
  const options = { domain: "ai.graphcore", constants: [0] };
  const attributes = { axes: [1], sizes: [1] };
  expect(values("DynamicSlice", [floats([2, 3]), tensor("uint32", [1], [2])], attributes, options)).toEqual([
    2, 5,
  ]);
  expect(
    values("DynamicUpdate", [floats([2, 3]), ints(1), floats([2], [8, 9])], attributes, options),
  ).toEqual([0, 8, 2, 3, 9, 5]);
});

test("empty tensors pass through", () => {
  const none = (type, ...dims: number[]) => tensor(type, dims, []);
  const shapeOf = (...args: Parameters<typeof runOp>) => runOp(...args)[0].dims;
  expect(shapeOf("GatherElements", [floats([2, 2]), none("int64", 0, 2)])).toEqual([0, 2]);
  expect(shapeOf("GatherND", [floats([2, 2]), none("int64", 0, 1)])).toEqual([0, 2]);
  expect(shapeOf("ScatterND", [floats([2]), none("int64", 0, 1), floats([0])])).toEqual([2]);
  expect(shapeOf("TopK", [floats([2, 3]), ints(0)], {}, { outputs: 2 })).toEqual([2, 0]);
  expect(shapeOf("Trilu", [floats([0, 3])])).toEqual([0, 3]);
  expect(shapeOf("Resize", [floats([0, 2]), undefined, floats([2], [1, 2])])).toEqual([0, 4]);
  expect(shapeOf("GridSample", [floats([1, 2, 2, 2]), floats([1, 0, 3, 2])])).toEqual([1, 2, 0, 3]);
  expect(shapeOf("RoiAlign", [floats([1, 2, 2, 2]), floats([0, 4]), ints()])).toEqual([0, 2, 1, 1]);
});

test("wrong nodes are refused with a code", () => {
  const image = floats([1, 1, 2, 2]);
  expect(codeOf("Gather", [image, floats([1])])).toBe("type-mismatch");
  expect(codeOf("GatherElements", [image, ints(0)])).toBe("shape-mismatch");
  expect(codeOf("ScatterND", [floats([2]), tensor("int64", [1, 1], [0]), floats([2])])).toBe(
    "shape-mismatch",
  );
  expect(codeOf("Pad", [image, ints(1, 1)])).toBe("invalid-attribute");
  expect(codeOf("Resize", [image])).toBe("argument-count");
  expect(codeOf("Resize", [floats([2]), undefined, floats([1], [-1])])).toBe("invalid-argument");
  expect(codeOf("Resize", [floats([2]), undefined, undefined, ints(2 ** 30)])).toBe("limit-exceeded");
  expect(codeOf("OneHot", [ints(0), ints(2 ** 30), floats([2])])).toBe("limit-exceeded");
  expect(codeOf("GridSample", [image, floats([1, 2, 2, 3])])).toBe("shape-mismatch");
  expect(codeOf("Col2Im", [floats([1, 2, 3]), ints(3), ints(2)])).toBe("shape-mismatch");
});
