// The Builder may say that it does not know a size. It may never report one that a run contradicts.
import { thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder, Opx, registerOpx } from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { floats, ints, subgraph, tensor } from "./run-op.js";

const list = (b, ...values) => b.addInitializedInputTensor(ints(...values));
const zeros = (b, dims) => b.addInitializedInputTensor(floats(dims, [0]));
const sizeOf = (b, x, axis) => b.aiOnnx.gather([b.aiOnnx.shape([x]), list(b, axis)]);
const pool = (b, x, stride) => b.aiOnnx.maxpool([x], { kernel_shape: [stride], strides: [stride] })[0];
const pools = (b, x, count) => Array.from({ length: count }).reduce((y) => pool(b, y, 2), x);
const slice = (b, x, start, end, step = 1) =>
  b.aiOnnx.slice([x], { starts: [start], ends: [end], axes: [2], steps: [step] });

/** What the Builder reports of a model of x, and what it saves. */
function shapesOf(dims, build) {
  const b = new Builder();
  const y = build(b, b.addInputTensor("FLOAT", dims, "x"));
  b.addOutputTensor(y);
  const saved = readModel(b.getModelProto()).graph.outputs[0].dims;
  return { reported: b.getTensorShape(y), saved: saved?.map((dim) => dim ?? -1) };
}

describe("a size that follows a symbolic dim is not known", () => {
  test.each([
    ["six pools", (b, x) => pools(b, x, 6)],
    ["twenty pools", (b, x) => pools(b, x, 20)],
    [
      "six pools in a Call",
      (b, x) => b.aiGraphcore.call([x], { callee: subgraph(b, 1, (s, [p]) => [pools(s, p, 9)]) })[0],
    ],
    ["a long stride", (b, x) => b.aiOnnx.conv([x, zeros(b, [3, 3, 1])], { strides: [100_000] })],
    ["a short slice", (b, x) => slice(b, x, 0, 2)],
    ["a far slice", (b, x) => slice(b, x, 1e6, 2 ** 62)],
    ["a sparse slice", (b, x) => slice(b, x, 0, 2 ** 62, 5000)],
    [
      "a small scale",
      (b, x) => b.aiOnnx.resize([x, "", b.addInitializedInputTensor(floats([3], [1, 1, 0.001]))]),
    ],
    ["a flattened pool", (b, x) => b.aiOnnx.reshape([pools(b, x, 9)], { shape: [1, 3, -1] })],
    [
      "a size that is compared",
      (b, x) => {
        const length = b.aiOnnx.where([
          b.aiOnnx.equal([sizeOf(b, x, 2), list(b, 77)]),
          list(b, 5),
          list(b, 4),
        ]);
        return b.aiOnnx.constantofshape([b.aiOnnx.concat([list(b, 1, 3), length], { axis: 0 })]);
      },
    ],
    [
      "a branch on a size",
      (b, x) =>
        b.aiOnnx.if([b.aiOnnx.equal([sizeOf(b, x, 2), list(b, 77)])], {
          then_branch: subgraph(b, 0, (s) => [zeros(s, [1, 3, 5])]),
          else_branch: subgraph(b, 0, (s) => [zeros(s, [1, 3, 4])]),
        })[0],
    ],
  ])("after %s", (_, build) => {
    expect(shapesOf([1, 3, "N"], build)).toEqual({ reported: [1, 3, -1], saved: [1, 3, -1] });
  });

  test("where two dims need not be equal", () => {
    const build = (b, x) =>
      b.aiOnnx.reshape([
        x,
        b.aiOnnx.concat([sizeOf(b, b.addInputTensor("FLOAT", ["M"]), 0), list(b, -1)], { axis: 0 }),
      ]);
    expect(shapesOf(["N", 4], build).reported).toEqual([-1, -1]);
  });

  test("where only one trial suits the model, and two inputs share a dim", () => {
    const build = (b, x) => b.aiOnnx.matmul([x, b.addInputTensor("FLOAT", ["B", 64, 5])]);
    expect(shapesOf(["B", "S", "F"], build).reported.slice(0, 2)).toEqual([-1, -1]);
  });

  test("where a quotient is exact only for some sizes", () => {
    const reshaped = (first) => (b, x) =>
      b.aiOnnx.reshape([x, b.aiOnnx.concat([first(b, x), list(b, -1)], { axis: 0 })]);
    const half = (b, x) => b.aiOnnx.div([sizeOf(b, x, 0), list(b, 2)]);
    const batch = (b) => sizeOf(b, b.addInputTensor("FLOAT", ["B"]), 0);
    for (const first of [half, batch]) expect(shapesOf(["N"], reshaped(first)).reported).toEqual([-1, -1]);
  });

  test("where a subgraph computes with the size", () => {
    const callee = (b) =>
      subgraph(b, 1, (s, [p]) => [
        s.aiOnnx.constantofshape([
          s.aiOnnx.where([s.aiOnnx.equal([s.aiOnnx.shape([p]), list(s, 77)]), list(s, 5), list(s, 3)]),
        ]),
      ]);
    expect(shapesOf(["N"], (b, x) => b.aiGraphcore.call([x], { callee: callee(b) })[0]).reported).toEqual([
      -1,
    ]);
  });

  test("and a rank that does is not saved", () => {
    expect(shapesOf(["N", 1, 5], (b, x) => b.aiOnnx.squeeze([x]))).toEqual({
      reported: [-1, 5],
      saved: undefined,
    });
  });
});

