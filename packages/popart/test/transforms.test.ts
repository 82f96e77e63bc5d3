import { expectClose, randomFloats } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder, DataFlow } from "../src/index.js";
import { SWITCHES } from "../src/internal.js";
import { prune } from "../src/ir/prune.js";
import { sortNodes } from "../src/ir/sort-nodes.js";
import { readModel } from "../src/onnx/read.js";
import { rewrite } from "../src/transforms/patch.js";
import { verify } from "../src/transforms/verify.js";
import { DIMS, grow, steps } from "./random-model.js";
import { bitsOf, floats, ints, numbers, open, subgraph, tensor } from "./run-op.js";
import { analysed, heldAs, optimised, typesOf } from "./stages.js";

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
  const live = prune(graph);
  expect([live.nodes.map(({ outputs }) => outputs), live.initializers.size]).toEqual([[["", "Split:1"]], 0]);
});

describe("folding", () => {
  test("makes constants of constant nodes, and leaves what is fed", () => {
    const { b } = model((b, x) => {
      const weight = b.aiOnnx.transpose([b.aiOnnx.constant([], { value: floats([2, 2]) })]);
      return [b.aiOnnx.add([x, b.aiOnnx.reshape([b.aiOnnx.mul([weight, weight])], { shape: [4] })])];
    });
    const folded = optimised(b);
    expect([typesOf(folded), folded.nodes[0].inputs[1].tensor.literal.numbers()]).toEqual([
      ["Add"],
      [0, 4, 1, 9],
    ]);
  });

  test("does not store a large broadcast", () => {
    const { b } = model((b) => [
      b.aiOnnx.tile([b.addInitializedInputTensor(floats([2]))], { repeats: [2 ** 20] }),
    ]);
    expect(typesOf(optimised(b))).toEqual(["Tile"]);
  });

  test("leaves shape arithmetic no work on the tiles", () => {
    const { b } = model((b, x) => {
      const size = b.aiOnnx.mul([b.aiOnnx.shape([b.aiOnnx.relu([x])]), b.addInitializedInputTensor(ints(2))]);
      return [b.aiOnnx.constantofshape([size])];
    });
    expect([b.getTensorShape("ConstantOfShape:0"), open(b).getProfile().vertices]).toEqual([[8], 0]);
  });

  test("leaves no work for a result of no elements", () => {
    const { b } = model((b, x) => [b.aiOnnx.slice([b.aiOnnx.exp([x])], { starts: [9], ends: [9] })]);
    expect(typesOf(optimised(b))).toEqual([]);
  });

  test("keeps a view of a weight a view, if a feed gives the shape", () => {
    const b = new Builder();
    const weight = b.addInitializedInputTensor(floats([256]));
    b.addOutputTensor(b.aiOnnx.expand([weight, b.addInputTensor("INT64", [2], "shape")]));
    const session = open(b);
    session.run({ shape: ints(200, 256) });
    expect(Math.max(...session.getProfile().memory.byTile)).toBeLessThan(8000);
  });

  test("reaches into bodies, and leaves equal calls one body", () => {
    const { b } = model((b, x) => {
      const callee = subgraph(b, 1, (s, [p]) => [
        s.aiOnnx.add([p, s.aiOnnx.neg([s.addInitializedInputTensor(floats([4]))])]),
      ]);
      return b.aiGraphcore.call(b.aiGraphcore.call([x], { callee }), { callee });
    });
    const [first, second] = optimised(b).nodes.map(({ bodies }) => bodies[0]);
    expect(typesOf(first)).toEqual(["Add"]);
    expect(second).toBe(first);
  });
});

