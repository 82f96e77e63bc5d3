import { readFileSync } from "node:fs";
import { DebugContext, DebugInfo } from "@emu/poplar";
import { describe, expect, test } from "vitest";
import {
  Builder,
  BuilderDebugInfo,
  BuilderVarDebugInfo,
  type DataTypeName,
  TensorInfo,
} from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { writeModel } from "../src/onnx/write.js";
import { floats, open } from "./run-op.js";

interface Golden {
  id: string;
  class: string;
  api: string;
  inputs?: string[];
  attributes?: { name: string; type: string; value: unknown }[];
  outputs?: string[];
  setOutputs?: string[][];
  tensorId?: string;
  info?: { dataType: DataTypeName | number; shape: string[] };
  attributeOrder?: string[];
  layer: string;
  values: object;
}

const GOLDEN: Golden[] = JSON.parse(
  readFileSync(new URL("fixtures/builder-debug-info.json", import.meta.url), "utf8"),
);

function parse(type: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => parse(type, item));
  if (typeof value !== "string" || /string|char/.test(type)) return value;
  return /float|double/.test(type) ? Number(value.replace("inf", "Infinity")) : BigInt(value);
}

function record({
  api,
  inputs,
  attributes = [],
  outputs,
  setOutputs = [],
  tensorId,
  info,
}: Golden): DebugInfo {
  if (tensorId !== undefined) {
    const shape = info?.shape.map(BigInt) ?? [];
    const stray = { dataType: () => info?.dataType as DataTypeName, shape: () => shape };
    return new BuilderVarDebugInfo(
      "",
      api,
      tensorId,
      info && (typeof info.dataType === "string" ? new TensorInfo(info.dataType, shape) : stray),
    );
  }
  const typed = new Map(
    attributes.map(({ name, type, value }) => [name, { type, value: parse(type, value) }]),
  );
  const made = new BuilderDebugInfo("", api, inputs, typed, outputs);
  for (const list of setOutputs) made.setOutputs(list);
  return made;
}

test.each(GOLDEN)("golden case $id", (golden) => {
  const info = record(golden);
  expect(info.layer).toBe(golden.layer);
  expect(JSON.parse(JSON.stringify(Object.fromEntries(info.values)))).toEqual(golden.values);
  if (golden.attributeOrder)
    expect([...(info as BuilderDebugInfo).attributes.keys()]).toEqual(golden.attributeOrder);
});

test("a bare attribute has the type that it suggests", () => {
  const info = new BuilderDebugInfo("", "op", [], {
    a: 2,
    b: 0.5,
    c: [1, 2.5],
    d: ["x"],
    e: undefined,
    f: true,
  });
  expect(info.values.get("attributes")).toEqual({
    a: "2",
    b: "0.500000",
    c: "[1 2.5]",
    d: "[x]",
    f: "<UNKNOWN>",
  });
});

describe("in a profile", () => {
  function build() {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [8], "x");
    const layer = new DebugInfo("layer", "app");
    const y = b.aiOnnx.relu([x], {}, new DebugContext(layer, "act"));
    const at = new DebugInfo("", "test").location.line - 1;
    b.addOutputTensor(b.aiOnnx.identity([y], {}, "view"));
    return { b, at };
  }

  test("a library call leads back to the builder call and its line", () => {
    const { b, at } = build();
    const { debug } = open(new Builder(b.getModelProto())).getProfile();
    const chain = [debug.find(({ layer }) => layer === "poplibs")];
    for (let entry = chain[0]; entry?.parentId; chain.push(entry))
      entry = debug.find(({ id }) => id === entry?.parentId);
    expect(chain.map((entry) => entry?.layer)).toEqual(["poplibs", "popart", "onnx", "popartbuilder", "app"]);
    for (const entry of chain.slice(0, 4))
      expect(entry?.location).toEqual({ file: "test/builder-debug-info.test.ts", line: at });
    expect(chain[3]).toMatchObject({
      name: "act",
      values: { api: "relu", inputs: ["x"], outputs: ["layer/act:0"], attributes: {} },
    });
  });

  test("every builder call appears, even one that adds no step", () => {
    const calls = open(build().b)
      .getProfile()
      .debug.filter(({ layer }) => layer === "popartbuilder");
    expect(calls.map(({ values }) => values.api)).toEqual(["addInputTensor", "relu", "identity"]);
  });

  test.each(["{", '{"version":2}', '{"version":1,"contexts":[7]}'])(
    "the metadata %s only costs a warning",
    (text) => {
      const { b } = build();
      const fnModel = writeModel({
        ...readModel(b.getModelProto()),
        metadata: new Map([["emu.debug", text]]),
      });
      const warnings: string[] = [];
      open(b, { fnModel, onWarning: (message) => warnings.push(message) }).run({ x: floats([8]) });
      expect(warnings).toEqual([expect.stringContaining("debug information is ignored")]);
    },
  );
});
