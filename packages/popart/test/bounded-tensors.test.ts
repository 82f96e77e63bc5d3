// tools/conformance compares random chains of the rules with onnxruntime. These are what it cannot show.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Target } from "@emu/poplar";
import { describe, expect, test } from "vitest";
import {
  Builder,
  DataFlow,
  type DataType,
  type HostTensor,
  Opx,
  PyStepIO,
  registerOpx,
  TensorInfo,
} from "../src/index.js";
import { bitsOf, counting, floats, ints, numbers, open, subgraph, tensor } from "./run-op.js";

type Build = (b: Builder, rows: string, x: string) => string;

const flags = (...values: number[]) => tensor("bool", [values.length], values);
const shown = (host: HostTensor) => ({ dims: host.dims, values: numbers(host) });
const constant = (b: Builder, value: HostTensor): string => b.addInitializedInputTensor(value);
const refusal = (message: RegExp) =>
  expect.objectContaining({ code: "data-dependent-shape", message: expect.stringMatching(message) });

/** A model of the rows of `x` that `keep` selects. With `kept`, the selection is a constant. */
function selecting(
  build: Build,
  {
    type = "float32" as DataType,
    kept = undefined as HostTensor | undefined,
    dims = [4, 2] as (number | string)[],
  } = {},
) {
  const b = new Builder();
  const x = b.addInputTensor(new TensorInfo(type, dims), "x");
  const keep = kept ? constant(b, kept) : b.addInputTensor("BOOL", [4], "keep");
  const y = build(b, b.aiOnnx.compress([x, keep], { axis: 0 }, "rows"), x);
  b.addOutputTensor(y);
  return { b, y };
}

describe("padding changes no result and raises no finding:", () => {
  const call = (b: Builder, type: string, inputs: string[], attributes = {}, domain = "ai.onnx"): string =>
    b.customOp({ domain, type, version: domain === "ai.onnx" ? 21 : 1 }, inputs, 1, attributes)[0];
  const like = (b: Builder, x: string, dims: number[], ...values: number[]): string =>
    b.aiOnnx.castlike([constant(b, floats(dims, values)), x]);
  const along = (type: string, axis: number): [string, Build] => [
    `${type} along ${axis}`,
    (b, rows) => call(b, type, [rows], type.startsWith("Reduce") ? { axes: [axis] } : { axis }),
  ];
  const CASES: [string, Build][] = [
    ...["Log", "Sqrt", "Exp", "Reciprocal", "Atanh", "Asin"].map((type): [string, Build] => [
      type,
      (b, rows) => call(b, type, [rows]),
    ]),
    ...["ReduceSum", "ReduceProd", "ReduceL2", "Softmax", "LogSoftmax"].flatMap((type) => [
      along(type, 0),
      along(type, 1),
    ]),
    ...["ReduceMax", "ReduceMean", "ReduceLogSum", "ReduceLogSumExp", "ArgMin", "LpNormalization"].map(
      (type) => along(type, 1),
    ),
    ["a share of the sum", (b, rows) => b.aiOnnx.div([rows, b.aiOnnx.reducesum([rows])])],
    ["a distance from the most", (b, rows) => b.aiOnnx.sub([rows, b.aiOnnx.reducemax([rows])])],
    ["a quotient by a tiny constant", (b, rows) => b.aiOnnx.div([rows, like(b, rows, [], 1e-5)])],
    ["a Cast to half", (b, rows) => b.aiOnnx.cast([b.aiOnnx.mul([rows, rows])], { to: "float16" })],
    ["a product over rows", (b, rows) => b.aiOnnx.matmul([rows, like(b, rows, [2, 1], 8, 8)])],
    ["a product along the rows", (b, rows) => b.aiOnnx.gemm([rows, rows], { transA: 1 })],
    [
      "a layer norm",
      (b, rows) => call(b, "LayerNormalization", [rows, like(b, rows, [2], 1, 2)], { epsilon: 1e-12 }),
    ],
    [
      "a fused product",
      (b, rows) => call(b, "FusedMatMul", [rows, rows], { transB: 1, alpha: 2 }, "com.microsoft"),
    ],
    [
      "RoiAlign",
      (b, rows) => {
        const images = b.aiOnnx.argmin([b.aiOnnx.slice([rows], { starts: [0], ends: [1], axes: [1] })], {
          axis: 1,
          keepdims: 0,
        });
        return b.aiOnnx.roialign([
          like(b, rows, [1, 1, 2, 2], 1, 2, 3, 4),
          b.aiOnnx.concat([rows, rows], { axis: 1 }),
          images,
        ]);
      },
    ],
  ];

  // The first row is never selected, and is what the padding holds.
  test.each(CASES)("%s", (_, build) => {
    for (const type of ["float32", "float16"] as const) {
      const x = tensor(type, [4, 2], [-60000, 60000, 0.5, 0.25, 0.125, 0.5, 0.25, 0.375]);
      const warnings: string[] = [];
      const sessions = [{ floatingPointChecks: true }, { check: false }].map((options) =>
        open(selecting(build, { type }).b, {
          engineOptions: { threads: 1, ...options },
          onWarning: (text) => warnings.push(text),
        }),
      );
      for (const keep of [flags(0, 1, 0, 1), flags(0, 0, 0, 0)]) {
        const [checked, unchecked] = sessions.map((session) => Object.values(session.run({ x, keep }))[0]);
        const [fixed] = Object.values(open(selecting(build, { type, kept: keep }).b).run({ x }));
        expect(bitsOf(unchecked)).toEqual(bitsOf(checked));
        expect(shown(checked)).toEqual({
          dims: fixed.dims,
          values: numbers(fixed).map((value) => expect.closeTo(value, 5)),
        });
      }
      expect(warnings).toEqual([]);
    }
  });
});

