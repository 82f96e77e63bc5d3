/** Models that are odd, and still run. */
import { create, toBinary } from "@bufbuild/protobuf";
import { thrownBy } from "@emu/testing";
import { ModelProtoSchema } from "onnx-buf";
import { describe, expect, test } from "vitest";
import { Builder, DataFlow } from "../src/index.js";
import { floats, numbers, open } from "./run-op.js";

const node = (opType: string, input: string[], output: string[], rest = {}) => ({
  opType,
  input,
  output,
  ...rest,
});
const negation = node("Neg", ["x"], ["y"]);
const strings = { name: "s", dataType: 8, dims: [1n], stringData: [new Uint8Array(1)] };
const imports = (...versions: number[]) => ({
  opsetImport: versions.map((version) => ({ version: BigInt(version) })),
});

/** A model from x to y. */
function encode(graph: object, rest = {}): Uint8Array {
  const whole = { input: [{ name: "x" }], output: [{ name: "y" }], node: [negation], ...graph };
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 10n, ...imports(21), graph: whole, ...rest }),
  );
}

function run(fnModel: Uint8Array, x = floats([2], [1, 2]), options = {}) {
  const warnings: string[] = [];
  const session = open(new Builder(), {
    fnModel,
    onWarning: (message) => warnings.push(message),
    ...options,
  });
  return { y: numbers(session.run({ x }).y), warnings };
}

describe("what no output needs", () => {
  const stringConstant = node("Constant", [], ["t"], { attribute: [{ name: "value", type: 4, t: strings }] });
  const unneeded = {
    "an unknown operator": { node: [node("Foo", ["x"], ["t"]), negation] },
    "an initializer of strings": { initializer: [strings] },
    "an initializer that only a dead node reads": {
      initializer: [strings],
      node: [node("Identity", ["s"], ["t"]), negation],
    },
    "a sparse initializer of complex numbers": {
      sparseInitializer: [{ dims: [2n], values: { name: "s", dataType: 14 } }],
    },
    "a constant of strings": { node: [stringConstant, negation] },
  };

  test.each(Object.entries(unneeded))("may be %s, in a subgraph too", (_, graph) => {
    expect(run(encode(graph))).toEqual({ y: [-1, -2], warnings: [] });
    const g = { node: [negation], output: [{ name: "y" }], ...graph };
    const attribute = ["then_branch", "else_branch"].map((name) => ({ name, type: 5, g }));
    const nodes = [
      node("ReduceMax", ["x"], ["m"]),
      node("IsNaN", ["m"], ["c"]),
      node("If", ["c"], ["y"], { attribute }),
    ];
    expect(run(encode({ node: nodes })).y).toEqual([-1, -2]);
  });

  test("may be an initializer that is listed among the inputs", () => {
    const input = [
      { name: "x" },
      { name: "s", type: { value: { case: "tensorType", value: { elemType: 8 } } } },
    ];
    expect(run(encode({ initializer: [strings], input })).y).toEqual([-1, -2]);
  });

  test("may be a function that nothing calls", () => {
    const functions = [{ domain: "local", name: "F", output: ["t"], node: [stringConstant] }];
    expect(run(encode({}, { functions })).y).toEqual([-1, -2]);
    const called = encode({ node: [node("F", [], ["y"], { domain: "local" })] }, { functions });
    expect(thrownBy(() => run(called)).code).toBe("unsupported-type");
  });

  test("is refused once it is anchored, and by a builder, which could not save it", () => {
    const dataFlow = new DataFlow(1, ["t"]);
    const errors = [
      () => run(encode(unneeded["an unknown operator"]), undefined, { dataFlow }),
      () => run(encode(unneeded["a constant of strings"]), undefined, { dataFlow }),
      () => new Builder(encode({ initializer: [strings] })),
    ].map((action) => thrownBy(action).code);
    expect(errors).toEqual(["unsupported-operator", "unsupported-type", "unsupported-type"]);
  });
});

