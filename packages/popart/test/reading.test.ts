import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { PoplarError } from "@emu/poplar";
import { seededRandom, thrownBy } from "@emu/testing";
import {
  type FunctionProtoSchema,
  type GraphProtoSchema,
  ModelProtoSchema,
  TensorProtoSchema,
} from "onnx-buf";
import { afterAll, describe, expect, test } from "vitest";
import { Builder, type ModelSource } from "../src/index.js";
import { decodeTensorProto } from "../src/internal.js";
import { retagPackedFloats } from "../src/onnx/packed-floats.js";
import { readModel } from "../src/onnx/read.js";
import { writeModel } from "../src/onnx/write.js";
import { floats, ints, numbers, open, subgraph } from "./run-op.js";

type GraphInit = MessageInitShape<typeof GraphProtoSchema>;

const node = (opType: string, input: string[], output: string[], rest = {}) => ({
  opType,
  input,
  output,
  ...rest,
});
const load = (fnModel: ModelSource) =>
  open(new Builder(), { fnModel, engineOptions: { threads: 1, maxSteps: 1000 } });
const run = (fnModel: ModelSource) => numbers(load(fnModel).run({ x: floats([2], [1, 2]) }).y);

/** A model from x to y. */
function encode(
  graph: Omit<GraphInit, "$typeName">,
  functions: MessageInitShape<typeof FunctionProtoSchema>[] = [],
): Uint8Array {
  const whole = { input: [{ name: "x" }], output: [{ name: "y" }], ...graph } as GraphInit;
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 10n, opsetImport: [{ version: 21n }], graph: whole, functions }),
  );
}

const withWeight = (weight: object) => ({
  node: [node("Add", ["x", "w"], ["y"])],
  initializer: [{ name: "w", dataType: 1, dims: [2n], ...weight }],
});
const plain = encode(withWeight({ floatData: [10, 20] }));
const text = (contents: string) => new TextEncoder().encode(contents);

test("Cast takes its type by name, as opset 1 wrote it", () => {
  const castTo = (name: string) =>
    encode({ node: [node("Cast", ["x"], ["y"], { attribute: [{ name: "to", type: 3, s: text(name) }] })] });
  const { y } = load(castTo("INT32")).run({ x: floats([2], [1.5, -2.5]) });
  expect([y.type, numbers(y)]).toEqual(["int32", [1, -2]]);
  expect(thrownBy(() => run(castTo("WHOLE"))).message).toContain("WHOLE");
});

test("an initializer that is also an input may be fed, or not", () => {
  const session = load(
    encode({ ...withWeight({ floatData: [10, 20] }), input: [{ name: "x" }, { name: "w" }] }),
  );
  const x = floats([2], [1, 2]);
  expect(session.inputNames).toEqual(["x"]);
  expect([session.run({ x }), session.run({ x, w: x })].map(({ y }) => numbers(y))).toEqual([
    [11, 22],
    [2, 4],
  ]);
});

test("a large initializer in float_data is read as raw data", () => {
  const floatData = Array.from({ length: 20_000 }, (_, i) => i / 2);
  const bytes = encode({ initializer: [{ name: "y", dataType: 1, dims: [20_000n], floatData }] });
  expect(run(bytes)).toEqual(floatData);
  const before = bytes.slice();
  retagPackedFloats(bytes);
  expect(bytes.filter((byte, i) => byte !== before[i])).toHaveLength(1);
});

test("a session does not depend on the caller's bytes", () => {
  const bytes = encode(withWeight({ rawData: new Uint8Array(Float32Array.of(10, 20).buffer) }));
  const session = load(bytes);
  bytes.fill(0);
  expect(numbers(session.run({ x: floats([2], [1, 2]) }).y)).toEqual([11, 22]);
});

test("a sparse initializer is made dense", () => {
  const values = { name: "w", dataType: 1, dims: [1n], floatData: [5] };
  const sparseInitializer = [{ dims: [2n], values, indices: { dataType: 7, dims: [1n], int64Data: [1n] } }];
  expect(run(encode({ node: [node("Add", ["x", "w"], ["y"])], sparseInitializer }))).toEqual([1, 7]);
});