test.each([
  ["DynamicQuantizeMatMul", [tensor("int8", [2, 1], [3, -5]), floats([], [0.5])], {}],
  [
    "MatMulNBits",
    [tensor("uint8", [1, 1, 8], [0x3c, 0, 0, 0, 0, 0, 0, 0]), floats([1], [0.5])],
    { K: 2, N: 1, block_size: 16 },
  ],
])("the quantised product %s sees only the selected rows", (type, weights, attributes) => {
  const build: Build = (b, rows) =>
    b.customOp(
      { domain: "com.microsoft", type, version: 1 },
      [rows, ...weights.map((each) => constant(b, each))],
      1,
      attributes,
    )[0];
  const [x, keep] = [floats([4, 2], [900, -900, 1, 2, 3, 4, 5, 6]), flags(0, 1, 0, 1)];
  const [bounded] = Object.values(open(selecting(build).b).run({ x, keep }));
  const [fixed] = Object.values(open(selecting(build, { kept: keep }).b).run({ x }));
  expect(bitsOf(bounded)).toEqual(bitsOf(fixed));
});

describe("what would be an error at run time elsewhere is reported as an index out of range:", () => {
  test.each<[string, Build]>([
    ["an index past the length", (b, rows) => b.aiOnnx.gather([rows, constant(b, ints(2))])],
    ["a length that does not broadcast", (b, rows, x) => b.aiOnnx.mul([rows, x])],
    ["a Reshape to another size", (b, rows) => b.aiOnnx.reshape([rows], { shape: [2] })],
  ])("%s", (_, build) => {
    const feeds = { x: floats([4, 2]), keep: flags(0, 1, 0, 1) };
    expect(() => open(selecting(build).b).run(feeds)).toThrow(
      expect.objectContaining({ code: "index-out-of-range" }),
    );
    const warnings: string[] = [];
    const [y] = Object.values(
      open(selecting(build).b, { engineOptions: {}, onWarning: (text) => warnings.push(text) }).run(feeds),
    );
    expect(new Set(numbers(y))).toEqual(new Set([0]));
    expect(warnings).toEqual([expect.stringContaining("out of range")]);
  });
});

describe("an operator is refused by name:", () => {
  const CUSTOM = { domain: "com.acme", type: "Relu", version: 1 };
  registerOpx(
    CUSTOM,
    class extends Opx {
      grow(): void {
        this.setOutTensor(0, this.getInTensor(0));
      }
    },
  );

  test.each<[string, Build]>([
    ["EyeLike", (b, rows) => b.aiOnnx.eyelike([rows], {}, "bad")],
    ["LpNormalization", (b, rows) => b.aiOnnx.lpnormalization([rows], { axis: 0 }, "bad")],
    ["Squeeze", (b, rows) => b.aiOnnx.squeeze([rows], {}, "bad")],
    ["Pad", (b, rows) => b.aiOnnx.pad([rows], { pads: [1, 0, 0, 0], mode: "edge" }, "bad")],
    ["Relu", (b, rows) => b.customOp(CUSTOM, [rows], 1, {}, "bad")[0]],
  ])("%s", (type, build) =>
    expect(() => open(selecting(build).b).prepareDevice()).toThrow(
      refusal(
        new RegExp(`^${type} "bad".*axis 0 of "rows.*is known only at run time.*Apply the operator before`),
      ),
    ),
  );
});

