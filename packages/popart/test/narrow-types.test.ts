import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { range } from "@emu/poplar/internal";
import { thrownBy } from "@emu/testing";
import { ModelProtoSchema } from "onnx-buf";
import { afterAll, expect, test } from "vitest";
import { Builder, type DataType } from "../src/index.js";
import { onnxCode } from "../src/internal.js";
import { floats, numbers, open, runOp, tensor } from "./run-op.js";

const folder = mkdtempSync(join(tmpdir(), "emu-"));
afterAll(() => rmSync(folder, { recursive: true }));

const BYTES = [0x9e, 0xf3];

/** Runs a model whose output is the initializer `weight`. */
function read(weight: object) {
  const graph = { initializer: [{ name: "w", ...weight }], output: [{ name: "w" }] };
  const fnModel = join(folder, "model.onnx");
  writeFileSync(
    fnModel,
    toBinary(ModelProtoSchema, create(ModelProtoSchema, { opsetImport: [{ version: 25n }], graph })),
  );
  writeFileSync(join(folder, "w.bin"), Uint8Array.from(BYTES));
  return numbers(open(new Builder(), { fnModel }).run().w);
}

const cast = (values: number[], to: DataType, attributes = {}, opset = 25) =>
  numbers(runOp("Cast", [floats([values.length], values)], { to, ...attributes }, { opset })[0]);

test.each<[DataType, number[]]>([
  ["uint4", [14, 9, 3]],
  ["int4", [-2, -7, 3]],
  ["float4e2m1", [-4, -0.5, 1.5]],
  ["uint2", [2, 3, 1, 2, 3]],
  ["int2", [-2, -1, 1, -2, -1]],
  ["float8e8m0", [2 ** 31, 2 ** 116]],
])("%s is read from raw, typed and external data, fed packed, and saved", (type, values) => {
  const places = [
    { rawData: Uint8Array.from(BYTES) },
    { int32Data: BYTES },
    { dataLocation: 1, externalData: [{ key: "location", value: "w.bin" }] },
  ];
  const dims = [values.length];
  for (const place of places)
    expect(read({ dataType: onnxCode(type), dims: dims.map(BigInt), ...place })).toEqual(values);
  const data = (type.startsWith("int") ? Int8Array : Uint8Array).from(BYTES);
  for (const constants of [[], [0]])
    expect(numbers(runOp("Identity", [{ type, dims, data }], {}, { constants })[0])).toEqual(values);
});

test("bad narrow tensors are refused", () => {
  expect(thrownBy(() => read({ dataType: 22, dims: [2n], int32Data: BYTES })).code).toBe("invalid-tensor");
  expect(thrownBy(() => read({ dataType: 27 })).message).toContain("float6e2m3");
  const tooLarge = { type: "int4", dims: [2], data: Int8Array.of(7, 8) } as const;
  expect(thrownBy(() => runOp("Identity", [tooLarge])).code).toBe("value-out-of-range");
});

test("a Cast to a narrow integer wraps, and QuantizeLinear saturates", () => {
  const values = [-9, -8, -1.5, 7, 8, 19];
  expect(cast(values, "int4")).toEqual([7, -8, -1, 7, -8, 3]);
  const quantized = (output_dtype: DataType) =>
    numbers(
      runOp("QuantizeLinear", [floats([6], values), floats([], [1])], { output_dtype }, { opset: 25 })[0],
    );
  expect((["int4", "uint4", "int2"] as const).map(quantized)).toEqual([
    [-8, -8, -2, 7, 7, 7],
    [0, 0, 0, 7, 8, 15],
    [-2, -2, -2, 1, 1, 1],
  ]);
});

test("the tiles and the host round to the nearest float4, ties to even", () => {
  const held = [0, 1, 2, 4, 0.5, 1.5, 3, 6];
  const values = range(129).map((i) => (i - 64) / 8);
  const nearest = (x: number) =>
    (x < 0 ? -1 : 1) *
    held.reduce((best, each) => (Math.abs(each - Math.abs(x)) < Math.abs(best - Math.abs(x)) ? each : best));
  expect(cast(values, "float4e2m1")).toEqual(values.map(nearest));
  expect(numbers(tensor("float4e2m1", [129], values))).toEqual(values.map(nearest));
});

test.each([
  [{}, [2 ** -127, 2 ** -126, 2, 2, 4, 2 ** 127, Number.NaN]],
  [{ round_mode: "down" }, [2 ** -127, 2 ** -127, 1, 1, 4, 2 ** 127, Number.NaN]],
  [{ round_mode: "nearest", saturate: 0 }, [Number.NaN, 2 ** -127, 1, 2, 4, Number.NaN, Number.NaN]],
])("a Cast to float8e8m0 with %j", (attributes, wanted) => {
  expect(cast([0, 1.25 * 2 ** -127, 1.25, 1.5, 4, Infinity, Number.NaN], "float8e8m0", attributes)).toEqual(
    wanted,
  );
});

test.each<DataType>(["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "float8e8m0"])(
  "every pattern of %s is widened by the tiles as the host widens it",
  (type) => {
    const all = { type, dims: [256], data: Uint8Array.from(range(256)) };
    const inputs = [all, floats([256], [1])];
    const [fed, stored] = [[], [0]].map(
      (constants) => runOp("DequantizeLinear", inputs, { axis: 0 }, { constants })[0],
    );
    expect(numbers(stored)).toEqual(numbers(fed));
  },
);

test.each([
  [21, {}, 2049],
  [23, {}, 2048],
  [23, { precision: "FLOAT" }, 2049],
  [23, { precision: "BFLOAT16" }, 2048],
])("QuantizeLinear of opset %d with %j divides to %d", (opset, attributes, wanted) => {
  const inputs = [floats([], [2049]), tensor("float16", [], [1]), tensor("int16", [], [0])];
  expect(numbers(runOp("QuantizeLinear", inputs, attributes, { opset })[0])).toEqual([wanted]);
});

test.each([4, 2 ** 17])("a Range of %d halves counts in float", (length) => {
  const inputs = [0, 4, 4 / length].map((value) => tensor("float16", [], [value]));
  const [y] = runOp("Range", inputs, { stash_type: 1 }, { opset: 27, constants: [0, 1, 2] });
  expect([y.dims, numbers(y)[0.75 * length]]).toEqual([[length], 3]);
});

test("infinity saturates in a FNUZ type only from opset 24", () => {
  const at = (opset: number) => cast([Infinity, -Infinity, 1e30], "float8e4m3fnuz", {}, opset);
  expect([at(23), at(24)]).toEqual([
    [Number.NaN, Number.NaN, 240],
    [240, -240, 240],
  ]);
});