test("functions are inlined, with their attributes and defaults", () => {
  const scale = {
    domain: "local",
    name: "Scale",
    input: ["x"],
    output: ["y"],
    attributeProto: [{ name: "by", type: 1, f: 2 }],
    node: [
      node("Constant", [], ["k"], { attribute: [{ name: "value_float", type: 1, refAttrName: "by" }] }),
      node("Mul", ["x", "k"], ["y"]),
    ],
  };
  const calls = [
    node("Scale", ["x"], ["k"], { domain: "local" }),
    node("Scale", ["k"], ["y"], { domain: "local", attribute: [{ name: "by", type: 1, f: 5 }] }),
  ];
  expect(run(encode({ node: calls }, [scale]))).toEqual([10, 20]);
});

describe("a bad model", () => {
  const call = (name: string, from = "x", to = "y") => node(name, [from], [to], { domain: "local" });
  const fn = (name: string, body: object[]) => ({
    domain: "local",
    name,
    input: ["x"],
    output: ["y"],
    node: body,
  });
  const doubling = Array.from({ length: 30 }, (_, i) =>
    fn(`F${i}`, [call(`F${i + 1}`, "x", "t"), call(`F${i + 1}`, "t")]),
  );
  const nest = (depth: number): object =>
    node(
      "If",
      ["x"],
      ["y"],
      depth ? { attribute: [{ name: "then_branch", type: 5, g: { node: [nest(depth - 1)] } }] } : {},
    );

  test.each<[string, RegExp, ModelSource]>([
    ["invalid-model", /empty/, new Uint8Array()],
    ["invalid-model", /truncated/, plain.subarray(0, 30)],
    ["invalid-model", /Git LFS/, text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")],
    ["invalid-model", /HTML/, text("\n\n<!DOCTYPE html><html></html>")],
    ["invalid-model", /not (an )?ONNX/, text("Hello, world")],
    ["read-failed", /ENOENT/, "no-such-model.onnx"],
    [
      "invalid-model",
      /cycle: Relu "y" needs Relu "t" needs Relu "y"/,
      encode({ node: [node("Relu", ["t"], ["y"]), node("Relu", ["y"], ["t"])] }),
    ],
    ["invalid-model", /reads "t"/, encode({ node: [node("Relu", ["t"], ["y"])] })],
    [
      "invalid-model",
      /defined already/,
      encode({ node: [node("Relu", ["x"], ["y"]), node("Relu", ["x"], ["y"])] }),
    ],
    [
      "unsupported-operator",
      /Foo "t".*"ai.onnx", opset 21.*\n.*Bar "b".*"acme"/,
      encode({ node: [node("Foo", ["x"], ["t"]), node("Bar", ["t"], ["y"], { name: "b", domain: "acme" })] }),
    ],
    ["unsupported-type", /"w" has the type string/, encode(withWeight({ dataType: 8 }))],
    [
      "unsupported-operator",
      /ZipMap/,
      encode({
        node: [node("ZipMap", ["x"], ["y"])],
        output: [{ name: "y", type: { value: { case: "mapType", value: {} } } }],
      }),
    ],
    [
      "limit-exceeded",
      /input "x"/,
      encode({
        node: [node("Relu", ["x"], ["y"])],
        input: [
          {
            name: "x",
            type: {
              value: {
                case: "tensorType",
                value: { elemType: 1, shape: { dim: [{ value: { case: "dimValue", value: 2n ** 62n } }] } },
              },
            },
          },
        ],
      }),
    ],
    ["invalid-tensor", /needs 4000000000 bytes/, encode(withWeight({ dims: [10n ** 9n] }))],
    ["limit-exceeded", /elements/, encode(withWeight({ dims: [2n ** 40n] }))],
    ["limit-exceeded", /call themselves/, encode({ node: [call("F")] }, [fn("F", [call("F")])])],
    ["limit-exceeded", /200000 nodes/, encode({ node: [call("F0")] }, doubling)],
    ["limit-exceeded", /nests/, encode({ node: [nest(60)] })],
  ])("gives %s: %s", (code, message, fnModel) => {
    expect(thrownBy(() => load(fnModel))).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

describe("external weights", () => {
  const root = mkdtempSync(join(tmpdir(), "emu-"));
  afterAll(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, "model"));
  for (const name of ["model/w.bin", "other.bin"])
    writeFileSync(join(root, name), Float32Array.of(0, 10, 20));
  symlinkSync(join(root, "other.bin"), join(root, "model/link.bin"));

  const bytes = (location: string, offset = "4") =>
    encode(
      withWeight({
        dataLocation: 1,
        externalData: Object.entries({ location, offset }).map(([key, value]) => ({ key, value })),
      }),
    );
  function save(location: string, offset?: string): string {
    writeFileSync(join(root, "model/model.onnx"), bytes(location, offset));
    return join(root, "model/model.onnx");
  }

  test("are read where the model and they are links into one folder", () => {
    save("w.bin");
    mkdirSync(join(root, "snapshot"));
    for (const name of ["model.onnx", "w.bin"])
      symlinkSync(join(root, "model", name), join(root, "snapshot", name));
    expect(run(join(root, "snapshot/model.onnx"))).toEqual([11, 22]);
  });

  test("are read from beside the model", () => {
    expect(run(save("w.bin"))).toEqual([11, 22]);
  });

  test.each<[RegExp, () => ModelSource]>([
    [/outside/, () => save("../other.bin")],
    [/outside/, () => save(join(root, "other.bin"))],
    [/outside/, () => save("link.bin")],
    [/"gone.bin", which is missing/, () => save("gone.bin")],
    [/has 12 bytes where 16/, () => save("w.bin", "8")],
    [/model's path/, () => bytes("w.bin")],
  ])("are refused: %s (%#)", (message, source) => {
    expect(thrownBy(() => load(source()))).toMatchObject({
      code: "external-data",
      message: expect.stringMatching(message),
    });
  });
});

describe("a mutated file gives a result or a coded error", () => {
  /** The codes, or "ok", that come of a few changed bytes. */
  function outcomes(original: Uint8Array, count: number, use: (bytes: Uint8Array) => unknown): Set<string> {
    const random = seededRandom(1);
    const below = (limit: number) => Math.floor(random() * limit);
    const seen = new Set<string>();
    for (let i = 0; i < count; i++) {
      const bytes = original.slice(0, i % 10 === 0 ? below(original.length) : undefined);
      for (let n = below(2); n >= 0; n--) bytes[below(bytes.length)] = random() < 0.5 ? below(8) : below(256);
      try {
        use(bytes);
        seen.add("ok");
      } catch (error) {
        expect(error, `mutation ${i}`).toBeInstanceOf(PoplarError);
        expect((error as PoplarError).code, `mutation ${i}: ${error}`).not.toBe("operator-failed");
        seen.add((error as PoplarError).code);
      }
    }
    return seen;
  }

  test("for a model", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [1, 2, 4], "x");
    const conv = b.aiOnnx.conv(
      [x, b.addInitializedInputTensor(floats([2, 2, 3]))],
      { pads: [1, 1], strides: [1] },
      "c",
    );
    const flat = b.aiOnnx.reshape(
      [b.aiOnnx.transpose([conv], { perm: [0, 2, 1] }, "t")],
      { shape: [-1, 2] },
      "r",
    );
    const body = subgraph(b, 3, (s, [, c, p]) => [c, s.aiOnnx.softmax([p], { axis: 1 }, "s")]);
    b.addOutputTensor(b.aiOnnx.loop([b.addInitializedInputTensor(ints(2)), "", flat], { body }, "l")[0]);
    const bytes = writeModel({ ...readModel(b.getModelProto()), metadata: new Map() });
    const seen = outcomes(bytes, 400, (mutant) => load(mutant).run({ x: floats([1, 2, 4]) }));
    expect([...seen]).toEqual(
      expect.arrayContaining(["ok", "invalid-model", "invalid-attribute", "shape-mismatch"]),
    );
  });

  test("for a tensor", () => {
    const bytes = toBinary(
      TensorProtoSchema,
      create(TensorProtoSchema, { name: "t", dataType: 7, dims: [2n, 1n], int64Data: [1n, -2n] }),
    );
    expect(numbers(decodeTensorProto(bytes))).toEqual([1, -2]);
    expect([...outcomes(bytes, 1000, decodeTensorProto)]).toEqual(
      expect.arrayContaining(["ok", "invalid-tensor"]),
    );
  });
});