test.each([
  ["a convolution's channels", [-1, 7, -1], (b, x) => b.aiOnnx.conv([pools(b, x, 9), zeros(b, [7, 8, 1])])],
  ["a global pool", [-1, 8], (b, x) => b.aiOnnx.flatten([b.aiOnnx.globalaveragepool([pools(b, x, 9)])])],
  [
    "a product",
    [-1, -1, 5],
    (b, x) => b.aiOnnx.matmul([b.aiOnnx.transpose([x], { perm: [0, 2, 1] }), zeros(b, [8, 5])]),
  ],
  ["a broadcast", [-1, 8, 64], (b, x) => b.aiOnnx.add([x, zeros(b, [64])])],
  [
    "heads that are split off",
    [-1, 2, 4, -1],
    (b, x) =>
      b.aiOnnx.reshape([x, b.aiOnnx.concat([sizeOf(b, x, 0), list(b, 2, -1), sizeOf(b, x, 2)], { axis: 0 })]),
  ],
  [
    "rows that are merged",
    [-1, 8],
    (b, x) =>
      b.aiOnnx.reshape([
        x,
        b.aiOnnx.concat([b.aiOnnx.mul([sizeOf(b, x, 0), sizeOf(b, x, 2)]), list(b, -1)], { axis: 0 }),
      ]),
  ],
  [
    "a shape that is cast",
    [-1, 8, -1],
    (b, x) =>
      b.aiOnnx.constantofshape([
        b.aiOnnx.cast([b.aiOnnx.cast([b.aiOnnx.shape([x])], { to: "FLOAT" })], { to: "INT64" }),
      ]),
  ],
  [
    "a loop",
    [-1, 8, -1],
    (b, x) =>
      b.aiOnnx.loop([b.addInitializedInputTensor(tensor("int64", [], [3])), "", x], {
        body: subgraph(b, 3, (s, [, c, p]) => [c, s.aiOnnx.neg([p])]),
      })[0],
  ],
])("the fixed sizes stay known through %s", (_, shape, build) => {
  expect(shapesOf(["B", 8, "T"], build)).toEqual({ reported: shape, saved: shape });
});

