import { expectClose, randomFloats } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder, DataFlow } from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { removeDeadNodes } from "../src/passes/dead-nodes.js";
import { foldBatchNorm } from "../src/passes/fold-batch-norm.js";
import { foldConstants } from "../src/passes/fold-constants.js";
import { findFusable } from "../src/passes/fusion.js";
import { findSoleReads } from "../src/passes/in-place.js";
import { sortNodes } from "../src/passes/sort-nodes.js";
import { floats, ints, numbers, open, runOp, subgraph, tensor } from "./run-op.js";

/** A model of x, whose outputs `build` returns. */
function model(build: (b: Builder, x: string) => string[], dims = [4]) {
  const b = new Builder();
  for (const id of build(b, b.addInputTensor("FLOAT", dims, "x"))) b.addOutputTensor(id);
  return { b, graph: readModel(b.getModelProto()).graph };
}

const types = (graph: { nodes: readonly { type: string }[] }) => graph.nodes.map(({ type }) => type);
const apis = (b: Builder) =>
  open(b)
    .getProfile()
    .debug.filter(({ layer }) => layer === "poplibs")
    .map(({ values }) => values.api);

test("sorting puts a node after what it reads, also through a subgraph", () => {
  const { graph } = model((b, x) => {
    const inner = b.aiOnnx.relu([x]);
    return b.aiGraphcore.call([], { callee: subgraph(b, 0, (s) => [s.aiOnnx.identity([inner])]) });
  });
  expect(types(sortNodes({ ...graph, nodes: graph.nodes.toReversed() }))).toEqual(["Relu", "Call"]);
});

test("dead nodes go, with their weights, and unread outputs are blanked", () => {
  const { graph } = model((b, x) => {
    b.aiOnnx.add([x, b.addInitializedInputTensor(floats([4]))]);
    return [b.aiOnnx.split([x], { numOutputs: 2 })[1]];
  });
  const live = removeDeadNodes(graph);
  expect([live.nodes.map(({ outputs }) => outputs), live.initializers.size]).toEqual([[["", "Split:1"]], 0]);
});

describe("folding", () => {
  test("makes initializers of constant nodes, and leaves what is fed", () => {
    const { graph } = model((b, x) => {
      const weight = b.aiOnnx.transpose([b.aiOnnx.constant([], { value: floats([2, 2]) })]);
      return [b.aiOnnx.add([x, b.aiOnnx.reshape([b.aiOnnx.mul([weight, weight])], { shape: [4] })])];
    });
    const folded = foldConstants(graph);
    expect([types(folded), folded.initializers.get("Reshape:0")?.numbers()]).toEqual([["Add"], [0, 4, 1, 9]]);
  });

  test("does not store a large broadcast", () => {
    const { graph } = model((b) => [
      b.aiOnnx.tile([b.addInitializedInputTensor(floats([2]))], { repeats: [2 ** 20] }),
    ]);
    expect(types(foldConstants(graph))).toEqual(["Tile"]);
  });

  test("leaves shape arithmetic no work on the tiles", () => {
    const { b } = model((b, x) => {
      const size = b.aiOnnx.mul([b.aiOnnx.shape([b.aiOnnx.relu([x])]), b.addInitializedInputTensor(ints(2))]);
      return [b.aiOnnx.constantofshape([size])];
    });
    expect([b.getTensorShape("ConstantOfShape:0"), open(b).getProfile().vertices]).toEqual([[8], 0]);
  });

  test("gives what the tiles give", () => {
    const unary = ["Neg", "Floor", "Ceil", "Sqrt"];
    const operator = fc.constantFrom(
      ...unary,
      "Add",
      "Sub",
      "Mul",
      "Div",
      "Max",
      "Min",
      "Equal",
      "Less",
      "Greater",
    );
    const values = fc.array(fc.integer({ min: -40, max: 40 }), { minLength: 6, maxLength: 6 });
    fc.assert(
      fc.property(
        operator,
        fc.constantFrom("float32", "float16", "int32", "int64"),
        values,
        (type, dataType, all) => {
          fc.pre(dataType.startsWith("float") || !unary.slice(1).includes(type));
          const scaled = all.map((value) => value / 3);
          const inputs = [
            tensor(dataType, [2, 2], scaled.slice(2)),
            tensor(dataType, [2, 1], scaled.slice(0, 2)),
          ].slice(0, unary.includes(type) ? 1 : 2);
          const [fed, folded] = [[], [0, 1]].map((constants) => runOp(type, inputs, {}, { constants })[0]);
          expect([folded.type, numbers(folded)]).toEqual([fed.type, numbers(fed)]);
        },
      ),
      { seed: 1, numRuns: 25 },
    );
  });
});

test("batch norm goes into the convolution, unless that has another reader", () => {
  const random = (seed: number, dims: number[], length: number) =>
    floats(dims, randomFloats(seed, length, 0.5, 2));
  const { b, graph } = model(
    (b, x) => {
      const conv = b.aiOnnx.conv([x, b.addInitializedInputTensor(random(1, [3, 2, 1], 6))], {}, "conv");
      return b.aiOnnx.batchnormalization(
        [conv, ...[2, 3, 4, 5].map((seed) => b.addInitializedInputTensor(random(seed, [3], 3)))],
        {},
        "y",
      );
    },
    [1, 2, 4],
  );
  expect(types(foldBatchNorm(graph))).toEqual(["Conv"]);
  const [merged, apart] = [[], ["conv:0"]].map((anchors) =>
    open(b, { dataFlow: new DataFlow(1, anchors) }).run({ x: floats([1, 2, 4]) }),
  );
  expectClose(numbers(merged["y:0"]), numbers(apart["y:0"]), 1e-5);
});

