import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import {
  AttributeProto_AttributeType,
  AttributeProtoSchema,
  ModelProtoSchema,
  TypeProtoSchema,
} from "onnx-buf";
import { describe, expect, test } from "vitest";
import { Builder, type HostTensor } from "../src/index.js";
import { counting, floats, ints, numbers, open, subgraph, tensor } from "./run-op.js";

type Build = (b: Builder, x: string) => string;

const x = floats([2, 3]);
const constant = (b: Builder, value: HostTensor): string => b.addInitializedInputTensor(value);
const scalar = (b: Builder, value: number): string => constant(b, tensor("int64", [], [value]));
const columns = (b: Builder, x: string): string => b.aiOnnx.splittosequence([x], { axis: 1, keepdims: 0 });
const joined = (b: Builder, sequence: string): string => b.aiOnnx.concatfromsequence([sequence], { axis: 0 });

function model(build: Build, dims: (number | string)[] = [2, 3]) {
  const b = new Builder();
  const y = build(b, b.addInputTensor("FLOAT", dims, "x"));
  b.addOutputTensor(y);
  return { b, y };
}

/** Collects each of the first `count` rows of `x`, negated. */
const collecting =
  (count: (b: Builder, x: string) => string): Build =>
  (b, x) => {
    const body = subgraph(b, 3, (inner, [turn, goesOn, rows]) => [
      goesOn,
      inner.aiOnnx.sequenceinsert([rows, inner.aiOnnx.neg([inner.aiOnnx.gather([x, turn])])]),
    ]);
    return joined(b, b.aiOnnx.loop([count(b, x), "", b.aiOnnx.sequenceempty([])], { body })[0]);
  };

function choosing(b: Builder, x: string, condition: string): string {
  const then_branch = subgraph(b, 0, (inner) => [columns(inner, x)]);
  const else_branch = subgraph(b, 0, (inner) => [inner.aiOnnx.sequenceconstruct([x])]);
  return joined(b, b.aiOnnx.if([condition], { then_branch, else_branch })[0]);
}

test.each<[string, Build, number[], number[]]>([
  [
    "SequenceAt",
    (b, x) => b.aiOnnx.sequenceat([b.aiOnnx.identity([columns(b, x)]), scalar(b, -1)]),
    [2],
    [2, 5],
  ],
  ["SequenceLength", (b, x) => b.aiOnnx.sequencelength([columns(b, x)]), [], [3]],
  [
    "SplitToSequence by one size",
    (b, x) =>
      b.aiOnnx.sequenceat([
        b.aiOnnx.splittosequence([x, scalar(b, 2)], { axis: -1, keepdims: 0 }),
        scalar(b, 1),
      ]),
    [2, 1],
    [2, 5],
  ],
  [
    "SplitToSequence by sizes",
    (b, x) =>
      b.aiOnnx.sequenceat([
        b.aiOnnx.splittosequence([x, constant(b, ints(1, 0, 2))], { axis: 1 }),
        scalar(b, 2),
      ]),
    [2, 2],
    [1, 2, 4, 5],
  ],
  [
    "ConcatFromSequence on a new axis",
    (b, x) => b.aiOnnx.concatfromsequence([b.aiOnnx.splittosequence([x])], { axis: -1, new_axis: 1 }),
    [1, 3, 2],
    [0, 3, 1, 4, 2, 5],
  ],
  [
    "SequenceInsert",
    (b, x) =>
      joined(b, b.aiOnnx.sequenceinsert([columns(b, x), constant(b, floats([1], [9])), scalar(b, -1)])),
    [7],
    [0, 3, 1, 4, 9, 2, 5],
  ],
  [
    "SequenceErase",
    (b, x) => joined(b, b.aiOnnx.sequenceerase([b.aiOnnx.sequenceerase([columns(b, x)]), scalar(b, 0)])),
    [2],
    [1, 4],
  ],
  [
    "SequenceMap",
    (b, x) => {
      const body = subgraph(b, 3, (inner, [p, q, r]) => [p, inner.aiOnnx.sum([p, q, r])]);
      return joined(
        b,
        b.aiOnnx.sequencemap([columns(b, x), columns(b, x), constant(b, floats([], [10]))], { body })[1],
      );
    },
    [6],
    [10, 16, 12, 18, 14, 20],
  ],
  ["a Loop that carries a sequence", collecting((b) => scalar(b, 2)), [6], [-0, -1, -2, -3, -4, -5]],
  [
    "an If whose condition is known",
    (b, x) => choosing(b, x, constant(b, tensor("bool", [], [1]))),
    [6],
    [0, 3, 1, 4, 2, 5],
  ],
  [
    "an optional tensor",
    (b, x) => b.aiOnnx.optionalgetelement([b.aiOnnx.optional([x])]),
    [2, 3],
    [0, 1, 2, 3, 4, 5],
  ],
  [
    "an optional sequence",
    (b, x) => b.aiOnnx.sequencelength([b.aiOnnx.optionalgetelement([b.aiOnnx.optional([columns(b, x)])])]),
    [],
    [3],
  ],
  ["OptionalHasElement of a tensor", (b, x) => b.aiOnnx.optionalhaselement([x]), [], [1]],
  [
    "OptionalHasElement of an empty optional",
    (b) => b.aiOnnx.optionalhaselement([b.aiOnnx.optional([])]),
    [],
    [0],
  ],
  ["OptionalHasElement of nothing", (b) => b.aiOnnx.optionalhaselement([]), [], [0]],
  [
    "a sequence of bounded tensors",
    (b, x) => joined(b, b.aiOnnx.splittosequence([b.aiOnnx.nonzero([x])], { keepdims: 0 })),
    [10],
    [0, 0, 1, 1, 1, 1, 2, 0, 1, 2],
  ],
])("%s", (name, build, dims, values) => {
  const { b, y } = model(build);
  expect(b.getTensorShape(y)).toEqual(name.includes("bounded") ? [-1] : dims);
  for (const check of [true, false]) {
    const result = open(b, { engineOptions: { threads: 1, check } }).run({ x })[y];
    expect([result.dims, numbers(result)]).toEqual([dims, values]);
  }
});