test("batch norm goes into the convolution, unless that has another reader", () => {
  const random = (seed: number, dims: number[], length: number) =>
    floats(dims, randomFloats(seed, length, 0.5, 2));
  const { b } = model(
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
  expect(typesOf(optimised(b))).toEqual(["Conv"]);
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
    const { b } = model((b, x) => diamond(b, x).slice(1));
    expect([heldAs("fused", optimised(b)).sort(), apis(b)]).toEqual([["relu:0", "sum:0"], ["map"]]);
  });

  test("stores a tensor that is returned", () => {
    expect(heldAs("fused", optimised(model(diamond).b))).toEqual(["relu:0"]);
  });

  test("stores a tensor that its map would broadcast", () => {
    const { b } = model((b, x) => [
      b.aiOnnx.add([b.aiOnnx.exp([x]), b.addInitializedInputTensor(floats([3, 4]))]),
    ]);
    expect(heldAs("fused", optimised(b))).toEqual([]);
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
  const { b } = model((b, x) => [b.aiOnnx.relu([x]), b.aiOnnx.shape([x])]);
  expect([heldAs("readOnce", optimised(b)), apis(b)]).toEqual([["x"], ["mapInPlace"]]);
});

test("a weight is made in the layout of its matrix product, also behind a Transpose", () => {
  const { b } = model(
    (b, x) => [b.aiOnnx.matmul([x, b.aiOnnx.transpose([b.addInitializedInputTensor(floats([8, 4]))])])],
    [2, 4],
  );
  expect(apis(b)).toContainEqual(expect.stringMatching(/^createMatMul.*InputRHS$/));
});

test("a small dequantised weight is computed while compiling", () => {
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

describe("the check after each transform", () => {
  const { b } = model((b, x) => {
    const e = b.aiOnnx.exp([x], {}, "e");
    return [b.aiOnnx.add([b.aiOnnx.softmax([e], {}, "s"), e])];
  });
  const made = (patch, index) => patch.graph.nodes[index].outputs[0];

  test.each([
    [
      /"e:0", which no earlier node makes/,
      (patch) => patch.replaceTensor(patch.graph.inputs[0], made(patch, 0)),
    ],
    [/"e:0" is marked as read once/, (patch) => patch.setStorage(made(patch, 0), "readOnce")],
    [/"e:0" is fused, but a reader needs it stored/, (patch) => patch.setStorage(made(patch, 0), "fused")],
    [/"s:0" is fused, but no expression/, (patch) => patch.setStorage(made(patch, 1), "fused")],
    [
      /outputs went from float32\[4\] to bool\[4\]/,
      (patch) => {
        const add = patch.graph.nodes[2];
        patch.replaceNode(add, { ...add.op, type: "Less" }, [made(patch, 1), made(patch, 0)]);
      },
    ],
  ])("finds %s", (message, transform) => {
    const { analysis, graph } = analysed(b);
    verify("the analysis", graph);
    expect(() => verify("a bad transform", rewrite(graph, transform, analysis), graph)).toThrow(message);
  });
});

describe("with the transforms off", () => {
  const plain = { [SWITCHES]: { optimises: false, verifies: true } };

  test("every node is the tiles' work", () => {
    const { b } = model((b, x) => [
      b.aiOnnx.relu([b.aiOnnx.add([x, b.aiOnnx.neg([b.addInitializedInputTensor(floats([4]))])])]),
    ]);
    expect([{}, plain].map((options) => open(b, options).getProfile().computeSets)).toEqual([1, 3]);
  });

  test("a random model gives the same bits", () => {
    fc.assert(
      fc.property(steps, steps, fc.nat(), fc.boolean(), (outer, nested, extra, condition) => {
        const inner = (s, ids) => grow(s, [...ids], nested.slice(0, 4), (t, [x]) => t.aiOnnx.neg([x])).at(-1);
        const b = new Builder();
        b.addInputTensor("BOOL", [], "c");
        const ids = grow(b, [b.addInputTensor("FLOAT", DIMS, "x")], outer, inner);
        for (const id of new Set([ids.at(-1), ids[extra % ids.length]])) b.addOutputTensor(id);
        const feeds = { x: floats(DIMS, randomFloats(7, 8)), c: tensor("bool", [], [Number(condition)]) };
        const [on, off] = [{}, plain].map((options) => {
          const session = open(b, options);
          // The second run would show a weight that the first overwrote.
          return [0, 1].map(() => Object.values(session.run(feeds)).map(bitsOf));
        });
        expect(on).toEqual(off);
      }),
      { seed: 1, numRuns: 80 },
    );
  });
});

test("the part of a view that nothing reads takes no memory", () => {
  const { b } = model((b, x) => {
    const joined = b.aiOnnx.concat([b.addInitializedInputTensor(floats([40_000])), x], { axis: 0 });
    return [b.aiOnnx.slice([joined], { starts: [-4], ends: [2 ** 31] })];
  });
  expect(Math.max(...open(b).getProfile().memory.byTile)).toBeLessThan(2000);
});