describe("fusion", () => {
  const diamond = (b: Builder, x: string) => {
    const sum = b.aiOnnx.add([x, x], {}, "sum");
    return [sum, b.aiOnnx.mul([sum, b.aiOnnx.relu([sum], {}, "relu")])];
  };

  test("absorbs a tensor whose readers all end in one map", () => {
    const { b, graph } = model((b, x) => diamond(b, x).slice(1));
    expect([[...findFusable(graph)].sort(), apis(b)]).toEqual([["relu:0", "sum:0"], ["map"]]);
  });

  test("stores a tensor that is returned", () => {
    expect([...findFusable(model(diamond).graph)]).toEqual(["relu:0"]);
  });

  test("cuts a very long chain", () => {
    const { b } = model((b, x) => {
      const one = b.addInitializedInputTensor(floats([], [1]));
      return [
        b.aiOnnx.identity(
          [Array.from({ length: 500 }).reduce<string>((y) => b.aiOnnx.add([y, one]), x)],
          {},
          "y",
        ),
      ];
    });
    expect(numbers(open(b).run({ x: floats([4]) })["y:0"])).toEqual([500, 501, 502, 503]);
  });
});

test("a tensor that is read once, but for its shape, is overwritten", () => {
  const { b, graph } = model((b, x) => [b.aiOnnx.relu([x]), b.aiOnnx.shape([x])]);
  expect([[...findSoleReads(graph)], apis(b)]).toEqual([["x"], ["mapInPlace"]]);
});

test("a weight is made in the layout of its matrix product, also behind a Transpose", () => {
  const { b } = model(
    (b, x) => [b.aiOnnx.matmul([x, b.aiOnnx.transpose([b.addInitializedInputTensor(floats([8, 4]))])])],
    [2, 4],
  );
  expect(apis(b)).toContainEqual(expect.stringMatching(/^createMatMul.*InputRHS$/));
});

test("a dequantised weight is computed while compiling", () => {
  const { b } = model(
    (b, x) => {
      const parts = [tensor("int8", [2, 1], [4, -2]), floats([], [0.5])].map((part) =>
        b.addInitializedInputTensor(part),
      );
      return [b.aiOnnx.matmul([x, b.aiOnnx.dequantizelinear(parts)], {}, "y")];
    },
    [1, 2],
  );
  expect(numbers(open(b).run({ x: floats([1, 2], [1, 10]) })["y:0"])).toEqual([-8]);
  expect(apis(b)).not.toContain("map");
});

test("fusion and in-place forms never change a result", () => {
  const KINDS = ["add", "mul", "relu", "identity", "transpose", "row", "weight"] as const;
  const step = fc.tuple(fc.constantFrom(...KINDS), fc.nat(3), fc.nat(5));
  fc.assert(
    fc.property(fc.array(step, { minLength: 2, maxLength: 12 }), fc.nat(), (steps, extra) => {
      const b = new Builder();
      const ids = [b.addInputTensor("FLOAT", [2, 2], "x")];
      const want = [[-1, 2, 0.5, -0.25]];
      for (const [kind, i, j] of steps) {
        const [first, second] = [i, j].map((back) => Math.max(0, ids.length - 1 - back));
        const [p, q, x, y] = [want[first], want[second], ids[first], ids[second]];
        const [id, values] = {
          add: () => [b.aiOnnx.add([x, y]), p.map((v, k) => v + q[k])] as const,
          mul: () => [b.aiOnnx.mul([x, y]), p.map((v, k) => v * q[k])] as const,
          relu: () => [b.aiOnnx.relu([x]), p.map((v) => Math.max(v, 0))] as const,
          identity: () => [b.aiOnnx.identity([x]), p] as const,
          transpose: () => [b.aiOnnx.transpose([x]), [p[0], p[2], p[1], p[3]]] as const,
          row: () =>
            [
              b.aiOnnx.add([x, b.aiOnnx.split([y], { numOutputs: 2 })[0]]),
              p.map((v, k) => v + q[k % 2]),
            ] as const,
          weight: () =>
            [b.aiOnnx.add([b.addInitializedInputTensor(floats([2, 2])), x]), p.map((v, k) => v + k)] as const,
        }[kind]();
        ids.push(id);
        want.push(values.map(Math.fround));
      }
      const returned = [...new Set([ids.length - 1, extra % ids.length])];
      for (const index of returned) b.addOutputTensor(ids[index]);
      const session = open(b);
      const [, outputs] = [0, 1].map(() => session.run({ x: floats([2, 2], want[0]) }));
      for (const index of returned) expectClose(numbers(outputs[ids[index]]), want[index], 0);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a tensor that one map absorbs and another reads does not overwrite what the first needs", () => {
  const { b } = model(
    (b, x) => {
      const { neg, add, mul } = b.aiOnnx;
      const [ten, rows] = [floats([], [10]), floats([2, 2])].map((each) => b.addInitializedInputTensor(each));
      const shared = neg([x]);
      return [mul([add([shared, ten]), add([shared, rows])], {}, "y")];
    },
    [2],
  );
  expect(numbers(open(b).run({ x: floats([2], [1, 2]) })["y:0"])).toEqual([-9, -8, 9, 8]);
});