test("the tiles pick among items of one shape", () => {
  const { b, y } = model((b, x) => b.aiOnnx.sequenceat([columns(b, x), b.addInputTensor("INT32", [], "at")]));
  const { session, counts } = counting(b);
  expect([1, -1].map((at) => numbers(session.run({ x, at: tensor("int32", [], [at]) })[y]))).toEqual([
    [1, 4],
    [2, 5],
  ]);
  expect(counts.compiled).toBe(1);
});

test("a sequence whose length follows a symbolic dim gives no fixed size", () => {
  const { b, y } = model(
    (b, x) =>
      b.aiOnnx.constantofshape([
        b.aiOnnx.unsqueeze([b.aiOnnx.sequencelength([columns(b, x)])], { axes: [0] }),
      ]),
    [2, "n"],
  );
  expect(b.getTensorShape(y)).toEqual([-1]);
  expect(open(b).run({ x })[y].dims).toEqual([3]);
});

test("a file may declare the types of a subgraph's sequences, and of an empty optional", () => {
  const { b, y } = model((b, x) => {
    const isGiven = b.aiOnnx.optionalhaselement([b.aiOnnx.optional([])]);
    return b.aiOnnx.where([isGiven, constant(b, floats([])), collecting((b) => scalar(b, 1))(b, x)]);
  });
  const proto = fromBinary(ModelProtoSchema, b.getModelProto());
  const type = create(TypeProtoSchema, {
    value: {
      case: "sequenceType",
      value: { elemType: { value: { case: "tensorType", value: { elemType: 1 } } } },
    },
  });
  for (const { opType, attribute } of proto.graph?.node ?? []) {
    const body = attribute[0]?.g;
    if (body) for (const end of [body.input[2], body.output[1]]) end.type = type;
    if (opType === "Optional")
      attribute.push(
        create(AttributeProtoSchema, {
          name: "type",
          type: AttributeProto_AttributeType.TYPE_PROTO,
          tp: type,
        }),
      );
  }
  expect(numbers(open(b, { fnModel: toBinary(ModelProtoSchema, proto) }).run({ x })[y])).toEqual([
    -0, -1, -2,
  ]);
});

describe("an error says what is wrong with", () => {
  const fromData = (b: Builder, x: string): string =>
    b.aiOnnx.cast([b.aiOnnx.reducemax([x], { keepdims: 0 })], { to: "int64" });

  test.each<[string, Build, string, RegExp]>([
    [
      "a sequence as an output",
      columns,
      "unsupported-type",
      /is a sequence, where a tensor is needed. Make one with SequenceAt/,
    ],
    [
      "a sequence as an operand",
      (b, x) => b.aiOnnx.relu([columns(b, x)]),
      "unsupported-type",
      /^Relu.*is a sequence/,
    ],
    [
      "a tensor as a sequence",
      (b, x) => b.aiOnnx.sequencelength([x]),
      "type-mismatch",
      /must be a sequence, but is the tensor/,
    ],
    [
      "a position past the end",
      (b, x) => b.aiOnnx.sequenceat([columns(b, x), scalar(b, 3)]),
      "invalid-index",
      /3 tensors has no position 3/,
    ],
    [
      "items of two types",
      (b, x) => joined(b, b.aiOnnx.sequenceconstruct([x, scalar(b, 1)])),
      "type-mismatch",
      /float32 and int64/,
    ],
    ["an empty join", (b) => joined(b, b.aiOnnx.sequenceempty([])), "shape-mismatch", /is empty/],
    [
      "an empty optional",
      (b) => b.aiOnnx.optionalgetelement([b.aiOnnx.optional([])]),
      "invalid-argument",
      /optional is empty/,
    ],
    [
      "a trip count from the data",
      collecting(fromData),
      "data-dependent-shape",
      /^Loop.*depends on the data/,
    ],
    [
      "a condition from the data",
      (b, x) => choosing(b, x, b.aiOnnx.cast([fromData(b, x)], { to: "bool" })),
      "data-dependent-shape",
      /^If.*is a sequence, which cannot go/,
    ],
    [
      "a length from the data",
      (b, x) => joined(b, columns(b, b.aiOnnx.nonzero([x]))),
      "data-dependent-shape",
      /length of a sequence must be known/,
    ],
  ])("%s", (_, build, code, message) =>
    expect(() => open(model(build).b).prepareDevice()).toThrow(
      expect.objectContaining({ code, message: expect.stringMatching(message) }),
    ),
  );
});