describe("a session", () => {
  /** [2, kept]: the bounded axis is not the first. */
  const turned = () => selecting((b, rows) => b.aiOnnx.transpose([rows]));
  const x = floats([4, 2]);

  test("compiles once for all lengths", () => {
    const { b, y } = turned();
    const { session, counts } = counting(b);
    expect(shown(session.run({ x, keep: flags(1, 0, 0, 1) })[y])).toEqual({
      dims: [2, 2],
      values: [0, 6, 1, 7],
    });
    expect(shown(session.run({ x, keep: flags(0, 0, 0, 0) })[y])).toEqual({ dims: [2, 0], values: [] });
    expect(counts.compiled).toBe(1);
  });

  test("gives a PyStepIO the bounds, with zeros after the entries", () => {
    const { b, y } = turned();
    const session = open(b, { dataFlow: new DataFlow(1, ["rows:0"]) });
    const anchors = session.initAnchorArrays();
    session.run(new PyStepIO({ x, keep: flags(1, 1, 1, 1) }, anchors));
    const results = session.run(new PyStepIO({ x, keep: flags(0, 0, 1, 0) }, anchors));
    expect(Object.keys(anchors)).toEqual([y, "rows:0"]);
    expect(shown(anchors[y])).toEqual({ dims: [2, 4], values: [4, 0, 0, 0, 5, 0, 0, 0] });
    expect(Object.values(results).map(({ dims }) => dims)).toEqual([
      [2, 1],
      [1, 2],
    ]);
  });

  describe("of several batches", () => {
    const { b, y } = turned();
    const run = (dataFlow: DataFlow, ...keep: number[]) =>
      shown(open(b, { dataFlow }).run({ x: floats([2, 4, 2]), keep: tensor("bool", [2, 4], keep) })[y]);

    test("stacks batches of one length", () =>
      expect(run(new DataFlow(2), 1, 0, 0, 0, 0, 1, 0, 0)).toEqual({
        dims: [2, 2, 1],
        values: [0, 1, 10, 11],
      }));

    test("returns the last of any lengths", () =>
      expect(run(new DataFlow(2, { [y]: "FINAL" }), 1, 1, 1, 0, 0, 1, 0, 0)).toEqual({
        dims: [2, 1],
        values: [10, 11],
      }));

    test("neither stacks unequal lengths nor sums", () => {
      const keep = [1, 1, 1, 0, 0, 1, 0, 0];
      expect(() => run(new DataFlow(2), ...keep)).toThrow(
        refusal(/\[2, 3\] in one batch and \[2, 1\] in another/),
      );
      expect(() => run(new DataFlow(2, { [y]: "SUM" }), ...keep)).toThrow(refusal(/have no sum/));
    });
  });

  test("trims what a cached program returns", ({ onTestFinished }) => {
    const cachePath = mkdtempSync(join(tmpdir(), "emu-"));
    onTestFinished(() => rmSync(cachePath, { recursive: true }));
    const { b, y } = turned();
    for (const isCached of [false, true]) {
      const progress: number[] = [];
      const session = open(b, {
        userOptions: { enableEngineCaching: true, cachePath },
        onProgress: (done) => progress.push(done),
      });
      expect(numbers(session.run({ x, keep: flags(0, 1, 0, 0) })[y])).toEqual([2, 3]);
      expect(progress.length === 1).toBe(isCached);
    }
  });

  test("carries a length from one IPU to the next", () => {
    const { b, y } = selecting((b, rows) =>
      b.virtualGraph(1, () => b.aiOnnx.reducemean([rows], { axes: [0] })),
    );
    const session = open(b, { target: Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 2 }) });
    expect(numbers(session.run({ x, keep: flags(0, 1, 0, 1) })[y])).toEqual([4, 5]);
  });
});

describe("the Builder", () => {
  const reshapedLikeItself: Build = (b, rows) =>
    b.aiOnnx.reshape([b.aiOnnx.relu([rows]), b.aiOnnx.shape([rows])]);
  const pooled: Build = (b, rows) => {
    let y = b.aiOnnx.unsqueeze([rows], { axes: [1] });
    for (let i = 0; i < 6; i++) [y] = b.aiOnnx.maxpool([y], { kernel_shape: [2], strides: [2] });
    return y;
  };

  test.each<[string, Build, Parameters<typeof selecting>[1], number[]]>([
    ["a bounded axis", reshapedLikeItself, {}, [-1, 2]],
    ["a constant selection", reshapedLikeItself, { kept: flags(1, 0, 1, 1) }, [3, 2]],
    ["a reduction of a bounded axis", (b, rows) => b.aiOnnx.reducesum([rows], { axes: [0] }), {}, [1, 2]],
    ["a symbolic dim that is selected from", reshapedLikeItself, { dims: ["n", 2] }, [-1, 2]],
    ["a symbolic dim beside a bounded one", reshapedLikeItself, { dims: [4, "n", 3] }, [-1, -1, 3]],
    ["a symbolic dim that pools hide", pooled, { dims: [4, "n"] }, [-1, 1, -1]],
  ])("knows, and saves, the shape after %s", (_, build, options, shape) => {
    const { b, y } = selecting(build, options);
    expect(b.getTensorShape(y)).toEqual(shape);
    expect(open(b).outputs[0].dims).toEqual(shape.map((size) => (size < 0 ? undefined : size)));
  });
});

