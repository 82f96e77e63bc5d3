/** What finite differences cannot see of indexing: padding that holds NaN, large tensors and halves. */
import { describe, expect, test } from "vitest";
import { floats, ints, numbers, tensor } from "../run-op.js";
import indexing from "./cases/indexing.js";
import sampling from "./cases/sampling.js";
import { draws, operatorOf } from "./finite-differences.js";
import { expectNear, runGradient } from "./run-gradient.js";

const constant = (builder, value) => builder.aiOnnx.constant([], { value });

describe("the padding of a bounded tensor adds nothing to a gradient", () => {
  const draw = draws(1);
  // Padding repeats row 0, which is not chosen.
  const rows = floats([5, 3], [Number.NaN, Infinity, -Infinity, ...numbers(draw.apart([4, 3]))]);
  const [chosen, weights] = [[1, 3, 4], draw.floats([3, 3])];
  const flags = tensor("bool", [5], [0, 1, 0, 1, 1]);
  const row = (b, w) => b.aiOnnx.gather([w, constant(b, ints(0))]);
  const layers = {
    MatMul: (b, x, w) => b.aiOnnx.matmul([x, w]),
    "Abs and Relu": (b, x, w) => b.aiOnnx.matmul([b.aiOnnx.abs([b.aiOnnx.relu([b.aiOnnx.neg([x])])]), w]),
    Abs: (b, x, w) => b.aiOnnx.mul([b.aiOnnx.abs([x]), row(b, w)]),
    Max: (b, x, w) => b.aiOnnx.max([x, row(b, w)]),
    Div: (b, x, w) => b.aiOnnx.div([row(b, w), x]),
    LayerNormalization: (b, x, w) =>
      b.aiOnnx.layernormalization([x, b.aiOnnx.reshape([row(b, w), constant(b, ints(3))])])[0],
    "Softmax over the rows": (b, x, w) => b.aiOnnx.softmax([b.aiOnnx.matmul([x, w])], { axis: 0 }),
    ReduceMax: (b, x, w) => b.aiOnnx.reducemax([b.aiOnnx.mul([x, row(b, w)]), constant(b, ints(0))]),
    ReduceMean: (b, x, w) => b.aiOnnx.reducemean([b.aiOnnx.mul([x, row(b, w)]), constant(b, ints(0))]),
    TopK: (b, x, w) =>
      b.aiOnnx.topk([b.aiOnnx.matmul([x, w]), constant(b, ints(2))], { axis: 0, largest: 0 })[0],
    ScatterND: (b, x, w, at) =>
      b.aiOnnx.scatternd([constant(b, floats([5, 3])), b.aiOnnx.transpose([at]), b.aiOnnx.matmul([x, w])], {
        reduction: "add",
      }),
  };

  test.each(Object.keys(layers))("%s", (name) => {
    const [bounded, fixed] = [true, false].map((isBounded) =>
      runGradient([rows, weights, flags], (b, [x, w, mask]) => {
        const at = isBounded ? b.aiOnnx.nonzero([mask]) : constant(b, tensor("int64", [1, 3], chosen));
        const taken = b.aiOnnx.gather([x, b.aiOnnx.squeeze([at, constant(b, ints(0))])]);
        const y = layers[name](b, taken, w, at);
        return b.aiOnnx.reducesum([b.aiOnnx.sin([y])]);
      }),
    );
    expect(fixed.gradients.flat().every(Number.isFinite)).toBe(true);
    for (const [i, gradient] of bounded.gradients.entries()) expectNear(gradient, fixed.gradients[i]);
  });
});

test("a small part of a large tensor has zeros around its gradient", () => {
  const x = floats([40, 100]);
  const expected = (isTaken) => numbers(x).map((_, i) => Number(isTaken(Math.floor(i / 100), i % 100)));
  const slice = runGradient([x], (b, ids) =>
    b.aiOnnx.slice([
      ...ids,
      ...[ints(30, 1), ints(12, 100), ints(0, 1), ints(-1, 3)].map((list) => constant(b, list)),
    ]),
  );
  expect(slice.gradients).toEqual([expected((row, column) => row > 12 && row <= 30 && column % 3 === 1)]);
  const top = runGradient([x], (b, ids) => b.aiOnnx.topk([...ids, constant(b, ints(2))])[0]);
  expect(top.gradients).toEqual([expected((_, column) => column >= 98)]);
});

test("the gradients of many slices of one tensor fit where the tensor fits a few times", () => {
  const [count, length] = [32, 1024];
  const { gradients } = runGradient([floats([count, length])], (b, [x]) => {
    const rows = Array.from({ length: count }, (_, i) => b.aiOnnx.gather([x, constant(b, ints(i))]));
    return b.aiOnnx.concat(
      rows.map((row) => b.aiOnnx.mul([row, row])),
      { axis: 0 },
    );
  });
  expect(gradients).toEqual([numbers(floats([count, length])).map((value) => 2 * value)]);
});

test("a row of a softmax that is all masked, and then zeroed, passes zeros", () => {
  const scores = floats([2, 2], [-Infinity, -Infinity, 0, 0]);
  const { gradients } = runGradient([scores], (b, ids) => {
    const y = b.aiOnnx.softmax(ids);
    const safe = b.aiOnnx.where([b.aiOnnx.isnan([y]), constant(b, floats([], [0])), y]);
    return b.aiOnnx.mul([safe, constant(b, floats([2], [0, 4]))]);
  });
  expect(gradients).toEqual([[0, 0, -1, 1]]);
});

test.each([
  ...["Gather of scattered entries", "GatherND", "ScatterElements mul", "ScatterND max", "Pad constant"],
  ...["Pad reflect", "OneHot", "ai.graphcore:SequenceSlice", "Resize cubic", "RoiAlign avg", "RoiAlign max"],
  ...["GridSample linear", "AffineGrid", "DeformConv"],
])("%s has nearly the same gradients in float16", (key) => {
  const { inputs, attributes = {} } = { ...indexing, ...sampling }[key](draws(2));
  const { domain, type } = operatorOf(key);
  const [half, float] = ["float16", "float32"].map((held) => {
    const rounded = (t) => tensor(held, t.dims, numbers(tensor("float16", t.dims, t.data)));
    const fed = inputs.filter((input) => input?.type === "float32");
    return runGradient(fed.map(rounded), (b, ids) => {
      const given = inputs.map((input) => (input ? (ids[fed.indexOf(input)] ?? constant(b, input)) : ""));
      return b.customOp({ domain, type, version: 1 }, given, 1, attributes)[0];
    }).gradients;
  });
  for (const [i, gradient] of half.entries()) expectNear(gradient, float[i], 3e-3);
});