describe("versions", () => {
  test.each([
    [
      /"ai.graphcore", which it does not import/,
      { node: [negation, node("Nop", ["x"], ["t"], { domain: "ai.graphcore" })] },
      {},
    ],
    [/opset 99/, {}, imports(99)],
    [/IR version 99/, {}, { irVersion: 99n }],
  ])("warn of %s", (message, graph, rest) => {
    expect(run(encode(graph, rest))).toEqual({ y: [-1, -2], warnings: [expect.stringMatching(message)] });
  });

  test("need no import in the first files", () => {
    expect(run(encode({}, { irVersion: 2n, ...imports() })).warnings).toEqual([]);
  });

  test("of two imports, the highest counts", () => {
    // Before opset 13, Softmax takes in every axis from the second on.
    const softmax = (...versions: number[]) =>
      run(encode({ node: [node("Softmax", ["x"], ["y"])] }, imports(...versions)), floats([1, 2, 2], [0]));
    expect(softmax(11).y[0]).toBe(0.25);
    expect(softmax(11, 13)).toEqual({ y: [0.5, 0.5, 0.5, 0.5], warnings: [] });
    expect(softmax(13, 11)).toEqual({
      y: [0.5, 0.5, 0.5, 0.5],
      warnings: [expect.stringMatching(/13 and 11/)],
    });
  });

  test("a bad feed does not change which import counts", () => {
    const b = new Builder({ opsets: { "ai.onnx": 13 } });
    const inputs = ["x", "y"].map((name) => b.addInputTensor("FLOAT", [name, 2, 2], name));
    b.addOutputTensor(b.aiOnnx.softmax([b.aiOnnx.add(inputs)]));
    // One more opset_import, of version 11.
    const session = open(b, { fnModel: Uint8Array.of(...b.getModelProto(), 0x42, 2, 0x10, 11) });
    const first = (x, y) =>
      numbers(Object.values(session.run({ x: floats([x, 2, 2], [0]), y: floats([y, 2, 2], [0]) }))[0])[0];
    expect(thrownBy(() => first(2, 3)).code).toBe("shape-mismatch");
    expect(first(2, 2)).toBe(0.5);
  });

  test("the last counts if only that suits the model", () => {
    const initializer = [{ name: "scales", dataType: 1, dims: [1n], floatData: [2] }];
    const { y, warnings } = run(
      encode({ node: [node("Resize", ["x", "scales"], ["y"])], initializer }, imports(13, 10)),
    );
    expect([y, warnings[1]]).toEqual([[1, 1, 2, 2], expect.stringMatching(/last imports count/)]);
  });
});

test("an old BatchNormalization trains if it names more outputs, read or not", () => {
  const initializer = Object.entries({ one: 1, zero: 0 }).map(([name, value]) => ({
    name,
    dataType: 1,
    dims: [1n],
    floatData: [value],
  }));
  const attribute = [{ name: "epsilon", type: 1, f: 0 }];
  const normalised = (...outputs: string[]) => {
    const norm = node("BatchNormalization", ["x", "one", "zero", "zero", "one"], ["y", ...outputs], {
      attribute,
    });
    return run(encode({ node: [norm], initializer }, imports(9)), floats([2, 1], [1, 3])).y;
  };
  expect([normalised("", "", "", ""), normalised("a", "b", "", "")]).toEqual([
    [1, 3],
    [-1, 1],
  ]);
});

test.each([undefined, {}, { dataType: 7, dims: [0n] }])(
  "a sparse tensor of no values may have the indices %o",
  (indices) => {
    const sparse = (dims: bigint[], floatData: number[]) =>
      encode({
        node: [node("Add", ["x", "w"], ["y"])],
        sparseInitializer: [{ dims: [2n], values: { name: "w", dataType: 1, dims, floatData }, indices }],
      });
    expect(run(sparse([0n], [])).y).toEqual([1, 2]);
    expect(thrownBy(() => run(sparse([1n], [5]))).code).toBe("invalid-tensor");
  },
);