describe("control flow", () => {
  const x = floats([4, 2]);
  const rowCount = (b: Builder, rows: string) =>
    b.aiOnnx.gather([b.aiOnnx.shape([rows]), constant(b, tensor("int64", [], [0]))]);

  test("an If on the tiles returns the length of the branch that it takes", () => {
    const { b, y } = selecting((b, rows) => {
      const isEmpty = b.aiOnnx.equal([rowCount(b, rows), constant(b, ints(0))]);
      const then_branch = subgraph(b, 0, (inner) => [constant(inner, floats([1, 1], [-1]))]);
      // The first row does not exist where the other branch is taken.
      const else_branch = subgraph(b, 0, (inner) => [
        inner.aiOnnx.sub([rows, inner.aiOnnx.gather([rows, constant(inner, ints(0))])]),
      ]);
      return b.aiOnnx.if([isEmpty], { then_branch, else_branch })[0];
    });
    const { session, counts } = counting(b);
    expect(shown(session.run({ x, keep: flags(0, 1, 0, 1) })[y])).toEqual({
      dims: [2, 2],
      values: [0, 0, 4, 4],
    });
    expect(shown(session.run({ x, keep: flags(0, 0, 0, 0) })[y])).toEqual({ dims: [1, 1], values: [-1] });
    expect(counts.compiled).toBe(1);
  });

  test("a Loop on the tiles takes a turn for each entry", () => {
    const { b, y } = selecting((b, rows) => {
      const body = subgraph(b, 3, (inner, [turn, goesOn, total]) => [
        goesOn,
        inner.aiOnnx.add([total, inner.aiOnnx.gather([rows, turn])]),
      ]);
      return b.aiOnnx.loop([rowCount(b, rows), "", constant(b, floats([2], [0, 0]))], { body })[0];
    });
    expect(numbers(open(b).run({ x, keep: flags(0, 1, 1, 1) })[y])).toEqual([12, 15]);
  });

  test("a Loop that carries a bounded tensor is unrolled, and a Call of one is inlined", () => {
    const { b, y } = selecting((b, rows) => {
      const callee = subgraph(b, 1, (inner, [given]) => [inner.aiOnnx.neg([given])]);
      const body = subgraph(b, 3, (inner, [, goesOn, all]) => [
        goesOn,
        inner.aiOnnx.concat([all, rows], { axis: 0 }),
      ]);
      return b.aiOnnx.loop([constant(b, ints(2)), "", ...b.aiGraphcore.call([rows], { callee })], {
        body,
      })[0];
    });
    expect(numbers(open(b).run({ x, keep: flags(0, 0, 1, 0) })[y])).toEqual([-4, -5, 4, 5, 4, 5]);
  });
});

test("a length stays a size beside a sentinel, and through Abs", () => {
  const { b, y } = selecting((b, rows, x) => {
    const length = b.aiOnnx.abs([b.aiOnnx.shape([rows], { end: 1 })]);
    const ends = b.aiOnnx.concat([length, constant(b, ints(2n ** 63n - 1n))], { axis: 0 });
    return b.aiOnnx.slice([x, constant(b, ints(0, 1)), ends]);
  });
  expect(b.getTensorShape(y)).toEqual([-1, 1]);
  expect(numbers(open(b).run({ x: floats([4, 2]), keep: flags(0, 1, 0, 1) })[y])).toEqual([1, 3]);
});

test("NonMaxSuppression takes the boxes that pass a filter", () => {
  const { b, y } = selecting(
    (b, rows) => {
      const scores = b.aiOnnx.reshape([b.aiOnnx.reducemin([rows], { axes: [1] })], { shape: [1, 1, -1] });
      return b.aiOnnx.nonmaxsuppression([
        b.aiOnnx.unsqueeze([rows], { axes: [0] }),
        scores,
        constant(b, ints(9)),
      ]);
    },
    { dims: [4, 4] },
  );
  const x = floats([4, 4], [50, 50, 60, 60, -9, -9, -5, -5, -8, -8, -4, -4, -3, -3, -1, -1]);
  expect(numbers(open(b).run({ x, keep: flags(0, 1, 1, 1) })[y])).toEqual([0, 0, 2, 0, 0, 1]);
});
