import { expect, test } from "vitest";
import { Builder, type HostTensor } from "../src/index.js";
import { HOOKS, toHalves } from "../src/internal.js";
import { floats, ints, numbers, open, tensor } from "./run-op.js";

/** Converts and runs the model whose outputs `build` returns, from an input `x`. */
function converted(x: HostTensor, build: (builder: Builder, x: string) => string[], feeds = {}) {
  const builder = new Builder();
  const names = build(builder, builder.addInputTensor("FLOAT", [...x.dims], "x"));
  for (const name of names) builder.addOutputTensor(name);
  let clamped: readonly string[] = [];
  const rewrite = (model) => {
    const halved = toHalves(model);
    clamped = halved.clamped;
    return halved.graph;
  };
  const results = open(builder, { [HOOKS]: { rewrite } }).run({
    x: tensor("float16", x.dims, x.data),
    ...feeds,
  });
  return { clamped, outputs: names.map((name) => [results[name].type, ...numbers(results[name])]) };
}

test("whatever makes a float32 makes a half", () => {
  const { outputs, clamped } = converted(floats([2], [1, 3]), (b, x) => {
    const { aiOnnx: o } = b;
    const shape = o.shape([x]);
    return [
      o.add([x, b.addInitializedInputTensor(floats([2], [0.1, 2]))]),
      o.add([x, o.constant([], { value_floats: [1, 2] })]),
      o.add([x, o.constant([], { value: floats([], [1]) })]),
      o.add([x, o.constantofshape([shape])]),
      o.add([x, o.cast([shape], { to: "FLOAT" })]),
      o.add([x, o.hannwindow([o.size([x])])]),
      o.layernormalization([x, x], { numOutputs: 2 })[1],
    ];
  });
  const values = [[1.099609375, 5], [2, 5], [2, 4], [1, 3], [3, 5], [1, 4], [2]];
  expect(outputs).toEqual(values.map((each) => ["float16", ...each]));
  expect(clamped).toEqual([]);
});

test("a mask and an epsilon are clamped, and an infinity stays", () => {
  const { outputs, clamped } = converted(floats([1], [1]), (b, x) =>
    Object.entries({ mask: [-3.4e38, 1e-12], epsilon: [1e-12], infinite: [-Infinity] }).map(
      ([name, values]) =>
        b.aiOnnx.mul([x, b.addInitializedInputTensor(floats([values.length], values), name)]),
    ),
  );
  expect(outputs.map((output) => output.slice(1))).toEqual([[-65504, 0], [2 ** -24], [-Infinity]]);
  expect(clamped).toEqual(["mask", "epsilon"]);
});

test("floats that decide a size keep float32's precision, even where data shares them", () => {
  const { outputs, clamped } = converted(floats([4099]), (b, x) => {
    const { aiOnnx: o } = b;
    const [third, large] = [1 / 3, 1e5].map((value) => b.addInitializedInputTensor(floats([], [value])));
    const length = o.cast([o.size([x])], { to: "FLOAT" });
    const counted = o.range([third, length, o.constant([], { value_float: 1 })]);
    return [
      o.cast([o.mul([length, large])], { to: "INT64" }),
      o.size([o.add([x, counted])]),
      o.mul([o.gather([x, b.addInitializedInputTensor(ints(6))]), third]),
    ];
  });
  expect(outputs).toEqual([
    ["int64", Math.fround(4099e5)],
    ["int64", 4099],
    ["float16", 2],
  ]);
  expect(clamped).toEqual([]);
});

test("a Resize's scales stay float32, stored or fed", () => {
  // As a half, 1.3334 is below 4 / 3.
  const scales = floats([1], [1.3334]);
  const { outputs } = converted(
    floats([3]),
    (b, x) =>
      [b.addInitializedInputTensor(scales), b.addInputTensor("FLOAT", [1], "scales")].map((name) =>
        b.aiOnnx.size([b.aiOnnx.resize([x, "", name])]),
      ),
    { scales },
  );
  expect(outputs).toEqual([
    ["int64", 4],
    ["int64", 4],
  ]);
});

test("subgraphs are converted", () => {
  const { outputs } = converted(floats([1], [2]), (b, x) => {
    const [then_branch, else_branch] = [3, 4].map((value) => {
      const branch = b.createSubgraphBuilder();
      branch.addOutputTensor(branch.aiOnnx.mul([x, branch.aiOnnx.constant([], { value_float: value })]));
      return branch;
    });
    return b.aiOnnx.if([b.aiOnnx.cast([x], { to: "BOOL" })], { then_branch, else_branch });
  });
  expect(outputs).toEqual([["float16", 6]]);
});

test("a model that quantises is refused, by the node", () => {
  const quantise = (b: Builder, x: string) => [b.aiOnnx.quantizelinear([x, x], {}, "narrow")];
  expect(() => converted(floats([], [1]), quantise)).toThrow('QuantizeLinear "narrow"');
});