test("every size that is reported for a random model holds for all sizes of its input", () => {
  const KINDS = [
    (b, x, k) => pool(b, x, k),
    (b, x, k) => pools(b, x, k % 8),
    (b, x, k) => slice(b, x, 0, k),
    (b, x, k) => slice(b, x, k, 2 ** 62),
    (b, x, k) => slice(b, x, -k, 2 ** 62),
    (b, x, k) => slice(b, x, 0, 2 ** 62, k),
    (b, x, k) => b.aiOnnx.pad([x], { pads: [0, 0, k, 0, 0, 0] }),
    (b, x) => b.aiOnnx.concat([x, x], { axis: 2 }),
    (b, x) => b.aiOnnx.transpose([x], { perm: [2, 0, 1] }),
    (b, x) => b.aiOnnx.reducemax([x], { axes: [2] }),
    (b, x) => b.aiOnnx.reshape([x], { shape: [0, 1, -1] }),
    (b, x) => b.aiOnnx.split([x], { axis: 2, numOutputs: 2 })[1],
    (b, x, k) => b.aiOnnx.constantofshape([b.aiOnnx.min([b.aiOnnx.shape([x]), list(b, k)])]),
    (b, x, k) => b.aiOnnx.constantofshape([b.aiOnnx.div([b.aiOnnx.shape([x]), list(b, 1, 1, k)])]),
  ];
  const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.constantFrom(1, 2, 3, 7, 100, 1000)), {
    minLength: 1,
    maxLength: 5,
  });
  let compared = 0;
  fc.assert(
    fc.property(steps, (chain) => {
      const shapeFor = (dims) => {
        const b = new Builder();
        const y = chain.reduce((x, [add, k]) => add(b, x, k), b.addInputTensor("FLOAT", dims));
        try {
          return b.getTensorShape(y);
        } catch {
          return undefined;
        }
      };
      const reported = shapeFor(["B", 2, "N"]);
      for (const [batch, length] of [
        [1, 1],
        [3, 5],
        [1, 300],
        [2, 5000],
        [1, 2 ** 21],
      ]) {
        const actual = reported && shapeFor([batch, 2, length]);
        if (!actual) continue;
        expect(reported.map((size, axis) => (size < 0 ? actual[axis] : size))).toEqual(actual);
        compared++;
      }
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(compared).toBeGreaterThan(200);
});

test("asking after each node grows each node once", () => {
  let grown = 0;
  class Counted extends Opx {
    grow() {
      grown++;
      this.setOutTensor(0, this.getInTensor(0));
    }
  }
  const opid = { domain: "com.acme", type: "Counted", version: 1 };
  const b = new Builder();
  let [x] = b.customOp(opid, [b.addInputTensor("FLOAT", [3])]);
  expect(thrownBy(() => b.getTensorShape(x)).code).toBe("unsupported-operator");
  registerOpx(opid, Counted);
  for (let i = 0; i < 50; i++) {
    expect(b.getTensorShape(x)).toEqual([3]);
    [x] = b.customOp(opid, [x]);
  }
  expect(grown).toBe(50);
});

test("a node is analysed after all that it reads, whichever output is asked for first", () => {
  const b = new Builder();
  const x = b.aiOnnx.relu([b.addInputTensor("FLOAT", [5])]);
  const [head, tail] = b.aiOnnx.split([x], { split: [2, 3] });
  const all = b.aiOnnx.concat([b.aiOnnx.neg([head]), x, tail, head], { axis: 0 });
  expect([tail, all].map((id) => b.getTensorShape(id))).toEqual([[3], [12]]);
});

test("no trial computes a tensor that decides no shape", () => {
  // At the trials' sizes, the ones would not fit the engine that computes constants.
  const build = (b, x) =>
    b.aiOnnx.div([x, b.aiOnnx.reducesum([b.aiOnnx.exp([b.aiOnnx.constantofshape([b.aiOnnx.shape([x])])])])]);
  expect(shapesOf(["N", 128, "H", "W"], build).saved).toEqual([-1, 128, -1, -1]);
});
